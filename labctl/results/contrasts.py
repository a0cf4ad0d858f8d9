"""Which cells differ: every comparison that a report makes, tested as one family."""

import math
from collections import defaultdict
from dataclasses import dataclass

from labctl.results.measures import of_column
from labctl.results.statistics import Estimate, Gain, TestedGain, Verdict, holm, welch
from labctl.results.study import GOODPUT, StudiedCell, Study

_MOST_PASSED_OVER = 1_000_000

Pair = tuple[StudiedCell, StudiedCell]


@dataclass(frozen=True)
class Contrast:
    cell: StudiedCell
    reference: StudiedCell
    comparison: TestedGain


@dataclass(frozen=True)
class Ranking:
    """Of cells that differ only along the baseline's axis."""

    cells: list[StudiedCell]
    """The best mean first: the highest, unless lower is better."""
    leads: list[TestedGain]
    """Of the first over each of the others."""
    ahead: Verdict = "higher"
    """The verdict of a clear lead."""

    @property
    def winner(self) -> StudiedCell | None:
        return self.cells[0] if all(lead.verdict == self.ahead for lead in self.leads) else None


class Contrasts:
    def __init__(self, study: Study, column: str = GOODPUT) -> None:
        self._estimates = {cell: cell.estimate(column) for cell in study.cells}
        ahead = of_column(column).better or "higher"
        sign = -1 if ahead == "higher" else 1
        axis, label = study.baseline or (None, "")
        gains = self._against(study, axis, label) if axis else []
        ranked = [
            sorted(cells, key=lambda cell: sign * self._estimates[cell].mean)
            for cells in (self._groups(study, axis) if axis else [])
        ]
        # Pairs that were chosen by their means stand for all that might have been chosen.
        self._passed_over = sum(math.comb(max(len(cells) - 2, 0), 2) for cells in ranked)
        effects = {other: self._furthest(study, other) for other in study.others(axis)}

        pairs = [*gains, *((cells[0], cell) for cells in ranked for cell in cells[1:])]
        pairs += [pair for found in effects.values() for pair in found]
        self._tested = self._test(pairs)

        self.gains = [self._contrast(*pair) for pair in gains]
        """Of each cell over its baseline."""
        self.rankings = [
            Ranking(cells, [self._contrast(cells[0], cell).comparison for cell in cells[1:]], ahead)
            for cells in ranked
        ]
        self.effects = {
            other: [self._contrast(*pair) for pair in found] for other, found in effects.items()
        }
        """By each other axis: against its first label, the one that differs most."""

    def _groups(self, study: Study, axis: str) -> list[list[StudiedCell]]:
        measured = (cell for cell, estimate in self._estimates.items() if estimate.n)
        groups = study.groups(study.others(axis), measured).values()
        return [cells for cells in groups if len(cells) > 1]

    def _against(self, study: Study, axis: str, label: str) -> list[Pair]:
        return [
            (cell, reference)
            for cells in self._groups(study, axis)
            for reference in cells
            if reference.labels[axis] == label
            for cell in cells
            if cell is not reference
        ]

    def _furthest(self, study: Study, axis: str) -> list[Pair]:
        pairs = self._against(study, axis, study.labels(axis)[0])
        gaps: dict[str, float] = defaultdict(float)
        for cell, reference in pairs:
            gap = self._estimates[cell].mean - self._estimates[reference].mean
            gaps[cell.labels[axis]] += abs(gap)
        self._passed_over += len(pairs)
        furthest = max(gaps, key=gaps.__getitem__, default=None)
        chosen = [pair for pair in pairs if pair[0].labels[axis] == furthest]
        self._passed_over -= len(chosen)
        return chosen

    def _test(self, pairs: list[Pair]) -> dict[frozenset[StudiedCell], float]:
        distinct = {frozenset(pair): welch(*self._samples(*pair)) for pair in pairs}
        corrected = holm([*distinct.values(), *[1.0] * min(self._passed_over, _MOST_PASSED_OVER)])
        return dict(zip(distinct, corrected, strict=False))

    def _samples(self, cell: StudiedCell, reference: StudiedCell) -> tuple[Estimate, Estimate]:
        return self._estimates[cell], self._estimates[reference]

    def _contrast(self, cell: StudiedCell, reference: StudiedCell) -> Contrast:
        samples, p = self._samples(cell, reference), self._tested[frozenset((cell, reference))]
        return Contrast(cell, reference, TestedGain(*samples, Gain.of(*samples), p))
