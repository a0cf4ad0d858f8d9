"""Makes a file fit for the native reader, through editcap if it is neither pcap nor pcapng."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from labctl import _native
from labctl.errors import InputError

STANDARD_INPUT = Path("-")
_NOTHING_TO_READ = "it is empty, or a pipe that carries no pcap or pcapng capture"


class Source(NamedTuple):
    path: Path
    readable: Path
    """The same, or its conversion."""
    is_pipe: bool = False
    start_ns: int | None = None
    flaws: dict[str, bool] = {}
    """What the conversion met, and left out."""


def is_file(path: Path) -> bool:
    """Whether it can be read more than once."""
    return path != STANDARD_INPUT and path.is_file()


def name_of(paths: Sequence[Path]) -> str:
    """For a message. A name's bytes need not be UTF-8, and this can always be printed."""
    first = "standard input" if paths[0] == STANDARD_INPUT else str(paths[0])
    name = os.fsencode(first).decode(errors="replace")
    return name if len(paths) == 1 else f"{name} and {len(paths) - 1:,} more"


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error).partition(" (os error")[0]
        raise InputError(f"cannot read {name}: {reason}") from None
    except ValueError as error:
        raise InputError(f"cannot analyse {name}: {str(error) or _NOTHING_TO_READ}") from None


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    with explained(name_of([path])):
        source = _as_it_is(path)
    if source:
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="labctl-") as scratch:
        with explained(name_of([path])):
            source = _converted(path, Path(scratch, "capture.pcapng"))
        yield source


def _as_it_is(path: Path) -> Source | None:
    if path == STANDARD_INPUT:
        if os.isatty(0):
            raise ValueError("it is a terminal; pipe a capture in, as from tcpdump -w -")
        return Source(path, path, is_pipe=True)
    if path.exists() and not (path.is_file() or path.is_dir()):
        return Source(path, path, is_pipe=True)
    try:
        return Source(path, path, start_ns=_native.start_ns(path))
    except _native.OtherFormat:
        return None


def _converted(path: Path, target: Path) -> Source:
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
        raise ValueError("it is not a capture, or is cut off in its header")
    flaws = {}
    # editcap exits 0 after a part that it cannot read, and only says so.
    if done.returncode or b"editcap:" in done.stderr:
        flaws["cut_off" if b"cut short" in done.stderr else "damaged"] = True
    return Source(path, target, start_ns=start_ns, flaws=flaws)
