"""`labctl.analyze`: a capture as DataFrames and figures."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from labctl.capture import text as capture_text
from labctl.capture.data import CaptureData, Known, read_capture
from labctl.capture.reader import SeriesChoice
from labctl.capture.response import COMPARED, Rule
from labctl.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OTHER_NAMES = {"hstcp": "highspeed", "standard": "reno"}


class Capture(CaptureData):
    """docs/captures.md describes its tables."""

    @classmethod
    def of(cls, data: CaptureData) -> "Capture":
        return cls(data.path, data.summary, data.buffers, data.range_s, data.parts)

    def plot(
        self,
        kind: str = "outstanding",
        *,
        flows: Sequence[int] = (),
        start_s: float | None = None,
        end_s: float | None = None,
        title: str | None = None,
        narrow: bool = False,
    ) -> "Figure":
        from labctl.capture.plots import draw
        from labctl.display.style import styled

        with styled(narrow):
            return draw(self, kind, title, flows, time_range(start_s, end_s))

    def __str__(self) -> str:
        warnings = (f"Warning: {text}" for text in self.warnings)
        return "\n".join([*capture_text.describe(self.summary, []), *warnings])


def analyze(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    algorithm: str | None = None,
    rate_bps: int | None = None,
    rtt_s: float | None = None,
) -> Capture:
    """Read a capture, or its rotated files as one.

    The sender's algorithm, and the path's rate and RTT, add comparisons.
    """
    names = [path] if isinstance(path, str | os.PathLike) else path
    paths = [Path(name).expanduser() for name in names]
    known = known_of(algorithm, rate_bps, rtt_s)
    return Capture.of(read_capture(paths, SeriesChoice(), known))


def known_of(algorithm: str | None, rate_bps: int | None, rtt_s: float | None) -> Known:
    if algorithm is None:
        return Known({}, rate_bps, rtt_s)
    name = _OTHER_NAMES.get(algorithm.lower(), algorithm.lower())
    if name not in COMPARED:
        raise InputError(f"labctl has no rule for {algorithm!r}; choose reno, hstcp or scalable")
    return Known({None: Rule(name)}, rate_bps, rtt_s)


def time_range(start_s: float | None, end_s: float | None) -> tuple[float, float] | None:
    if start_s is None and end_s is None:
        return None
    first, last = start_s or 0, float("inf") if end_s is None else end_s
    if not first < last:
        raise InputError(f"the time range from {first:g} s to {last:g} s is empty")
    return first, last
