"""The time that each algorithm of a size sweep would take over a log's transfers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labctl.results.statistics import Estimate, half_width_of_sum
from labctl.workload.sweep import Sweep

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class SavedPart:
    """Some of a log's transfers."""

    files: int
    bytes: int
    logged_s: float

    @classmethod
    def of(cls, transfers: pd.DataFrame) -> "SavedPart":
        return cls(len(transfers), int(transfers["bytes"].sum()), float(transfers.duration_s.sum()))


@dataclass(frozen=True)
class Saving:
    algorithm: str
    time_s: float
    saved_s: float
    low_s: float
    high_s: float
    """The 95% interval of `saved_s`, from the sweep's repetitions; NaN without them."""
    saved_linear_s: float
    """By the other reasonable way to interpolate, to show how much that choice matters."""


@dataclass(frozen=True)
class Savings:
    sweep: Sweep
    below: SavedPart
    within: SavedPart
    above: SavedPart
    algorithms: list[Saving]
    """For `within` alone, the baseline first; empty if that is."""


@dataclass(frozen=True)
class _Total:
    seconds: float
    linear_s: float
    terms: list[tuple[float, Estimate]]
    """Each swept size's mean, and how far `seconds` moves with it."""


def savings(transfers: pd.DataFrame, sweep: Sweep) -> Savings:
    sizes = transfers["bytes"]
    below, above = sizes < sweep.sizes[0], sizes > sweep.sizes[-1]
    within = transfers[~below & ~above]
    algorithms = []
    if len(within):
        totals = {name: _total(within["bytes"].to_numpy(), sweep, name) for name in sweep.seconds}
        algorithms = [_saving(name, each, totals[sweep.baseline]) for name, each in totals.items()]
    return Savings(
        sweep,
        SavedPart.of(transfers[below]),
        SavedPart.of(within),
        SavedPart.of(transfers[above]),
        algorithms,
    )


def _total(sizes: Floats, sweep: Sweep, algorithm: str) -> _Total:
    estimates = sweep.seconds[algorithm]
    means = np.array([each.mean for each in estimates])
    at, knots = np.log(sizes), np.log(sweep.sizes)
    seconds = np.exp(np.interp(at, knots, np.log(means)))
    weights = np.array([seconds @ np.interp(at, knots, one) for one in np.eye(len(means))]) / means
    linear_s = float(np.interp(sizes, sweep.sizes, means).sum())
    return _Total(float(seconds.sum()), linear_s, list(zip(weights, estimates, strict=True)))


def _saving(algorithm: str, total: _Total, baseline: _Total) -> Saving:
    saved_s = baseline.seconds - total.seconds
    doubt_s = 0.0 if total is baseline else half_width_of_sum(total.terms + baseline.terms)
    return Saving(
        *(algorithm, total.seconds, saved_s, saved_s - doubt_s, saved_s + doubt_s),
        saved_linear_s=baseline.linear_s - total.linear_s,
    )
