"""iperf 2's -y C."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime, timezone
from itertools import pairwise
from typing import NamedTuple

from labctl.errors import InputError
from labctl.importing.logs.interleaving import InterleavedError, overlaps
from labctl.importing.logs.iperf2_streams import Group, Stream, grouped, paired
from labctl.importing.logs.iperf2_tests import record
from labctl.importing.logs.recording import LoggedReading, Recording, Side
from labctl.importing.logs.text_rows import is_listening_port

_HOST, _TIME, _WHOLE = r"[\w.:%-]{0,80}", r"\d{1,9}(?:\.\d{1,9})?", r"(?:\.0*)?"
_ROW = re.compile(
    rf"(?P<time>[^,]*),(?P<one>{_HOST}),(?P<one_port>\d{{0,5}}){_WHOLE},(?P<other>{_HOST}),"
    rf"(?P<other_port>\d{{0,5}}){_WHOLE},(?P<id>[^,]{{0,20}}),"
    rf"(?P<start>{_TIME})[-,](?P<end>{_TIME}),"
    rf"(?P<size>\d{{1,18}}){_WHOLE},(?P<rate>\d{{1,18}}){_WHOLE}(?P<more>,.*|)"
)
_ID = re.compile(rf"(-1|\d{{1,9}}){_WHOLE}")
_SUM = "-1"
_LOSS = re.compile(
    rf",(?:({_TIME})|-1{_WHOLE}|-?nan|),(-?\d{{1,18}}){_WHOLE},(-?\d{{1,18}}){_WHOLE},"
)
_LIKE_UDP = re.compile(r",(?:-?\d+\.\d+|-?nan),-?\d+,-?\d+(?:,|$)")  # jitter, then two counts
_COUNT = re.compile(rf"(\d{{1,18}}){_WHOLE}")
_STAMP = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\.\d+)?$")
_RECENT_TIME = re.compile(r"\d:\d{14}|^19(?:69|70)\d{10}")
_LIKE_A_ROW = re.compile(
    r",\d+\.\d+-\d+\.\d+,|(?:,(?:\d+\.\d+\.\d+\.\d+|\w*:\w*:[\w:.]*),[\d. ]+){2},"
)
# How many columns follow the rate, where no header names them.
_UDP_COLUMNS, _SENDERS_COLUMNS, _RECEIVERS_COLUMNS = (4, 5, 8), (6, 7), (9, 15)
_SENDERS_NAMES = ("writecnt", "writeerr", "tcpretry")
_TIME_STEP_S, _NEARBY_PORTS = 0.1, 1000


class _Row(NamedTuple):
    name: str
    one: tuple[str, int]
    other: tuple[str, int]
    reading: LoggedReading
    time_s: float | None
    udp: bool
    side: Side | None
    source_first: bool
    """From 2.1, both ends put the data's source first; until then each put itself first."""
    line: str


def cells(line: str) -> str:
    """The line as iperf wrote it, if a spreadsheet has saved it since."""
    delimiter = max(",;\t", key=line.count)
    values = next(csv.reader([line.replace("\0", "")], delimiter=delimiter, skipinitialspace=True))
    plain = ",".join(value.strip().replace(",", ".") for value in values)
    return plain.replace("\u2212", "-").strip(",")


def is_csv(line: str) -> bool:
    return "srcaddress" in line or bool(_LIKE_A_ROW.search(line) or _ROW.fullmatch(line))


def is_damaged(line: str) -> bool:
    return "srcaddress" not in line and _parse(line, "") is None


