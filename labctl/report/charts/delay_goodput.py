"""Delay against goodput: what each choice gets, and what it pays."""

from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from labctl.display.style import PALETTE
from labctl.report.charts.canvas import MARKERS, Canvas, Chart, colour, panels_of, scale_to_fit
from labctl.report.flow_names import names_in
from labctl.results.measures import GOODPUT, RTT_P50, RTT_P95, STEADY_GOODPUT
from labctl.results.study import StudiedCell, Study

_MOST_PANELS = 6


class _Point(NamedTuple):
    name: str
    shade: int
    median_ms: float
    tail_ms: float
    mbits: float


def chart(study: Study) -> Chart | None:
    """A point for each flow where unlike ones compete; or else for each cell."""
    cells = [cell for cell in study.cells if cell.values(RTT_P95.column)]
    axis = None if study.has_rivals or not study.baseline else study.baseline[0]
    names = names_in(cells)
    labels = study.labels(axis, cells) if axis else list(names.values())
    if not 1 < len(labels) <= len(PALETTE):
        return None
    titles, groups, partial_view = panels_of(study, cells, study.others(axis), _MOST_PANELS)

    def points(group: list[StudiedCell]) -> list[_Point]:
        if axis is None:
            return [_point(name, flow, group[0], flow) for flow, name in names.items()]
        return [_point(c.labels[axis], labels.index(c.labels[axis]), c, None) for c in group]

    def draw() -> Figure:
        canvas = Canvas.of_panels(study, "Delay against goodput", titles)
        entries: dict[str, Artist] = {}
        every = [[point for point in points(group) if point.median_ms > 0] for group in groups]
        for panel, own in zip(canvas.panels, every, strict=True):
            for point in own:
                (entries[point.name],) = panel.plot(
                    *([point.median_ms, point.tail_ms], [point.mbits] * 2),
                    color=colour(point.shade),
                    marker=MARKERS[point.shade % len(MARKERS)],
                    markevery=[0],
                    markersize=7,
                )
        delays_ms = [ms for own in every for p in own for ms in (p.median_ms, p.tail_ms)]
        notes = {scale_to_fit(panel, delays_ms) for panel in canvas.panels}
        rates = [point.mbits for own in every for point in own if point.mbits > 0]
        canvas.panels[0].set_ylim(0, 1.1 * max(rates, default=1))
        canvas.label(f"RTT (ms{notes.pop()})", GOODPUT.heading)
        canvas.legend(entries, axis or "")
        return canvas.figure

    caption = (
        "Means of valid trials, after the warm-up. A mark is at the median RTT, and its line "
        "reaches the 95th percentile. Up and to the left is better."
    )
    return Chart("delay-goodput", caption + partial_view, draw)


def _point(name: str, shade: int, cell: StudiedCell, flow: int | None) -> _Point:
    shown = (RTT_P50, RTT_P95, STEADY_GOODPUT)
    return _Point(name, shade, *(cell.estimate(m.column, flow).mean * m.scale for m in shown))
