"""A trial's analysis, from the run's cache where that is still true."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from labctl.measure.dynamics import Dynamics, measure_dynamics
from labctl.measure.tables import TrialResult, analyse
from labctl.store.cache import CacheEntry
from labctl.store.trial_folder import TrialFolder

# Looking at a trial's files is mostly waiting for the kernel or the disk.
_READERS, _TRIALS_AT_ONCE = 8, 256


@dataclass(frozen=True)
class Analysis:
    result: TrialResult
    dynamics: Dynamics
    _intervals: bytes

    @classmethod
    def of(cls, folder: TrialFolder) -> "Analysis":
        result, rows = analyse(folder)
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name: [row.get(name) for row in rows] for name in names}
        dynamics: Dynamics = {"trial": {}, "flows": [{} for _ in result.flow_rows], "courses": []}
        if result.has_manifest:
            dynamics = measure_dynamics(folder, result, columns)
        return cls(result, dynamics, json.dumps(columns, separators=(",", ":")).encode())

    @classmethod
    def decode(cls, content: bytes) -> "Analysis":
        result, dynamics, intervals = content.split(b"\n", 2)
        return cls(TrialResult(**from_json(result)), from_json(dynamics), intervals)

    def encode(self) -> bytes:
        return (
            f"{json.dumps(vars(self.result))}\n{json.dumps(self.dynamics)}\n".encode()
            + self._intervals
        )

    def intervals(self) -> dict[str, list[Any]]:
        """By column. They are many, and so are parsed only on demand."""
        columns: dict[str, list[Any]] = from_json(self._intervals)
        return columns

    def keep(self, entry: CacheEntry) -> None:
        # A failure may be the reader's own, such as a lack of permission.
        if self.result.status != "failed":
            entry.write(self.encode())


def analysed(folders: Sequence[TrialFolder], keep: bool = False) -> Iterator[Analysis]:
    """Writes nothing, unless told to keep what it had to work out."""
    with ThreadPoolExecutor(_READERS) as readers:
        for start in range(0, len(folders), _TRIALS_AT_ONCE):
            some = folders[start : start + _TRIALS_AT_ONCE]
            for folder, (entry, content) in zip(some, readers.map(_look_up, some), strict=True):
                analysis = Analysis.decode(content) if content else Analysis.of(folder)
                if keep and not content:
                    analysis.keep(entry)
                yield analysis


def _look_up(folder: TrialFolder) -> tuple[CacheEntry, bytes | None]:
    entry = CacheEntry(folder)
    return entry, entry.read()
