"""What a run has yet to do."""

from collections import defaultdict
from collections.abc import Iterable

from labctl.measure.trial_result import TrialResult
from labctl.store.run_record import RunRecord


def shortfall(record: RunRecord, results: Iterable[TrialResult]) -> str | None:
    """Why the run is unfinished, as in '4 of 6 trials have run'; None if it is finished."""
    by_cell = defaultdict(list)
    for result in results:
        by_cell[result.cell].append(result)
    repeats = record.repeats or [(record.planned_trials, 0, None)]  # older runs lack them
    done = imprecise = 0
    for cell, own in by_cell.items():
        least, most, precision = repeats[min(cell, len(repeats) - 1)]  # one may stand for all
        done += min(len(own), least)  # a cell's extra repetitions make up for no other's
        imprecise += bool(precision and len(own) < most and _is_imprecise(own, precision))
    if done < record.planned_trials:
        return f"{done} of {record.planned_trials} trials have run"
    if imprecise:
        cells = "1 cell needs" if imprecise == 1 else f"{imprecise} cells need"
        return f"{cells} more trials to be as precise as 'repeat' asks"
    return None


def _is_imprecise(results: list[TrialResult], precision: float) -> bool:
    from labctl.results.precision import relative_half_width  # SciPy is slow to import

    valid = [result.goodput_bps or 0 for result in results if result.status == "ok"]
    return bool(valid) and relative_half_width(valid) > precision
