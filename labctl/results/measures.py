"""The quantities that results can be judged by: their names, units, bounds and better side."""

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from labctl.display.sheet import Amount
from labctl.display.text import decimals_for
from labctl.measure import metrics
from labctl.measure.columns import flow_columns
from labctl.measure.harm import HARM_COLUMNS
from labctl.parts import registry
from labctl.parts.metric import Better, Metric
from labctl.spec.validation import suggest

if TYPE_CHECKING:
    from labctl.results.statistics import Estimate

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)
_STEADIER = "lower is steadier"
"""Stability sounds as if more of it were better, so this goes wherever it is shown."""


@dataclass(frozen=True)
class Measure:
    column: str
    name: str
    unit: str
    scale: float = 1
    decimals: int = 1
    """The fewest that are shown."""
    better: Better = None

    @classmethod
    def of(cls, metric: Metric) -> "Measure":
        about = (metric.unit, metric.scale, metric.decimals, metric.better)
        return cls(metric.name, metric.title, *about)

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def axis_title(self) -> str:
        """For a figure, which has no note to say how to read it."""
        return f"{self.name} ({_STEADIER})" if self.column == STABILITY.column else self.heading

    @property
    def how_to_read(self) -> str:
        """A sentence for a table's note, if one side is better."""
        if self.column == STABILITY.column:
            return f"For stability, {_STEADIER}."
        return f"For the {self.noun}, {self.better} is better." if self.better else ""

    @property
    def noun(self) -> str:
        """Its name within a sentence, after 'the'."""
        for name, noun in _NOUNS.items():
            if self.name == name or self.name.startswith(f"{name} of "):
                return noun + self.name.removeprefix(name)
        return self.name if self.name[1:2].isupper() else self.name[:1].lower() + self.name[1:]

    @property
    def slug(self) -> str:
        return self.column.removesuffix("_bps").removesuffix("_s").replace("_", "-")

    @property
    def has_gains(self) -> bool:
        """A ratio says nothing of values that lie on both sides of zero."""
        return self.column not in _BOUNDS or _BOUNDS[self.column][0] == 0

    def amount(self, value: float, half_width: float | None = None) -> Amount:
        value *= self.scale
        # A rate can be of any size, but a small index or spread is just small.
        relative = self.column.endswith("_bps") or self.column in ("received_bytes", "completion_s")
        decimals = decimals_for(value, self.decimals) if relative else self.decimals
        least, most = (end * self.scale for end in bounds_of(self.column))
        spread = None if half_width is None else half_width * self.scale
        return Amount(value, decimals, spread, bounds=(least, most))

    def mean(self, estimate: "Estimate") -> Amount:
        return self.amount(estimate.mean, estimate.half_width)

    def text(self, estimate: "Estimate") -> str:
        return self.with_unit(self.mean(estimate))

    def with_unit(self, amount: object) -> str:
        if self.unit == "%":
            return f"{amount}%"
        return str(amount) if self.column in _UNITLESS else f"{amount} {self.unit}".rstrip()


def _rate(column: str, name: str, better: Better = "higher") -> Measure:
    return Measure(column, name, "Mbit/s", 1e-6, better=better)


def _delay(column: str, name: str, decimals: int = 1) -> Measure:
    return Measure(column, name, "ms", 1e3, decimals, "lower")


def _count(column: str, name: str, unit: str, better: Better = "lower") -> Measure:
    return Measure(column, name, unit, decimals=0, better=better)


def _harm(column: str, name: str) -> Measure:
    return Measure(column, f"Harm to {name}", "", decimals=3, better="lower")


GOODPUT = _rate("goodput_bps", "Goodput")
STEADY_GOODPUT = _rate("steady_goodput_bps", "Goodput after the warm-up")
VOLUME = Measure("received_bytes", "Received", "GBytes", 2**-30, 3, "higher")
RETRANSMISSIONS = _count("retransmissions", "Retransmissions", "segments")
STABILITY = Measure.of(metrics.STABILITY)
FAIRNESS = Measure.of(metrics.FAIRNESS)
ASYMMETRY = Measure.of(metrics.ASYMMETRY)
SHARE = Measure.of(metrics.SHARE)
CONVERGENCE = Measure.of(metrics.CONVERGENCE)
LOADED_RTT = Measure.of(metrics.LOADED_RTT)
IDLE_RTT = _delay("idle_rtt_s", "Idle RTT", 2)
PING_RTT = _delay("ping_rtt_s", "Ping RTT under load", 2)
RTT_P50 = _delay("rtt_p50_s", "Median RTT")
RTT_P95 = _delay("rtt_p95_s", "95th-percentile RTT")
RTT_P99 = _delay("rtt_p99_s", "99th-percentile RTT")
COMPLETION = Measure("completion_s", "Completion", "s", decimals=2, better="lower")
COMPLETION_P50 = _delay("completion_p50_s", "Median completion time")
COMPLETION_P95 = _delay("completion_p95_s", "95th-percentile completion time")
COMPLETION_P99 = _delay("completion_p99_s", "99th-percentile completion time")
COMPLETION_GEOMEAN = _delay("completion_geomean_s", "Geometric mean completion time")
FINISHED = _count("finished_transfers", "Finished transfers", "", "higher")
UNFINISHED = _count("unfinished_transfers", "Unfinished transfers", "")
OUTAGE = Measure("outage_s", "Longest outage", "s", decimals=2, better="lower")
QUEUE_DROPS = _count("queue_drops", "Loss at the queue", "packets")
QUEUE_MARKS = _count("queue_marks", "Marking at the queue", "packets", None)
QUEUE_MEAN = Measure("queue_mean_packets", "Mean queue", "packets", better="lower")
QUEUE_MAX = _count("queue_max_packets", "Longest queue", "packets")
HARM_GOODPUT = _harm("harm_goodput", "goodput")
HARM_RTT = _harm("harm_rtt", "RTT")
HARM_COMPLETION = _harm("harm_completion", "completion time")
PACING_RATE = _rate("pacing_rate_bps", "Pacing rate", None)
DELIVERY_RATE = _rate("delivery_rate_bps", "Delivery rate")
BBR_BANDWIDTH = _rate("bbr_bandwidth_bps", "BBR's bandwidth", None)
BBR_MIN_RTT = Measure("bbr_min_rtt_s", "BBR's least RTT", "ms", 1e3)

