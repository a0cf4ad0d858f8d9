"""Results folders as DataFrames."""

import io
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from labctl.errors import InputError
from labctl.measure import details
from labctl.measure.columns import INTERVAL_COLUMNS, RUN, flow_columns, trial_columns
from labctl.measure.harm import with_harm
from labctl.measure.interface_row import INTERFACE_COLUMNS
from labctl.measure.trial_result import TrialResult
from labctl.results.cached import Analysis, analysed
from labctl.results.stopping import shortfall
from labctl.store.csv_table import Row
from labctl.store.durable import replacing
from labctl.store.run_folder import RunFolder

_TRIALS_AT_ONCE = 200

Folder = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    trials: dict[int, Analysis]
    """By number."""

    @classmethod
    def read(cls, folder: RunFolder, keep: bool = False) -> "Run":
        found = analysed(folder.trials(), keep)
        return cls(folder, {each.result.number: each for each in found})

    @cached_property
    def shortfall(self) -> str | None:
        return shortfall(self.folder.record, self.results)

    @cached_property
    def results(self) -> list[TrialResult]:
        return with_harm(each.result for each in self.trials.values())

    def trial_table(self) -> pd.DataFrame:
        rows = [each.row for each in self.results]
        return _frame(rows, trial_columns(self.folder.record, self.results))

    def flow_table(self) -> pd.DataFrame:
        rows = [row for each in self.results for row in each.flow_rows]
        return _frame(rows, flow_columns(self.results))

    def fault_table(self) -> pd.DataFrame:
        rows = [
            (r.number, f.check, f.cause, f.cure, f.waived) for r in self.results for f in r.faults
        ]
        return pd.DataFrame(rows, columns=["trial", "check", "cause", "cure", "waived"])

    def interface_table(self) -> pd.DataFrame:
        rows = [row for each in self.trials.values() for row in each.result.interface_rows]
        return _frame(rows, INTERFACE_COLUMNS)

    def detail_table(self, name: str, numbers: Iterable[int] | None = None) -> pd.DataFrame:
        chosen = (self.trials[n].details for n in (self.trials if numbers is None else numbers))
        text = io.BytesIO(b"".join(details.csv_parts(name, chosen)))
        # A path may be labelled 1, or NA.
        return pd.read_csv(text, dtype={"path": str}, keep_default_na=False, na_values=[""])

    def write_details(self) -> None:
        """completions.csv and queue.csv, if any trial has such rows."""
        every = [each.details for each in self.trials.values()]
        for name in (details.COMPLETIONS, details.QUEUE):
            if any(name in each for each in every):
                with replacing(self.folder.path / f"{name}.csv") as path, path.open("wb") as file:
                    file.writelines(details.csv_parts(name, every))

    def interval_table(self, numbers: Iterable[int] | None = None) -> pd.DataFrame:
        chosen = list(self.trials if numbers is None else numbers)
        # In parts, because numbers take several times the memory as Python's objects.
        starts = range(0, len(chosen), _TRIALS_AT_ONCE)
        parts = [self._intervals(chosen[at : at + _TRIALS_AT_ONCE]) for at in starts]
        filled = [part for part in parts if len(part)] or [self._intervals([])]
        return pd.concat(filled, ignore_index=True)

    def _intervals(self, numbers: list[int]) -> pd.DataFrame:
        columns: dict[str, list[Any]] = {name: [] for name in INTERVAL_COLUMNS}
        for number in numbers:
            own = self.trials[number].intervals()
            for name, values in columns.items():
                values += own.get(name) or [None] * len(own.get("flow", ()))
        return _blanks_as_numbers(pd.DataFrame(columns))


