"""Notice a full disk, whose cut files would otherwise be kept as the trial's own failure."""

import os
import resource
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labctl import locations
from labctl.errors import LabctlError

_LEAST_BYTES, _LEAST_FILES = 128 << 10, 8
_POLL_S = 0.1
# By device, and shared: one trial that gives up makes room, and would hide the cause from the rest.
_last_full: dict[int, float] = {}


def require_room(folder: Path, size: float) -> None:
    if shutil.disk_usage(folder).free < 2 * size:
        raise LabctlError(f"the disk of {folder} is nearly full; make room")


def full_folders() -> list[Path]:
    """Of those where labctl keeps files of its own."""
    folders = (Path(tempfile.gettempdir()), locations.cache_folder())
    return [folder for folder in folders if folder.exists() and _is_full(folder)]


def _is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    no_files = disk.f_files > 0 and disk.f_favail < _LEAST_FILES
    return disk.f_bavail * disk.f_frsize < _LEAST_BYTES or no_files


def file_size_limit() -> int | None:
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    return None if limit == resource.RLIM_INFINITY else limit


@contextmanager
def never_full(folder: Path) -> Iterator[None]:
    """Raises LabctlError if a write in `folder` may have been refused during the block."""
    began, device = time.monotonic(), folder.stat().st_dev

    def look() -> None:
        if _is_full(folder):
            _last_full[device] = time.monotonic()

    try:
        with polling(look):
            yield
    finally:
        look()
    if _last_full.get(device, -1) >= began:
        raise LabctlError(f"the disk of {folder.parent} filled up in mid-trial; make room")
    limit = file_size_limit()
    for file in folder.rglob("*") if limit else ():
        if limit and file.is_file() and file.stat().st_size >= limit:
            raise LabctlError(f"{file} reached the limit of {limit:,} bytes; raise 'ulimit -f'")


@contextmanager
def polling(action: Callable[[], None]) -> Iterator[None]:
    """Does it again and again, beside the block."""
    ended = threading.Event()

    def poll() -> None:
        while not ended.wait(_POLL_S):
            action()

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
