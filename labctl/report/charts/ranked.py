"""One value a cell, as bars from the highest to the lowest."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labctl.display.style import PALETTE, is_narrow, letters
from labctl.display.text import decimals_for
from labctl.report.charts.canvas import Canvas, Chart, colour, fitted, panels_of
from labctl.report.charts.points import WHISKERS, Points, errors
from labctl.results.study import Study

_MOST_BARS = 40
_TALLEST_STACK = 12
"""In a wide figure's inches. A narrow one is then as tall as a page."""


def chart(
    study: Study, name: str, title: str, unit: str, points: Points, caption: str, axes: list[str]
) -> Chart:
    """A bar is named by its labels on `axes`; the other axes make panels."""
    titles, groups, partial_view = panels_of(study, list(points), study.others(*axes))
    most = max(map(len, groups))
    if most > _MOST_BARS:
        partial_view += f" Shown: the highest {_MOST_BARS} of {most}."

    def draw() -> Figure:
        height = 0.7 + 0.36 * min(most, _MOST_BARS)
        across = 1 if is_narrow() and height * len(groups) < _TALLEST_STACK else 2
        canvas = Canvas.of_panels(study, title, titles, height, across, share_y=False)
        for panel, cells in zip(canvas.panels, groups, strict=True):
            if panel is not canvas.panels[0]:
                panel.sharex(canvas.panels[0])
            own = {cell: points[cell] for cell in cells}
            _bars(panel, study, axes, own, letters(48) // canvas.across)
        canvas.label(unit, ", ".join(axes))
        return canvas.figure

    return Chart(name, caption + partial_view, draw)


def _bars(panel: Axes, study: Study, axes: list[str], points: Points, name_width: int) -> None:
    order = sorted(points, key=lambda cell: -points[cell].value)[:_MOST_BARS]
    shown, labels = [points[cell] for cell in order], study.axes[axes[0]]
    distinct = len(labels) <= len(PALETTE)
    shades = [colour(labels.index(cell.labels[axes[0]]) if distinct else 0) for cell in order]
    faces = [shade if point.clear else "white" for shade, point in zip(shades, shown, strict=True)]
    y, values = range(0, -len(order), -1), [point.value for point in shown]
    panel.barh(y, values, 0.65, color=faces, edgecolor=shades)
    panel.errorbar(values, y, xerr=errors(shown), **WHISKERS)
    for place, (value, _, high, _) in zip(y, shown, strict=True):
        end = max(0, high if math.isfinite(high) else value)
        text = f"{value:.{min(decimals_for(value, 0), 3)}f}"
        panel.annotate(
            text, (end, place), (4, 0), textcoords="offset points", va="center", size="small"
        )
    names = (", ".join(cell.labels[axis] for axis in axes) for cell in order)
    panel.set_yticks(y, [fitted(name, name_width, 2) for name in names])
    panel.margins(x=0.08, y=0.3 / len(order))
    panel.grid(axis="y", visible=False)
    panel.axvline(0, color="black", linewidth=0.8)
