"""A test of whether a trial measured what it was meant to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from labctl.parts.part import Part

if TYPE_CHECKING:
    from labctl.measure.measurement import Measurement


class Fault(NamedTuple):
    """A check gives the cause and the cure, and labctl fills in the rest."""

    cause: str
    cure: str = ""
    check: str = ""
    waived: bool = False


@dataclass(eq=False)
class Check(Part):
    kind = "check"

    name: str
    faults: Callable[["Measurement"], Iterable[Fault]]
    """For labctl's own checks, its docstring is the entry in docs/reference/checks.md."""

    def mistake(self) -> str | None:
        return None if callable(self.faults) else "write Check(name, function)"
