"""How well a cell's repetitions pin down its mean."""

import math
from collections.abc import Sequence

from labctl.results.statistics import Estimate


def relative_half_width(values: Sequence[float]) -> float:
    """Of the mean's 95% Student interval, over the mean; infinite where there is none."""
    estimate = Estimate.of(values)
    return relative_half_width_of(estimate.n, estimate.mean, estimate.deviation)


def relative_half_width_of(count: int, mean: float, deviation: float) -> float:
    return Estimate(count, mean, deviation).half_width / mean if count > 1 and mean else math.inf
