"""A trial's flows over time, which is what a metric is worked out from."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from labctl.measure.course import Course, courses_of
from labctl.measure.series import Figures, Series
from labctl.measure.sharing import Group, divide, groups_of
from labctl.plan.trial import Setup
from labctl.store.csv_table import Row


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
        self.flows = [Series(row["flow"], intervals) for row in flow_rows]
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

    @cached_property
    def divisions(self) -> list[Division]:
        groups = groups_of(self.setup, self.tested) if self.setup and self._is_whole else []
        return [Division(group, *divide(group, self.warmup_s)) for group in groups]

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
