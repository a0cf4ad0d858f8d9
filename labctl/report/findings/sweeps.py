"""The shape of a measure along a sweep. These describe means, and are not tested."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from labctl.report.findings.costs import is_cost
from labctl.report.wording import scope
from labctl.results.measures import GOODPUT, Measure
from labctl.results.study import StudiedCell, Study

_LEVEL, _MOST_PARTS = 0.95, 3

Curve = dict[str, float]
"""Means by label, from the least label to the greatest."""


def levelling(study: Study, cells: list[StudiedCell], measure: Measure) -> Iterator[str]:
    if not (axis := study.sweep):
        return
    numbers, curves = study.numbers(axis) or {}, {}
    for own in study.groups(study.others(axis), cells).values():
        if len(own) > 2:
            own.sort(key=lambda cell: numbers[cell.labels[axis]])
            curves[own[0]] = {cell.labels[axis]: cell.estimate(measure.column).mean for cell in own}
    if curves and measure == GOODPUT and is_cost(study, axis):
        yield _least_enough(study, axis, curves)
    elif curves and measure.has_gains:
        yield _shapes(
            study, axis, curves, "mean goodput" if measure == GOODPUT else f"the {measure.noun}"
        )


def _least_enough(study: Study, axis: str, curves: dict[StudiedCell, Curve]) -> str:
    knees = defaultdict(list)
    for cell, curve in curves.items():
        knees[_near_top(curve)[0]].append(cell)
    order = sorted(knees, key=(study.numbers(axis) or {}).__getitem__)
    parts = [f"{label}{scope(study, knees[label], study.others(axis))}" for label in order]
    if axis.endswith("s"):
        start = f"The least value of {axis} whose mean goodput is within 5% of the best"
    else:
        start = f"The least {axis} whose mean goodput is within 5% of the best {axis}'s"
    if len(parts) > _MOST_PARTS:
        return f"{start} ranges from {parts[0]} to {parts[-1]}."
    return f"{start} is {'; '.join(parts)}."


def _shapes(study: Study, axis: str, curves: dict[StudiedCell, Curve], subject: str) -> str:
    alike = defaultdict(list)
    for cell, curve in curves.items():
        alike[_shape(curve, detailed=len(curves) == 1)].append(cell)
    parts = (shape + scope(study, cells, study.others(axis)) for shape, cells in alike.items())
    return f"As {axis} grows, {subject} {'; it '.join(parts)}."


def _shape(curve: Curve, detailed: bool) -> str:
    labels, means, near = list(curve), list(curve.values()), _near_top(curve)
    if near == labels:
        return "stays within 5% of its highest"
    if _never_falls(means[::-1]):
        level = detailed and len(near) > 1
        return f"stays within 5% of its highest up to {near[-1]}, then falls" if level else "falls"
    if _never_falls(means):
        level = detailed and len(near) > 1
        return f"rises, and is within 5% of its highest from {near[0]}" if level else "rises"
    peak = max(curve, key=curve.__getitem__)
    return f"goes both up and down, and is highest at {peak}" if detailed else "goes up and down"


def _near_top(curve: Curve) -> list[str]:
    top = max(curve.values())
    return [label for label, mean in curve.items() if mean >= _LEVEL * top]


def _never_falls(means: list[float]) -> bool:
    """By more than 5% from its highest so far."""
    highest = accumulate(means, max)
    return all(mean >= _LEVEL * top for mean, top in zip(means, highest, strict=True))
