"""What one sender believed over time: its pacing and delivery rates, and BBR's own state."""

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from labctl.report.charts.canvas import Canvas, Chart, colour, partial_view, spread
from labctl.report.flow_names import names_in
from labctl.report.wording import setting
from labctl.results.measures import BBR_BANDWIDTH, BBR_MIN_RTT, DELIVERY_RATE, PACING_RATE, Measure
from labctl.results.study import StudiedCell, Study

_MOST_CELLS, _MOST_POINTS = 3, 600
_RATES = (PACING_RATE, DELIVERY_RATE, BBR_BANDWIDTH)
_DELAYS = (Measure("rtt_s", "Smoothed RTT", "ms", 1e3), BBR_MIN_RTT)
_PHASES = ("probe_rtt", "drain", "probe_down", "cruise", "probe_up", "startup")
"""From the one that sends least."""


def chart(study: Study, is_asked: bool) -> Chart | None:
    """Of a flow that runs BBR; or if it `is_asked` for, of any that tells its pacing rate."""
    has_bbr = bool(flows := _having(study, BBR_BANDWIDTH))
    if is_asked and not has_bbr:
        flows = _having(study, PACING_RATE)
    cells = spread(list(flows), _MOST_CELLS)

    def draw() -> Figure:
        titles = [
            ", ".join(filter(None, (names_in([cell])[flows[cell]], setting(cell, study.varying))))
            for cell in cells
        ]
        rows = ["Rate (Mbit/s)", "RTT (ms)", "Phase"] if has_bbr else ["Rate (Mbit/s)", "RTT (ms)"]
        title = "BBR's own state over time" if has_bbr else "Pacing and delivery rates over time"
        canvas = Canvas.in_rows(study, title, titles, rows)
        entries: dict[str, Artist] = {}
        for place, cell in enumerate(cells):
            own = _intervals(cell, flows[cell])
            rates, delays, *phases = canvas.panels[place :: len(cells)]
            for shade, measure in enumerate([*_RATES, *_DELAYS]):
                if own[measure.column].notna().any():
                    panel = rates if measure in _RATES else delays
                    values = own[measure.column] * measure.scale
                    lines = panel.plot(own.end_s, values, color=colour(shade), linewidth=1.1)
                    entries[measure.name] = lines[0]
            for panel in phases:
                heights = own.bbr_phase.map({name: n for n, name in enumerate(_PHASES)})
                panel.plot(own.end_s, heights, ".", color="#333333", markersize=4)
        canvas.from_zero()
        for panel in canvas.panels[2 * len(cells) :]:
            panel.set_yticks(range(len(_PHASES)), _PHASES, size="small")
            panel.set_ylim(-0.5, len(_PHASES) - 0.5)
        canvas.legend(entries)
        return canvas.figure

    caption = "The first valid trial of a cell, once an interval; a shorter 'interval' shows more."
    return Chart("sender", caption + partial_view(cells, list(flows)), draw) if cells else None


def _having(study: Study, measure: Measure) -> dict[StudiedCell, int]:
    """In each cell, the first flow that has it."""
    return {
        cell: int(flow["flow"])
        for cell in study.cells
        for trial in cell.valid[:1]
        for flow in reversed(trial.flows)
        if not pd.isna(flow.get(measure.column))
    }


def _intervals(cell: StudiedCell, flow: int) -> pd.DataFrame:
    trial = cell.valid[0]
    table = trial.run.interval_table([trial.number])
    own = table[table.flow == flow]
    return own.iloc[:: 1 + len(own) // _MOST_POINTS]
