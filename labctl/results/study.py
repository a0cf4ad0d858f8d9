"""Results by cell, and the part that each axis plays in them."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import pandas as pd

from labctl.measure.columns import RUN
from labctl.measure.series import covered_s
from labctl.measure.trial_result import TrialResult
from labctl.results.drift import Drift, Mean, drifts_of, is_unsettled
from labctl.results.measures import bounds_of
from labctl.results.runs import Run, Tables
from labctl.results.statistics import Estimate
from labctl.spec import units
from labctl.store.imported import is_imported
from labctl.store.trial_folder import Manifest, TrialFolder

GOODPUT = "goodput_bps"
ACROSS_FLOWS: dict[str, Callable[[list[float]], float]] = {
    "idle_rtt_s": fmean,
    "ping_rtt_s": fmean,
    "completion_s": max,
    "outage_s": max,
}
"""How a trial's value follows from a column that only its flows have."""
_UNLIKE_RTT_FACTOR, _UNLIKE_RTT_S = 1.2, 0.002
_FEWEST_SWEPT, _WIDE_RANGE = 5, 100

Record = dict[Any, Any]
Labels = dict[str, str]


def are_unlike(rtts_s: list[float]) -> bool:
    """Whether idle round trips differ by more than measuring them does."""
    least_s = min(rtts_s, default=0)
    return max(rtts_s, default=0) > max(least_s * _UNLIKE_RTT_FACTOR, least_s + _UNLIKE_RTT_S)


@dataclass(frozen=True, eq=False)
class Observation:
    """One trial."""

    run: Run
    row: Record
    flows: list[Record]
    flow: int | None = None
    """If it stands for just one of them."""

    @property
    def result(self) -> TrialResult:
        return self.run.trials[self.number].result

    @property
    def number(self) -> int:
        return int(self.row["trial"])

    @property
    def folder(self) -> TrialFolder:
        return self.run.folder.trial(self.number)

    @property
    def own_flows(self) -> list[Record]:
        """All but cross traffic."""
        return [flow for flow in self.flows if flow.get("role") != "cross"]

    def goodput_of(self, flows: Collection[int]) -> float:
        """Their bytes over the time in which any was active, as with a whole trial's."""
        rows = [row for row in self.flows if row["flow"] in flows and row["goodput_bps"]]
        active_s = covered_s(
            (row["start_s"], row["start_s"] + row["received_bytes"] * 8 / row["goodput_bps"])
            for row in rows
        )
        return sum(row["received_bytes"] for row in rows) * 8 / active_s if rows else 0.0

    def value(self, column: str, flow: int | None = None) -> float:
        """Of the trial or of one flow; NaN if it has none."""
        flow = self.flow if flow is None else flow
        if flow is not None:
            rows = [row for row in self.flows if row["flow"] == flow]
        elif column in self.run.folder.record.axes:  # which hides a measure of the same name
            rows = []
        else:
            rows = self.own_flows if column in ACROSS_FLOWS else [self.row]
        known = [row[column] for row in rows if not pd.isna(row.get(column))]
        return float(ACROSS_FLOWS.get(column, max)(known)) if known else math.nan


@dataclass(eq=False)
class StudiedCell:
    labels: Labels
    trials: list[Observation] = field(default_factory=list)

    @cached_property
    def valid(self) -> list[Observation]:
        return [trial for trial in self.trials if trial.row["status"] == "ok"]

    @cached_property
    def manifest(self) -> Manifest | None:
        """Of its first trial that has a sound one; an imported one has none."""
        sound = (t.folder for t in self.trials if t.result.has_manifest)
        folder = next(sound, None)
        return None if folder is None or is_imported(folder) else folder.read_manifest()

    @cached_property
    def own_flows(self) -> list[Record]:
        return (self.valid or self.trials)[0].own_flows

    @property
    def has_warmup(self) -> bool:
        return bool(self.manifest and self.manifest.trial.setup.warmup_s)

    @property
    def is_two_way(self) -> bool:
        """Whether its goodput is the sum of two directions."""
        return {"forward", "back"} <= {flow.get("direction") for flow in self.own_flows}

    @cached_property
    def sharing(self) -> list[list[Record]]:
        """Each group of flows that have shares of one bottleneck."""
        groups: dict[int, dict[int, Record]] = defaultdict(dict)
        for flow in (flow for trial in self.valid for flow in trial.flows):
            if not pd.isna(flow.get("share")):
                groups[flow.get("group", 0)][flow["flow"]] = flow
        return [list(flows.values()) for flows in groups.values()]

    @cached_property
    def drifts(self) -> dict[Mean, Drift | None]:
        """Of each mean that could be judged."""
        return drifts_of(trial.result.courses for trial in self.valid)

    def unsettled(self, column: str, flow: int | None = None) -> bool:
        return is_unsettled(self.drifts, column, flow)

    def values(self, column: str, flow: int | None = None) -> list[float]:
        """Of the valid trials, or of one flow in each."""
        found = (trial.value(column, flow) for trial in self.valid)
        return [value for value in found if not math.isnan(value)]

    def estimate(self, column: str = GOODPUT, flow: int | None = None) -> Estimate:
        return Estimate.of(self.values(column, flow), bounds_of(column))


