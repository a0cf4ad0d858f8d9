"""A capture's figures. The outstanding-data plot has the four lines of the Sandia reports."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from labctl.capture.data import CaptureData, Columns, columns
from labctl.capture.files import name_of
from labctl.capture.reader import THINNED, Figures, SeriesChoice, thinned
from labctl.capture.text import ends
from labctl.display import style
from labctl.display.text import printable
from labctl.errors import InputError

_MOST_FLOWS = len(style.PALETTE)
_COMPARABLE_SHARE = 0.1
_THROUGHPUT_SPANS, _LEAST_RTTS_A_SPAN = 200, 4
_TITLE_WIDTH, _TITLE_LINES = 80, 6
_HIGHEST_WINDOW = 3
"""In multiples of the rest: a higher window would flatten everything else."""

_LOSS_MARKS = {"fast recovery": "v", "timeout": "x", "tail probe": "d"}
_NEEDLESS_LOOK: dict[str, Any] = {"marker": "o", "color": style.BLACK, "fillstyle": "none"}


@dataclass(frozen=True)
class _Flow:
    figures: Figures
    series: Columns
    losses: list[Figures]
    name: str

    def line(self, axes: Axes, column: str, unit: float, label: str, **look: object) -> None:
        values = self.series[column]
        if np.isfinite(values).any():
            look = {"drawstyle": "steps-post", "linewidth": 1, "label": label, **look}
            axes.plot(self.series["time_s"], values / unit, **look)  # type: ignore[arg-type]


def draw(
    capture: CaptureData,
    kind: str = "outstanding",
    title: str | None = None,
    flows: Sequence[int] = (),
    range_s: tuple[float, float] | None = None,
) -> Figure:
    """Without `flows`: the busiest, and its like."""
    if kind not in KINDS:
        raise InputError(f"there is no plot {kind!r}; choose one of {', '.join(KINDS)}")
    chosen, left_out = _choose(capture, flows, range_s)
    panels = [KINDS[kind]]
    if kind == "outstanding" and len(chosen) > 1:
        panels.append(_together)
    with style.styled():
        height = 0.7 + 2.7 * len(panels) if style.is_narrow() else 1.5 + 3 * len(panels)
        figure = style.StyledFigure.of_height(height)
        figure.suptitle(_heading(capture, title), x=0.01, ha="left", size="large")
        grid = figure.subplots(len(panels), squeeze=False, sharex=True)[:, 0]
        for panel, axes in zip(panels, grid, strict=True):
            panel(axes, chosen)
            if not axes.has_data():
                raise InputError(f"{capture.name} has nothing for a plot of {kind}")
            axes.set_ylim(bottom=0 if kind != "sequence" else None)
            _legend(figure, axes)
        zero = "the trial's start" if capture.schedule else "the first packet"
        grid[-1].set_xlabel(f"Time since {zero} (s)")
        doubts = dict.fromkeys(name for flow in chosen for name in flow.figures["warnings"])
        file = capture.summary["file"]
        doubts |= {k.replace("_", " "): None for k in file if file[k]}
        notes = [f"Warnings: {', '.join(doubts)}."] if doubts else []
        if left_out:
            notes.append(f"{left_out} more flows of a like size are not drawn.")
        if notes:
            text = textwrap.fill(" ".join(notes), style.letters(130))
            figure.supxlabel(text, x=0.01, ha="left", size="small", color=style.VERMILION)
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    if style.is_narrow():
        # Below the axis's title, which lies a set number of points under the axes.
        below = offset_copy(axes.transAxes, figure, x=-12, y=-24, units="points")
        place: dict[str, Any] = {"bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        axes.legend(loc="upper center", ncols=2, fontsize="small", **place)
    else:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _heading(capture: CaptureData, title: str | None) -> str:
    """Wrapped here: matplotlib's own wrapping reads $...$ as maths, whatever it is told."""
    text = printable(title or name_of([Path(path.name) for path in capture.paths]))
    width = style.letters(_TITLE_WIDTH)
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, width)]
    return "\n".join(lines[:_TITLE_LINES]) + ("…" if len(lines) > _TITLE_LINES else "")


