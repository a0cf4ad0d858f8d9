"""iperf logs become a results folder, which keeps them as its raw files."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labctl import __version__
from labctl.errors import InputError
from labctl.importing.logs import cells
from labctl.importing.logs.log import parse_log, read_log, why_no_tests
from labctl.importing.logs.recording import Side
from labctl.importing.logs.verdict import LoggedTest
from labctl.importing.trial import analyse
from labctl.measure.tables import DerivedTables
from labctl.store.durable import write_file
from labctl.store.imported import LOGS_FOLDER, SOURCE_FILE, TESTBED, ImportedSource
from labctl.store.run_folder import RunFolder, RunRecord, timestamp

_AXES = ("log", "settings")
_NO_EXPERIMENT = f"# Imported: no experiment was run. The iperf logs are in {LOGS_FOLDER}/.\n"
_LONGEST_NAME = 100


@dataclass(frozen=True)
class ImportedLog:
    name: str
    """The file's, with its folders if the logs' names are not all different."""
    content: bytes
    tests: list[LoggedTest]


def read_logs(paths: Sequence[Path], side: Side | None) -> list[ImportedLog]:
    """A file that is named twice is read once."""
    files = {os.path.abspath(path): path for path in paths}  # noqa: PTH100 (links keep their names)
    common = os.path.commonpath([Path(file).parent for file in files])
    distinct = len({path.name for path in files.values()}) == len(files)
    logs = []
    for file, path in files.items():
        content = read_log(path)
        try:
            tests = parse_log(content, side)
        except InputError as error:
            raise InputError(f"{path} {error}") from None
        if not tests:
            raise InputError(f"{path} {why_no_tests(content)}")
        name = path.name if distinct else os.path.relpath(file, common)
        logs.append(
            ImportedLog(os.fsencode(name).decode(errors="backslashreplace"), content, tests)
        )
    return logs


def store(logs: Sequence[ImportedLog], out: Path, side: Side | None) -> RunFolder:
    files = {_stored_name(number, log): log for number, log in enumerate(logs, 1)}
    sources = _sources(files, side)
    digest = hashlib.sha256(b"".join(hashlib.sha256(log.content).digest() for log in logs))
    record = RunRecord(
        labctl=__version__,
        title=f"Imported from {logs[0].name if len(logs) == 1 else f'{len(logs)} iperf logs'}",
        experiment="",
        created=timestamp(),
        seed=0,
        testbed=TESTBED,
        inventory="",
        inventory_digest="",
        planned_trials=len(sources),
        plan_digest=digest.hexdigest(),
        axes={axis: list(dict.fromkeys(each.labels[axis] for each in sources)) for axis in _AXES},
        rows=list(_AXES),
        columns=[],
    )
    with RunFolder.create(out, record, _NO_EXPERIMENT).writing() as run:
        (out / LOGS_FOLDER).mkdir()
        for name, log in files.items():
            write_file(out / LOGS_FOLDER / name, log.content)
        for source in sources:
            with run.new_trial(source.trial, shared=[out / LOGS_FOLDER / source.log]) as folder:
                (folder.path / SOURCE_FILE).write_bytes(source.model_dump_json(indent=1).encode())
        DerivedTables(run).replace(analyse(trial).result for trial in run.trials())
    return run


def _stored_name(number: int, log: ImportedLog) -> str:
    plain = re.sub(r"[^A-Za-z0-9._-]+", "_", Path(log.name).name)
    return f"{number}-{plain[-_LONGEST_NAME:]}"


def _sources(files: dict[str, ImportedLog], side: Side | None) -> list[ImportedSource]:
    sources: list[ImportedSource] = []
    cell_numbers: dict[tuple[str, str], int] = {}
    repetitions: Counter[int] = Counter()
    for name, log in files.items():
        for test, label in enumerate(cells.labels(log.tests), 1):
            cell = cell_numbers.setdefault((name, label), len(cell_numbers))
            repetitions[cell] += 1
            sources.append(
                ImportedSource(
                    trial=len(sources) + 1,
                    cell=cell,
                    repetition=repetitions[cell],
                    labels=dict(zip(_AXES, (log.name, label), strict=True)),
                    log=name,
                    test=test,
                    side=side,
                )
            )
    return sources
