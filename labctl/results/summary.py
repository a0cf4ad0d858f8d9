"""`Results.summary`: a measure's statistics, one row a cell."""

import math

import pandas as pd

from labctl.errors import InputError
from labctl.results.contrasts import Contrasts
from labctl.results.runs import Results
from labctl.results.study import ACROSS_FLOWS, Study

_COLUMNS = (
    *("testbed", "n", "left_out", "mean", "deviation", "low", "high"),
    *("gain", "gain_low", "gain_high", "p", "verdict"),
)


def summarise(results: Results, study: Study, measure: str) -> pd.DataFrame:
    numeric = results.trials.select_dtypes("number").columns
    known = [name for name in numeric if name not in (*study.axes, "trial", "repetition", "seed")]
    known += [name for name in ACROSS_FLOWS if name in results.flows]
    if measure not in known:
        raise InputError(f"{measure!r} is no measure; choose {', '.join(known)}")
    gains = {each.cell: each.comparison for each in Contrasts(study, measure).gains}
    rows = []
    for cell in study.cells:
        each = cell.estimate(measure)
        row = [cell.trials[0].row["testbed"], each.n, len(cell.trials) - len(cell.valid)]
        row += [each.mean, each.deviation, each.low, each.high]
        if found := gains.get(cell):
            row += [found.gain.value, found.gain.low, found.gain.high, found.p, found.verdict]
        else:
            is_baseline = study.baseline and study.baseline in cell.labels.items()
            row += [*[math.nan] * 4, "baseline" if is_baseline else ""]
        rows.append(row)
    axes = {f"{a}_axis" if a in _COLUMNS else a: _column(study, a) for a in study.axes}
    return pd.concat([pd.DataFrame(axes), pd.DataFrame(rows, columns=_COLUMNS)], axis="columns")


def _column(study: Study, axis: str) -> list[object]:
    """The values of `trials`, unless labels tell cells apart that those do not."""
    labels: list[object] = [cell.labels[axis] for cell in study.cells]
    values = [cell.trials[0].row.get(axis) for cell in study.cells]
    return values if len(set(map(str, values))) >= len(set(labels)) else labels
