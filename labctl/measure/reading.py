"""Measure a trial so that whatever goes wrong is said in labctl's words, with the file's name."""

import csv
from dataclasses import dataclass
from pathlib import Path, PosixPath
from threading import local
from typing import Any

from labctl.errors import TrialError
from labctl.measure.contributions import Contributions
from labctl.measure.measurement import Measurement, measure
from labctl.store.trial_folder import Manifest, TrialFolder

MISREADINGS = (
    *(ValueError, LookupError, ArithmeticError, TypeError, AttributeError),
    *(StopIteration, csv.Error),
)
"""What Python raises where a file is not as its reader expects."""
NO_SENSE = "cannot make sense of"

_last_read = local()


def try_to_measure(
    folder: TrialFolder, manifest: Manifest, plugins: Contributions
) -> Measurement | str:
    """The measurement, or why there is none."""
    _last_read.path = folder.path / "manifest.json"
    try:
        return measure(_WatchedFolder(folder.path), manifest, plugins)
    except OSError as error:
        file = str(error.filename or _last_read.path).removeprefix(f"{folder.path}/")
        is_missing = isinstance(error, FileNotFoundError)
        return f"{file} is missing" if is_missing else f"cannot read {file}: {error.strerror}"
    except TrialError as error:
        return str(error)
    except MISREADINGS:
        file = _last_read.path.relative_to(folder.path)
        return f"{NO_SENSE} {file}, or of a file that goes with it"


class _WatchedPath(PosixPath):
    def read_text(self, *arguments: Any, **options: Any) -> str:
        _last_read.path = self
        return super().read_text(*arguments, **options)

    def read_bytes(self) -> bytes:
        _last_read.path = self
        return super().read_bytes()


@dataclass(frozen=True)
class _WatchedFolder(TrialFolder):
    def raw(self, host: str) -> Path:
        return _WatchedPath(super().raw(host))
