"""Which of the measures a run's report shows."""

from labctl.plan.trial import Setup
from labctl.report.flow_names import is_short
from labctl.results.measures import (
    IDLE_RTT,
    LOADED_RTT,
    OUTAGE,
    PING_RTT,
    RTT_P95,
    Measure,
    of_column,
)
from labctl.results.study import StudiedCell, Study

NOTABLE_FACTOR, NOTABLE_DELAY_S = 1.25, 0.005


def added(study: Study) -> list[Measure]:
    """Those of plug-ins' metrics."""
    names = dict.fromkeys(name for trial in study.trials for name in trial.result.added_metrics)
    return [of_column(name) for name in names]


def rtt_under_load(study: Study) -> Measure:
    return PING_RTT if study.has(PING_RTT.column) else LOADED_RTT


def has_outages(study: Study) -> bool:
    """Every flow has a longest pause, which is news only where something was done to it."""
    setups = (cell.manifest.trial.setup for cell in study.cells if cell.manifest)
    events = (event for setup in setups for event in setup.events)
    return study.has(OUTAGE.column) and any(event.loss for event in events)


def has_short_flows(study: Study) -> bool:
    """Flows of many transfers, whose goodput is only what they chanced to offer."""
    flows = (flow for cell in study.cells for trial in cell.valid[:1] for flow in trial.flows)
    return any(map(is_short, flows))


def queueing_s(cell: StudiedCell) -> float:
    """The most that load adds to a flow's round trips, where that is worth a look; or else 0."""
    rises = [0.0]
    for flow in cell.valid[0].flows if cell.valid else []:
        idle_s, loaded_s = (cell.estimate(m.column, flow["flow"]).mean for m in (IDLE_RTT, RTT_P95))
        if loaded_s > max(idle_s * NOTABLE_FACTOR, idle_s + NOTABLE_DELAY_S):
            rises.append(loaded_s - idle_s)
    return max(rises)


def has_several_paths(setup: Setup) -> bool:
    """A way back is a link of its own, but has the same round trip."""
    return any(not link.is_back for link in setup.other_links)
