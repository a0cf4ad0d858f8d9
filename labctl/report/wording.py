"""Counts, cells and sets of cells, in words."""

from collections.abc import Iterable, Sequence

from labctl.display.text import plural
from labctl.results.study import StudiedCell, Study

_MOST_LABELS_NAMED = 6


def count(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def listed(words: Iterable[str], last: str = "and") -> str:
    *most, final = words
    return f"{', '.join(most)} {last} {final}" if most else final


def span(texts: Sequence[str]) -> str:
    """From the first to the last."""
    return " to ".join(dict.fromkeys([texts[0], texts[-1]]))


def setting(cell: StudiedCell, axes: Sequence[str]) -> str:
    return ", ".join(f"{axis} {cell.labels[axis]}" for axis in axes if cell.labels[axis])


def at(cell: StudiedCell, axes: Sequence[str]) -> str:
    return f" at {named}" if (named := setting(cell, axes)) else ""


def scope(study: Study, chosen: Sequence[StudiedCell], axes: Sequence[str]) -> str:
    """Which of the settings of these axes the chosen cells have, as ' at rtt 30ms'."""
    ours, every = study.groups(axes, chosen), study.groups(axes)
    if len(ours) == 1:
        return at(chosen[0], axes)
    if len(ours) == len(every):
        return " in both settings" if len(every) == 2 else f" in all {len(every)} settings"
    used = {axis: study.labels(axis, chosen) for axis in axes}
    limits = {axis: labels for axis, labels in used.items() if labels != study.labels(axis)}
    within = [c for c, *_ in every.values() if all(c.labels[a] in limits[a] for a in limits)]
    if len(within) == len(ours) and sum(map(len, limits.values())) <= _MOST_LABELS_NAMED:
        return " at " + " with ".join(f"{a} {listed(labels, 'or')}" for a, labels in limits.items())
    if len(ours) == 2:
        return " and".join(at(cells[0], axes) for cells in ours.values())
    return f" in {len(ours)} of {len(every)} settings"
