"""What all of a run's figures share: panels, a legend and the testbed's name."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from labctl.display.style import PALETTE, StyledFigure, is_narrow, letters, styled
from labctl.display.text import one_line
from labctl.report.wording import setting
from labctl.results.study import StudiedCell, Study

MOST_PANELS = 12
_MOST_STACKED = 3
"""Panels of a narrow figure, beyond which they stand in pairs."""
_NARROW_HEIGHT, _NARROW_PAIRED_HEIGHT = 0.62, 0.55
"""Of a panel, as a share of its height in a wide figure."""
_LEGEND_LINE_INCHES = 0.16
_LOGARITHMIC_RANGE = 10
MARKERS = "osD^vP*X"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    caption: str
    draw: Callable[[], Figure]

    def figure(self, narrow: bool = False) -> Figure:
        with styled(narrow):
            return self.draw()


class Canvas:
    """A figure with a panel for each title. A narrow one stacks them, over its legend."""

    def __init__(self, study: Study, title: str, across: int, heights: Sequence[float]) -> None:
        """Of no panels yet. `heights` are those of its rows in a wide figure."""
        self.across, self._down = across, len(heights)
        height = 1.2 + sum(heights)
        if is_narrow():
            height = 0.9 + sum(heights) * (_NARROW_HEIGHT if across == 1 else _NARROW_PAIRED_HEIGHT)
        self.figure = StyledFigure.of_height(height)
        self.figure.suptitle(fitted(title, letters(85), 3), x=0.01, ha="left", size="large")
        self.figure.supxlabel(_source(study), x=0.01, ha="left", size="small", color="#555555")
        # A legend below the panels would lie on the line of the source, but for a subfigure.
        self._body = self.figure.subfigures(squeeze=False)[0, 0] if is_narrow() else self.figure
        self._grid = self._body.add_gridspec(self._down, across)
        self.panels: list[Axes] = []

    @classmethod
    def of_panels(
        cls,
        study: Study,
        title: str,
        panels: Sequence[str],
        height: float | None = None,
        most_across: int = 3,
        share_y: bool = True,
    ) -> "Canvas":
        across = min(len(panels), most_across, 2 if len(panels) == 4 else 3)
        if is_narrow():
            across = 1 if len(panels) <= _MOST_STACKED else min(most_across, 2)
        down = math.ceil(len(panels) / across)
        canvas = cls(study, title, across, [height or (3.4 if down == 1 else 2.2)] * down)
        for place, name in enumerate(panels):
            panel = canvas._add(*divmod(place, across), name)
            if share_y and place:
                panel.sharey(canvas.panels[0])
                panel.tick_params(labelleft=not place % across)
        return canvas

    @classmethod
    def in_rows(
        cls, study: Study, title: str, columns: Sequence[str], rows: Sequence[str]
    ) -> "Canvas":
        """Series in time: a column for each title, and a row with one scale for each heading."""
        across = min(len(columns), 2) if is_narrow() else len(columns)
        down = len(rows) * math.ceil(len(columns) / across)
        canvas = cls(study, title, across, [1.8 if down > 1 else 3] * down)
        for row, heading in enumerate(rows):
            for column, name in enumerate(columns):
                band, place = divmod(column, across)
                panel = canvas._add(band * len(rows) + row, place, "" if row else name)
                if column:
                    panel.sharey(canvas.panels[row * len(columns)])
                if place:
                    panel.tick_params(labelleft=False)
                else:
                    panel.set_ylabel(
                        fitted(heading, 12, 3) if is_narrow() else fitted(heading, 16, 2)
                    )
                if row:
                    panel.sharex(canvas.panels[column])
                if row == len(rows) - 1:
                    panel.set_xlabel("Time (s)")
        return canvas

    def _add(self, row: int, column: int, title: str) -> Axes:
        panel = self._body.add_subplot(self._grid[row, column])
        width = letters(100) - 8 if self.across == 1 else letters(84) // self.across
        panel.set_title(_title(title, width), size="small" if is_narrow() else 9.5)
        self.panels.append(panel)
        return panel

    def from_zero(self) -> None:
        """Once all is drawn."""
        limits = [(panel.get_xlim()[1], panel.get_ylim()[1]) for panel in self.panels]
        for panel, (right, top) in zip(self.panels, limits, strict=True):
            panel.set(xlim=(0, right), ylim=(-0.02 * top, top))

    def label(self, x: str, y: str) -> None:
        for panel in self.panels[-self.across :]:
            panel.set_xlabel(fitted(x, letters(80) // self.across, 2))
        tall = 40 if self._down == 1 else 24
        for panel in self.panels[:: self.across]:
            panel.set_ylabel(fitted(y, tall * 3 // 4 if is_narrow() else tall, 2))

    def legend(self, entries: Mapping[str, Artist], title: str = "") -> None:
        names = [fitted(name, 40 if is_narrow() else 20, 3) for name in entries]
        columns = 1
        if is_narrow():
            widest = max((len(line) for name in names for line in name.splitlines()), default=0)
            columns = max(1, letters(110) // (widest + 6))
            lines = math.ceil(sum(1 + name.count("\n") for name in names) / columns) + bool(title)
            self.figure.set_figheight(self.figure.get_figheight() + lines * _LEGEND_LINE_INCHES)
        # Named afterwards, because matplotlib hides a name that starts with an underscore.
        legend = self._body.legend(
            list(entries.values()),
            ["?"] * len(entries),
            loc="outside lower center" if is_narrow() else "outside right center",
            ncols=columns,
            title=fitted(title, 18, 2),
            alignment="left",
            fontsize=7 if is_narrow() else 9,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)


def _source(study: Study) -> str:
    testbed = f"Testbed: {fitted(study.testbed, 30)}"
    if not study.finished:
        testbed += " · unfinished run"
    if is_narrow():
        return f"{fitted(study.title, letters(130), 2)}\n{testbed}"
    return f"{fitted(study.title, 110)} · {testbed}"


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def fitted(text: str, width: int, lines: int = 1) -> str:
    wrapped = textwrap.wrap(one_line(text), width, break_on_hyphens=False)
    return "\n".join(wrapped[:lines]) + ("…" if len(wrapped) > lines else "")


def _title(setting: str, width: int) -> str:
    """Broken between axes, rather than between an axis and its label."""
    text = fitted(setting, width, 3)
    parts = [fitted(part, width) for part in setting.split(", ")]
    return "\n".join(parts) if "\n" in text and len(parts) <= 3 else text


def scale_to_fit(panel: Axes, values: Sequence[float]) -> str:
    """Its horizontal axis, for positive values. Returns what the axis's title must add."""
    least, most = min(values, default=1), max(values, default=1)
    if least <= 0 or most < _LOGARITHMIC_RANGE * least:
        panel.set_xlim(0, 1.05 * most)
        return ""
    panel.set_xscale("log")
    panel.set_xlim(least / 1.2, most * 1.2)
    steps = (1.0, 2.0, 5.0) if most < 30 * least else (1.0, 3.0) if most < 300 * least else (1.0,)
    panel.xaxis.set_major_locator(LogLocator(subs=steps))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_locator(NullLocator())
    return ", log scale"


def partial_view(shown: Sequence[StudiedCell], every: Sequence[StudiedCell]) -> str:
    return f" Shown: {len(shown)} of {len(every)} cells." if len(shown) < len(every) else ""


def slant_labels(panel: Axes) -> None:
    for label in panel.get_xticklabels():
        label.set(rotation=35, ha="right", rotation_mode="anchor")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """All, or that many from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


def panels_of(
    study: Study, cells: Sequence[StudiedCell], axes: Sequence[str], most: int = MOST_PANELS
) -> tuple[list[str], list[list[StudiedCell]], str]:
    """Their titles, their cells, and a sentence if there are too many to draw."""
    every = list(study.groups(axes, cells).values())
    shown = spread(every, most)
    left_out = f" Shown: {len(shown)} of {len(every)} settings." if len(shown) < len(every) else ""
    return [setting(group[0], axes) for group in shown], shown, left_out
