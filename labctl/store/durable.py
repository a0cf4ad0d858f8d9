"""Writes that a kill, a full disk or a power cut leaves whole or undone, and the writer's lock."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from labctl.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())
        _flush_to_disk(partial)
    _flush_to_disk(path.parent)


def write_file(path: Path, content: bytes) -> None:
    """Whole or not at all. Unlike `write_atomically`, it waits for no disk."""
    with replacing(path) as partial:
        partial.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` if the block ends normally."""
    target = path.resolve()  # a link stays one
    if target.exists() and not target.is_file():  # a pipe or a device
        with naming(path):
            yield path
        return
    partial = target.with_name(f".{target.name}.partial")
    try:
        yield partial
        partial.replace(target)
    except OSError as error:
        if error.filename and Path(error.filename) != partial:
            raise
        raise _about(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A write that finds no room does not say which file it was for."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            # A copy names its source first.
            raise _about(error.filename2 or error.filename or path, error) from None
        raise


def move(source: Path, target: Path) -> None:
    """A file or a folder, whose content reaches the disk before its new name does."""
    for path in (*source.rglob("*"), source):
        _flush_to_disk(path)
    source.replace(target)
    _flush_to_disk(target.parent)


@contextmanager
def locked(path: Path, create: bool = False) -> Iterator[BinaryIO]:
    """The lock follows the file through a rename, and ends with the process."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT * create, 0o666), "r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_ours = False
        if not is_ours:
            raise InputError(f"another labctl is writing to {path.parent}; wait for it")
        try:
            yield file
        finally:
            # Closing is not enough: a child that another thread has just forked shares the lock.
            fcntl.flock(file, fcntl.LOCK_UN)


def _about(path: Path | str, error: OSError) -> OSError:
    return OSError(error.errno, os.strerror(error.errno) if error.errno else str(error), str(path))


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with naming(path):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