_OF_TRIALS = (
    *(GOODPUT, STEADY_GOODPUT, VOLUME, RETRANSMISSIONS, IDLE_RTT, PING_RTT, OUTAGE),
    *(RTT_P50, RTT_P95, RTT_P99, COMPLETION, COMPLETION_P50, COMPLETION_P95, COMPLETION_P99),
    *(COMPLETION_GEOMEAN, FINISHED, UNFINISHED, QUEUE_DROPS, QUEUE_MARKS, QUEUE_MEAN, QUEUE_MAX),
    *(HARM_GOODPUT, HARM_RTT, HARM_COMPLETION),
    _count("capture_drops", "Loss by the capture", "packets"),
)
_OF_FLOWS_ONLY = (
    *(PACING_RATE, DELIVERY_RATE, BBR_BANDWIDTH, BBR_MIN_RTT),
    _rate("tool_goodput_bps", "Goodput by its tool"),
    _count("sender_drops", "Loss at the sender", "packets"),
    _count("ecn_echoes", "Marking seen by the sender", "packets", None),
    _count("files", "Finished files", "", "higher"),
    _count("sent_bytes", "Sent", "bytes", None),
    _count("wire_bytes", "Traffic on the wire", "bytes", None),
)
_BY_COLUMN = {each.column: each for each in (*_OF_TRIALS, *_OF_FLOWS_ONLY)}
_NOUNS = {
    STABILITY.name: f"stability ({_STEADIER})",
    VOLUME.name: "volume received",
    LOADED_RTT.name: "mean RTT under load",
    COMPLETION.name: "completion time",
    CONVERGENCE.name: "time to converge",
    BBR_BANDWIDTH.name: "BBR bandwidth",
    BBR_MIN_RTT.name: "BBR least RTT",
    "Sent": "volume sent",
    **{name: f"count of {name.lower()}" for name in ("Retransmissions", "Finished files")},
    **{each.name: f"count of {each.name.lower()}" for each in (FINISHED, UNFINISHED)},
}
_UNITLESS = (STABILITY.column, FAIRNESS.column, ASYMMETRY.column)
_UNITS_BY_ENDING = {"bps": ("Mbit/s", 1e-6), "s": ("s", 1.0), "bytes": ("bytes", 1.0)}
_BOUNDS: dict[str, Bounds] = {
    **dict.fromkeys([*_BY_COLUMN, *(metric.name for metric in metrics.PARTS)], (0, math.inf)),
    **dict.fromkeys(HARM_COLUMNS, (-math.inf, 1)),
    **dict.fromkeys([SHARE.column, FAIRNESS.column], (0, 1)),
    ASYMMETRY.column: (-1, 1),
}


def bounds_of(column: str) -> Bounds:
    """What it cannot pass. Of a plug-in's, nothing is known."""
    return _BOUNDS.get(column, UNBOUNDED)


def of_column(column: str) -> Measure:
    """For any column. One that nothing describes is called by its name."""
    metric = registry.all_of(Metric).get(column)
    if metric and metric.unit:
        return Measure.of(metric)
    if column in _BY_COLUMN and not metric:
        return _BY_COLUMN[column]
    unit, scale = _UNITS_BY_ENDING.get(column.rpartition("_")[2], ("", 1.0))
    title, better = (metric.title, metric.better) if metric else (column, None)
    return Measure(column, title, unit, scale, 3, better)


class Subject(NamedTuple):
    """A column, as in `rtt_p95_s`; or that of one flow, as in `share:0`."""

    column: str
    flow: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Subject":
        """Raises ValueError if it is not of that form."""
        match = re.fullmatch(r"([\w-]+)(?:\s*:\s*([0-9]{1,3}))?", text.strip())
        if not match:
            raise ValueError(
                f"{text[:60]!r} is no measure; write a column, as in rtt_p95_s, or with a flow's "
                "number from 0, as in share:0"
            )
        return cls(match[1].lower(), int(match[2]) if match[2] else None)

    def __str__(self) -> str:
        return self.column if self.flow is None else f"{self.column}:{self.flow}"

    @property
    def is_of_trials(self) -> bool:
        """Whether a whole trial of a new run has such a value, and not only each of its flows."""
        return self.column in _of_trials()

    def require_known(self) -> None:
        """Raises ValueError unless a new run would measure it."""
        of_flows = {*_BY_COLUMN, *registry.all_of(Metric)}.intersection(flow_columns([]))
        if self.column not in (known := (_of_trials() | of_flows) - {"group"}):
            raise ValueError(f"'{self.column}' is no measure; {suggest(self.column, known)}")
        if self.flow is not None and self.column not in of_flows:
            raise ValueError(f"{self.column} is of a whole trial; remove ':{self.flow}'")


def _of_trials() -> set[str]:
    added = {metric.name for metric in registry.all_of(Metric).values() if metric.of_trial}
    return {each.column for each in _OF_TRIALS} | added
