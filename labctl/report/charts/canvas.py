"""What all of a run's figures share: panels, a legend and the testbed's name."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from labctl.display.rendering import displayable
from labctl.display.style import PALETTE, styled
from labctl.display.text import one_line
from labctl.report.wording import setting
from labctl.results.study import StudiedCell, Study

MOST_PANELS = 12
WIDTH = 9.0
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
    ) -> None:
        across = min(len(panels), 2 if len(panels) == 4 else most_across)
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
            panel.set_title(_title(name, 100 // across), size=9.5)
            if first and (place - 1) % across:
                panel.tick_params(labelleft=False)
            self.panels.append(panel)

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
    partial_view = (
        f" Shown: {len(shown)} of {len(every)} settings." if len(shown) < len(every) else ""
    )
    return [setting(group[0], axes) for group in shown], shown, partial_view
