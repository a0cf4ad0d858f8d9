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

from labctl.display.rendering import displayable
from labctl.display.style import PALETTE, styled
from labctl.display.text import one_line
from labctl.report.wording import setting
from labctl.results.study import StudiedCell, Study

MOST_PANELS = 12
WIDTH = 9.0
_LOGARITHMIC_RANGE = 10
MARKERS = "osD^vP*X"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    caption: str
    draw: Callable[[], Figure]

    @classmethod
    def drawn(cls, name: str, caption: str, figure: Figure) -> "Chart":
        return cls(name, caption, lambda: figure)

    def figure(self) -> Figure:
        with styled():
            return displayable(self.draw())


class Canvas:
    """A figure with a panel for each title."""

    def __init__(
        self,
        study: Study,
        title: str,
        panels: Sequence[str],
        height: float | None = None,
        most_across: int = 3,
        share_y: bool = True,
        across: int | None = None,
    ) -> None:
        across = across or min(len(panels), 2 if len(panels) == 4 else most_across)
        down = math.ceil(len(panels) / across)
        height = height or (3.4 if down == 1 else 2.2)
        self.figure = Figure(figsize=(WIDTH, 1.2 + down * height), layout="constrained")
        self.figure.suptitle(fitted(title, 85, 2), x=0.01, ha="left", size=12.5)
        source = f"{fitted(study.title, 90)} · Testbed: {fitted(study.testbed, 30)}"
        if not study.finished:
            source += " · unfinished run"
        self.figure.supxlabel(source, x=0.01, ha="left", size=8, color="#555555")
        self._across = across
        self.panels: list[Axes] = []
        for place, name in enumerate(panels, 1):
            first = self.panels[0] if share_y and self.panels else None
            panel = self.figure.add_subplot(down, across, place, sharey=first)
            panel.set_title(_title(name, 100 if across == 1 else 84 // across), size=9.5)
            if first and (place - 1) % across:
                panel.tick_params(labelleft=False)
            self.panels.append(panel)

    @classmethod
    def in_rows(
        cls, study: Study, title: str, columns: Sequence[str], rows: Sequence[str]
    ) -> "Canvas":
        """Series in time: a column for each title, and a row with one scale for each heading."""
        across = len(columns)
        titles = [*columns, *[""] * (across * (len(rows) - 1))]
        canvas = cls(
            study, title, titles, 1.8 if len(rows) > 1 else 3, share_y=False, across=across
        )
        for place, panel in enumerate(canvas.panels):
            if place % across:
                panel.sharey(canvas.panels[place - place % across])
                panel.tick_params(labelleft=False)
            else:
                panel.set_ylabel(fitted(rows[place // across], 16, 2))
            if place >= across:
                panel.sharex(canvas.panels[place % across])
        for panel in canvas.panels[-across:]:
            panel.set_xlabel("Time (s)")
        return canvas

    def from_zero(self) -> None:
        """Once all is drawn."""
        limits = [(panel.get_xlim()[1], panel.get_ylim()[1]) for panel in self.panels]
        for panel, (right, top) in zip(self.panels, limits, strict=True):
            panel.set(xlim=(0, right), ylim=(-0.02 * top, top))

    def label(self, x: str, y: str) -> None:
        for panel in self.panels[-self._across :]:
            panel.set_xlabel(fitted(x, 100 // self._across, 2))
        for panel in self.panels[:: self._across]:
            panel.set_ylabel(fitted(y, 24 if len(self.panels) > self._across else 40, 2))

    def legend(self, entries: Mapping[str, Artist], title: str = "") -> None:
        # Named afterwards, because matplotlib hides a name that starts with an underscore.
        legend = self.figure.legend(
            list(entries.values()),
            ["?"] * len(entries),
            loc="outside right center",
            title=fitted(title, 18, 2),
            alignment="left",
            fontsize=9,
        )
        for text, name in zip(legend.get_texts(), entries, strict=True):
            text.set_text(fitted(name, 20, 3))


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
