"""Which trials are done and which are due, at a cost a trial that does not grow with the run."""

import threading
from collections.abc import Iterator

from labctl.measure.trial_result import TrialResult, cell_key
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Trial
from labctl.results.stopping import Tally


class Ledger:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._cells = {cell_key(cell.labels): cell for cell in plan.cells}
        self._tallies = [Tally() for _ in plan.cells]
        self._lock = threading.Lock()
        self.results: dict[int, TrialResult] = {}

    def cell_of(self, result: TrialResult) -> PlannedCell | None:
        """None if the matrix has lost it."""
        return self._cells.get(cell_key(result.labels))

    def add(self, result: TrialResult) -> None:
        cell = self.cell_of(result)
        with self._lock:
            self.results[result.number] = result
            # A folder that somebody added beyond the last must not call for more trials.
            if cell and result.repetition <= cell.repeat.max:
                self._tallies[cell.index].add(result)

    def rounds(self, cells: list[PlannedCell]) -> Iterator[list[Trial]]:
        """Every certain trial not yet done; after those, one more of each imprecise cell.

        In rounds, so that the number of repetitions does not depend on --jobs. Add all of a
        round's results before asking for the next.
        """
        if any(self._done(cell) < self._certain(cell) for cell in cells):
            # Shuffled whole, so that a resumed run keeps the order.
            certain = self._plan.shuffled(
                self._plan.trial(cell, repetition + 1)
                for cell in cells
                for repetition in range(self._certain(cell))
            )
            yield [t for t in certain if t.repetition not in self._tallies[t.cell].repetitions]
        while cells := list(filter(self._needs_more, cells)):
            yield self._plan.shuffled(
                self._plan.trial(cell, self._done(cell) + 1) for cell in cells
            )

    def imprecise(self, cell: PlannedCell) -> bool:
        return self._tallies[cell.index].is_imprecise(cell.repeat.precision)

    def _needs_more(self, cell: PlannedCell) -> bool:
        return self._tallies[cell.index].needs_more(cell.repeat.max, cell.repeat.precision)

    def _done(self, cell: PlannedCell) -> int:
        return len(self._tallies[cell.index].repetitions)

    def _certain(self, cell: PlannedCell) -> int:
        return max(cell.repeat.min, self._tallies[cell.index].highest_repetition)
