"""A size-sweep run, as the time that each algorithm took over a file of each size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from labctl.compare.cells import RunCells
from labctl.compare.meaning import Only, meaning
from labctl.errors import InputError
from labctl.results.runs import Tables
from labctl.results.statistics import Estimate
from labctl.spec.validation import suggest

_ALGORITHM = "algorithm"
_SIZE_TOLERANCE = 0.01


@dataclass(frozen=True)
class Sweep:
    title: str
    testbed: str
    sizes: list[float]
    """Ascending, and only those at which every algorithm has a valid trial."""
    seconds: dict[str, list[Estimate]]
    """By algorithm, the baseline first, and then by size."""
    caveats: list[str]

    @property
    def baseline(self) -> str:
        return next(iter(self.seconds))


def read_sweep(results: Tables, baseline: str | None, only: Only) -> Sweep:
    run = RunCells(results)
    record, place = run.folder.record, results.path
    if _ALGORITHM not in record.axes:
        raise InputError(f"{place} has no axis '{_ALGORITHM}'; run discom-sizes.yaml for a sweep")
    only.require_among([cell.labels for cell in run.cells])
    cells = [cell for cell in run.cells if only.keeps(cell.labels)]
    names = {number: cell.labels[_ALGORITHM] for cell in cells for number in cell.trials.values()}
    trials = results.trials[results.trials.trial.isin(names)]
    valid = trials[(trials.status == "ok") & (trials.goodput_bps > 0)]
    if valid.empty:
        raise InputError(f"{place} has no valid trial to use; `labctl report` says why")
    size_axis = _size_axis(valid, list(record.axes), str(place))
    for axis in record.axes.keys() - {size_axis, _ALGORITHM}:
        if len(labels := list(dict.fromkeys(cell.labels[axis] for cell in cells))) > 1:
            raise InputError(
                f"{place} also varies '{axis}' ({', '.join(labels)}); "
                f"choose one, as in --only '{axis}={labels[0]}'"
            )

    seconds = valid.received_bytes * 8 / valid.goodput_bps
    groups = seconds.groupby([valid.trial.map(names), valid[size_axis]])
    estimates = {key: Estimate.of(values) for key, values in groups}
    algorithms = list(dict.fromkeys(names.values()))
    first = _baseline(baseline, record.baseline.get(_ALGORITHM), algorithms)
    algorithms.sort(key=lambda name: name != first)
    swept = sorted(set(trials[size_axis]))
    sizes = [size for size in swept if all((name, size) in estimates for name in algorithms)]
    if len(sizes) < 2:
        raise InputError(f"{place} needs two sizes at which every algorithm has a valid trial")

    caveats = []
    if left_out := len(trials) - len(valid):
        caveats.append(f"{left_out} of the sweep's {len(trials)} trials are invalid or failed.")
    if dropped := [f"{size:,.0f}" for size in swept if size not in sizes]:
        caveats.append(f"Unused, as an algorithm has no valid trial: {'; '.join(dropped)} bytes.")
    if run.shortfall:
        caveats.append("The sweep is unfinished.")
    times = {name: [estimates[name, size] for size in sizes] for name in algorithms}
    return Sweep(record.title, record.testbed, list(map(float, sizes)), times, caveats)


def _size_axis(valid: pd.DataFrame, axes: list[str], place: str) -> str:
    """The one that says how much arrived, which an axis of windows, also in bytes, does not."""
    for axis in valid[axes].select_dtypes("number"):
        if np.allclose(valid.received_bytes, valid[axis], rtol=_SIZE_TOLERANCE):
            return str(axis)
    raise InputError(
        f"{place} is not a size sweep: no axis gives the bytes that each trial moved, as one file; "
        "run discom-sizes.yaml, or keep such cells alone with --only"
    )


def _baseline(asked: str | None, recorded: str | None, algorithms: list[str]) -> str:
    by_meaning = {meaning(name): name for name in algorithms}
    if asked and meaning(asked) not in by_meaning:
        raise InputError(f"the sweep has no algorithm {asked!r}; {suggest(asked, algorithms)}")
    return by_meaning.get(meaning(asked or recorded or "reno"), algorithms[0])
