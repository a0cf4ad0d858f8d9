"""Harm: how much worse a flow does beside others than it does alone, in another cell of the run.

The definition is that of Pete Heist's ccafct: (beside - alone) / beside for a time, and
(alone - beside) / alone for a rate. So 0 is no harm, and 1 is all that can be done.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

from labctl.measure.declared.shared import HARM
from labctl.measure.trial_result import CellKey, TrialResult, cell_key
from labctl.plan.flow import Flow
from labctl.plan.trial import Link, Trial
from labctl.store.csv_table import Row

HARM_COLUMNS = tuple(HARM)
HOW_TO_GET_HARM = (
    "harm needs a cell that has the flow alone, with all else the same; make the other flow an "
    "axis, as in 'flows: [{...}, $rival]' with 'matrix: {rival: {none: ~, cubic: {from: ...}}}'"
)
_BY_HOST = ("kernels", "txqueuelens", "extra_rtts_s")
_NOT_ITS_OWN = {"flows", "link", "other_links", "events", "waive"}

_Alone = dict[CellKey, list[TrialResult]]


def conditions(trial: Trial) -> list[list[str]]:
    """For each flow, digests of all that it meets but the other flows; and of its way back."""
    shared = trial.setup.model_dump(mode="json", exclude=_NOT_ITS_OWN)
    return [_conditions(trial, flow, shared) for flow in trial.setup.flows]


def with_harm(results: Iterable[TrialResult]) -> list[TrialResult]:
    """Those of one run, with the columns of harm wherever a flow has also run alone."""
    every = list(results)
    alone: dict[str, _Alone] = defaultdict(lambda: defaultdict(list))
    for result in every:
        if len(result.conditions) == 1 and result.status == "ok":
            alone[result.conditions[0][0]][cell_key(result.labels)].append(result)
    return [
        _with_harm(each, alone) if alone and len(each.conditions) > 1 else each for each in every
    ]


def _conditions(trial: Trial, flow: Flow, shared: dict[str, object]) -> list[str]:
    setup, hosts = trial.setup, (flow.sender, flow.receiver)
    own = shared | {
        key: [values.get(host) for host in hosts]
        for key in _BY_HOST
        if isinstance(values := shared.get(key), dict)
    }
    paths = {place for via in flow.via for place in (via, setup.opposite(via))}
    events = [
        event.model_dump(exclude={"index", "flow", "path"})
        for event in setup.events
        if event.path in paths and (not event.drop or event.flow == flow.index)
    ]
    sends = flow.model_dump(mode="json", exclude={"index", "role", "via"})
    links = [_link(setup.links[place]) for place in flow.via]
    back = setup.opposite(flow.via[0])
    return [
        _digest([trial.method, own, events, sends, links]),
        "" if back is None else _digest(_link(setup.links[back])),
    ]


def _link(link: Link) -> object:
    return link.model_dump(mode="json", exclude={"returns": True, "trace": {"steps"}})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _with_harm(result: TrialResult, alone: dict[str, _Alone]) -> TrialResult:
    wanted = [name for name in HARM_COLUMNS if name not in result.added_metrics]
    flow_rows: list[Row] = []
    for row, (own, back) in zip(result.flow_rows, result.conditions, strict=True):
        trials = _nearest(result, back, alone.get(own, {}))
        harms = {name: _harm(name, row, [each.flow_rows[0] for each in trials]) for name in wanted}
        flow_rows.append({**row, **harms})
    tested = [row for row in flow_rows if row.get("role") != "cross"]
    worst = {name: max(_known(row[name] for row in tested), default=None) for name in wanted}
    # An axis of the same name keeps its column.
    return replace(result, row={**worst, **result.row}, flow_rows=flow_rows)


def _nearest(result: TrialResult, back: str, cells: _Alone) -> list[TrialResult]:
    """Of the cell that differs on the fewest axes: the same repetition, or else all.

    A partner of its own keeps each trial's harm independent, so that intervals hold.
    """
    # A flow alone has no link back unless the experiment describes one.
    fitting = [key for key, trials in cells.items() if trials[0].conditions[0][1] in ("", back)]
    if not fitting:
        return []
    labels = cell_key(result.labels)
    trials = cells[min(fitting, key=lambda key: (len(key - labels), sorted(key)))]
    return [each for each in trials if each.repetition == result.repetition] or trials


def _harm(name: str, row: Row, alone_rows: list[Row]) -> float | None:
    column = _judged_by(name, row)
    values = _known(each.get(column) for each in alone_rows)
    if not values or not isinstance(value := row.get(column), int | float):
        return None
    alone = fmean(values)
    less, more = (value, alone) if name == "harm_goodput" else (alone, value)
    return round((more - less) / more, 6) if more else None


def _judged_by(name: str, row: Row) -> str:
    """The column; none for the goodput of short flows, which is only what they chanced to offer."""
    is_short = row.get("finished_transfers") is not None and not row.get("size_bytes")
    return {
        "harm_goodput": "" if is_short else "steady_goodput_bps",
        "harm_rtt": "rtt_p50_s",
        "harm_completion": "completion_geomean_s" if is_short else "completion_s",
    }[name]


def _known(values: Iterable[object]) -> list[float]:
    return [value for value in values if isinstance(value, int | float)]
