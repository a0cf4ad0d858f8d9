"""What a comparison found, and whether it passes a threshold."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from labctl.compare.metrics import Compared
from labctl.compare.setups import Difference
from labctl.display.text import plural
from labctl.spec import units

Direction = Literal["both", "down", "up"]
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gap:
    """A value and its 95% interval. What is not known is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class Side:
    mean: Gap
    n: int | None
    """Valid trials, or published runs; None where the source gives none."""
    left_out: int = 0
    between: list[float] = field(default_factory=list)
    """A published range, of which `mean` is the point nearest to the run."""


@dataclass(frozen=True)
class ComparedRow:
    at: dict[str, str]
    run: Side
    reference: Side
    difference: Gap
    """The run over the reference, less one; for a ratio, the run less the reference."""
    verdict: str
    note: str = ""

    def is_beyond(self, threshold: float, direction: Direction) -> bool:
        value = self.difference.value
        return {"both": abs(value), "down": -value, "up": value}[direction] > threshold + _ROUNDING


@dataclass(frozen=True)
class Unmatched:
    at: dict[str, str]
    reason: str


@dataclass(frozen=True)
class ComparedTable:
    name: str
    measured: str
    metric: Compared
    unit: str
    rows: list[ComparedRow]
    missing: list[Unmatched]
    """The reference's cells for which there is nothing to compare, or only a part."""

    @property
    def scale(self) -> float:
        """What `unit` is worth in the base unit."""
        return float(units.unit_of(f"1 {self.unit}")[1])

    @property
    def mean_absolute_difference(self) -> float:
        return fmean([abs(row.difference.value) for row in self.rows] or [math.nan])


@dataclass(frozen=True)
class Comparison:
    run: str
    reference: str
    is_published: bool
    tables: list[ComparedTable]
    extra: list[dict[str, str]]
    """The run's cells that the reference lacks."""
    differences: list[Difference]
    unfinished: list[str]
    notes: list[str]

    @property
    def reference_kind(self) -> str:
        return "Published" if self.is_published else "Reference"

    @property
    def rows(self) -> list[ComparedRow]:
        return [row for table in self.tables for row in table.rows]

    def failures(self, threshold: float, direction: Direction = "both") -> list[str]:
        """Why it does not pass. Whatever could not be compared counts against it."""
        rows = self.rows
        counts = {
            "beyond the threshold": sum(row.is_beyond(threshold, direction) for row in rows),
            "missing or without a valid trial": sum(len(table.missing) for table in self.tables),
            # A paper seldom gives a figure for every cell, but a reference run should.
            "not in the reference": 0 if self.is_published else len(self.extra),
            "with trials left out": sum(bool(r.run.left_out + r.reference.left_out) for r in rows),
        }
        found = [f"{n} {plural('cell', n)} {what}" for what, n in counts.items() if n]
        return found + self.unfinished + ([] if rows else ["no cell was compared"])