def read(lines: Iterable[str], stated: Side | None) -> list[Recording]:
    rows, header = [], ""
    for line in lines:
        if "srcaddress" in line:
            header = line
        elif row := _parse(line, header):
            rows.append(row)
    source_first = any(row.source_first for row in rows)
    streams = _streams(rows, source_first)
    recordings = []
    for groups in paired(_told_apart(streams)):
        members = [stream for group in groups for stream in group.streams]
        known = all(s.side or (s.local and not source_first) for s in members)
        first = groups[0].first
        at_server = first.accepted
        if source_first:
            side = next((s.side for s in members if s.side), stated or "sender")
            for stream in members:
                stream.side = stream.side or side
            at_server = (side == "receiver") != first.turned
        recordings.append(_recording(groups, at_server, source_first))
        recordings[-1].side_known = known or bool(stated and source_first)
    return recordings


def _told_apart(streams: list[Stream]) -> list[Group]:
    """Rows without times have only their connections to show where a test ends."""
    ways = {(stream.local, stream.peer, stream.turned) for stream in streams}
    for stream in streams:
        stream.one_way = (stream.local, stream.peer, not stream.turned) not in ways
    groups = grouped(streams)
    for earlier, later in pairwise(groups):
        last, first = earlier.streams[-1], later.first
        if last.began_s is None and len(last.rows) == 1 and not last.sum_after:
            # A client's ports rise by small steps, so this one was opened with the later test's.
            fits = last.name not in {stream.name for stream in later.streams}
            step = last.local[1] - first.local[1] if last.local and first.local else 0
            if fits and len(earlier.streams) > 1 and 0 < step < _NEARBY_PORTS:
                raise InputError(
                    "has tests with no times or sums to show which of them the row of port "
                    f"{last.local and last.local[1]} is of; give each a file of its own"
                )
    return groups


def _recording(groups: list[Group], at_server: bool, source_first: bool) -> Recording:
    first = groups[0].first
    recording = record(groups, at_server and not source_first)
    recording.at_server, recording.direction_known = at_server, first.local is not None
    # Until 2.1 a UDP client's own rows look like TCP's, and only the server's report tells.
    if any(stream.report or stream.protocol == "udp" for g in groups for stream in g.streams):
        recording.protocol = "udp"
    recording.readings = [_timed(each) if each.total else each for each in recording.readings]
    summed = any(reading.stream is None for reading in recording.readings)
    count = max(recording.streams.values())
    if count > 1 and first.began_s is None and len(first.rows) == 1 and not summed:
        recording.notes = [
            f"the rows have no times, and {count} connections are taken as parallel streams; "
            "if they ran one after another, give each a file of its own"
        ]
    return recording


def _timed(total: LoggedReading) -> LoggedReading:
    """The period is printed to a tenth of a second, but the size and the rate are exact."""
    seconds = total.size_bytes * 8 / total.rate_bps if total.rate_bps else total.seconds
    fits = abs(seconds - total.seconds) <= _TIME_STEP_S
    return total._replace(end_s=total.start_s + seconds) if fits else total


def _streams(rows: list[_Row], source_first: bool) -> list[Stream]:
    streams: list[Stream] = []
    by_ends: dict[object, Stream] = {}
    latest: Stream | None = None
    for number, row in enumerate(rows, 1):
        reading = row.reading
        if row.name == _SUM and latest and latest.stands_for is None:
            if reading.start_s == 0:
                latest.sum_after = reading
            continue
        stream = by_ends.get((row.name, row.one, row.other))
        sender = by_ends.get((row.name, row.other, row.one))
        if source_first and stream and (stream.ended or len(stream.rows) == 1):
            sender = stream if stream.side == "sender" and row.side == "receiver" else sender
        if sender and row.udp and reading.start_s == 0 and sender.side != "receiver":
            sender.report, sender.side = reading, "sender"
            continue
        if stream and stream.local and reading.start_s > 0 and _is_seen_twice(stream, reading):
            raise InterleavedError(row.line)
        if stream is None or not stream.takes(reading):
            stream = by_ends[row.name, row.one, row.other] = _stream(row, number, source_first)
            streams.append(stream)
        stream.side = stream.side or ("receiver" if row.udp and not source_first else row.side)
        stream.add(reading, number)
        latest = stream
    return streams


