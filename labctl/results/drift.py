"""Whether a mean had settled by the end of the warm-up. docs/review.md states the rule."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from labctl.measure.course import Course, steady_from_s
from labctl.plan.trial import Setup

_GOODPUT_TOLERANCE = 0.05
"""Of the higher half."""
_TOLERANCES = {"share": 0.025, "fairness": 0.025}
_AGREEING_TRIALS = 0.75
_TREND_DEVIATIONS = 2.8
"""Independent blocks pass this, up or down, in 0.5% of cases."""
_STEP_ODDS = 1000
"""Against independent blocks making a step at a given place."""
_SWING_DEVIATIONS = 2.5
_DILUTED = 0.02
"""What a start-up may still take from the goodput of the duration that is advised."""
_ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)
_LONGEST_S = 12 * 3600

Mean = tuple[str, int | None]
"""A column, and a flow unless it is the whole trial's."""


@dataclass(frozen=True)
class Drift:
    early: float
    late: float
    """The means of the two halves."""
    level_from: float | None
    """The part of the time that passed before it was level; None if it never was."""

    @property
    def ongoing(self) -> bool:
        return self.level_from is None

    @property
    def size(self) -> float:
        return abs(self.late - self.early) / max(self.late, self.early)


@dataclass(frozen=True)
class Cure:
    duration_s: float
    warmup_s: float

    @classmethod
    def covering(cls, cures: Sequence["Cure"]) -> "Cure":
        """With the longest of their warm-ups, and of their times after it."""
        warmup_s = max(cure.warmup_s for cure in cures)
        rest_s = max(cure.duration_s - cure.warmup_s for cure in cures)
        return cls(min(_round_up(warmup_s + rest_s), _LONGEST_S), min(warmup_s, _LONGEST_S / 2))


def drifts_of(trials: Iterable[Sequence[Course]]) -> dict[Mean, Drift | None]:
    """Of each mean that can be judged in these repetitions; None if no drift was found."""
    by_mean = defaultdict(list)
    for courses in trials:
        for column, flow, blocks in courses:
            by_mean[column, flow].append(blocks)
    return {mean: find_drift(mean[0], blocks) for mean, blocks in by_mean.items()}


def is_unsettled(drifts: Mapping[Mean, Drift | None], column: str, flow: int | None) -> bool:
    """Without a flow, whether that of the trial or of any flow is."""
    moving = [mean for mean, drift in drifts.items() if drift]
    if column == "asymmetry" or (column == "fairness" and flow is not None):
        column = "share"
    if column == "goodput_bps" and flow is not None and ("share", flow) in drifts:
        # Then it is its share of the total.
        return ("share", flow) in moving or (column, None) in moving
    return any(name == column and flow in (None, whose) for name, whose in moving)


def find_drift(column: str, trials: Sequence[Sequence[float]]) -> Drift | None:
    """`trials` has each repetition's blocks."""
    blocks = [fmean(each) for each in zip(*trials, strict=False)]
    first, second = _halves(blocks)
    early, late = fmean(first), fmean(second)
    tolerance = _TOLERANCES.get(column, _GOODPUT_TOLERANCE * max(early, late))
    if abs(late - early) <= tolerance:
        return None
    sign = math.copysign(1, late - early)
    if sum(sign * _rise(each) > 0 for each in trials) < _AGREEING_TRIALS * len(trials):
        return None
    swing = math.sqrt(sum((block - late) ** 2 for block in second) / (len(second) - 1))
    band = max(tolerance, _SWING_DEVIATIONS * swing)
    outside = [at for at, block in enumerate(first) if sign * (late - block) > band]
    rising = [sign * block for block in blocks]
    is_start_up = 0 in outside and abs(late - early) > band
    if not (is_start_up or _is_trend(rising) or _is_step(rising)):
        return None
    if not outside or sign * _rise(second) > max(tolerance / 2, swing):
        return Drift(early, late, None)
    after = range(outside[-1], len(blocks))
    level = next(at for at in after if sign * (late - blocks[at]) <= max(tolerance, swing))
    return Drift(early, late, level / len(blocks))


def cure_for(setup: Setup, column: str, drift: Drift) -> Cure:
    length_s = setup.duration_s - steady_from_s(setup)
    if drift.level_from is None:  # nothing says when it will end
        warmup_s = rest_s = _round_up(2 * setup.duration_s)
    else:
        warmup_s = _round_up(setup.warmup_s + drift.level_from * length_s)
        rest_s = length_s
        if column == "goodput_bps":  # which includes the warm-up
            lost_s = drift.size * length_s / 2
            rest_s = max(rest_s, lost_s / _DILUTED)
    last_start_s = steady_from_s(setup) - setup.warmup_s
    return Cure(_round_up(last_start_s + warmup_s + rest_s), warmup_s)


def _halves(blocks: Sequence[float]) -> tuple[Sequence[float], Sequence[float]]:
    half = len(blocks) // 2
    return blocks[:half], blocks[-half:]


def _rise(blocks: Sequence[float]) -> float:
    first, second = _halves(blocks)
    return fmean(second) - fmean(first)


def _is_trend(blocks: Sequence[float]) -> bool:
    """Mann and Kendall's test: far more pairs of blocks rise than fall."""
    count = sum((later > sooner) - (later < sooner) for sooner, later in combinations(blocks, 2))
    n = len(blocks)
    return count > _TREND_DEVIATIONS * math.sqrt(n * (n - 1) * (2 * n + 5) / 18)


def _is_step(blocks: Sequence[float]) -> bool:
    """From some block on, all are above all those before."""
    n = len(blocks)
    splits = (at for at in range(1, n) if math.comb(n, at) >= _STEP_ODDS)
    return any(max(blocks[:at]) < min(blocks[at:]) for at in splits)


def _round_up(seconds: float) -> float:
    power = 10.0 ** math.floor(math.log10(seconds))
    return next(step * power for step in _ROUND_NUMBERS if step * power >= seconds * 0.999)
