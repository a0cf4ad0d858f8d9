"""The quantities that a report shows, and their units."""

from dataclasses import dataclass

from labctl.display.sheet import Amount
from labctl.display.text import decimals_for
from labctl.measure import metrics
from labctl.parts import registry
from labctl.parts.metric import Metric
from labctl.results.statistics import Estimate
from labctl.results.study import Study


@dataclass(frozen=True)
class Measure:
    column: str
    name: str
    unit: str
    scale: float = 1
    decimals: int = 1
    """The fewest that are shown."""

    @classmethod
    def of(cls, metric: Metric) -> "Measure":
        return cls(metric.name, metric.title, metric.unit, metric.scale, metric.decimals)

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def slug(self) -> str:
        return self.column.removesuffix("_bps").removesuffix("_s").replace("_", "-")

    def amount(self, value: float, half_width: float | None = None) -> Amount:
        value *= self.scale
        # A rate can be of any size, but a small index or spread is just small.
        relative = self.column in ("goodput_bps", "received_bytes", "completion_s")
        decimals = decimals_for(value, self.decimals) if relative else self.decimals
        return Amount(value, decimals, None if half_width is None else half_width * self.scale)

    def mean(self, estimate: Estimate) -> Amount:
        return self.amount(estimate.mean, estimate.half_width)

    def text(self, estimate: Estimate) -> str:
        return f"{self.mean(estimate)} {self.unit}"


GOODPUT = Measure("goodput_bps", "Goodput", "Mbit/s", 1e-6)
VOLUME = Measure("received_bytes", "Received", "GBytes", 2**-30, 3)
RETRANSMISSIONS = Measure("retransmissions", "Retransmissions", "segments", decimals=0)
STABILITY = Measure.of(metrics.STABILITY)
FAIRNESS = Measure.of(metrics.FAIRNESS)
ASYMMETRY = Measure.of(metrics.ASYMMETRY)
SHARE = Measure.of(metrics.SHARE)
CONVERGENCE = Measure.of(metrics.CONVERGENCE)
IDLE_RTT = Measure("idle_rtt_s", "Idle RTT", "ms", 1e3, 2)
LOADED_RTT = Measure.of(metrics.LOADED_RTT)
PING_RTT = Measure("ping_rtt_s", "Ping RTT under load", "ms", 1e3, 2)
COMPLETION = Measure("completion_s", "Completion", "s", decimals=2)
OUTAGE = Measure("outage_s", "Longest outage", "s", decimals=2)


_OF_COLUMNS = (GOODPUT, VOLUME, RETRANSMISSIONS, IDLE_RTT, PING_RTT, COMPLETION, OUTAGE)
_UNITS_BY_ENDING = {"bps": ("Mbit/s", 1e-6), "s": ("s", 1.0), "bytes": ("bytes", 1.0)}


def of_column(column: str) -> Measure:
    """For any column. One that nothing describes is called by its name."""
    metric = registry.all_of(Metric).get(column)
    if metric and metric.unit:
        return Measure.of(metric)
    unit, scale = _UNITS_BY_ENDING.get(column.rpartition("_")[2], ("", 1.0))
    unknown = Measure(column, metric.title if metric else column, unit, scale, decimals=3)
    return next((each for each in _OF_COLUMNS if each.column == column), unknown)


def added(study: Study) -> list[Measure]:
    """Those of plug-ins' metrics."""
    names = dict.fromkeys(name for trial in study.trials for name in trial.result.added_metrics)
    return [of_column(name) for name in names]


def rtt_under_load(study: Study) -> Measure:
    return PING_RTT if study.has(PING_RTT.column) else LOADED_RTT


def has_outages(study: Study) -> bool:
    """Every flow has a longest pause, which is news only where something was done to it."""
    setups = (cell.manifest.trial.setup for cell in study.cells if cell.manifest)
    events = (event for setup in setups for event in setup.events)
    return study.has(OUTAGE.column) and any(event.loss for event in events)
