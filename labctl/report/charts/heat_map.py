"""A measure over two axes."""

import math

from matplotlib.figure import Figure

from labctl.display.style import is_narrow
from labctl.report.charts.canvas import Canvas, Chart, fitted, panels_of, slant_labels, spread
from labctl.report.findings import drift
from labctl.results.measures import ASYMMETRY, FAIRNESS, Measure
from labctl.results.study import Study

_MOST_MAPS, _MOST_TICKS = 4, 16
_MOST_WRITTEN, _MOST_WRITTEN_NARROW = 10, 7


def chart(study: Study, measure: Measure, down: str, across: str, caption: str) -> Chart:
    means = {cell: cell.estimate(measure.column).mean * measure.scale for cell in study.cells}
    means = {cell: mean for cell, mean in means.items() if not math.isnan(mean)}
    titles, groups, partial_view = panels_of(
        study, list(means), study.others(down, across), _MOST_MAPS
    )
    rows, columns = study.labels(down), study.labels(across)
    fixed = {ASYMMETRY: ("PuOr", -1.0, 1.0), FAIRNESS: ("cividis", 0.5, 1.0)}
    colours, least, most = fixed.get(measure, ("cividis", 0.0, max(means.values())))

    def draw() -> Figure:
        height = min(1.6 + 0.36 * len(rows), 5)
        title = f"{measure.name} by {down} and {across}"
        canvas = Canvas.of_panels(study, title, titles, height, 1 if is_narrow() else 2)
        most_written = _MOST_WRITTEN_NARROW if is_narrow() else _MOST_WRITTEN
        has_room = len(rows) <= _MOST_WRITTEN and len(columns) <= most_written
        for panel, cells in zip(canvas.panels, groups, strict=True):
            found = {(cell.labels[down], cell.labels[across]): cell for cell in cells}
            grid = [
                [
                    means[found[row, column]] if (row, column) in found else math.nan
                    for column in columns
                ]
                for row in rows
            ]
            image = panel.imshow(
                grid, colours, vmin=least, vmax=most, aspect="auto", interpolation="none"
            )
            for y, line in enumerate(grid if has_room else []):
                for x, value in enumerate(line):
                    if not math.isnan(value):
                        red, green, blue, _ = image.cmap((value - least) / (most - least or 1))
                        ink = "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"
                        text = f"{round(value, 2) + 0.0:.2f}" if measure in fixed else _short(value)
                        panel.text(x, y, text, color=ink, ha="center", va="center", size="small")
            for axis, labels in ((panel.xaxis, columns), (panel.yaxis, rows)):
                shown = spread(range(len(labels)), _MOST_WRITTEN if is_narrow() else _MOST_TICKS)
                axis.set_ticks(shown, labels=[fitted(labels[place], 18) for place in shown])
            slant_labels(panel)
            panel.grid(visible=False)
        canvas.label(*(_axis_title(study, axis) for axis in (across, down)))
        canvas.panels[0].figure.colorbar(
            image, ax=canvas.panels, label=measure.axis_title, aspect=30
        )
        return canvas.figure

    name = f"{measure.slug}-map"
    caption += f" A blank was not run, or has no valid trial with this figure.{partial_view}"
    return Chart(name, caption + drift.caption(study, measure.column), draw)


def _axis_title(study: Study, axis: str) -> str:
    if study.pair and axis in study.pair and axis not in ("first", "second"):
        return f"{axis} ({('first', 'second')[study.pair.index(axis)]} flow)"
    return axis


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{round(value, 3):.3g}"
