"""Which trials are done and which are due, at a cost a trial that does not grow with the run."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from labctl.measure.tables import TrialResult
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Trial


@dataclass
class _Tally:
    """Of a cell. The sums are of whole numbers, and so do not depend on the trials' order."""

    done: int = 0
    highest_repetition: int = 0
    valid: int = 0
    total: int = 0
    squares: int = 0


class Ledger:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._tallies = [_Tally() for _ in plan.cells]
        self._lock = threading.Lock()
        self.results: dict[int, TrialResult] = {}

    def add(self, result: TrialResult) -> None:
        tally, repetition = self._tallies[result.cell], int(result.row["repetition"] or 0)
        with self._lock:
            self.results[result.number] = result
            if repetition > self._plan.cells[result.cell].repeat.max:
                return  # a folder that somebody added, which must not call for more trials
            tally.done += 1
            tally.highest_repetition = max(tally.highest_repetition, repetition)
            if result.status == "ok":
                tally.valid += 1
                tally.total += result.goodput_bps or 0
                tally.squares += (result.goodput_bps or 0) ** 2

    def rounds(self, cells: list[PlannedCell]) -> Iterator[list[Trial]]:
        """Every certain trial not yet done; after those, one more of each imprecise cell.

        In rounds, so that the number of repetitions does not depend on --jobs. Add all of a
        round's results before asking for the next.
        """
        if any(self._tally(cell).done < self._certain(cell) for cell in cells):
            # Shuffled whole, so that a resumed run keeps the order.
            certain = self._plan.shuffled(
                self._plan.trial(cell, repetition + 1)
                for cell in cells
                for repetition in range(self._certain(cell))
            )
            yield [trial for trial in certain if trial.number not in self.results]
        while cells := [
            c for c in cells if self._tally(c).done < c.repeat.max and self.imprecise(c)
        ]:
            yield self._plan.shuffled(self._plan.trial(c, self._tally(c).done + 1) for c in cells)

    def imprecise(self, cell: PlannedCell) -> bool:
        tally = self._tally(cell)
        if not (tally.valid and cell.repeat.precision):
            return False
        from labctl.results.precision import relative_half_width_of  # SciPy is slow to import

        count = tally.valid
        variance = (count * tally.squares - tally.total**2) / (count * max(count - 1, 1))
        half_width = relative_half_width_of(count, tally.total / count, math.sqrt(variance))
        return half_width > cell.repeat.precision

    def _certain(self, cell: PlannedCell) -> int:
        return max(cell.repeat.min, self._tally(cell).highest_repetition)

    def _tally(self, cell: PlannedCell) -> _Tally:
        return self._tallies[cell.index]
