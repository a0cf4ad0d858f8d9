"""One trial, as the tables and the report take it."""

from dataclasses import dataclass, field

from labctl.store.csv_table import Row

NOT_CHECKED = "not checked: "
"""Begins the note that lists the checks which could not be made."""


@dataclass(frozen=True)
class TrialResult:
    number: int
    cell: int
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
