"""The columns of the tables that hold a trial's details."""

from labctl.measure.declared.column import FLOW, TRIAL, Column, Columns

_NO_BBR = "without the kernel's BBR"
_UNTOLD = "if the driver does not tell"
_NO_CORES = "if the host's CPUs were not recorded"

INTERVALS: Columns = {
    **TRIAL,
    **FLOW,
    "start_s": Column("When the interval began, counted from the start of the trial."),
    "end_s": Column("When the interval ended."),
    "received_bytes": Column("The data that the receiver got in the interval."),
    "goodput_bps": Column("That data, divided by the length of the interval."),
    "retransmissions": Column("The segments sent again in the interval.", "for UDP", "count"),
    "cwnd_bytes": Column(
        "The congestion window at the end of the interval, summed over the streams.", "for UDP"
    ),
    "rtt_s": Column(
        "The smoothed round-trip time at the end of the interval: the mean of the streams.",
        "for UDP and SCTP",
    ),
    "ping_rtt_s": Column(
        "The mean round trip of the pings sent in the interval.", "if no ping of it was answered"
    ),
    "pacing_rate_bps": Column(
        "The kernel's pacing rate at the end of the interval, summed over the streams.",
        "unless a TCP socket reported it",
    ),
    "delivery_rate_bps": Column(
        "The kernel's estimate of the delivery rate, summed in the same way.",
        "unless a TCP socket reported it",
    ),
    "bbr_bandwidth_bps": Column("BBR's estimate of the bandwidth, over all streams.", _NO_BBR),
    "bbr_min_rtt_s": Column("The shortest round trip that BBR knows, on any stream.", _NO_BBR),
    "bbr_pacing_gain": Column("BBR's pacing gain, of one stream.", _NO_BBR, "ratio"),
    "bbr_cwnd_gain": Column(
        "BBR's gain for the congestion window, of one stream.", _NO_BBR, "ratio"
    ),
    "bbr_phase": Column(
        "The phase that those gains imply: `startup`, `drain`, `probe_up`, `probe_down`, `cruise` "
        "or `probe_rtt`.",
        _NO_BBR,
    ),
}

NIC: Columns = {
    "driver": Column("The name of the interface's driver.", _UNTOLD),
    "driver_version": Column("The version of the driver.", _UNTOLD),
    "firmware": Column("The version of the NIC's firmware.", _UNTOLD),
    "speed_bps": Column("The speed of the link. For a bond, the sum of its ports.", _UNTOLD),
    "heeds_pause": Column(
        "Whether the NIC obeys PAUSE frames. If that is negotiated, this is the outcome.", _UNTOLD
    ),
    "sends_pause": Column("Whether the NIC may send PAUSE frames, in the same way.", _UNTOLD),
    "pauses_received": Column(
        "The PAUSE frames received from just before the traffic to just after it.", _UNTOLD, "count"
    ),
    "pauses_sent": Column("The PAUSE frames sent in that time.", _UNTOLD, "count"),
    "length_errors": Column("The frames with a length error in that time.", _UNTOLD, "count"),
}

INTERFACES: Columns = {
    **TRIAL,
    "host": Column("The name of the host."),
    "interface": Column("The name of its test interface."),
    **NIC,
    "busiest_core": Column("The number of the host's busiest CPU core.", _NO_CORES),
    "busiest_core_share": Column(
        "The part of the traffic's time for which that core was busy.", _NO_CORES, "fraction"
    ),
    "core_shares": Column("The same for every core, as in `0=0.12 1=0.97`.", _NO_CORES),
}

COMPLETIONS: Columns = {
    **TRIAL,
    **FLOW,
    "start_s": Column("When the transfer began, counted from the start of the trial."),
    "size_bytes": Column("The size of the transfer."),
    "completion_s": Column("How long the transfer took.", "if it was unfinished at the end"),
    "in_warmup": Column(
        "Whether it began in the warm-up, and so is left out of the flow's figures."
    ),
}

QUEUE: Columns = {
    **TRIAL,
    "path": Column("The label of the bottleneck's path.", "without `paths`"),
    "direction": Column("`forward` from the near side to the far side, or `back`."),
    "time_s": Column("When the sample was taken, counted from the start of the trial."),
    "wire_bytes": Column("What the bottleneck had sent so far, with its Ethernet framing."),
    "queued_packets": Column("The packets that were waiting."),
    "dropped_packets": Column("The packets dropped so far, including those of a policer."),
    "marked_packets": Column("The packets marked with ECN so far."),
    "queued_bytes": Column("The bytes that were waiting."),
}

DISTRIBUTIONS: Columns = {
    **TRIAL,
    "flow": FLOW["flow"]._replace(blank="in the rows about the whole trial"),
    "measure": Column("`rtt` for round-trip times, or `completion` for the times of transfers."),
    "percentile": Column(
        "Every even percentile from 0 to 100, and the 1st, 95th and 99th.", unit="%"
    ),
    "value_s": Column("The time at that percentile."),
}

FAULTS: Columns = {
    **TRIAL,
    "check": Column("The name of the check that failed."),
    "cause": Column("What the check found."),
    "cure": Column("What to do about it.", "if labctl has no advice"),
    "waived": Column("Whether the experiment's `waive` names the check."),
}
