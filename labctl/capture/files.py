"""A capture's files: their names, and whether several of them make one capture."""

import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from labctl.errors import InputError

STANDARD_INPUT = Path("-")
_LEAST_OVERLAP_S, _MOST_OVERLAP_S = 0.001, 1.0
_FLAWS, _COUNTS = ("cut_off", "damaged"), ("dropped_packets", "untimed_packets")


class CaptureFile(NamedTuple):
    """One file of a capture."""

    path: Path
    packets: int
    span_s: tuple[float, float] | None
    facts: dict[str, Any]

    @classmethod
    def empty(cls, path: Path) -> "CaptureFile":
        return cls(path, 0, None, {**joint_facts([]), "cut_off": True})


def joint_facts(parts: Sequence[CaptureFile]) -> dict[str, Any]:
    return {
        **{key: any(part.facts[key] for part in parts) for key in _FLAWS},
        **{key: sum(part.facts[key] for part in parts) for key in _COUNTS},
    }


def is_file(path: Path) -> bool:
    """Whether it can be read more than once."""
    return path != STANDARD_INPUT and path.is_file()


def name_of(paths: Sequence[Path]) -> str:
    """For a message. A name's bytes need not be UTF-8, and this can always be printed."""
    first = "standard input" if paths[0] == STANDARD_INPUT else str(paths[0])
    name = os.fsencode(first).decode(errors="replace")
    return name if len(paths) == 1 else f"{name} and {len(paths) - 1:,} more"


def require_distinct(paths: list[Path]) -> None:
    if not paths:
        raise InputError("no capture was named")
    seen = set()
    for path in paths:
        if (real := os.path.realpath(path)) in seen:
            raise InputError(f"{name_of([path])} is named twice")
        seen.add(real)


def require_consecutive(parts: Sequence[CaptureFile]) -> None:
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
