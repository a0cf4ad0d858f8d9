"""What was derived from a trial, kept for as long as neither its files nor labctl change."""

import hashlib
import secrets
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from labctl import _native
from labctl.errors import InputError
from labctl.parts import registry
from labctl.store import code_digest
from labctl.store.durable import write_file
from labctl.store.run_folder import RunFolder, version_of
from labctl.store.seal import is_sealed
from labctl.store.trial_folder import TrialFolder

# A log is read only after a failure, which is not kept.
_NEVER_ANALYSED = [".sh", ".py", ".pid", ".log"]


class CacheEntry:
    """Make it before reading the trial: a file that changes meanwhile then voids the entry."""

    def __init__(self, trial: TrialFolder) -> None:
        self._path = trial.path.parent.parent / ".cache" / trial.path.name
        try:
            state = _native.file_states(trial.path, _NEVER_ANALYSED)
        except OSError:
            state = secrets.token_bytes()
        # An imported trial's log lies outside its folder, so its state says too little.
        self._applies = (trial.path / "manifest.json").exists()
        code = f"{code_digest.SOURCE} {code_digest.COMPILED} {registry.current().digests}"
        self._key = hashlib.sha256(
            f"{code} {_what_its_run_says(trial)} ".encode() + state
        ).hexdigest()

    def read(self) -> bytes | None:
        try:
            heading, _, content = self._path.read_bytes().partition(b"\n")
        except OSError:
            return None
        return content if heading == self._heading(content) else None

    def write(self, content: bytes) -> None:
        """Needs neither lock nor flush, since a torn entry fails its checksum."""
        if not self._applies:
            return
        try:
            if not self._path.with_name(".gitignore").exists():
                self._path.parent.mkdir(exist_ok=True)
                write_file(self._path.with_name(".gitignore"), b"*\n")
            self._path.unlink(missing_ok=True)
            with self._path.open("xb") as file:
                file.write(self._heading(content) + b"\n" + content)
        except OSError:
            with suppress(OSError):
                self._path.unlink()

    def _heading(self, content: bytes) -> bytes:
        return f"{self._key} {len(content)} {zlib.crc32(content)}".encode()


def _what_its_run_says(trial: TrialFolder) -> str:
    """All that a trial is held against. For a sealed one, more repetitions change none of it."""
    run = trial.path.parent.parent.absolute()
    return _digest_of_run(run, is_sealed(trial), version_of(run))


@lru_cache(maxsize=8)
def _digest_of_run(run: Path, sealed: bool, version: object) -> str:
    said = b""
    with suppress(OSError, InputError):
        record = RunFolder.open(run).record
        said = record.model_dump_json(include={"identity", "axes"}).encode()
        if not sealed:
            said = record.model_dump_json(exclude={"identity"}).encode()
            said += b"".join(file.read_bytes() for file in sorted(run.glob("experiment*.yaml")))
    return hashlib.sha256(said).hexdigest()