class Study:
    """Only cells that have a trial are here, in the order of the experiment's axes."""

    def __init__(self, results: Tables) -> None:
        self.title, self.runs = results.title, results.named_runs()
        self.records = [run.folder.record for run in self.runs.values()]
        self.testbed = " and ".join(dict.fromkeys(record.testbed for record in self.records))
        self.axes: dict[str, list[str]] = {RUN: list(self.runs)} if len(self.runs) > 1 else {}
        for record in self.records:
            for axis, labels in record.axes.items():
                self.axes[axis] = list(dict.fromkeys([*self.axes.get(axis, []), *labels]))
        for axis, labels in self.axes.items():
            if axis != RUN and any(axis not in record.axes for record in self.records):
                labels.append("")
        self._arrange(self._gather(results))

    def _arrange(self, cells: Iterable[StudiedCell]) -> None:
        self._places = {
            axis: {label: place for place, label in enumerate(labels)}
            for axis, labels in self.axes.items()
        }
        self.cells = self.in_order(cells, list(self.axes))
        self.trials = [trial for cell in self.cells for trial in cell.trials]
        self.varying = [axis for axis in self.axes if len(self.labels(axis)) > 1]

    @property
    def finished(self) -> bool:
        return not any(run.shortfall for run in self.runs.values())

    def _gather(self, results: Tables) -> Iterable[StudiedCell]:
        several = len(self.runs) > 1
        flows = defaultdict(list)
        for flow in results.flows.to_dict("records"):
            flows[flow[RUN] if several else "", flow["trial"]].append(flow)
        cells: dict[tuple[str, ...], StudiedCell] = {}
        rows = results.trials.to_dict("records")
        for row, (run, number) in zip(rows, results.origins(), strict=True):
            name = row[RUN] if several else ""
            written = {RUN: name, **run.trials[number].result.labels}
            labels = {axis: written.get(axis, "") for axis in self.axes}
            cell = cells.setdefault(tuple(labels.values()), StudiedCell(labels))
            cell.trials.append(Observation(run, row, flows[name, number]))
        return cells.values()

    def by_flow(self, only: int | None = None, names: Mapping[int, str] | None = None) -> "Study":
        """With one more axis, whose cells each stand for one flow, by its name or number."""

        def parts(trial: Observation) -> Iterable[tuple[int, Observation]]:
            numbers = (int(row["flow"]) for row in trial.flows)
            return ((n, replace(trial, flow=n)) for n in numbers if only in (None, n))

        return self._split("flow", parts, names or {})

    def by_trial(self) -> "Study":
        return self._split("trial", lambda trial: [(trial.number, trial)], {})

    def _split(
        self,
        axis: str,
        parts: Callable[[Observation], Iterable[tuple[int, Observation]]],
        names: Mapping[int, str],
    ) -> "Study":
        """Gains stay along the old baseline's axis: the parts of one trial are not independent."""
        axis = f"{axis}_number" if axis in self.axes else axis
        cells: dict[tuple[StudiedCell, int], StudiedCell] = {}
        for cell in self.cells:
            for number, part in (each for trial in cell.trials for each in parts(trial)):
                own = cells.setdefault(
                    (cell, number),
                    StudiedCell(cell.labels | {axis: names.get(number, str(number))}),
                )
                own.trials.append(replace(part, row=part.row | {axis: number}))
        split = copy(self)
        split.axes = self.axes | {
            axis: [names.get(n, str(n)) for n in sorted({n for _, n in cells})]
        }
        split._arrange(cells.values())
        vars(split).update(baseline=self.baseline, sweep=self.sweep, pair=None)
        return split

    def in_order(self, cells: Iterable[StudiedCell], axes: Sequence[str]) -> list[StudiedCell]:
        return sorted(cells, key=lambda cell: [self._places[a][cell.labels[a]] for a in axes])

    def labels(self, axis: str, cells: Iterable[StudiedCell] | None = None) -> list[str]:
        seen = {cell.labels[axis] for cell in (self.cells if cells is None else cells)}
        return sorted(seen, key=self._places[axis].__getitem__)

    def groups(
        self, axes: Sequence[str], cells: Iterable[StudiedCell] | None = None
    ) -> dict[tuple[str, ...], list[StudiedCell]]:
        """Cells by their labels on these axes."""
        groups = defaultdict(list)
        for cell in self.in_order(self.cells if cells is None else cells, axes):
            groups[tuple(cell.labels[axis] for axis in axes)].append(cell)
        return dict(groups)

    def others(self, *axes: str | None) -> list[str]:
        return [axis for axis in self.varying if axis not in axes]

    @property
    def is_two_way(self) -> bool:
        return any(cell.is_two_way for cell in self.cells)

    def has(self, column: str) -> bool:
        return any(cell.values(column) for cell in self.cells)

    def is_of_trials(self, column: str) -> bool:
        """Whether a whole trial has such a value, and not only each of its flows."""
        return column in ACROSS_FLOWS or any(column in trial.row for trial in self.trials[:1])

    def numbers(self, axis: str) -> dict[str, float] | None:
        """By label, if all of the axis's are quantities of one kind."""
        found = {label: units.quantity(label) for label in self.axes[axis]}
        known = {label: each for label, each in found.items() if each}
        kinds = {each.kind for each in known.values()} - {"bare"}
        if len(known) < len(found) or len(kinds) > 1:
            return None
        return {label: float(each.value) for label, each in known.items()}

    @cached_property
    def sweep(self) -> str | None:
        """The longest numeric axis that is long or wide enough to be drawn as a curve."""
        fitting = []
        for axis in self.varying:
            values = sorted((self.numbers(axis) or {}).values())
            wide = len(values) > 2 and 0 < values[0] * _WIDE_RANGE <= values[-1]
            if len(values) >= _FEWEST_SWEPT or wide:
                fitting.append(axis)
        return max(fitting, key=lambda axis: len(self.axes[axis]), default=None)

    @cached_property
    def has_rivals(self) -> bool:
        """Whether unlike flows compete, so that their shares matter more than their total."""
        kinds = ("protocol", "algorithm", "parameters", "streams", "ecn")
        return any(
            len({str([flow.get(key) for key in kinds]) for flow in group}) > 1
            or are_unlike([flow.get("idle_rtt_s", 0) for flow in group])
            for cell in self.cells
            for group in cell.sharing
            if cell.values("fairness", group[0]["flow"])
        )

    @cached_property
    def pair(self) -> tuple[str, str] | None:
        """The axes that choose the first and the second of two rivals from the same list."""
        if any(len(cell.own_flows) != 2 or not cell.manifest for cell in self.cells):
            return None
        named = [axis for axis in self.varying if not self.numbers(axis)]
        for first, second in ((a, b) for a in named for b in named if a != b):
            alike = set(self.axes[first]) & set(self.axes[second])
            if alike and self._chooses(first, 0, second) and self._chooses(second, 1, first):
                return first, second
        return None

    def _chooses(self, axis: str, place: int, rival: str) -> bool:
        def flow(cell: StudiedCell) -> str:
            assert cell.manifest
            return cell.manifest.trial.setup.flows[cell.own_flows[place]["flow"]].model_dump_json()

        def changes_along(along: str) -> bool:
            groups = self.groups(self.others(along)).values()
            return any(len(set(map(flow, cells))) > 1 for cells in groups)

        return changes_along(axis) and not changes_along(rival)

    @cached_property
    def baseline(self) -> tuple[str, str] | None:
        """The axis along which cells are compared, and the label that gains are relative to."""
        for record in self.records:
            for axis, label in record.baseline.items():
                if axis in self.varying:
                    return axis, label
        for axis in self.varying:
            for label in self.axes[axis]:
                if label.casefold() == "reno":
                    return axis, label
        # Names before numbers, and a sweep last.
        ranked = sorted(self.varying, key=lambda a: (bool(self.numbers(a)), a == self.sweep))
        return (ranked[0], self.axes[ranked[0]][0]) if ranked else None