def _choose(
    capture: CaptureData, numbers: Sequence[int], range_s: tuple[float, float] | None
) -> tuple[list[_Flow], int]:
    summary = capture.summary
    tcp_bytes, sctp_bytes = (sum(f["unique_bytes"] for f in summary[k]) for k in ("flows", "sctp"))
    protocol, key = ("sctp", "sctp") if sctp_bytes > tcp_bytes else ("tcp", "flows")
    start_s, end_s = range_s or (-np.inf, np.inf)
    carrying = {flow["flow"]: flow for flow in summary[key] if flow["unique_bytes"]}
    if idle := [number for number in numbers if number not in carrying]:
        raise InputError(f"flow {idle[0]} of {capture.name} carries no data, or does not exist")
    alike = _busiest([flow for flow in carrying.values() if _is_within(flow, start_s, end_s)])
    wanted = list(dict.fromkeys(numbers)) or alike[:_MOST_FLOWS]
    series = columns(capture.buffers[protocol])
    is_coarse = capture.range_s != range_s
    if (is_coarse or not np.isin(wanted, series["flow"]).all()) and capture.can_reread:
        series = columns(capture.reread(SeriesChoice(THINNED, range_s, wanted))[protocol])
    in_range = (series["time_s"] >= start_s) & (series["time_s"] <= end_s)
    losses = [s for s in summary["losses"] if protocol == "tcp" and start_s <= s["time_s"] <= end_s]
    chosen = [
        _Flow(
            carrying[number],
            columns(thinned(number, {name: series[name][rows].tobytes() for name in series})),
            [loss for loss in losses if loss["flow"] == number],
            f"SCTP flow {number}" if protocol == "sctp" else f"flow {number}",
        )
        for number in wanted
        if (rows := in_range & (series["flow"] == number)).any()
    ]
    if not chosen:
        raise InputError(
            f"{capture.name} has no TCP or SCTP data to draw{' in that time' if range_s else ''}"
        )
    return chosen, 0 if numbers else max(0, len(alike) - _MOST_FLOWS)


def _is_within(flow: Figures, start_s: float, end_s: float) -> bool:
    return bool(flow["start_s"] <= end_s and flow["end_s"] >= start_s)


def _busiest(flows: list[Figures]) -> list[int]:
    """The busiest, then those of a like size that ran beside it."""
    ranked = sorted(flows, key=lambda flow: -flow["unique_bytes"])
    return [
        flow["flow"]
        for flow in ranked
        if flow["unique_bytes"] >= _COMPARABLE_SHARE * ranked[0]["unique_bytes"]
        and _is_within(flow, ranked[0]["start_s"], ranked[0]["end_s"])
    ]


def _unit(axes: Axes, what: str, most: float) -> float:
    unit, name = (1e9, "GB") if most >= 1e9 else (1e6, "MB") if most >= 1e6 else (1e3, "kB")
    axes.set_ylabel(f"{what} ({name})")
    return unit


def _name_scale(axes: Axes, name: str) -> None:
    axes.set_ylabel(textwrap.fill(name, style.letters(50)))


def _most(flows: Sequence[_Flow], column: str) -> float:
    return max(float(np.nanmax(flow.series[column], initial=0)) for flow in flows)


def _name_flows(axes: Axes, flows: list[_Flow]) -> None:
    only = flows[0]
    width = style.letters(100)
    lines = textwrap.wrap(f"{only.name}: {ends(only.figures)}", width, break_long_words=False)
    if tunnel := only.figures.get("tunnel"):
        lines += textwrap.wrap(f"in {tunnel}", width)
    axes.set_title("\n".join(lines) if len(flows) == 1 else "", size="small")


def _outstanding(axes: Axes, flows: list[_Flow]) -> None:
    flow, bdp = flows[0], flows[0].figures["bdp_bytes"]
    most, window = _most([flow], "outstanding_bytes"), _most([flow], "window_bytes")
    if not most:
        return
    top = max(most, bdp or 0)
    fits = window <= _HIGHEST_WINDOW * top
    top = max(top, window * fits)
    unit = _unit(axes, "Outstanding data", top)
    _name_flows(axes, [flow])
    flow.line(axes, "outstanding_bytes", unit, "Outstanding data", color=style.SKY)
    if (flow.series["sack_adjusted_bytes"] < flow.series["outstanding_bytes"]).any():
        flow.line(
            axes,
            "sack_adjusted_bytes",
            unit,
            "SACK-adjusted",
            color=style.GREEN,
            zorder=1.9,
            linewidth=0.6,
            alpha=0.4,
        )
    flow.line(axes, "average_bytes", unit, "Average", color=style.ORANGE, linewidth=1.5)
    flow.line(
        axes, "weighted_average_bytes", unit, "Weighted average", color=style.PINK, linewidth=1.5
    )
    beyond = "" if fits else f"\n(off the scale: to {window / 1e6:.3g} MB)"
    flow.line(
        axes,
        "window_bytes",
        unit,
        f"Advertised window{beyond}",
        color=style.BLUE,
        zorder=1.8,
        linewidth=0.8,
    )
    if bdp:
        axes.axhline(bdp / unit, color=style.BLACK, ls="--", lw=1, label="Bandwidth-delay product")
    for kind, marker in _LOSS_MARKS.items():
        losses = [loss for loss in flow.losses if loss["kind"] == kind and not loss["needless"]]
        _mark(axes, losses, unit, f"Loss: {kind}", marker=marker, color=style.VERMILION)
    needless = [loss for loss in flow.losses if loss["needless"]]
    _mark(axes, needless, unit, "Needless resending", **_NEEDLESS_LOOK)
    _mark_echoes(axes, flow, unit)
    axes.set_ylim(top=1.06 * top / unit)


