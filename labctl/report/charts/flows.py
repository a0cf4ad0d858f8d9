"""Flows side by side: their shares of the path, and their timelines."""

import math
from itertools import pairwise

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labctl.display.style import PALETTE, letters
from labctl.plan.trial import Setup
from labctl.report.charts.canvas import (
    MOST_PANELS,
    Canvas,
    Chart,
    colour,
    fitted,
    partial_view,
    spread,
)
from labctl.report.findings import drift
from labctl.report.flow_names import names_in, names_of
from labctl.report.tables.flow_sheets import group_name
from labctl.report.wording import at, setting
from labctl.results.measures import (
    DELIVERY_RATE,
    GOODPUT,
    LOADED_RTT,
    PACING_RATE,
    PING_RTT,
    Measure,
)
from labctl.results.study import Observation, Record, StudiedCell, Study

_MOST_SHARES, _MOST_POINTS, _COMPARABLE_RATES = 40, 600, 20
SERIES = {
    "goodput": GOODPUT,
    "cwnd": Measure("cwnd_bytes", "Congestion window", "MB", 1e-6),
    "rtt": Measure("rtt_s", LOADED_RTT.name, LOADED_RTT.unit, LOADED_RTT.scale),
    "ping": PING_RTT,
    "pacing": PACING_RATE,
    "delivery": DELIVERY_RATE,
}


def shares(study: Study) -> Chart:
    """A bar for each bottleneck of each cell."""
    every = [cell for cell in study.cells if cell.sharing]
    cells = spread(every, _MOST_SHARES)
    groups = [(cell, group) for cell in cells for group in cell.sharing]

    def draw() -> Figure:
        canvas = Canvas.of_panels(
            study, "Each flow's share of the goodput", [""], 0.7 + 0.24 * len(groups)
        )
        (panel,) = canvas.panels
        entries: dict[str, Artist] = {}
        taken = [0.0] * len(groups)
        for index, name in names_in(cells).items():
            own = {
                row: 100 * cell.estimate("share", index).mean
                for row, (cell, group) in enumerate(groups)
                if any(flow["flow"] == index for flow in group)
            }
            if own:
                y, left = [-row for row in own], [taken[row] for row in own]
                bars = panel.barh(y, list(own.values()), 0.8, left, color=colour(index))
                ink = "white" if colour(index) in (PALETTE[0], PALETTE[6]) else "black"
                texts = [f"{share:.0f}" if share > 5 else "" for share in own.values()]
                panel.bar_label(bars, texts, label_type="center", color=ink, size="small")
                entries[name] = bars.patches[0]
                for row, share in own.items():
                    taken[row] += share
        names = [_bar_name(study, cell, group) for cell, group in groups]
        panel.set_yticks(range(0, -len(groups), -1), names, size="small")
        panel.set(xlim=(0, 100), ylim=(0.4 - len(groups), 0.6))
        panel.grid(visible=False)
        canvas.label("Share (%)", ", ".join(study.varying))
        canvas.legend(dict(list(entries.items())[: len(PALETTE)]))
        return canvas.figure

    caption = (
        "Mean shares while all of a bottleneck's flows are active. The table of shares has their "
        f"intervals.{drift.note(study, 'share')}"
    )
    return Chart("shares", caption + partial_view(cells, every), draw)


def _bar_name(study: Study, cell: StudiedCell, group: list[Record]) -> str:
    parts = [cell.labels[axis] for axis in study.varying]
    if len(group) < len(cell.own_flows):
        parts.append(group_name(cell, group).removeprefix("the flows "))
    marks = (drift.mark(cell, "share", flow["flow"]) for flow in group)
    return f"{fitted(', '.join(parts), letters(56))} {max(marks)}".rstrip()


def timelines(study: Study) -> Chart | None:
    every = [cell for cell in study.cells if cell.valid]
    most = MOST_PANELS if any(len(cell.valid[0].flows) > 1 for cell in every) else MOST_PANELS // 2
    cells = [cell for cell in spread(every, most) if len(_intervals(cell.valid[0])) > 1]

    def draw() -> Figure:
        titles = [setting(c, study.varying) or f"trial {c.valid[0].number}" for c in cells]
        rates = [cell.valid[0].value(GOODPUT.column) for cell in cells]
        alike = max(rates) <= _COMPARABLE_RATES * min(rates)
        canvas = Canvas.of_panels(study, "Goodput over time", titles, share_y=alike)
        entries: dict[str, Artist] = {}
        names = names_in(cells)
        for panel, cell in zip(canvas.panels, cells, strict=True):
            entries |= _lines(panel, cell, cell.valid[0], GOODPUT, names)
        for panel in canvas.panels[: 1 if alike else None]:
            _from_zero(panel)
        canvas.label("Time (s)", GOODPUT.heading)
        if len(entries) > 1:
            canvas.legend(entries)
        return canvas.figure

    caption = (
        "The first valid trial of a cell. Bytes that waited behind a loss count when they are "
        "delivered, so a single interval can exceed the line rate."
    )
    return Chart("timelines", caption + partial_view(cells, every), draw) if cells else None


