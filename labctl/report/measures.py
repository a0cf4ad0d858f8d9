"""The quantities that a report shows, and their units."""

from dataclasses import dataclass

from labctl.display.sheet import Amount
from labctl.display.text import decimals_for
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

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})"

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
STABILITY = Measure("stability", "Stability", "deviation / mean", decimals=3)
FAIRNESS = Measure("fairness", "Fairness", "Jain's index", decimals=3)
ASYMMETRY = Measure("asymmetry", "Asymmetry", "difference / sum", decimals=3)
SHARE = Measure("share", "Share", "%", 100)
CONVERGENCE = Measure("convergence_s", "Convergence", "s")
IDLE_RTT = Measure("idle_rtt_s", "Idle RTT", "ms", 1e3, 2)
LOADED_RTT = Measure("loaded_rtt_s", "TCP's RTT under load", "ms", 1e3, 2)
PING_RTT = Measure("ping_rtt_s", "Ping RTT under load", "ms", 1e3, 2)
COMPLETION = Measure("completion_s", "Completion", "s", decimals=2)
OUTAGE = Measure("outage_s", "Longest outage", "s", decimals=2)


def rtt_under_load(study: Study) -> Measure:
    return PING_RTT if study.has(PING_RTT.column) else LOADED_RTT


def has_outages(study: Study) -> bool:
    """Every flow has a longest pause, which is news only where something was done to it."""
    setups = (cell.manifest.trial.setup for cell in study.cells if cell.manifest)
    events = (event for setup in setups for event in setup.events)
    return study.has(OUTAGE.column) and any(event.loss for event in events)
