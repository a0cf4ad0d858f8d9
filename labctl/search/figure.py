"""A figure of what a search tried."""

import math
from pathlib import Path
from statistics import pstdev

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labctl.display import style
from labctl.display.text import one_line
from labctl.search.goal import Outcome
from labctl.search.grid import Axis, Cell
from labctl.search.tried import CONFIRM, Entry, Tried
from labctl.store.csv_table import CsvTable

FIGURE, TABLE = "tried.png", "tried.csv"
_MOST_PANELS, _MOST_TICKS, _LONGEST_TICK = 12, 8, 16
_GREY = "#999999"


def keep_tried(folder: Path, tried: Tried, winner: Cell | None, title: str) -> None:
    columns, rows = tried.table()
    CsvTable(folder / TABLE, columns).replace(rows)
    with style.styled():
        style.save(_figure(tried, winner, title), folder / FIGURE)


def _figure(tried: Tried, winner: Cell | None, title: str) -> Figure:
    varying = [n for n, axis in enumerate(tried.grid.axes) if len(axis.labels) > 1][:_MOST_PANELS]
    pair = _deciding_pair(tried)
    columns = 4 if len(varying) in (4, 7, 8) or len(varying) > 9 else 3
    rows = math.ceil(len(varying) / columns)
    figure = style.StyledFigure(figsize=(10, 3.8 + 2.4 * rows), layout="constrained")
    figure.suptitle(one_line(title), x=0.01, ha="left", fontweight="bold", wrap=True)
    places = figure.add_gridspec(1 + rows, columns, height_ratios=[1.4] + [1] * rows)
    course = figure.add_subplot(places[0, :-1] if pair else places[0, :])
    _dots(course, tried, [n + 1 for n in range(len(tried.entries))], winner)
    course.set_xlabel("Trial")
    course.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    figure.legend(*course.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    if pair:
        _map(figure.add_subplot(places[0, -1]), tried, pair, winner)
    for panel, number in enumerate(varying):
        axes = figure.add_subplot(places[1 + panel // columns, panel % columns], sharey=course)
        _dots(axes, tried, [entry.cell[number] for entry in tried.entries], winner)
        axes.set_ylabel("" if panel % columns else axes.get_ylabel())
        _name_places(axes, "x", tried.grid.axes[number])
    return figure


def _dots(axes: Axes, tried: Tried, across: list[int], winner: Cell | None) -> None:
    measure = tried.goal.measure
    looks: dict[str, dict[str, object]] = {
        "misses a requirement": {"marker": "o", "color": _GREY, "markerfacecolor": "none"},
        "tried": {"marker": "o", "color": style.BLUE, "alpha": 0.55},
        "fresh seeds": {"marker": "D", "color": style.ORANGE},
        "fresh seeds, the answer": {"marker": "D", "color": style.VERMILION},
    }
    for kind, look in looks.items():
        points = [
            (x, entry.outcome.estimate.mean * measure.scale)
            for x, entry in zip(across, tried.entries, strict=True)
            if entry.outcome.valid and _kind(entry, winner) == kind
        ]
        if points:
            axes.plot(*zip(*points, strict=True), linestyle="", markersize=4.5, label=kind, **look)  # type: ignore[arg-type]
    if blank := [x for x, e in zip(across, tried.entries, strict=True) if not e.outcome.valid]:
        at_the_foot = axes.get_xaxis_transform()
        axes.plot(blank, [0.02] * len(blank), "kx", transform=at_the_foot, label="no valid figure")
    axes.set_ylabel(measure.axis_title.replace(" (", "\n("))


def _kind(entry: Entry, winner: Cell | None) -> str:
    if entry.stage == CONFIRM:
        return "fresh seeds, the answer" if entry.cell == winner else "fresh seeds"
    return "tried" if entry.outcome.may_win else "misses a requirement"


def _deciding_pair(tried: Tried) -> list[int]:
    """The two amounts on which the leading cells agree most; none unless there are two."""
    ranked = tried.ranked()
    leaders = ranked[: max(len(ranked) // 6, 3)]
    sizes = {n: len(a.labels) for n, a in enumerate(tried.grid.axes) if a.is_ordered}
    amounts = [number for number, size in sizes.items() if size > 2]
    if len(amounts) < 2 or not leaders:
        return []
    return sorted(sorted(amounts, key=lambda n: pstdev(c[n] for c in leaders) / sizes[n])[:2])


def _map(axes: Axes, tried: Tried, pair: list[int], winner: Cell | None) -> None:
    """Where cells fall on one spot, the one nearest the goal shows."""
    cells: dict[Cell, Outcome] = {cell: tried.known[cell] for cell in reversed(tried.ranked())}
    values = [outcome.estimate.mean * tried.goal.measure.scale for outcome in cells.values()]
    across, up = ([cell[number] for cell in cells] for number in pair)
    dots = axes.scatter(across, up, c=values, cmap="viridis", s=36)
    if winner:
        ring = {"s": 150, "facecolors": "none", "edgecolors": style.VERMILION, "linewidths": 1.8}
        axes.scatter([winner[pair[0]]], [winner[pair[1]]], **ring)  # type: ignore[arg-type]
    axes.figure.colorbar(dots, ax=axes, label=tried.goal.measure.axis_title)
    for side, number in zip("xy", pair, strict=True):
        _name_places(axes, side, tried.grid.axes[number])


def _name_places(axes: Axes, side: str, axis: Axis) -> None:
    count = len(axis.labels)
    most = _MOST_TICKS if axis.is_ordered else 3 * _MOST_TICKS
    places = range(0, count, math.ceil(count / most))
    texts = [one_line(axis.labels[place])[:_LONGEST_TICK] or "none" for place in places]
    is_crowded = side == "x" and max(map(len, texts)) * len(texts) > 18
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    (axes.xaxis if side == "x" else axes.yaxis).set_ticks(places, texts, **slant)  # type: ignore[arg-type]
    axes.set(**{f"{side}label": axis.name, f"{side}lim": (-0.6, count - 0.4)})
