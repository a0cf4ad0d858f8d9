"""An imported trial: one test of a stored iperf log, as rows of the tables."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from labctl.errors import InputError
from labctl.importing.logs import cells
from labctl.importing.logs.direction import Direction
from labctl.importing.logs.log import parse_log, read_log
from labctl.importing.logs.recording import Recording, Side
from labctl.importing.logs.verdict import LoggedTest
from labctl.measure import damage
from labctl.measure.contributions import Contributions
from labctl.measure.metrics import with_metrics
from labctl.measure.place import Place, account_of
from labctl.measure.rows import Analysed, by_column, spoiled, spoiled_in
from labctl.measure.timeline import Timeline
from labctl.measure.trial_result import Remarks, TrialResult
from labctl.store.csv_table import Row
from labctl.store.imported import LOGS_FOLDER, TESTBED, ImportedSource, is_imported
from labctl.store.trial_folder import TrialFolder


def is_its_own(folder: TrialFolder) -> bool:
    """Also if its source.json is lost."""
    run = account_of(folder)
    return is_imported(folder) or bool(run and run.record.testbed == TESTBED)


def analyse(folder: TrialFolder) -> Analysed:
    run = account_of(folder)
    try:
        seal = damage.read_seal(folder)
        source = damage.trusted_source(folder, seal, run)
    except damage.DamageError as error:
        return spoiled_in(run, folder, error)
    if seal and (found := list(seal.faults(folder))):
        labels = source.labels
        place = Place(source.trial, source.cell, source.repetition, labels, {**labels})
        return spoiled(place, TESTBED, found)
    test = _stored_test(folder, source)
    result = _result(source, test)
    intervals = by_column(_intervals(source.trial, test))
    timeline = Timeline(None, result.flow_rows, intervals)
    return Analysed(with_metrics(result, timeline, Contributions(folder, [])), intervals)


def _result(source: ImportedSource, test: LoggedTest) -> TrialResult:
    flows: list[Row] = [
        {"trial": source.trial, "flow": index, **_flow(test.recording, direction)}
        for index, direction in enumerate(test.directions or [None])
    ]
    goodput_bps, size = _of_all_flows(test)
    resent = [direction.retransmissions for direction in test.directions]
    row: Row = {
        "trial": source.trial,
        "repetition": source.repetition,
        **source.labels,
        "testbed": TESTBED,
        "kernel": "",
        "status": test.status,
        "reason": test.reason,
        "goodput_bps": goodput_bps,
        "received_bytes": size,
        "retransmissions": sum(filter(None, resent)) if resent and None not in resent else None,
    }
    return TrialResult(
        *(source.trial, source.cell, source.labels, test.status, test.reason),
        *(goodput_bps, size, row, flows),
        remarks=Remarks(notes=_notes(test)),
    )


def _stored_test(folder: TrialFolder, source: ImportedSource) -> LoggedTest:
    path, name = folder.path.parent.parent / LOGS_FOLDER / source.log, f"{LOGS_FOLDER}/{source.log}"
    try:
        state = path.stat()
        tests = _tests(path, source.side, (state.st_ino, state.st_ctime_ns, state.st_size))
    except OSError as error:
        return _failed(f"cannot read {name}: {error.strerror}")
    except InputError as error:
        return _failed(str(error))
    if isinstance(tests, InputError):
        return _failed(f"{name} {tests}")
    if source.test > len(tests):
        return _failed(f"{name} no longer gives test {source.test}; import it again")
    test, settings = tests[source.test - 1]
    if settings == source.labels.get("settings"):
        return test
    # An earlier version may have split the log otherwise, and the trial's cell is from then.
    moved = f"its settings now read as '{settings}'; import the log again to correct its cell"
    return replace(test, notes=[*test.notes, moved])


def _failed(reason: str) -> LoggedTest:
    return LoggedTest(Recording(""), [], "failed", reason, [])


@lru_cache(maxsize=1)
def _tests(
    path: Path, side: Side | None, version: object
) -> list[tuple[LoggedTest, str]] | InputError:
    """Each test with its settings, or the refusal. Thousands of trials may share a log."""
    content = read_log(path)
    try:
        tests = parse_log(content, side)
    except InputError as error:
        return error
    return list(zip(tests, cells.labels(tests), strict=True))


def _of_all_flows(test: LoggedTest) -> tuple[int | None, int | None]:
    figures = [direction.figure for direction in test.directions]
    if not figures:
        return None, None
    times = [figure.seconds for figure in figures]
    seconds = sum(times) if test.recording.one_after_another else max(times)
    bits = sum(figure.rate_bps * figure.seconds for figure in figures)
    rate = bits / seconds if len(figures) > 1 and seconds else figures[0].rate_bps
    return round(rate), round(sum(figure.size_bytes for figure in figures))


def _notes(test: LoggedTest) -> list[str]:
    sides = " and the ".join(dict.fromkeys(d.figure.side for d in test.directions))
    verb = "measured" if test.recording.side_known else "taken as measured"
    notes = [f"{verb} by the {sides}"] if sides else []
    if len(test.directions) > 1:
        notes.append("goodput is of both directions together; flows.csv has each")
    if others := {d.intervals[0].side for d in test.directions if _mixes_sides(d)}:
        notes.append(f"intervals are the {min(others)}'s")
    return notes + test.notes


def _mixes_sides(direction: Direction) -> bool:
    return bool(direction.intervals) and direction.intervals[0].side != direction.figure.side


def _flow(recording: Recording, direction: Direction | None) -> Row:
    reverse = direction is not None and direction.figure.reverse
    sender, receiver = recording.client, recording.server
    if reverse:
        sender, receiver = receiver, sender
    if direction and not recording.direction_known:
        sender = receiver = None
    known: Row = {
        "algorithm": recording.algorithm,
        "kernel_algorithm": recording.algorithm,
        "sender": sender,
        "receiver": receiver,
        "protocol": recording.protocol,
        "tool": recording.tool,
    }
    if direction is None:
        return known
    figure = direction.figure
    return {
        **known,
        "streams": direction.streams,
        "goodput_bps": round(figure.rate_bps),
        "received_bytes": round(figure.size_bytes),
        "retransmissions": direction.retransmissions,
        "tool_goodput_bps": round(figure.rate_bps) if figure.side == "receiver" else None,
    }


def _intervals(trial: int, test: LoggedTest) -> list[Row]:
    rows: list[Row] = []
    for index, direction in enumerate(test.directions):
        waited = index and test.recording.one_after_another
        offset_s = test.directions[0].figure.end_s if waited else 0
        rows += [
            {
                "trial": trial,
                "flow": index,
                "start_s": offset_s + interval.start_s,
                "end_s": offset_s + interval.end_s,
                "received_bytes": round(interval.size_bytes),
                "goodput_bps": interval.rate_bps,
                "retransmissions": interval.retransmissions,
                "cwnd_bytes": interval.cwnd_bytes,
                "rtt_s": interval.rtt_s,
            }
            for interval in direction.intervals
        ]
    return rows
