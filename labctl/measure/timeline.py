"""A trial's flows over time, which is what a metric is worked out from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from labctl.measure.course import Course, courses_of
from labctl.measure.series import Figures, Series
from labctl.measure.sharing import Group, divide, groups_of, takes_all_it_can
from labctl.plan.trial import Setup
from labctl.store.csv_table import Row

_LEAST_STEADY_S = 0.001


class Division(NamedTuple):
    """How a group of flows shared their bottleneck."""

    group: Group
    figures: Figures
    shares: dict[int, float]


class Timeline:
    def __init__(
        self, setup: Setup | None, flow_rows: list[Row], intervals: Mapping[str, Sequence[Any]]
    ) -> None:
        self.setup = setup
        """None for an imported trial, whose flows are the two directions of one test."""
        self.flows = [
            Series(row["flow"], intervals, setup.flows[number].stop_s if setup else None)
            for number, row in enumerate(flow_rows)
        ]
        self.tested = {
            number: self.flows[number]
            for number, row in enumerate(flow_rows)
            if row.get("role") != "cross"
        }
        """All but cross traffic, by number."""
        self.warmup_s = setup.warmup_s if setup else 0.0

    @cached_property
    def steadiness(self) -> list[Figures]:
        return [flow.steadiness(self.warmup_s) for flow in self.flows]

    def steady_goodput_bps(self, flows: Iterable[Series]) -> int | None:
        """From `warmup` after the first one's start, over the time in which any was active."""
        in_order = sorted((flow for flow in flows if flow.starts), key=lambda flow: flow.starts[0])
        if not in_order:
            return None
        warm_s = reached_s = in_order[0].starts[0] + self.warmup_s
        bits = active_s = 0.0
        for flow in in_order:
            bits += flow.bits_between(warm_s, max(flow.active_until_s, warm_s))
            active_s += max(0, flow.active_until_s - max(flow.starts[0], reached_s))
            reached_s = max(reached_s, flow.active_until_s)
        return round(bits / active_s) if active_s > _LEAST_STEADY_S else None

    @cached_property
    def divisions(self) -> list[Division]:
        groups = groups_of(self.setup, self.tested) if self.setup and self._is_whole else []
        flows = self.setup.flows if self.setup else []
        modest = [flow.index for flow in flows if not takes_all_it_can(flow)]
        return [Division(group, *divide(group, self.warmup_s, modest)) for group in groups]

    def division_of(self, flow: int) -> Division:
        return next((d for d in self.divisions if flow in d.group), Division({}, {}, {}))

    def least_fair(self) -> Figures:
        figures = (division.figures for division in self.divisions)
        return min(figures, key=lambda each: each.get("fairness") or math.inf, default={})

    def courses(self) -> list[Course]:
        if not (self.setup and self._is_whole):
            return []
        return courses_of(self.setup, self.tested, [each.group for each in self.divisions])

    @property
    def _is_whole(self) -> bool:
        return all(flow.starts for flow in self.tested.values())
