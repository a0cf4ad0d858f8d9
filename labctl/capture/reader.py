"""Runs the native reader on files, through editcap those that are neither pcap nor pcapng."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from labctl import _native
from labctl.capture import files
from labctl.capture.files import STANDARD_INPUT, CaptureFile, name_of
from labctl.errors import InputError

Figures = dict[str, Any]
NO_SERIES, EVERY_PACKET = 0, None
THINNED = 800
"""A thinned series keeps the extremes of this many spans of time, or up to twice as many."""
_NOTHING_TO_READ = (
    "it is empty, or a pipe that carries no pcap or pcapng capture, or only the start of one"
)


class ReadCapture(NamedTuple):
    summary: Figures
    tcp: dict[str, bytearray]
    """Columns of doubles."""
    sctp: dict[str, bytearray]
    parts: tuple[CaptureFile, ...] = ()


class SeriesChoice(NamedTuple):
    """What to keep of the series. The summary is always of the whole file."""

    buckets: int | None = THINNED
    range_s: tuple[float, float] | None = None
    flows: list[int] | None = None


class TrialTimes(NamedTuple):
    """Of a trial, whose connections open early and then wait."""

    zero_ns: int
    """In the capturing host's clock. Times count from it."""
    duration_ns: int
    starts_ns: dict[int, int]
    """By destination port. What a connection sends sooner is in no rate, average or series."""


class _Source(NamedTuple):
    path: Path
    readable: Path
    """The same, or its conversion."""
    is_pipe: bool = False
    start_ns: int | None = None
    flaws: dict[str, bool] = {}
    """What the conversion met, and left out."""


def read(
    path: Path | Sequence[Path], selection: SeriesChoice, schedule: TrialTimes | None = None
) -> ReadCapture:
    paths = [path] if isinstance(path, Path) else list(path)
    files.require_distinct(paths)
    # A program that has just rotated its file may not have written to it yet.
    empty = list(filter(_is_empty, paths))
    used = [path for path in paths if path not in empty] or paths
    with ExitStack() as stack:
        sources = _in_order([stack.enter_context(_opened(path)) for path in used])
        with _explained(name_of(paths)):
            summary, tcp, sctp = _native.read(
                [source.readable for source in sources], *selection, schedule
            )
    parts = [
        CaptureFile(source.path, part["packets"], part["span_s"], part["facts"] | source.flaws)
        for source, part in zip(sources, summary.pop("parts"), strict=True)
    ]
    parts += map(CaptureFile.empty, empty)
    files.require_consecutive(parts)
    summary["file"] = files.joint_facts(parts)
    return ReadCapture(summary, tcp, sctp, tuple(parts))


def thinned(flow: int, series: dict[str, bytes]) -> dict[str, bytearray]:
    """The rows of one flow that reading with THINNED would have kept."""
    return _native.thinned(flow, series, THINNED)


def write_plain(path: Path, target: str) -> None:
    """As an uncompressed pcap or pcapng file."""
    with _opened(path) as source:
        _native.decompress(source.readable, target)


def _is_empty(path: Path) -> bool:
    with _explained(name_of([path])):
        return files.is_file(path) and not path.stat().st_size


def _in_order(sources: list[_Source]) -> list[_Source]:
    """Names do not tell: a shell puts x10 before x2, and a ring of files starts anywhere."""
    if any(source.is_pipe for source in sources):
        return sources
    return sorted(sources, key=lambda source: source.start_ns or 0)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error).partition(" (os error")[0]
        raise InputError(f"cannot read {name}: {reason}") from None
    except ValueError as error:
        raise InputError(f"cannot analyse {name}: {str(error) or _NOTHING_TO_READ}") from None


@contextmanager
def _opened(path: Path) -> Iterator[_Source]:
    with _explained(name_of([path])):
        source = _as_it_is(path)
    if source:
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="labctl-") as scratch:
        with _explained(name_of([path])):
            source = _converted(path, Path(scratch, "capture.pcapng"))
        yield source


def _as_it_is(path: Path) -> _Source | None:
    if path == STANDARD_INPUT:
        if os.isatty(0):
            raise ValueError("it is a terminal; pipe a capture in, as from tcpdump -w -")
        return _Source(path, path, is_pipe=True)
    if path.exists() and not (path.is_file() or path.is_dir()):
        return _Source(path, path, is_pipe=True)
    try:
        return _Source(path, path, start_ns=_native.start_ns(path))
    except _native.OtherFormat:
        return None


def _converted(path: Path, target: Path) -> _Source:
    if not path.stat().st_size:
        raise ValueError(_NOTHING_TO_READ)
    if not shutil.which("editcap"):
        raise ValueError(
            "it is not a pcap or pcapng capture. Other capture formats need editcap: "
            "sudo apt-get install wireshark-common"
        )
    done = subprocess.run(["editcap", "-F", "pcapng", path.absolute(), target], capture_output=True)
    start_ns = _native.start_ns(target) if target.exists() else None
    if start_ns is None:
        raise ValueError(
            "it is not a capture, or is damaged or cut off in its header or first compressed block"
        )
    flaws = {}
    # editcap exits 0 after a part that it cannot read, and only says so.
    if done.returncode or b"editcap:" in done.stderr:
        flaws["cut_off" if b"cut short" in done.stderr else "damaged"] = True
    return _Source(path, target, start_ns=start_ns, flaws=flaws)
