"""The columns of the table of trials. Those of the axes come after `repetition`."""

from labctl.measure.declared.column import Column, Columns
from labctl.measure.declared.shared import DELAYS, HARM, PATH

_NO_RIVALS = "unless flows compete for a bottleneck"
_NO_QUEUE = "where labctl cannot see the queue"

TRIALS: Columns = {
    "trial": Column(
        "The number of the trial, from 1. After a change of the matrix, some numbers go unused."
    ),
    "repetition": Column("Which repetition of its cell the trial is, from 1."),
    "testbed": Column("Where it ran: `virtual`, `ssh` for real hosts, or `imported` for a log."),
    "kernel": Column(
        "The releases of Linux that the senders and receivers really ran.", "for an imported log"
    ),
    "status": Column(
        "`ok` if the trial is valid. `invalid` if it was measured, but failed a check. `failed` "
        "if it gave no figure."
    ),
    "reason": Column(
        "Each check that failed, or why the trial failed, and what to do about it.",
        "if nothing went wrong",
    ),
    "goodput_bps": Column(
        "The rate at which the receivers got data, over all flows. It includes the warm-up."
    ),
    "received_bytes": Column("The data that the receivers got."),
    "retransmissions": Column("How many segments the senders sent again.", unit="count"),
    "capture_drops": Column("The packets that tcpdump missed.", "without a capture", "packets"),
    "seed": Column("The trial's own seed.", "for an imported log"),
    "notes": Column(
        "What you should know about the trial, even if it is valid.", "if there is nothing to say"
    ),
    "stability": Column(
        "How much the goodput varied from one interval to the next: the mean of the flows' "
        "`stability`. Lower is steadier, and 0 is perfectly steady.",
        "with fewer than two intervals after the warm-up",
        "ratio",
    ),
    "fairness": Column(
        "How evenly competing flows shared their bottleneck, as Jain's index. 1 means equal "
        "shares. With several groups of flows, this is the least even group.",
        f"{_NO_RIVALS}, and are all active together for long enough",
        "index",
    ),
    "asymmetry": Column(
        "Which of two competing flows got more: (first - second) / (first + second). 0 means equal "
        "shares, and 1 means that the first flow got everything.",
        "unless exactly two flows compete",
        "ratio",
    ),
    "convergence_s": Column(
        "The time from the start of the last flow until Jain's index stayed at 0.9 or more.",
        f"{_NO_RIVALS}, and share it that evenly for the last quarter of their time",
    ),
    "loaded_rtt_s": Column(
        "TCP's smoothed round-trip time after the warm-up: the mean over the flows.",
        "for UDP and SCTP",
    ),
    "duration_s": Column("The experiment's `duration`."),
    "warmup_s": Column("The experiment's `warmup`."),
    **PATH,
    "steady_goodput_bps": Column(
        "The goodput after the warm-up of the first flow.", "if the warm-up leaves no time"
    ),
    **DELAYS,
    "queue_drops": Column(
        "The packets that the bottlenecks dropped, in both directions and in the whole trial.",
        _NO_QUEUE,
        "packets",
    ),
    "queue_marks": Column(
        "The packets that the bottlenecks marked with ECN, counted in the same way.",
        _NO_QUEUE,
        "packets",
    ),
    "queue_mean_packets": Column(
        "The mean length of the queue after the warm-up, at the bottleneck where it is greatest.",
        _NO_QUEUE,
    ),
    "queue_max_packets": Column(
        "The longest queue that a sample found after the warm-up, at any bottleneck.", _NO_QUEUE
    ),
    **HARM,
}
