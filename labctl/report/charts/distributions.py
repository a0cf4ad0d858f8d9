"""How round trips and completion times are spread, as cumulative distributions."""

from typing import NamedTuple

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from labctl.display.style import PALETTE
from labctl.measure.details import DISTRIBUTIONS
from labctl.report.charts.canvas import Canvas, Chart, colour, panels_of, scale_to_fit, spread
from labctl.report.flow_names import names_in
from labctl.results.study import StudiedCell, Study

_MOST_PANELS, _MOST_TRIALS = 6, 10
_STYLES = ("-", "--", "-.", ":")


class Spread(NamedTuple):
    measure: str
    """As the table of distributions has it."""
    name: str
    of_what: str


RTT = Spread("rtt", "RTT", "samples")
COMPLETION = Spread("completion", "Completion time", "transfers")


class _Curve(NamedTuple):
    name: str
    shade: int
    cell: StudiedCell
    flow: int | None


def chart(study: Study, what: Spread) -> Chart | None:
    """A curve for each flow where unlike ones compete; or else for each cell."""
    median = f"{what.measure}_p50_s"
    names = names_in(study.cells)
    flows = [n for n in names if any(cell.values(median, n) for cell in study.cells)]
    cells = [cell for cell in study.cells if any(cell.values(median, n) for n in flows)]
    if not cells:
        return None
    are_unlike = len(flows) > 1 and (study.has_rivals or what == COMPLETION)
    axis = None if are_unlike or not study.baseline else study.baseline[0]
    titles, groups, partial_view = panels_of(study, cells, study.others(axis), _MOST_PANELS)

    def curves(group: list[StudiedCell]) -> list[_Curve]:
        if axis is None:
            return [_Curve(names[n], n, group[0], n) for n in flows[: len(PALETTE)]]
        labels = spread(study.labels(axis), len(PALETTE))
        flow = flows[0] if len(flows) == 1 else None
        return [
            _Curve(cell.labels[axis], labels.index(cell.labels[axis]), cell, flow)
            for cell in group
            if cell.labels[axis] in labels
        ]

    def draw() -> Figure:
        canvas = Canvas.of_panels(study, f"Distribution of {_noun(what)}", titles)
        entries: dict[str, Artist] = {}
        every_ms: list[float] = []
        for panel, group in zip(canvas.panels, groups, strict=True):
            for curve in curves(group):
                if len(values := _percentiles(curve, what) * 1e3):
                    style = _STYLES[curve.shade % len(_STYLES)]
                    lines = panel.plot(values, values.index, style, color=colour(curve.shade))
                    entries[curve.name] = lines[0]
                    every_ms += values.tolist()
            panel.set_ylim(0, 101)
        notes = {scale_to_fit(panel, every_ms) for panel in canvas.panels}
        canvas.label(f"{what.name} (ms{notes.pop()})", f"Share of {what.of_what} up to it (%)")
        canvas.legend(entries, axis or "")
        return canvas.figure

    caption = f"After the warm-up; means of each percentile over up to {_MOST_TRIALS} valid trials."
    if what == COMPLETION:
        caption += " A curve ends below 100% if the longest transfers were unfinished."
    if (every := len(study.labels(axis) if axis else flows)) > len(PALETTE):
        caption += f" Shown: {len(PALETTE)} of {every} curves."
    return Chart(f"{what.measure}-distribution", caption + partial_view, draw)


def _noun(what: Spread) -> str:
    return what.name if what.name.isupper() else what.name.lower()


def _percentiles(curve: _Curve, what: Spread) -> "pd.Series[float]":
    """Those that all the trials reached."""
    trials = curve.cell.valid[:_MOST_TRIALS]
    table = trials[0].run.detail_table(DISTRIBUTIONS, [trial.number for trial in trials])
    whose = table.flow.isna() if curve.flow is None else table.flow == curve.flow
    own = table[whose & (table.measure == what.measure)]
    values = own.groupby("percentile").value_s
    return values.mean()[values.count() == own.trial.nunique()].astype(float)
