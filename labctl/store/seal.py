"""A stored trial's record of its run and of its files, by which later damage is noticed."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from labctl.instruments import tcpdump
from labctl.spec.validation import Model
from labctl.store.durable import write_file
from labctl.store.trial_folder import PLUGINS_FILE, TrialFolder

SEAL_FILE = "checksums.json"
_RECORDS = ("manifest.json", "outcome.json", "source.json", PLUGINS_FILE)
_CHUNK_BYTES = 1 << 20


class Seal(Model):
    run: str
    """The `identity` of the run that stored the trial."""
    files: dict[str, tuple[int, int]]
    """Size and CRC-32, by path within the trial's folder."""

    @classmethod
    def read(cls, folder: TrialFolder) -> "Seal":
        return cls.model_validate_json((folder.path / SEAL_FILE).read_bytes())

    def fault(self, folder: TrialFolder, name: str) -> str | None:
        """How this file differs from the one that was stored."""
        path, stored = folder.path / name, self.files.get(name)
        name = name.removeprefix("../../")
        if stored is None:
            return f"{name} is not in {SEAL_FILE}"
        try:
            size, checksum = _fingerprint(path)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and path.name == tcpdump.OUTPUT:
                return None  # it may be deleted, since derived/ keeps its analysis
            return f"cannot read {name}: {error.strerror}"
        except ValueError:
            return f"{name} is damaged"
        if size < stored[0] and path.name not in _RECORDS:
            return f"{name} is cut short, at {size:,} of {stored[0]:,} bytes"
        return None if (size, checksum) == stored else f"{name} has changed since it was stored"

    def faults(self, folder: TrialFolder) -> Iterator[str]:
        return filter(None, (self.fault(folder, name) for name in self.files))


def is_sealed(folder: TrialFolder) -> bool:
    return (folder.path / SEAL_FILE).exists()


def seal(folder: TrialFolder, run: str = "", shared: Iterable[Path] = ()) -> None:
    """`shared` are raw files that lie outside the folder, since several trials come from them.

    Phases' logs are left out: no figure depends on them, and version control often ignores them.
    """
    if (folder.path / "outcome.json").exists():
        folder.write_outcome(folder.read_outcome().model_copy(update={"sealed": True}))
    paths = [*(folder.path / name for name in _RECORDS), *folder.path.glob("hosts/*/raw/**/*")]
    files = {
        str(path.relative_to(folder.path)): _fingerprint(path)
        for path in sorted(paths)
        if path.is_file() and path.suffix != ".log"
    }
    files |= {os.path.relpath(path, folder.path): _fingerprint(path) for path in shared}
    write_file(folder.path / SEAL_FILE, Seal(run=run, files=files).model_dump_json().encode())


def _fingerprint(path: Path) -> tuple[int, int]:
    state = path.stat()
    version = (state.st_dev, state.st_ino, state.st_ctime_ns, state.st_size)
    return _read_fingerprint(Path(os.path.normpath(path)), version)


@lru_cache(maxsize=4)
def _read_fingerprint(path: Path, version: object) -> tuple[int, int]:
    """Thousands of trials in a row may share one file."""
    if path.name in _RECORDS:
        # Of what it says, so that it may be laid out anew.
        content = json.dumps(json.loads(path.read_bytes()), sort_keys=True).encode()
        return len(content), zlib.crc32(content)
    size = checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
    return size, checksum
