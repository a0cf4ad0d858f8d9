"""The columns of the tables of trials, flows and intervals, in their order."""

from collections.abc import Iterable

from labctl.errors import InputError
from labctl.measure.declared.flows import FIRST_OF_A_FLOW, FLOWS
from labctl.measure.declared.trials import TRIALS
from labctl.measure.trial_result import TrialResult
from labctl.parts import registry
from labctl.parts.metric import Metric
from labctl.spec.matrix import FIXED_COLUMNS
from labctl.store.run_record import RunRecord
from labctl.traffic.figures import Interval

RUN = "run"
"""The column that tells several runs apart."""
INTERVAL_COLUMNS = ("trial", "flow", *Interval._fields)
_RESERVED = (
    *(RUN, *FIXED_COLUMNS, *FIRST_OF_A_FLOW, "asymmetry", "convergence_s", "duration_s"),
    *("warmup_s", "path_rate_bps", "path_access_bps", "path_rtt_s", "path_buffer_packets"),
    *("path_loss", "path_mtu", "path_queue"),
)
"""Names that a plug-in's metric cannot have. No newer column joins them: one may have its name."""


def trial_columns(record: RunRecord, results: Iterable[TrialResult]) -> list[str]:
    trial, repetition, *others = TRIALS
    at_hand = (metric.name for metric in metrics_at_hand() if metric.of_trial)
    stored = (name for each in results for name in each.added_metrics if name in each.row)
    return [*dict.fromkeys([trial, repetition, *record.axes, *others, *at_hand, *stored])]


def flow_columns(results: Iterable[TrialResult]) -> list[str]:
    at_hand = (metric.name for metric in metrics_at_hand() if metric.of_flow)
    stored = (name for each in results for name in each.added_metrics if name in each.flow_rows[0])
    return [*dict.fromkeys([*FLOWS, *at_hand, *stored])]


def metrics_at_hand() -> list[Metric]:
    """Raises InputError if a plug-in's would hide another column."""
    parts = registry.current()
    for name, metric in parts.all(Metric).items():
        if (plugin := parts.origin(metric)) and name in _RESERVED:
            raise InputError(f"{plugin.name}: the tables already have '{name}'; rename this metric")
    return list(parts.all(Metric).values())
