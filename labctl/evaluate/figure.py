"""One criterion's figure: the algorithm and the references, against the limit."""

import math
import textwrap
from collections.abc import Sequence
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labctl.display import style
from labctl.display.text import one_line
from labctl.evaluate.evidence import Evidence
from labctl.results.statistics import Estimate

_LOOKS = {"reno": ("s", style.SKY), "cubic": ("^", style.GREEN), "bbr": ("v", style.PINK)}
_APART = 0.19


def figure_of(rows: Sequence[Evidence], name: str, narrow: bool = False) -> Figure:
    """A panel for each limit."""
    panels = [list(own) for _, own in groupby(rows, key=_heading)]
    heights = [0.62 * len(own) + 0.25 for own in panels]
    with style.styled(narrow):
        figure = style.StyledFigure.of_height(sum(heights) + 0.6 * len(panels) + 0.4)
        every = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, own in zip(every, panels, strict=True):
            _panel(axes, own, name)
        entries = every[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper right", ncols=3 if narrow else 5)
    return figure


def _heading(row: Evidence) -> str:
    flow = row.limit.condition.subject.flow
    whose = "" if flow is None else f", of flow {flow}"
    return f"{row.measure.axis_title}{whose}; fine if {row.limit.text}"


def _panel(axes: Axes, rows: list[Evidence], name: str) -> None:
    scale, limit = rows[0].measure.scale, rows[0].limit
    series = {name: ([row.found for row in rows], "o", style.BLACK)}
    for reference, look in _LOOKS.items():
        series.setdefault(reference, ([row.references[reference] for row in rows], *look))
    for place, (label, (found, marker, colour)) in enumerate(series.items()):
        heights = [n + (place - (len(series) - 1) / 2) * _APART for n in range(len(rows))]
        means, size = [each.mean * scale for each in found], 5 if place else 7
        axes.plot(means, heights, marker, color=colour, markersize=size, label=one_line(label))
    # Before the intervals, since one very wide one would squeeze all else together.
    axes.axvline(edge := limit.condition.limit * scale, color=style.VERMILION, linewidth=1)
    axes.axvline(0, linewidth=0)
    left, right = axes.get_xlim()
    for place, (found, _, colour) in enumerate(series.values()):
        for number, each in enumerate(found):
            height = number + (place - (len(series) - 1) / 2) * _APART
            _interval(axes, each, scale, height, colour)
    beyond = (edge, right) if limit.wants_less else (left, edge)
    axes.axvspan(*beyond, color=style.VERMILION, alpha=0.1, linewidth=0, label="concern")
    titles = [textwrap.fill(one_line(row.scenario), style.letters(30)) for row in rows]
    axes.set_yticks(range(len(rows)), titles)
    axes.set_yticks([n + 0.5 for n in range(len(rows) - 1)], minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
    axes.set(xlim=(left, right), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlabel(textwrap.fill(one_line(_heading(rows[0])), style.letters(76)))


def _interval(axes: Axes, found: Estimate, scale: float, height: float, colour: str) -> None:
    if not math.isnan(found.low):
        axes.hlines(height, found.low * scale, found.high * scale, color=colour, linewidth=1.2)
