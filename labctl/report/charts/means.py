"""One value a cell, with its interval: as grouped bars or a sweep, where its axes suit."""

import math
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from labctl.display.style import PALETTE, letters
from labctl.report.charts import ranked
from labctl.report.charts.canvas import (
    MARKERS,
    Canvas,
    Chart,
    colour,
    fitted,
    panels_of,
    slant_labels,
    spread,
)
from labctl.report.charts.points import WHISKERS, Points, errors
from labctl.results.study import StudiedCell, Study
from labctl.spec import units

_LOGARITHMIC_RANGE = 16
_SPARSE = 3
"""Possible cells for each that exists, beyond which a grid would be mostly empty."""
_UNITS = {"mtu": "bytes", "txqueuelen": "packets", "streams": "count"}


@dataclass(frozen=True)
class Roles:
    along: str
    series: str | None
    panels: list[str]

    @classmethod
    def of(cls, study: Study) -> "Roles":
        if study.baseline is None:  # only the flows or the trials of one cell differ
            along = (study.varying or [*study.axes])[-1]
            return cls(along, None, study.others(along))
        compared = study.pair[1] if study.pair else study.baseline[0]
        across = {axis for record in study.records for axis in record.columns}
        rest = sorted(study.others(compared), key=lambda a: (a in across, -len(study.axes[a])))
        if len(study.axes[compared]) > len(PALETTE) and not study.sweep:
            return cls(compared, None, study.others(compared))
        along = study.sweep or (study.pair[0] if study.pair else next(iter(rest), compared))
        few = (a for a in (compared, *rest) if a != along and len(study.axes[a]) <= len(PALETTE))
        series = next(few, None)
        return cls(along, series, study.others(along, series))


def chart(study: Study, name: str, title: str, unit: str, points: Points, caption: str) -> Chart:
    """`unit` labels the axis of the values."""
    roles = Roles.of(study)
    if len(study.cells) * _SPARSE < math.prod(len(study.labels(axis)) for axis in study.varying):
        return ranked.chart(study, name, title, unit, points, caption, study.varying)
    if roles.series is None and not study.numbers(roles.along):
        return ranked.chart(study, name, title, unit, points, caption, [roles.along])
    titles, groups, partial_view = panels_of(study, list(points), roles.panels)

    def draw() -> Figure:
        canvas = Canvas.of_panels(study, title, titles)
        entries: dict[str, Artist] = {}
        fill = _curves if roles.along == study.sweep else _bars
        for panel, cells in zip(canvas.panels, groups, strict=True):
            entries |= fill(panel, study, roles, points, cells)
            panel.axhline(0, color="black", linewidth=0.8)
            _ticks(panel, study, roles.along, canvas.across)
        canvas.label(axis_title(study, roles.along), unit)
        if roles.series:
            order = [label for label in study.axes[roles.series] if label in entries]
            canvas.legend({label or "(none)": entries[label] for label in order}, roles.series)
        return canvas.figure

    return Chart(name, caption + partial_view, draw)


def axis_title(study: Study, axis: str) -> str:
    """With a unit, unless its labels bear their own."""
    bare = all((found := units.quantity(x)) and found.kind == "bare" for x in study.axes[axis])
    unit = _UNITS.get(axis.lower()) if bare else None
    scale = "log scale" if axis == study.sweep and _logarithmic(study, axis) else None
    notes = ", ".join(filter(None, (unit, scale)))
    return f"{axis} ({notes})" if notes else axis


def _series(
    study: Study, roles: Roles, cells: list[StudiedCell]
) -> list[tuple[str, int, list[StudiedCell]]]:
    """Each one's label, place in the palette, and cells."""
    if roles.series is None:
        return [("", 0, cells)]
    groups = study.groups([roles.series], cells).items()
    return [(label, study.axes[roles.series].index(label), own) for (label,), own in groups]


def _bars(
    panel: Axes, study: Study, roles: Roles, points: Points, cells: list[StudiedCell]
) -> dict[str, Artist]:
    places = {label: place for place, label in enumerate(study.labels(roles.along))}
    slots = [label for label, _, _ in _series(study, roles, list(points))]
    width, entries = 0.8 / len(slots), {}
    for label, shade, own in _series(study, roles, cells):
        shift = (slots.index(label) + 0.5) * width - 0.4
        x, shown = [places[c.labels[roles.along]] + shift for c in own], [points[c] for c in own]
        faces = [colour(shade) if point.clear else "white" for point in shown]
        panel.bar(x, [p.value for p in shown], width * 0.88, color=faces, edgecolor=colour(shade))
        panel.errorbar(x, [p.value for p in shown], errors(shown), **WHISKERS)
        entries[label] = Patch(color=colour(shade))
    panel.grid(axis="x", visible=False)
    panel.set_xlim(-0.6, len(places) - 0.4)
    return dict(entries)


def _curves(
    panel: Axes, study: Study, roles: Roles, points: Points, cells: list[StudiedCell]
) -> dict[str, Artist]:
    numbers, entries = study.numbers(roles.along) or {}, {}
    for label, shade, own in _series(study, roles, cells):
        order = sorted(own, key=lambda cell: numbers[cell.labels[roles.along]])
        x, shown = [numbers[c.labels[roles.along]] for c in order], [points[c] for c in order]
        y, marker, size = [p.value for p in shown], MARKERS[shade], 5 if len(x) < 20 else 3
        (entries[label],) = panel.plot(x, y, color=colour(shade), marker=marker, markersize=size)
        hollow = [math.nan if point.clear else point.value for point in shown]
        panel.plot(x, hollow, marker, color=colour(shade), markerfacecolor="white", ms=size)
        panel.errorbar(x, y, errors(shown), fmt="none", ecolor=colour(shade), elinewidth=1)
    return dict(entries)


def _ticks(panel: Axes, study: Study, axis: str, across: int) -> None:
    if axis != study.sweep:
        labels = study.labels(axis)
        shown = spread(list(enumerate(labels)), letters(36) // across)
        crowded = max(map(len, labels)) * len(shown) > letters(66) // across
        names = [fitted(label, 18, 2) for _, label in shown]
        panel.set_xticks([place for place, _ in shown], names)
        if crowded:
            slant_labels(panel)
        return
    numbers = study.numbers(axis) or {}
    logarithmic = _logarithmic(study, axis)
    if logarithmic:
        panel.set_xscale("log")
        panel.xaxis.set_minor_locator(NullLocator())
    places = {label: math.log(n) if logarithmic else n for label, n in numbers.items()}
    share = (max(map(len, places)) + 2) * across / letters(72)
    room = share * (max(places.values()) - min(places.values()))
    kept: list[str] = []
    for label in sorted(places, key=places.__getitem__):
        if not kept or places[label] - places[kept[-1]] >= room:
            kept.append(label)
    panel.set_xticks([numbers[label] for label in kept], [fitted(label, 18) for label in kept])


def _logarithmic(study: Study, axis: str) -> bool:
    """If the values span a wide range by growing steps."""
    values = sorted((study.numbers(axis) or {}).values())
    growing = values[-1] - values[-2] > 2 * (values[1] - values[0])
    return growing and 0 < values[0] * _LOGARITHMIC_RANGE <= values[-1]
