"""The bottlenecks' queues over time: their length, and their drops and marks."""

from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from labctl.measure.details import QUEUE
from labctl.report.charts.canvas import Canvas, Chart, colour, partial_view, spread
from labctl.report.wording import setting
from labctl.results.study import Observation, StudiedCell, Study

_MOST_CELLS = 4
_ROWS = {
    "queued_packets": "Queue (packets)",
    "dropped_packets": "Dropped so far (packets)",
    "marked_packets": "Marked so far (packets)",
}


def chart(study: Study) -> Chart | None:
    every = [cell for cell in study.cells if cell.valid and has_queue(cell.valid[0])]
    cells = spread(every, _MOST_CELLS)
    caption = "Samples of the first valid trial of a cell." + partial_view(cells, every)
    trials = {cell: cell.valid[0] for cell in cells}
    return Chart("queue", caption, lambda: draw(study, trials)) if cells else None


def has_queue(trial: Observation) -> bool:
    return QUEUE in trial.run.trials[trial.number].details


def draw(study: Study, trials: Mapping[StudiedCell, Observation]) -> Figure:
    tables = [trial.run.detail_table(QUEUE, [trial.number]) for trial in trials.values()]
    # An older trial's samples have no counts, which read as 0.
    rows = [name for name in _ROWS if any(table[name].any() for table in tables)] or [*_ROWS][:1]
    titles = [setting(cell, study.varying) or f"trial {t.number}" for cell, t in trials.items()]
    canvas = Canvas.in_rows(study, "The queue over time", titles, [_ROWS[name] for name in rows])
    entries: dict[str, Artist] = {}
    shades: dict[str, int] = {}
    for place, table in enumerate(tables):
        links = (table.path.fillna("") + " " + table.direction).str.strip()
        for link, own in table.groupby(links, sort=False):
            shade = colour(shades.setdefault(str(link), len(shades)))
            for panel, name in zip(canvas.panels[place :: len(tables)], rows, strict=True):
                (entries[str(link)],) = panel.plot(own.time_s, own[name], color=shade, linewidth=1)
    canvas.from_zero()
    if len(entries) > 1:
        canvas.legend(entries)
    return canvas.figure
