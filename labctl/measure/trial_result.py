"""One trial, as the tables and the report take it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from labctl.measure.course import Course
from labctl.parts.check import Fault
from labctl.store.csv_table import Row

CellKey = frozenset[tuple[str, str]]
"""A cell's labels. Unlike its place in the matrix, they stay the same if that changes."""


@dataclass(frozen=True)
class Remarks:
    """What a reader must know even of a valid trial."""

    outdated: list[str] = field(default_factory=list)
    """Why today's labctl would measure it otherwise."""
    notes: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """The checks that could not be made."""

    @property
    def warnings(self) -> list[str]:
        return [*(f"run it again: {reason}" for reason in self.outdated), *self.notes]

    @property
    def text(self) -> str:
        """For the column `notes`."""
        unchecked = [f"not checked: {', '.join(self.unchecked)}"] if self.unchecked else []
        return " | ".join([*self.warnings, *unchecked])


@dataclass(frozen=True)
class TrialResult:
    number: int
    cell: int
    """Its place in the matrix that it was run with."""
    labels: dict[str, str]
    status: str
    reason: str
    goodput_bps: int | None
    received_bytes: int | None
    row: Row
    flow_rows: list[Row]
    has_manifest: bool = True
    """False if its manifest is damaged or contradicts the run, so that nothing may read it."""
    interface_rows: list[Row] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    courses: list[Course] = field(default_factory=list)
    added_metrics: list[str] = field(default_factory=list)
    """Those of its columns that plug-ins gave."""
    conditions: list[list[str]] = field(default_factory=list)
    """Of each flow, by which `harm` finds the same flow alone."""

    @property
    def repetition(self) -> int:
        return int(self.row["repetition"] or 0)


def cell_key(labels: Mapping[str, str]) -> CellKey:
    return frozenset(labels.items())


def by_cell(results: Iterable[TrialResult]) -> dict[CellKey, list[TrialResult]]:
    cells = defaultdict(list)
    for result in results:
        cells[cell_key(result.labels)].append(result)
    return dict(cells)