def series_of(trial: Observation) -> dict[str, Measure]:
    """Those that it has values of."""
    known = _intervals(trial).dropna(axis="columns", how="all")
    return {name: measure for name, measure in SERIES.items() if measure.column in known}


def one_trial(study: Study, cell: StudiedCell, trial: Observation, shown: list[Measure]) -> Chart:
    def draw() -> Figure:
        end_s = _intervals(trial).end_s.max()
        title = f"Trial {trial.number} ({trial.row['status']}){at(cell, list(study.axes))}"
        height = 1.9 if len(shown) > 1 else None
        canvas = Canvas.of_panels(study, title, [""] * len(shown), height, 1, share_y=False)
        entries: dict[str, Artist] = {}
        for panel, measure in zip(canvas.panels, shown, strict=True):
            entries |= _lines(panel, cell, trial, measure, names_of([trial]))
            _from_zero(panel)
            panel.set_xlim(0, 1.02 * end_s if end_s > 0 else None)
            panel.set_ylabel(fitted(measure.heading, 20, 2))
        canvas.panels[-1].set_xlabel("Time (s)")
        if entries:
            canvas.legend(entries)
        return canvas.figure

    return Chart("trial", "", draw)


def _lines(
    panel: Axes, cell: StudiedCell, trial: Observation, measure: Measure, names: dict[int, str]
) -> dict[str, Artist]:
    entries: dict[str, Artist] = {}
    intervals = _intervals(trial)
    for flow in trial.flows:
        index, style = flow["flow"], "--" if flow.get("role") == "cross" else "-"
        own = intervals[intervals.flow == index]
        if len(own := own[["start_s", "end_s", measure.column]].dropna()):
            own = own.reset_index(drop=True)
            own = own.groupby(own.index // math.ceil(len(own) / _MOST_POINTS)).mean()
            # A rate belongs to its whole interval; the rest are read at its end.
            times = (own.start_s + own.end_s) / 2 if measure is GOODPUT else own.end_s
            values = own[measure.column] * measure.scale
            (line,) = panel.plot(times, values, style, color=colour(index), linewidth=1.2)
            if index < len(PALETTE):
                entries[names[index]] = line
    if measure is GOODPUT and cell.manifest:
        entries |= _traced_rates(panel, cell.manifest.trial.setup)
    for event in cell.manifest.trial.setup.events if cell.manifest else ():
        entries["event"] = panel.axvline(event.at_s, color="#555555", linestyle=":", linewidth=1)
    panel.set_xlim(left=0)
    return entries


def _traced_rates(panel: Axes, setup: Setup) -> dict[str, Artist]:
    """What each link that follows a trace could carry, headers included."""
    entries: dict[str, Artist] = {}
    steps = min(math.ceil(setup.duration_s / setup.interval_s), _MOST_POINTS)
    spans = list(pairwise(setup.duration_s * step / steps for step in range(steps + 1)))
    goes_back = any(path.link.is_back and path.flows for path in setup.by_link)
    for path in setup.by_link:
        if (trace := path.link.trace) and path.flows:
            rates = [trace.bits_between(a, b) / (b - a) * GOODPUT.scale for a, b in spans]
            way = ("back" if path.link.is_back else "forward") if goes_back else ""
            name = " ".join(filter(None, (path.link.label, way)))
            entries[f"the path's rate{f' ({name})' if name else ''}"] = panel.fill_between(
                [(a + b) / 2 for a, b in spans], rates, color="#999999", alpha=0.3, linewidth=0
            )
    return entries


def _from_zero(panel: Axes) -> None:
    panel.set_ylim(0, 1.04 * max(panel.get_ylim()))


def _intervals(trial: Observation) -> pd.DataFrame:
    return trial.run.interval_table([trial.number])
