"""Hold each cell's means against the experiment's `expect`. What is not known is a miss."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from labctl.measure.harm import HARM_COLUMNS, HOW_TO_GET_HARM
from labctl.results.condition import Condition
from labctl.results.runs import Run
from labctl.results.study import StudiedCell, Study

_COLUMNS = ("expected", "flow", "value", "met", "reason")


class Judgement(NamedTuple):
    condition: Condition
    cell: StudiedCell | None
    """None if there was none to judge."""
    flow: int | None
    value: float
    """The mean of the valid trials; NaN if there is none."""
    lack: str = ""
    """Why the value cannot be relied on."""

    @property
    def is_met(self) -> bool:
        return not self.lack and self.condition.holds(self.value)


def judge(study: Study) -> list[Judgement]:
    """Of several runs, each is held to its own."""
    return [
        judgement
        for run in study.runs.values()
        for text in run.folder.record.expect
        for judgement in _of_run(study, run, Condition.parse(text))
    ]


def as_table(study: Study) -> pd.DataFrame:
    axes = [f"{axis}_axis" if axis in _COLUMNS else axis for axis in study.axes]
    rows = [
        [
            *(each.cell.labels[axis] if each.cell else None for axis in study.axes),
            *(each.condition.text, each.flow, each.value, each.is_met, each.lack),
        ]
        for each in judge(study)
    ]
    return pd.DataFrame(rows, columns=[*axes, *_COLUMNS]).astype({"met": bool})


def _of_run(study: Study, run: Run, condition: Condition) -> Iterator[Judgement]:
    cells = [c for c in study.cells if c.trials[0].run is run and condition.applies_to(c.labels)]
    column, flow = condition.subject
    if column in HARM_COLUMNS:  # a flow alone is what the others are held against
        cells = [cell for cell in cells if len((cell.valid or cell.trials)[0].flows) != 1]
    is_of_each = flow is None and not study.is_of_trials(column)
    for cell in cells:
        flows: list[int | None] = (
            [int(each["flow"]) for each in cell.own_flows] if is_of_each else []
        )
        yield from (_of_cell(condition, cell, each) for each in flows or [flow])
    if run.shortfall or not cells:
        lack = f"the run is unfinished: {run.shortfall}" if run.shortfall else "no cell has it"
        yield Judgement(condition, None, flow, math.nan, lack)


def _of_cell(condition: Condition, cell: StudiedCell, flow: int | None) -> Judgement:
    column = condition.subject.column
    found, lack = cell.estimate(column, flow), ""
    if not cell.valid:
        lack = "no trial is valid"
    elif not found.n:
        lack = f"no trial has a value; {why_blank(column)}"
    elif found.n < len(cell.valid):
        lack = f"only {found.n} of {len(cell.valid)} valid trials have a value"
    return Judgement(condition, cell, flow, found.mean, lack)


def why_blank(column: str) -> str:
    if column in HARM_COLUMNS:
        return HOW_TO_GET_HARM
    if column.startswith("completion_") or column.endswith("_transfers"):
        return "it needs short flows or requests, of which enough finish after the warm-up"
    if column.startswith("queue_"):
        return "it needs a path with a 'rate', on an emulator whose queue labctl can see"
    if column in ("share", "fairness", "asymmetry", "convergence_s"):
        return "it needs flows that compete for one bottleneck after the warm-up"
    if column.startswith(("rtt_", "ping_")):
        return "it needs time after the warm-up; and for UDP, SCTP or pings, 'ping: true'"
    return "see flows.csv for the flows that have it"
