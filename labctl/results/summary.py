"""`Results.summary`: a measure's statistics, one row a cell."""

import math
from collections.abc import Mapping
from typing import Literal

import pandas as pd

from labctl.errors import InputError
from labctl.measure.columns import INTERVAL_COLUMNS
from labctl.results.contrasts import Contrasts
from labctl.results.runs import Tables
from labctl.results.study import ACROSS_FLOWS, Study

_COLUMNS = (
    *("testbed", "n", "left_out", "mean", "deviation", "low", "high"),
    *("gain", "gain_low", "gain_high", "p", "verdict"),
)
_NO_MEASURES = ("trial", "repetition", "seed", "flow", "group", "parameters", "via", "stream_bytes")

WhichFlow = int | Literal["each"] | None


def measures(results: Tables, study: Study, of_flows: bool) -> list[str]:
    table = results.flows if of_flows else results.trials
    hidden = _NO_MEASURES if of_flows else (*_NO_MEASURES, *study.axes)
    names = [name for name in table.select_dtypes("number").columns if name not in hidden]
    return names if of_flows else names + [name for name in ACROSS_FLOWS if name in results.flows]


def study_of(
    results: Tables,
    study: Study,
    measure: str,
    flow: WhichFlow,
    names: Mapping[int, str] | None = None,
) -> Study:
    """The study whose cells have one mean of the measure each: by flow, if it is a flow's."""
    of_trials, of_flows = (measures(results, study, each) for each in (False, True))
    if flow is None and measure in of_trials:
        return study
    if measure not in of_flows:
        if measure in INTERVAL_COLUMNS:
            raise InputError(f"{measure!r} changes in a trial; see .intervals, or .trial(N).plot()")
        known = dict.fromkeys([*of_trials, *of_flows] if flow is None else of_flows)
        whose = "" if flow is None else " of a flow"
        raise InputError(f"{measure!r} is no measure{whose}; choose {', '.join(known)}")
    if flow is None or flow == "each":
        return study.by_flow(None, names)
    if isinstance(flow, bool) or flow not in results.flows.flow.tolist():
        raise InputError(f"there is no flow {flow!r}; give 'each', or a number from 0")
    return study.by_flow(flow, names)


def summarise(study: Study, measure: str) -> pd.DataFrame:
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
