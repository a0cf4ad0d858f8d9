"""Set a run's cells beside the figures of a reference, and judge each pair."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from labctl.compare.cells import ComparedCell, RunCells
from labctl.compare.meaning import Only, meaning, span, spelling
from labctl.compare.metrics import Compared
from labctl.compare.outcome import ComparedRow, ComparedTable, Gap, Side, Unmatched
from labctl.compare.setups import Facts, setting
from labctl.measure.harm import HARM_COLUMNS, HOW_TO_GET_HARM
from labctl.results import statistics
from labctl.results.measures import bounds_of
from labctl.results.statistics import Estimate, Gain, half_width_of_sum

NO_SPREAD = "no spread given"
_UNSETTLED = "The {}'s mean had not settled; its report says how to settle it."
_OF_SHARING = ("share", "fairness", "asymmetry", "convergence_s")


@dataclass(frozen=True)
class Figure:
    """One cell of the reference. Its estimate has n = 0 if a source gives only the mean."""

    at: Mapping[str, Any]
    estimate: Estimate
    facts: Facts
    left_out: int = 0
    note: str = ""
    gain_over: Mapping[str, Any] = field(default_factory=dict)
    between: Sequence[float] = ()
    """Where a source gives only a range."""
    unsettled: bool = False


class Matcher:
    def __init__(self, run: RunCells, only: Only) -> None:
        self.run, self.only = run, only
        self.pairs: dict[tuple[ComparedCell, int], tuple[Facts, Facts]] = {}
        """The set-ups that met, once for each cell of the run and set-up of the reference."""
        self.seen: set[ComparedCell] = set()

    def table(
        self, name: str, measured: str, metric: Compared, unit: str, figures: list[Figure]
    ) -> ComparedTable:
        rows, missing, samples = [], [], []
        for figure in figures:
            groups = [
                cells
                for cells in self.run.find(figure.at)
                if _agrees(cells[0], figure) and self.only.keeps({**cells[0].labels, **figure.at})
            ]
            if not groups:
                missing.append(Unmatched(_spelt(figure.at), self._why_absent(figure)))
            for cells in groups:
                self.seen.update(cells)
                found = self._row(cells, figure, metric)
                if isinstance(found, Unmatched):
                    missing.append(found)
                    continue
                if not _reach_both_ends(cells, figure):
                    missing.append(Unmatched(found[0].at, "the run has only a part of the range"))
                rows.append(found[0])
                samples.append((found[1], figure.estimate))
                self.pairs |= {(c, id(figure.facts)): (c.facts, figure.facts) for c in cells}
        for index, tested in enumerate(statistics.compare(samples)):
            verdict = tested.verdict if tested.baseline.n else NO_SPREAD
            rows[index] = replace(rows[index], verdict=verdict)
        return ComparedTable(name, measured, metric, unit, rows, missing)

    def _row(
        self, cells: list[ComparedCell], figure: Figure, metric: Compared
    ) -> tuple[ComparedRow, Estimate] | Unmatched:
        spans = {axis: value for axis, value in figure.at.items() if span(value)}
        at = cells[0].labels | _spelt({**figure.at, **cells[0].labels, **spans})
        values, bounds = self.run.samples(cells, metric), bounds_of(metric.column)
        ours, theirs = Estimate.of(values, bounds), replace(figure.estimate, bounds=bounds)
        lack = f"has no valid trial with {metric.column}"
        if metric.column in _OF_SHARING:
            lack += ", which needs flows that share a bottleneck"
        if metric.column in HARM_COLUMNS:
            lack += f"; {HOW_TO_GET_HARM}"
        if not ours.n:
            return Unmatched(at, f"the run {lack}")
        if math.isnan(theirs.mean):
            return Unmatched(at, f"the reference {lack}")
        mean, left_out = _interval(ours), len(values) - ours.n
        if metric.is_gain:
            found = self.run.find({**cells[0].labels, **spans, **figure.gain_over})
            values = self.run.samples(found[0], metric) if len(found) == 1 else []
            baseline = Estimate.of(values)
            if not baseline.n or not baseline.mean:
                return Unmatched(at, "the run has no valid trial of the gain's baseline")
            self.seen.update(found[0])
            gain = Gain.of(ours, baseline)
            mean = Gap(gain.value, gain.low, gain.high)
            left_out += len(values) - baseline.n
        if figure.between:
            theirs = replace(
                theirs, mean=min(max(mean.value, figure.between[0]), figure.between[1])
            )
        note = [figure.note, f"Cells of the run in this range: {len(cells)}." if spans else ""]
        if any(self.run.unsettled(cell, metric) for cell in cells):
            note.append(_UNSETTLED.format("run"))
        if figure.unsettled:
            note.append(_UNSETTLED.format("reference"))
        row = ComparedRow(
            at,
            Side(mean, ours.n, left_out),
            Side(_interval(theirs), theirs.n or None, figure.left_out, list(figure.between)),
            _difference(ours, mean, theirs, metric),
            verdict="",
            note=" ".join(filter(None, note)),
        )
        return row, ours

    def _why_absent(self, figure: Figure) -> str:
        cells = self.run.cells
        for axis in figure.at:
            if cells and cells[0].value_of(axis, False) is None:
                return f"the run has no axis '{axis}'"
        return "not in the run"


def _agrees(cell: ComparedCell, figure: Figure) -> bool:
    """On the run's own axes, such as an MTU that the reference fixed in its set-up."""
    for axis in cell.labels.keys() - figure.at.keys():
        if fixed := setting(figure.facts, axis):
            wanted = meaning(fixed)
            if cell.value_of(axis, isinstance(wanted, Fraction)) != wanted:
                return False
    return True


def _reach_both_ends(cells: list[ComparedCell], figure: Figure) -> bool:
    return all(
        {cell.value_of(axis, True) for cell in cells}.issuperset(span(value) or ())
        for axis, value in figure.at.items()
    )


def _difference(ours: Estimate, mean: Gap, theirs: Estimate, metric: Compared) -> Gap:
    # A mean without its runs is taken as exact, and the interval is then the run's alone.
    exact = theirs if theirs.n else Estimate(2, theirs.mean, 0.0)
    if metric.is_gain:
        return Gap(*(end - theirs.mean for end in (mean.value, mean.low, mean.high)))
    if metric.is_ratio:
        value, doubt = ours.mean - theirs.mean, half_width_of_sum([(1, ours), (-1, exact)])
        return Gap(value, value - doubt, value + doubt)
    if not theirs.mean:
        return Gap(math.copysign(math.inf, ours.mean) if ours.mean else 0.0)
    gain = Gain.of(ours, exact)
    return Gap(gain.value, gain.low, gain.high)


def _interval(estimate: Estimate) -> Gap:
    return Gap(estimate.mean, estimate.low, estimate.high)


def _spelt(at: Mapping[str, Any]) -> dict[str, str]:
    return {axis: spelling(value) for axis, value in at.items()}
