"""A trial's analysis, from the run's cache where that is still true."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from labctl.importing import trial as imported
from labctl.measure import trial as measured
from labctl.measure.course import Course
from labctl.measure.details import Details
from labctl.measure.rows import Analysed
from labctl.measure.trial_result import Remarks, TrialResult
from labctl.parts import registry
from labctl.parts.check import Fault
from labctl.store.cache import CacheEntry
from labctl.store.trial_folder import TrialFolder

# Looking at a trial's files is mostly waiting for the kernel or the disk.
_READERS, _TRIALS_AT_ONCE = 8, 256


@dataclass(frozen=True)
class Analysis:
    result: TrialResult
    _intervals: bytes
    details: Details

    @classmethod
    def of(cls, folder: TrialFolder) -> "Analysis":
        result, intervals, details = analyse(folder)
        return cls(result, json.dumps(intervals, separators=(",", ":")).encode(), details or {})

    @classmethod
    def decode(cls, content: bytes) -> "Analysis":
        result, intervals, *tables = content.split(b"\n")
        details = {name.decode(): b64decode(text) for name, text in map(bytes.split, tables)}
        fields = from_json(result)
        fields["faults"] = [Fault(*each) for each in fields["faults"]]
        fields["courses"] = [Course(*each) for each in fields["courses"]]
        fields["remarks"] = Remarks(**fields["remarks"])
        return cls(TrialResult(**fields), intervals, details)

    def encode(self) -> bytes:
        tables = (name.encode() + b" " + b64encode(table) for name, table in self.details.items())
        return b"\n".join(
            [json.dumps(self.result, default=vars).encode(), self._intervals, *tables]
        )

    def intervals(self) -> dict[str, list[Any]]:
        """By column. They are many, and so are parsed only on demand."""
        columns: dict[str, list[Any]] = from_json(self._intervals)
        return columns

    def keep(self, entry: CacheEntry) -> None:
        # A failure may be the reader's own, such as a lack of permission.
        if self.result.status != "failed":
            entry.write(self.encode())


def analyse(folder: TrialFolder) -> Analysed:
    return imported.analyse(folder) if imported.is_its_own(folder) else measured.analyse(folder)


def analysed(folders: Sequence[TrialFolder], keep: bool = False) -> Iterator[Analysis]:
    """Writes nothing, unless told to keep what it had to work out."""
    registry.current()  # plug-ins are loaded once, and not by each thread
    with ThreadPoolExecutor(_READERS) as readers:
        for start in range(0, len(folders), _TRIALS_AT_ONCE):
            some = folders[start : start + _TRIALS_AT_ONCE]
            for folder, (entry, content) in zip(some, readers.map(_look_up, some), strict=True):
                analysis = Analysis.decode(content) if content else Analysis.of(folder)
                if keep and not content:
                    analysis.keep(entry)
                    measured.keep_edited_contributions(folder)
                yield analysis


def _look_up(folder: TrialFolder) -> tuple[CacheEntry, bytes | None]:
    entry = CacheEntry(folder)
    return entry, entry.read()
