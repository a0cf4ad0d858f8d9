"""A column that is worked out from a trial's intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from labctl.parts.part import Part

if TYPE_CHECKING:
    from labctl.measure.timeline import Timeline

Better = Literal["higher", "lower"] | None


@dataclass(eq=False)
class Metric(Part):
    """Its functions give None where there is no such figure."""

    kind = "metric"

    name: str
    """The column's. It ends in its base unit, if it has one: _s, _bps or _bytes."""
    title: str
    of_trial: Callable[["Timeline"], float | None] | None = None
    of_flow: Callable[["Timeline", int], float | None] | None = None
    """Takes the flow's number too."""

    unit: str = ""
    scale: float = 1
    """The report shows the value times `scale`, as so many `unit`."""
    decimals: int = 3
    better: Better = None
    """Which way a report takes it to improve, if either."""

    def mistake(self) -> str | None:
        functions = [each for each in (self.of_trial, self.of_flow) if each is not None]
        if self.better not in ("higher", "lower", None):
            return "write better='higher' or better='lower', or leave it out"
        if isinstance(self.title, str) and functions and all(map(callable, functions)):
            return None
        return "write Metric(name, title, of_trial=function, of_flow=function), with one or both"
