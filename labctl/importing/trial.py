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
from labctl.measure.trial_result import TrialResult
from labctl.store.csv_table import Row
from labctl.store.imported import LOGS_FOLDER, SOURCE_FILE, TESTBED, Source
from labctl.store.trial_folder import TrialFolder


def analyse(folder: TrialFolder) -> tuple[TrialResult, list[Row]]:
    try:
        source = Source.model_validate_json((folder.path / SOURCE_FILE).read_bytes())
    except (OSError, ValueError):
        raise InputError(
            f"{folder.path / SOURCE_FILE} is damaged; restore it, or move that trial away"
        ) from None
    test = _stored_test(folder, source)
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
        "notes": " | ".join(_notes(test)),
    }
    result = TrialResult(
        *(source.trial, source.cell, source.labels, test.status, test.reason),
        *(goodput_bps, size, row, flows),
    )
    return result, _intervals(source.trial, test)


def _stored_test(folder: TrialFolder, source: Source) -> LoggedTest:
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
