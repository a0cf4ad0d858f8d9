"""Which flows compete for a bottleneck, and how they divide it."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median_high

from labctl.measure.series import Figures, Series
from labctl.plan.flow import Flow
from labctl.plan.trial import Setup

CONVERGED_FAIRNESS = 0.9
"""Jain's index of two flows at 2 to 1."""
CONVERGENCE_WINDOW_S = 5.0
_MOST_TOUCHED = 3

Group = dict[int, Series]
"""Two or more flows that compete, by number and in order."""


def jain(rates: Sequence[float]) -> float | None:
    squares = sum(rate**2 for rate in rates)
    return sum(rates) ** 2 / (len(rates) * squares) if squares else None


def groups_of(setup: Setup, flows: Mapping[int, Series]) -> list[Group]:
    """Those of the flows that cross one bottleneck, each while another of them does."""
    by_bottleneck: dict[tuple[int, str], list[list[int]]] = defaultdict(list)
    for index in sorted(flows, key=lambda index: flows[index].starts[0]):
        spells = by_bottleneck[_bottleneck(setup, setup.flows[index])]
        if spells and flows[index].starts[0] < max(
            flows[other].active_until_s for other in spells[-1]
        ):
            spells[-1].append(index)
        else:
            spells.append([index])
    together = (sorted(spell) for spells in by_bottleneck.values() for spell in spells)
    return [{index: flows[index] for index in each} for each in sorted(together) if len(each) > 1]


def _bottleneck(setup: Setup, flow: Flow) -> tuple[int, str]:
    """Its path; and its sender, if the senders' own links are too slow to fill that."""
    place = flow.via[0]
    path = setup.by_link[place]
    if path.link.access_bps and path.link.rate_bps:
        rates = [path.link.rate_bps, *(event.rate_bps for event in path.events if event.rate_bps)]
        if path.link.access_bps * len(path.senders) <= min(rates):
            return place, flow.sender
    return place, ""


def takes_all_it_can(flow: Flow) -> bool:
    """Only such flows can be expected to get equal shares: others may have asked for less.

    UDP at a set rate counts, since it yields to no other flow.
    """
    return flow.is_steady or bool(flow.pace or (flow.total_bytes and not flow.pacing_bps))


def divide(
    group: Group, warmup_s: float, modest: Collection[int] = ()
) -> tuple[Figures, dict[int, float]]:
    """The group's figures and each flow's share; none if all were never active after warm-up.

    The `modest` flows have shares, but count in none of the figures.
    """
    flows = list(group.values())
    start_s, end_s = max(f.starts[0] for f in flows), min(f.active_until_s for f in flows)
    warm_s = start_s + warmup_s
    is_seen = end_s > warm_s and all(_resolves(flow, warm_s, end_s) for flow in flows)
    bits = [flow.bits_between(warm_s, end_s) for flow in flows] if is_seen else []
    if not (total := sum(bits)):
        return {}, {}
    shares = {index: each / total for index, each in zip(group, bits, strict=True)}
    rivals = {index: each for index, each in zip(group, bits, strict=True) if index not in modest}
    if len(bits := list(rivals.values())) < 2 or not sum(bits):
        return {}, shares
    figures = {
        "fairness": jain(bits),
        "asymmetry": (bits[0] - bits[1]) / sum(bits) if len(bits) == 2 else None,
        "convergence_s": _convergence_s([group[index] for index in rivals], start_s, end_s),
    }
    return figures, shares


def _resolves(flow: Series, start_s: float, end_s: float) -> bool:
    """Whether this time is a fair part of the intervals that it touches.

    An interval's bytes are taken as spread evenly, so they might otherwise all lie outside.
    """
    rows = zip(flow.starts, flow.ends, strict=True)
    touched_s = sum(end - start for start, end in rows if start < end_s and end > start_s)
    return touched_s <= _MOST_TOUCHED * (end_s - start_s)


def _convergence_s(flows: list[Series], start_s: float, end_s: float) -> float | None:
    """Until the flows share fairly for good, which must be for at least the last quarter."""
    quarter_s = (end_s - start_s) / 4
    interval_s = max(median_high(flow.lengths) for flow in flows)
    window_s = max(min(CONVERGENCE_WINDOW_S, quarter_s), interval_s)
    latest = max(flows, key=lambda flow: flow.starts[0])
    fair_from_s = math.inf
    for time_s in reversed(
        [each for each in latest.starts if start_s <= each <= end_s - window_s * 0.99]
    ):
        bits = [flow.bits_between(time_s, time_s + window_s) for flow in flows]
        if (jain(bits) or 0) < CONVERGED_FAIRNESS:
            break
        fair_from_s = time_s
    return fair_from_s - start_s if end_s - fair_from_s >= quarter_s * 0.99 else None
