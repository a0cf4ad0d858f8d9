"""`labctl.load`: a results folder as DataFrames."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from labctl.analysis.tables import FLOW_COLUMNS, INTERVAL_COLUMNS, analyse, trial_columns
from labctl.store.csv_table import Row
from labctl.store.run_folder import RunFolder


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A run's tables. docs/results-format.md describes their columns."""

    path: Path
    title: str
    trials: pd.DataFrame
    flows: pd.DataFrame
    intervals: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Results {self.title!r}: {len(self.trials)} trials in {self.path}>"


def load(path: str | os.PathLike[str]) -> Results:
    """Analyse the raw files of a run, finished or not. Nothing is written."""
    run = RunFolder.open(Path(path).expanduser())
    trials: list[Row] = []
    flows: list[Row] = []
    intervals: list[Row] = []
    for folder in run.trials():
        result, interval_rows = analyse(folder)
        trials.append(result.row)
        flows += result.flow_rows
        intervals += interval_rows
    return Results(
        path=run.path,
        title=run.record.title,
        trials=_frame(trials, trial_columns(run.record)),
        flows=_frame(flows, FLOW_COLUMNS),
        intervals=_frame(intervals, INTERVAL_COLUMNS),
    )


def _frame(rows: list[Row], columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=list(columns))
    blank = [name for name in columns if frame[name].isna().all()]
    return frame.astype(dict.fromkeys(blank, float))
