"""When a cell has been repeated enough, and so what a run has yet to do."""

import math
from collections.abc import Iterable

from labctl.measure.trial_result import TrialResult, by_cell, cell_key
from labctl.store.run_record import RunRecord


class Tally:
    """Of a cell's trials. Its sums are of whole numbers, and so do not depend on their order."""

    def __init__(self, results: Iterable[TrialResult] = ()) -> None:
        self.repetitions: set[int] = set()
        self.highest_repetition = self._valid = self._total = self._squares = 0
        for result in results:
            self.add(result)

    def add(self, result: TrialResult) -> None:
        self.repetitions.add(result.repetition)
        self.highest_repetition = max(self.highest_repetition, result.repetition)
        if result.status == "ok":
            self._valid += 1
            self._total += result.goodput_bps or 0
            self._squares += (result.goodput_bps or 0) ** 2

    def needs_more(self, most: int, precision: float | None) -> bool:
        return len(self.repetitions) < most and self.is_imprecise(precision)

    def is_imprecise(self, precision: float | None) -> bool:
        if not (self._valid and precision):
            return False
        from labctl.results.statistics import Estimate  # SciPy is slow to import

        count = self._valid
        variance = (count * self._squares - self._total**2) / (count * max(count - 1, 1))
        return (
            Estimate(count, self._total / count, math.sqrt(variance)).relative_half_width
            > precision
        )


def shortfall(record: RunRecord, results: Iterable[TrialResult]) -> str | None:
    """Why the run is unfinished, as in '4 of 6 trials have run'; None if it is finished."""
    cells = by_cell(results)
    places = {key: own[0].cell for key, own in cells.items()}
    if record.matrices:  # only the last one's cells are still wanted
        places = {cell_key(labels): n for n, labels in enumerate(record.matrices[-1].cells)}
    repeats = record.repeats or [(record.planned_trials, 0, None)]  # older runs lack them
    done = imprecise = 0
    for key in cells.keys() & places.keys():
        least, most, precision = repeats[min(places[key], len(repeats) - 1)]  # one may be for all
        done += min(len(cells[key]), least)  # a cell's extra repetitions make up for no other's
        if precision and Tally(cells[key]).needs_more(most, precision):
            imprecise += 1
    if done < record.planned_trials:
        return f"{done} of {record.planned_trials} trials have run"
    if imprecise:
        subject = "1 cell needs" if imprecise == 1 else f"{imprecise} cells need"
        return f"{subject} more trials to be as precise as 'repeat' asks"
    return None
