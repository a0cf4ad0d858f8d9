"""Runs the native reader on a capture's files, in the order of their times."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from labctl import _native
from labctl.analysis.capture.sources import Source, explained, is_file, name_of, opened
from labctl.errors import InputError

Figures = dict[str, Any]
NO_SERIES, EVERY_PACKET = 0, None
THINNED = 800
"""A thinned series keeps the extremes of this many spans of time, or up to twice as many."""
_LEAST_OVERLAP_S, _MOST_OVERLAP_S = 0.001, 1.0
_FLAWS, _COUNTS = ("cut_off", "damaged"), ("dropped_packets", "untimed_packets")
_OF_AN_EMPTY_FILE = {"cut_off": True, "damaged": False, **dict.fromkeys(_COUNTS, 0)}


class Part(NamedTuple):
    """One file of a capture."""

    path: Path
    packets: int
    span_s: tuple[float, float] | None
    facts: Figures


class Reading(NamedTuple):
    summary: Figures
    tcp: dict[str, bytearray]
    """Columns of doubles."""
    sctp: dict[str, bytearray]
    parts: tuple[Part, ...] = ()


class Selection(NamedTuple):
    """What to keep of the series. The summary is always of the whole file."""

    buckets: int | None = THINNED
    range_s: tuple[float, float] | None = None
    flows: list[int] | None = None


def read(path: Path | Sequence[Path], selection: Selection) -> Reading:
    paths = [path] if isinstance(path, Path) else list(path)
    _require_distinct(paths)
    with ExitStack() as stack:
        # A program that has just rotated its file may not have written to it yet.
        used = [path for path in paths if not _is_empty(path)] or paths
        sources = _in_order([stack.enter_context(opened(path)) for path in used])
        with explained(name_of(paths)):
            summary, tcp, sctp = _native.read([source.readable for source in sources], *selection)
    parts = tuple(
        Part(source.path, part["packets"], part["span_s"], part["facts"] | source.flaws)
        for source, part in zip(sources, summary.pop("parts"), strict=True)
    )
    parts += tuple(Part(path, 0, None, _OF_AN_EMPTY_FILE) for path in paths if path not in used)
    _require_consecutive(parts)
    summary["file"] = {
        **{key: any(part.facts[key] for part in parts) for key in _FLAWS},
        **{key: sum(part.facts[key] for part in parts) for key in _COUNTS},
    }
    return Reading(summary, tcp, sctp, parts)


def _is_empty(path: Path) -> bool:
    with explained(name_of([path])):
        return is_file(path) and not path.stat().st_size


def _require_distinct(paths: list[Path]) -> None:
    if not paths:
        raise InputError("no capture was named")
    seen = set()
    for path in paths:
        if (real := os.path.realpath(path)) in seen:
            raise InputError(f"{name_of([path])} is named twice")
        seen.add(real)


def _in_order(sources: list[Source]) -> list[Source]:
    """Names do not tell: a shell puts x10 before x2, and a ring of files starts anywhere."""
    if any(source.is_pipe for source in sources):
        return sources
    return sorted(sources, key=lambda source: source.start_ns or 0)


def _require_consecutive(parts: Sequence[Part]) -> None:
    """Captures of the same time would show each other's packets as retransmissions."""
    spans = [(part.path, *part.span_s) for part in parts if part.span_s]
    for (earlier, start_s, end_s), (later, next_s, _) in pairwise(spans):
        # Several CPUs or interfaces stamp packets slightly out of order.
        allowed_s = min(max((end_s - start_s) / 10, _LEAST_OVERLAP_S), _MOST_OVERLAP_S)
        if next_s < end_s - allowed_s:
            raise InputError(
                f"{name_of([later])} begins {end_s - next_s:.3f} s before {name_of([earlier])} "
                "ends, so it does not continue it; analyse them apart, or join them with mergecap"
            )
