"""The columns of the table of flows."""

from labctl.measure.declared.column import FLOW, TRIAL, Column, Columns
from labctl.measure.declared.shared import DELAYS, HARM, PATH

_NO_RIVALS = "unless the flow competes with others for a bottleneck"
_NO_SHARES = f"{_NO_RIVALS}, and all of them are active together for long enough"
_NO_PROGRAM = "unless the flow's tool is a program"


def _asked(key: str, unit: str = "") -> Column:
    return Column(f"The flow's `{key}`, as the experiment asked for it.", "if it has none", unit)


FIRST_OF_A_FLOW: Columns = {
    **TRIAL,
    **FLOW,
    "algorithm": Column(
        "The congestion control that the experiment asked for, or else the one that ran.",
        "for UDP and SCTP",
    ),
    "goodput_bps": Column("The rate at which the receiver got data. It includes the warm-up."),
    "sender": Column("The host that sent the data."),
    "receiver": Column("The host that received the data."),
    "streams": Column("The number of TCP connections, or of SCTP streams.", unit="count"),
    "received_bytes": Column("The data that the receiver got."),
    "retransmissions": Column(
        "How many segments the sender sent again. SCTP counts chunks, and QUIC counts the packets "
        "that it declared lost.",
        "for UDP",
        "count",
    ),
    "kernel_algorithm": Column(
        "The congestion control that the sockets reported.", "for protocols other than TCP"
    ),
    "send_buffer_bytes": Column(
        "The smallest send buffer that the kernel granted. Linux grants twice the `window`. "
        "It is 0 if labctl could not read it, as for QUIC."
    ),
    "receive_buffer_bytes": Column("The same for the receive buffer."),
    "idle_rtt_s": Column("The round trip before the traffic began: the shortest of three pings."),
    "tool": Column("What made the traffic."),
    "tool_goodput_bps": Column(
        "The goodput by the tool's own summary at the receiver. iperf takes it over a longer time "
        "than labctl does.",
        "if the tool gave no summary",
    ),
    "parameters": Column(
        "The parameters of the algorithm, defaults included, as in `a=1/50 b=1/8`.",
        "if it has none",
    ),
    "protocol": Column("`tcp`, `udp`, `sctp` or `quic`."),
    "role": Column("`test`, or `cross` for background traffic."),
    "via": Column("The labels of the paths that the flow took.", "without `paths`"),
    "size_bytes": Column("The size of each file that the flow sent.", "unless it sends files"),
    "files": Column("How many files arrived whole.", "unless the flow sends files", "count"),
    "completion_s": Column(
        "The time from the flow's start until the last byte of its last file arrived.",
        "unless the flow sends files and all of them arrived",
    ),
    "outage_s": Column(
        "The longest time in which no data was delivered, to within 10 ms.",
        "unless the trial has events and the tool is `builtin`",
    ),
    "stream_bytes": Column(
        "The bytes received on each SCTP stream, with spaces between them.", "for other protocols"
    ),
    "sent_bytes": Column("The payload that a UDP or QUIC sender sent.", "for TCP and SCTP"),
    "sender_drops": Column(
        "The packets that overflowed the sender's own queue. It counts all the sender's flows on "
        "that interface.",
        "if the queue's counters were not recorded",
        "packets",
    ),
    "ping_rtt_s": Column(
        "The mean round trip of the pings that were sent while the flow was active. labctl waits "
        "up to a minute for those still queued at the end. Lost pings do not count, and the trial "
        "gets a note if none of the last ones was answered.",
        "without `ping`",
    ),
    "share": Column(
        "The flow's part of all the data that its group delivered, after the warm-up.",
        _NO_SHARES,
        "fraction",
    ),
    "stability": Column(
        "How much the goodput varied after the warm-up: the standard deviation of the intervals, "
        "divided by their mean. Lower is steadier, and 0 is perfectly steady. It depends on "
        "`interval`.",
        "with fewer than two intervals after the warm-up",
        "ratio",
    ),
    "loaded_rtt_s": Column(
        "The mean of TCP's smoothed round-trip time after the warm-up.", "for UDP and SCTP"
    ),
    "group": Column(
        "The group of flows that share this flow's bottleneck, by the number of its first flow.",
        _NO_RIVALS,
    ),
    "fairness": Column(
        "How evenly that group shared, as Jain's index. 1 means equal shares.", _NO_SHARES, "index"
    ),
    "direction": Column("`forward` from the near side to the far side, or `back`."),
    "window_bytes": _asked("window"),
    "start_s": Column("The flow's `start`, as the experiment asked for it."),
    "count": _asked("count", "count"),
    "message_bytes": _asked("message"),
    "rate_bps": Column("The mean rate that a UDP flow was asked to send.", "for other protocols"),
}
"""No plug-in's metric may have one of these names, so a new column goes into FLOWS."""

SENDER_STATE: Columns = {
    "pacing_rate_bps": Column(
        "The kernel's pacing rate: the mean of the intervals after the warm-up.",
        "unless a TCP socket reported it",
    ),
    "delivery_rate_bps": Column(
        "The kernel's estimate of the delivery rate, averaged in the same way.",
        "unless a TCP socket reported it",
    ),
    "bbr_bandwidth_bps": Column(
        "BBR's estimate of the bandwidth, averaged in the same way.", "without the kernel's BBR"
    ),
    "bbr_min_rtt_s": Column(
        "BBR's estimate of the shortest round trip, averaged in the same way.",
        "without the kernel's BBR",
    ),
}

FLOWS: Columns = {
    **FIRST_OF_A_FLOW,
    **PATH,
    "stop_s": _asked("stop"),
    "ecn": _asked("ecn"),
    "wire_bytes": Column("The IP packets of a program that reached the receiver.", _NO_PROGRAM),
    "tool_bytes": Column(
        "The data that a program says it delivered.", f"{_NO_PROGRAM} that counts its bytes"
    ),
    "ecn_negotiated": Column(
        "The part of the flow's connections that had Explicit Congestion Notification (ECN).",
        "for protocols other than TCP",
        "fraction",
    ),
    "ecn_echoes": Column(
        "The packets that were acknowledged with the echo of an ECN mark. That is about one for "
        "each mark with DCTCP or AccECN, but a whole window with classic ECN.",
        "unless a TCP socket reported it",
        "packets",
    ),
    "pace_bps": _asked("pace"),
    "on_s": _asked("on"),
    "off_s": _asked("off"),
    "every_s": _asked("every"),
    "request_bytes": Column("The size of each request.", "without `response`"),
    "pause_s": Column("The pause before each next request.", "without `response`"),
    "accurate_ecn_negotiated": Column(
        "The part of the flow's connections that had AccECN.", "if none had ECN", "fraction"
    ),
    "steady_goodput_bps": Column("The goodput after the warm-up.", "if the warm-up leaves no time"),
    **DELAYS,
    **SENDER_STATE,
    **HARM,
}