def _is_seen_twice(stream: Stream, interval: LoggedReading) -> bool:
    """From 2.1 both ends write a connection's rows alike, so that each interval comes twice."""
    return len(stream.rows) == 2 if stream.ended else overlaps(interval, stream.rows[-1])


def _stream(row: _Row, number: int, source_first: bool) -> Stream:
    listening = not row.other[1] or (row.one[1] and is_listening_port(row.one[1], row.other[1]))
    stream = Stream(row.name, number, local=row.one, peer=row.other)
    if not row.one[0]:  # -x C leaves the addresses out
        stream.local = stream.peer = None
    elif source_first and listening:
        stream.local, stream.peer, stream.turned = row.other, row.one, True
    elif not source_first:
        stream.accepted = bool(listening)
    stream.protocol = "udp" if row.udp else "tcp"
    stream.began_s = None if row.time_s is None else row.time_s - row.reading.end_s
    stream.stands_for = 0 if row.name == _SUM else None
    return stream


def _parse(line: str, header: str) -> _Row | None:
    if not (found := _ROW.fullmatch(line)) or not (name := _name(found)):
        return None
    start_s, end_s, size, rate = (float(found[key]) for key in ("start", "end", "size", "rate"))
    if end_s < start_s or (
        rate * (end_s - start_s + _TIME_STEP_S) < size * 4 and not found["more"]
    ):
        return None  # cut off within its rate
    reading, more = LoggedReading(start_s, end_s, size, rate), found["more"]
    side: Side | None = "receiver" if "readcnt" in header else "sender" if header else None
    columns = more.count(",")
    udp = "jitter" in header if header else columns in _UDP_COLUMNS or bool(_LIKE_UDP.match(more))
    if udp and (loss := _LOSS.match(more)):
        jitter_s = float(loss[1]) / 1e3 if loss[1] else None
        lost, datagrams = int(loss[2]), int(loss[3])
        side = "receiver" if jitter_s or lost > 0 else "sender" if datagrams < 0 else side
        if datagrams > 0 and side != "sender":
            reading = reading._replace(jitter_s=jitter_s, lost=lost, datagrams=datagrams)
    elif not header and columns in _SENDERS_COLUMNS + _RECEIVERS_COLUMNS:
        side = "sender" if columns in _SENDERS_COLUMNS else "receiver"
    if not udp and side == "sender":
        reading = reading._replace(retransmissions=_retries(more, header))
    # Until 2.1, a stream's number was its file descriptor, and a sender had no columns of its own.
    recent = bool(header or name in ("1", "2") or _RECENT_TIME.search(found["time"]))
    recent |= udp and side == "sender"
    one, other = ((found[end], int(found[f"{end}_port"] or 0)) for end in ("one", "other"))
    return _Row(name, one, other, reading, _time_s(found["time"]), udp, side, recent, line)


def _retries(more: str, header: str) -> int | None:
    names = header.partition("speed,")[2].split(",") if header else _SENDERS_NAMES
    text = dict(zip(names, more.split(",")[1:], strict=False)).get("tcpretry", "")
    return int(found[1]) if (found := _COUNT.fullmatch(text)) else None


def _name(row: re.Match[str]) -> str | None:
    """Only a sum has port 0, which tells it even if a spreadsheet has rewritten its id."""
    ends = [(row[end], row[f"{end}_port"]) for end in ("one", "other")]
    if any(address and port == "0" for address, port in ends):
        return _SUM
    if written := _ID.fullmatch(row["id"]):
        return written[1]
    return _SUM if any(port == "0" for _, port in ends) else None


def _time_s(stamp: str) -> float | None:
    """None for 1970 too, which 2.1 prints when it has no intervals."""
    if not (found := _STAMP.search(stamp)) or found[1] in ("1969", "1970"):
        return None
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    try:
        time = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except ValueError:
        return None
    return time.timestamp() + float(found[7] or 0)
