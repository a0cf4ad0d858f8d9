"""How round trips or completion times are spread, and the figures that follow from that."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

_ROUNDING = 1e-9
MOST_UNSEEN = 0.05
"""The share of values that may lie beyond the longest one seen, if there is to be a mean."""


@dataclass(frozen=True)
class Distribution:
    values: list[float]
    """From the least."""
    shares: list[float]
    """Of all that are no greater than each value. The last is below 1 if some were never seen."""
    unseen_above: float = 0.0
    """What those that were never seen are known to exceed."""

    @classmethod
    def of(cls, *samples: Sequence[float]) -> "Distribution":
        """Each of several samples weighs the same, however many values it has."""
        filled = [sample for sample in samples if sample]
        weighed = sorted(
            (value, 1 / len(sample) / len(filled)) for sample in filled for value in sample
        )
        return cls([value for value, _ in weighed], list(accumulate(w for _, w in weighed)))

    @classmethod
    def of_durations(cls, finished: Iterable[float], cut_short: Iterable[float]) -> "Distribution":
        """Kaplan and Meier's estimate: one that was cut short would have taken longer still.

        To leave those out would favour the quick ones.
        """
        every = sorted([*((s, False) for s in finished), *((s, True) for s in cut_short)])
        values, shares, left = [], [], 1.0
        for place, (seconds, is_cut) in enumerate(every):
            if not is_cut:
                left *= 1 - 1 / (len(every) - place)
                values.append(seconds)
                shares.append(1 - left)
        return cls(values, shares, every[-1][0] if every else 0.0)

    def percentile(self, percent: float) -> float | None:
        """The least value that so many do not exceed; None if that was never seen."""
        place = bisect_left(self.shares, percent / 100 - _ROUNDING)
        return self.values[place] if place < len(self.values) else None

    def geometric_mean(self) -> float | None:
        if not self.values or self.values[0] <= 0:
            return None
        unseen = 1 - self.shares[-1]
        if unseen > MOST_UNSEEN + _ROUNDING:
            return None
        steps = zip(self.values, self.shares, [0.0, *self.shares], strict=False)
        logarithms = [math.log(value) * (share - before) for value, share, before in steps]
        rest = unseen * math.log(max(self.unseen_above, self.values[-1]))
        return math.exp(math.fsum(logarithms) + rest)
