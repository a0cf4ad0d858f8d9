"""How steadily a trial's flows ran and how they shared the path, from their intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from labctl.measure.course import Course, courses_of
from labctl.measure.series import Figures, Series, mean_of_known
from labctl.measure.sharing import divide, groups_of
from labctl.measure.sharing import jain as jain
from labctl.measure.trial_result import TrialResult
from labctl.store.imported import is_imported
from labctl.store.trial_folder import TrialFolder

TRIAL_COLUMNS = ("stability", "fairness", "asymmetry", "convergence_s", "loaded_rtt_s")
FLOW_COLUMNS = ("share", "stability", "loaded_rtt_s", "group", "fairness")


class Dynamics(TypedDict):
    trial: Figures
    flows: list[Figures]
    """In the order of the trial's rows of flows."""
    courses: list[Course]
    """Plain lists, once they have been through the cache."""


def measure_dynamics(
    folder: TrialFolder, result: TrialResult, intervals: Mapping[str, Sequence[Any]]
) -> Dynamics:
    """`intervals` are by column. A figure that the trial cannot give is None or absent."""
    setup = folder.read_manifest().trial.setup if intervals and not is_imported(folder) else None
    flows = [Series(row["flow"], intervals) for row in result.flow_rows]
    by_flow = [flow.steadiness(setup.warmup_s if setup else 0.0) for flow in flows]
    own = {at: flows[at] for at, row in enumerate(result.flow_rows) if row.get("role") != "cross"}
    trial = {
        name: mean_of_known([by_flow[at][name] for at in own])
        for name in ("stability", "loaded_rtt_s")
    }
    # An imported trial has no setup, and its flows are the two directions of one test.
    if not setup or not all(flow.starts for flow in own.values()):
        return {"trial": trial, "flows": by_flow, "courses": []}
    groups, divisions = groups_of(setup, own), []
    for group in groups:
        figures, shares = divide(group, setup.warmup_s)
        divisions.append(figures)
        for at in group:
            by_flow[at] |= {"group": min(group), "share": shares.get(at)}
            by_flow[at]["fairness"] = figures.get("fairness")
    trial |= min(divisions, key=lambda figures: figures.get("fairness") or math.inf, default={})
    return {"trial": trial, "flows": by_flow, "courses": courses_of(setup, own, groups)}