class _OnDemand:
    """A field that takes a DataFrame, or a function that makes it at its first use."""

    def __get__(self, results: object, owner: type) -> pd.DataFrame:
        if results is None:
            raise AttributeError  # which tells `dataclass` that there is no default
        stored = vars(results)
        if callable(stored["_intervals"]):
            stored["_intervals"] = stored["_intervals"]()
        frame: pd.DataFrame = stored["_intervals"]
        return frame

    def __set__(self, results: object, value: pd.DataFrame | Callable[[], pd.DataFrame]) -> None:
        vars(results)["_intervals"] = value


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """The tables of one run or of several. docs/results-format.md describes their columns."""

    path: Path
    title: str
    trials: pd.DataFrame
    flows: pd.DataFrame
    intervals: _OnDemand = _OnDemand()
    runs: tuple[Run, ...] = ()

    @classmethod
    def of(cls: type["AnyResults"], runs: Sequence[Run]) -> "AnyResults":
        if len(runs) > 1 and any(RUN in run.folder.record.axes for run in runs):
            raise InputError(f"a run with an axis named '{RUN}' must be loaded by itself")
        return cls(
            path=runs[0].folder.path,
            title="; ".join(dict.fromkeys(run.folder.record.title for run in runs)),
            trials=_together(runs, Run.trial_table),
            flows=_together(runs, Run.flow_table),
            intervals=partial(_together, runs, Run.interval_table),
            runs=tuple(runs),
        )

    @cached_property
    def interfaces(self) -> pd.DataFrame:
        """Each measured trial's test interfaces, and their hosts' CPUs."""
        return _together(list(self.named_runs().values()), Run.interface_table)

    @cached_property
    def faults(self) -> pd.DataFrame:
        """What the checks found, a row a fault."""
        return _together(list(self.named_runs().values()), Run.fault_table)

    @cached_property
    def completions(self) -> pd.DataFrame:
        """A row a transfer. One that the trial's end cut short has no `completion_s`."""
        return self._details(details.COMPLETIONS)

    @cached_property
    def queue(self) -> pd.DataFrame:
        """Samples of each bottleneck: its length, and its drops and marks so far."""
        return self._details(details.QUEUE)

    @cached_property
    def distributions(self) -> pd.DataFrame:
        """Percentiles of RTT and completion time: of each flow and, with no `flow`, of a trial."""
        return self._details(details.DISTRIBUTIONS)

    def _details(self, name: str) -> pd.DataFrame:
        return _together(list(self.named_runs().values()), lambda run: run.detail_table(name))

    @property
    def labels(self) -> pd.DataFrame:
        """Each trial's axis values as the experiment wrote them, indexed like `trials`."""
        rows = [run.trials[number].result.labels for run, number in self.origins()]
        return pd.DataFrame(rows, index=self.trials.index)

    def named_runs(self) -> dict[str, Run]:
        return _named(self.runs or [Run.read(RunFolder.open(self.path))])

    def origins(self) -> Iterator[tuple[Run, int]]:
        """The run and the number of each row of `trials`."""
        runs = self.named_runs()
        names = self.trials[RUN] if len(runs) > 1 else list(runs) * len(self.trials)
        return ((runs[name], n) for name, n in zip(names, self.trials.trial, strict=True))

    def __repr__(self) -> str:
        where = self.path if len(self.runs) < 2 else f"{len(self.runs)} runs"
        return f"<Results {self.title!r}: {len(self.trials)} trials in {where}>"


AnyResults = TypeVar("AnyResults", bound=Tables)


def read_runs(path: Folder | Iterable[Folder], *others: Folder) -> list[Run]:
    given = [
        *(path if isinstance(path, Iterable) and not isinstance(path, str) else [path]),
        *others,
    ]
    for each in given:
        if not isinstance(each, str | os.PathLike):
            raise InputError(f"give the path of a results folder, not {each!r:.60}")
    # A folder named twice is one run, and must not count twice.
    paths = {each.resolve(): each for each in (Path(name).expanduser() for name in given)}
    if not paths:
        raise InputError("there is nothing to load; name at least one results folder")
    # Absolute, because files are read later too, perhaps from another directory.
    return [Run.read(RunFolder.open(each.absolute())) for each in paths.values()]


def load(path: Folder | Iterable[Folder], *others: Folder) -> Tables:
    """Analyse the raw files of one run or several, finished or not. Nothing is written."""
    return Tables.of(read_runs(path, *others))


def _named(runs: Sequence[Run]) -> dict[str, Run]:
    names = [run.folder.path.resolve().name for run in runs]
    uses = Counter(names)
    return {
        name if uses[name] == 1 else str(run.folder.path): run
        for name, run in zip(names, runs, strict=True)
    }


def _together(runs: Sequence[Run], table: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
    if len(runs) == 1:
        return table(runs[0])
    frames = {name: table(run) for name, run in _named(runs).items()}
    filled = {name: frame for name, frame in frames.items() if len(frame)} or frames
    return pd.concat(filled, names=[RUN]).reset_index(RUN).reset_index(drop=True)


def _frame(rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    return _blanks_as_numbers(pd.DataFrame(rows, columns=list(dict.fromkeys(columns))))


def _blanks_as_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    blank = [name for name in frame.columns if frame[name].isna().all()]
    return frame.astype(dict.fromkeys(blank, float))
