"""How a trial's means ran from its warm-up to its end, in a few blocks of equal length."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from labctl.measure.series import Series
from labctl.measure.sharing import Group, jain
from labctl.plan.trial import Setup

_FEWEST_BLOCKS, _MOST_BLOCKS = 8, 16


class Course(NamedTuple):
    column: str
    flow: int | None
    """None for the whole trial."""
    blocks: list[float]


def steady_from_s(setup: Setup) -> float:
    return max(flow.start_s for flow in setup.flows) + setup.warmup_s


def courses_of(setup: Setup, flows: Mapping[int, Series], groups: list[Group]) -> list[Course]:
    """None where the trial changes on purpose, or has too few intervals to tell."""
    start_s = steady_from_s(setup)
    length_s = setup.duration_s - start_s
    intervals = int(length_s / setup.interval_s + 1e-6)
    count = min(intervals - intervals % 2, _MOST_BLOCKS)
    if not flows or count < _FEWEST_BLOCKS or _changes_on_purpose(setup, start_s):
        return []
    edges = [start_s + length_s * block / count for block in range(count + 1)]
    rates = {
        index: [flow.bits_between(*block) * count / length_s for block in pairwise(edges)]
        for index, flow in flows.items()
    }
    found = [Course("goodput_bps", None, list(map(sum, zip(*rates.values(), strict=True))))]
    if len(flows) > 1:  # the total may hide a flow that has a bottleneck to itself
        alone = (index for index in flows if not any(index in group for group in groups))
        found += [Course("goodput_bps", index, rates[index]) for index in alone]
    fairness = []
    for group in groups:
        blocks = list(zip(*(rates[index] for index in group), strict=True))
        # A block in which nothing arrived counts as an even one.
        blocks = [block if any(block) else (1.0,) * len(group) for block in blocks]
        for place, index in enumerate(group):
            found.append(Course("share", index, [block[place] / sum(block) for block in blocks]))
        fairness.append([jain(block) or 0.0 for block in blocks])
    if fairness:
        found.append(Course("fairness", None, list(map(min, zip(*fairness, strict=True)))))
    # Four digits keep the cache small.
    return [each._replace(blocks=[float(f"{x:.4g}") for x in each.blocks]) for each in found]


def _changes_on_purpose(setup: Setup, start_s: float) -> bool:
    half_s = (setup.duration_s - start_s) / 2
    return (
        any(event.at_s > start_s for event in setup.events)
        or any(link.trace for link in setup.links)
        or any(flow.size_bytes or flow.sizes or flow.on_s for flow in setup.flows)
        or any(flow.stop_s and flow.stop_s < setup.duration_s for flow in setup.flows)
        or any(flow.pace and flow.pace.period_s > half_s for flow in setup.flows)
    )
