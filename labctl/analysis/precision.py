"""How well a cell's repetitions pin down its mean."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from scipy.special import stdtrit


def relative_half_width(values: Sequence[float]) -> float:
    """Of the mean's 95% Student interval, over the mean; infinite where there is none."""
    if len(values) < 2 or not fmean(values):
        return math.inf
    quantile = float(stdtrit(len(values) - 1, 0.975))
    return quantile * stdev(values) / math.sqrt(len(values)) / fmean(values)
