"""The arrivals and sizes that a seed stands for.

Only `random()` is used, since Python keeps its sequence the same from version to version.
"""

import math
from bisect import bisect_left
from random import Random

from .end import Order

Z_95 = 1.6448536269514722
"""A normal distribution's 95th percentile, in standard deviations."""


def lognormal(p5: int, p95: int) -> "tuple[float, float]":
    """The mean and the standard deviation of the sizes' logarithm."""
    return math.log(p5 * p95) / 2, math.log(p95 / p5) / (2 * Z_95)


class Draws:
    def __init__(self, job: Order) -> None:
        self.job, self.random = job, Random(job.seed).random

    def size(self) -> int:
        return max(1, round(self._lognormal() if self.job.percentiles else self._from_table()))

    def arrivals(self) -> "list[tuple[float, int]]":
        """Times and sizes. The first is at the flow's start."""
        job, time_s = self.job, self.job.start
        drawn = []  # type: list[tuple[float, int]]
        while time_s < job.until and len(drawn) < job.most:
            drawn.append((time_s, self.size()))
            time_s -= job.every * math.log(1 - self.random())
        return drawn

    def _lognormal(self) -> float:
        mean, deviation = lognormal(*self.job.percentiles)
        radius = math.sqrt(-2 * math.log(1 - self.random()))  # Box and Muller's method
        return math.exp(mean + deviation * radius * math.cos(2 * math.pi * self.random()))

    def _from_table(self) -> float:
        sizes, shares, share = self.job.table_bytes, self.job.table_shares, 1 - self.random()
        row = bisect_left(shares, share)
        if not (row and self.job.is_interpolated):
            return sizes[row]
        part = (share - shares[row - 1]) / (shares[row] - shares[row - 1])
        return sizes[row - 1] + part * (sizes[row] - sizes[row - 1])
