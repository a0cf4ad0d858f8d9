"""The columns that both the table of trials and the table of flows have."""

from labctl.measure.declared.column import Column, Columns
from labctl.spec.path import PROPERTIES

_NO_RTTS = "for UDP and SCTP without `ping`"
_NO_TRANSFERS = "without short flows, requests or a flow of one file"
_NEVER_ALONE = "unless another cell has the same flow alone"
_REMARKS = {
    "rate": " With a trace, this is the mean rate.",
    "buffer": " Where labctl sets the queue, the default size counts as asked for.",
}
PERCENTILES = (50, 95, 99)

PATH: Columns = {
    **{
        f"path_{each.stored_as}": Column(
            f"The path's `{key}`, as the experiment asked for it.{_REMARKS.get(key, '')}",
            blank="if none was asked for",
            unit="fraction" if each.unit == "%" else "",
        )
        for key, each in PROPERTIES.items()
    },
    "path_mtu": Column("The MTU that was used.", unit="bytes"),
    "path_queue": Column("The name of the bottleneck's queue.", "if labctl did not set the queue"),
    "path_queue_parameters": Column("The parameters given to that queue.", "if it got none"),
    "path_trace": Column("The file that the rate followed.", "without a trace"),
}

DELAYS: Columns = {
    **{
        f"rtt_p{percent}_s": Column(
            f"The {percent}th percentile of the round-trip time after the warm-up.", _NO_RTTS
        )
        for percent in PERCENTILES
    },
    **{
        f"completion_p{percent}_s": Column(
            f"The {percent}th percentile of the time that a transfer took, after the warm-up.",
            f"{_NO_TRANSFERS}, or if too many were unfinished",
        )
        for percent in PERCENTILES
    },
    "completion_geomean_s": Column(
        "The geometric mean of the time that a transfer took, after the warm-up.",
        f"{_NO_TRANSFERS}, or if too many were unfinished",
    ),
    "finished_transfers": Column(
        "How many transfers began after the warm-up and finished.", _NO_TRANSFERS, "count"
    ),
    "unfinished_transfers": Column(
        "How many transfers began after the warm-up and did not finish.", _NO_TRANSFERS, "count"
    ),
}

HARM: Columns = {
    "harm_goodput": Column(
        "The part of its goodput that a flow lost to the other flows. 0 is no harm, and 0.5 is "
        "half the rate that it got alone.",
        f"{_NEVER_ALONE}; also for short flows and requests",
        "fraction",
    ),
    "harm_rtt": Column(
        "The part of a flow's median round trip that the other flows caused. 0.5 is twice the "
        "round trip that it had alone.",
        _NEVER_ALONE,
        "fraction",
    ),
    "harm_completion": Column(
        "The part of a flow's completion time that the other flows caused. 0.5 is twice the time "
        "that it took alone.",
        f"{_NEVER_ALONE}; also without transfers",
        "fraction",
    ),
}