def _mark_echoes(axes: Axes, flow: _Flow, unit: float) -> None:
    """Where a run of ACKs that echo a mark begins."""
    echoes = np.diff(flow.series["ecn_echoes"]) > 0
    begins = np.flatnonzero(echoes[1:] & ~echoes[:-1]) + 2
    if len(begins) and flow.figures["ecn_echoes"]:
        times_s, levels = (flow.series[name][begins] for name in ("time_s", "outstanding_bytes"))
        label = f"ECN echoes ({flow.figures['ecn_echoes']:,} ACKs)"
        axes.plot(times_s, levels / unit, "+", ms=4, color=style.BLACK, label=label)


def _mark(axes: Axes, episodes: list[Figures], unit: float, label: str, **look: Any) -> None:
    if count := len(episodes):
        axes.plot(
            [episode["time_s"] for episode in episodes],
            [(episode["window_before_bytes"] or 0) / unit for episode in episodes],
            linestyle="",
            ms=5 if count < 100 else 2,
            label=f"{label} ({count:,})",
            rasterized=count > 1000,
            **look,
        )


def _together(axes: Axes, flows: list[_Flow]) -> None:
    unit = _unit(axes, "Outstanding data", _most(flows, "outstanding_bytes"))
    axes.set_title(f"{len(flows)} flows together", size="small")
    for flow in flows:
        flow.line(axes, "outstanding_bytes", unit, flow.name, linewidth=0.7)


def _sequence(axes: Axes, flows: list[_Flow]) -> None:
    unit = _unit(axes, "Position in the stream", _most(flows, "sent_bytes"))
    _name_flows(axes, flows)
    for flow in flows:
        flow.line(axes, "sent_bytes", unit, "Sent" if len(flows) == 1 else flow.name)
    if len(flows) == 1:
        flows[0].line(axes, "acked_bytes", unit, "Acknowledged", color=style.GREEN)
    times, resent, needless = (
        np.concatenate([flow.series[column] for flow in flows])
        for column in ("time_s", "resent_byte", "needless_byte")
    )
    if np.isfinite(resent).any():
        axes.plot(times, resent / unit, "x", color=style.VERMILION, ms=4, label="Retransmitted")
    if np.isfinite(needless).any():
        axes.plot(times, needless / unit, ls="", ms=8, label="Needless, by DSACK", **_NEEDLESS_LOOK)


def _throughput(axes: Axes, flows: list[_Flow]) -> None:
    start_s = min(flow.series["time_s"][0] for flow in flows)
    period_s = max(flow.series["time_s"][-1] for flow in flows) - start_s
    if not period_s:
        return
    rtt_s = max(flow.figures.get("mean_rtt_s") or 0 for flow in flows)
    spans = int(max(1, period_s / max(period_s / _THROUGHPUT_SPANS, _LEAST_RTTS_A_SPAN * rtt_s)))
    edges = np.linspace(start_s, start_s + period_s, spans + 1)
    _name_scale(axes, f"Throughput over {period_s / spans * 1e3:,.1f} ms (Mbit/s)")
    _name_flows(axes, flows)
    rates = []
    for flow in flows:
        times, done = flow.series["time_s"], flow.series["acked_bytes"]
        done = flow.series["sent_bytes"] if np.isnan(done[0]) else done
        rates.append(np.diff(np.interp(edges, times, done)) * 8e-6 / np.diff(edges))
        axes.stairs(rates[-1], edges, baseline=None, label=flow.name)
    if len(flows) > 1:
        axes.stairs(np.sum(rates, axis=0), edges, baseline=None, color="gray", label="Their sum")


def _rtt(axes: Axes, flows: list[_Flow]) -> None:
    _name_scale(axes, "Round trip from the capture point (ms)")
    _name_flows(axes, flows)
    for flow in flows:
        flow.line(
            axes, "rtt_s", 1e-3, flow.name, marker=".", ms=2, linestyle="", drawstyle="default"
        )
    axes.set_ylim(top=1.06e3 * _most(flows, "rtt_s") or None)


KINDS: dict[str, Callable[[Axes, list[_Flow]], None]] = {
    "outstanding": _outstanding,
    "sequence": _sequence,
    "throughput": _throughput,
    "rtt": _rtt,
}
