"""A few packets in full, by pyshark."""

import asyncio
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from labctl.capture.files import name_of
from labctl.capture.reader import write_plain
from labctl.errors import InputError, LabctlError

_MOST_PACKETS = 2001


def dissect(files: dict[Path, int], first: int, last: int) -> dict[int, Any]:
    """`files` have their counts of packets, whose numbers run on from one file to the next."""
    if not 0 < last - first + 1 <= _MOST_PACKETS:
        raise InputError(f"pyshark is slow; ask for 0 to {_MOST_PACKETS // 2} packets on each side")
    packets: list[Any] = []
    before = 0
    for path, count in files.items():
        own_first, own_last = max(1, first - before), min(count, last - before)
        if own_first <= own_last:
            packets += _of_file(path, own_first, own_last)
        before += count
    return dict(enumerate(packets, first))


def _of_file(capture: Path, first: int, last: int) -> list[Any]:
    # pyshark runs an event loop, which cannot start in a thread where Jupyter's is running.
    with tempfile.TemporaryDirectory(prefix="labctl-") as scratch, ThreadPoolExecutor(1) as thread:
        excerpt = Path(scratch, "excerpt.pcapng")
        try:
            _cut(capture, excerpt, f"{first}-{last}")
            return thread.submit(_read, excerpt, last - first + 1).result()
        except Exception as error:  # noqa: BLE001 - it breaks anew with each Python and tshark
            raise LabctlError(
                f"pyshark cannot run here ({type(error).__name__}: {error}). It needs the extra "
                "'notebook', tshark, and a Python before 3.14. All else works without it; in "
                f"Wireshark, open {name_of([capture])} at packet {first}"
            ) from None


def _cut(capture: Path, excerpt: Path, numbers: str) -> None:
    """Through a pipe, since editcap reads neither bzip2 nor xz."""
    command = ["editcap", "-r", "-", str(excerpt), numbers]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as editcap,
        suppress(OSError),  # editcap may have had enough, or the file may be cut off further on
    ):
        assert editcap.stdin
        write_plain(capture, f"/dev/fd/{editcap.stdin.fileno()}")


def _read(path: Path, count: int) -> list[Any]:
    import pyshark
    from pyshark.capture.capture import TSharkCrashException

    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    options = ["-n", "-o", "tcp.relative_sequence_numbers:FALSE"]
    packets: list[Any] = []
    try:
        with pyshark.FileCapture(str(path), eventloop=loop, custom_parameters=options) as file:
            packets.extend(file)
    except TSharkCrashException:
        # pyshark races with asyncio for tshark's exit status, and takes losing for a crash.
        if len(packets) < count:
            raise
    finally:
        loop.close()
    return packets
