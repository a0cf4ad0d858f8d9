"""Measure a trial so that whatever goes wrong is said in labctl's words, with the file's name."""

import csv
import dis
from dataclasses import dataclass
from pathlib import Path, PosixPath
from threading import local
from typing import Any

from labctl.analysis.measurement import Measurement, measure
from labctl.store.trial_folder import Manifest, TrialFolder

MISREADINGS = (
    *(ValueError, LookupError, ArithmeticError, TypeError, AttributeError),
    *(StopIteration, csv.Error),
)
"""What Python raises where a file is not as its reader expects."""
NO_SENSE = "cannot make sense of"

_last_read = local()


def try_to_measure(folder: TrialFolder, manifest: Manifest) -> Measurement | str:
    """The measurement, or why there is none."""
    _last_read.path = folder.path / "manifest.json"
    try:
        return measure(_WatchedFolder(folder.path), manifest)
    except OSError as error:
        file = str(error.filename or _last_read.path).removeprefix(f"{folder.path}/")
        is_missing = isinstance(error, FileNotFoundError)
        return f"{file} is missing" if is_missing else f"cannot read {file}: {error.strerror}"
    except MISREADINGS as error:
        if _is_verdict(error):
            return str(error)
        file = _last_read.path.relative_to(folder.path)
        return f"{NO_SENSE} {file}, or of a file that goes with it"


def _is_verdict(error: BaseException | None) -> bool:
    """Whether a `raise ValueError` of labctl's made it, and any error that it passes on."""
    if type(error) is not ValueError or error.__traceback__ is None:
        return False
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    was_raised = dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    is_ours = was_raised and frame.f_globals["__name__"].startswith("labctl.")
    return is_ours and (error.__context__ is None or _is_verdict(error.__context__))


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
