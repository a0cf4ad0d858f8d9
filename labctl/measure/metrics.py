"""labctl's own metrics, and the columns that all metrics give a trial."""

import math
from dataclasses import replace

from labctl.errors import TrialError
from labctl.measure.contributions import Contributions
from labctl.measure.series import mean_of_known
from labctl.measure.timeline import Timeline
from labctl.measure.trial_result import TrialResult
from labctl.parts import registry
from labctl.parts.metric import Metric

_Values = dict[str, float | None]
"""Of one metric: by "trial", and by each flow's number."""


def _steadiness(name: str, title: str, unit: str, scale: float, decimals: int) -> Metric:
    """Of each flow; a trial's is the mean of its tested flows'."""
    return Metric(
        name,
        title,
        of_trial=lambda trial: mean_of_known([trial.steadiness[n][name] for n in trial.tested]),
        of_flow=lambda trial, flow: trial.steadiness[flow][name],
        unit=unit,
        scale=scale,
        decimals=decimals,
        better="lower",
    )


STABILITY = _steadiness("stability", "Stability", "deviation / mean", scale=1, decimals=3)
LOADED_RTT = _steadiness("loaded_rtt_s", "TCP's RTT under load", "ms", scale=1e3, decimals=2)
FAIRNESS = Metric(
    "fairness",
    "Fairness",
    of_trial=lambda trial: trial.least_fair().get("fairness"),
    of_flow=lambda trial, flow: trial.division_of(flow).figures.get("fairness"),
    unit="Jain's index",
    better="higher",
)
ASYMMETRY = Metric(
    "asymmetry",
    "Asymmetry",
    of_trial=lambda trial: trial.least_fair().get("asymmetry"),
    unit="difference / sum",
)
CONVERGENCE = Metric(
    "convergence_s",
    "Convergence",
    of_trial=lambda trial: trial.least_fair().get("convergence_s"),
    unit="s",
    better="lower",
    decimals=1,
)
SHARE = Metric(
    "share",
    "Share",
    of_flow=lambda trial, flow: trial.division_of(flow).shares.get(flow),
    unit="%",
    scale=100,
    decimals=1,
)
_GROUP = Metric(
    "group",
    "First flow of those that share a bottleneck",
    of_flow=lambda trial, flow: min(trial.division_of(flow).group, default=None),
    decimals=0,
)
PARTS = [STABILITY, FAIRNESS, ASYMMETRY, CONVERGENCE, LOADED_RTT, SHARE, _GROUP]


def with_metrics(result: TrialResult, timeline: Timeline, plugins: Contributions) -> TrialResult:
    """Those at hand, and those that the trial was stored with."""
    stored = (name for kind, name in plugins.added if kind == Metric.kind)
    names = list(dict.fromkeys([*registry.all_of(Metric), *stored]))
    added = names[len(PARTS) :]
    row, flow_rows = {**result.row}, [{**each} for each in result.flow_rows]
    # A plug-in's metric may be older than labctl's column of that name, and so takes its place.
    for name in added:
        for each in flow_rows if name in result.labels else (row, *flow_rows):
            each.pop(name, None)
    for name in names:
        if name in added and result.status == "failed":
            continue
        try:
            values = plugins.of(Metric, name, _values, timeline, _Values)
        except TrialError as error:
            plugins.notes[f"no {name}: {error}"] = None
            continue
        if name in added and name in result.labels and "trial" in values:
            plugins.notes[f"no metric {name}: an axis has that name; rename one"] = None
        for whose, value in values.items():
            # An axis of the same name keeps its column.
            (row if whose == "trial" else flow_rows[int(whose)]).setdefault(name, value)
    remarks = replace(result.remarks, notes=[*result.remarks.notes, *plugins.notes])
    return replace(
        result,
        row=row | {"notes": remarks.text},
        flow_rows=[*flow_rows],
        remarks=remarks,
        courses=timeline.courses(),
        added_metrics=added,
    )


def _values(metric: Metric, timeline: Timeline) -> _Values:
    values = {"trial": metric.of_trial(timeline)} if metric.of_trial else {}
    if metric.of_flow:
        values |= {str(n): metric.of_flow(timeline, n) for n in range(len(timeline.flows))}
    return {
        whose: None if isinstance(value, float) and not math.isfinite(value) else value
        for whose, value in values.items()
    }
