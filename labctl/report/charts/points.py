"""A value with its interval, ready to draw."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from labctl.results.study import StudiedCell

WHISKERS: dict[str, Any] = {"fmt": "none", "ecolor": "#333333", "elinewidth": 1, "capsize": 2}


class Estimated(NamedTuple):
    value: float
    low: float
    high: float
    clear: bool = True
    """False draws it hollow."""


Points = Mapping[StudiedCell, Estimated]


def errors(points: Sequence[Estimated]) -> list[list[float]]:
    sides = ([p.value - p.low for p in points], [p.high - p.value for p in points])
    bounded = [math.isfinite(p.high - p.low) for p in points]
    return [
        [abs(x) if is_so else math.nan for x, is_so in zip(side, bounded, strict=True)]
        for side in sides
    ]
