"""The text of iperf 1.7 and 2."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

from labctl.importing.logs.interleaving import InterleavedError
from labctl.importing.logs.iperf2_streams import Stream, grouped, paired
from labctl.importing.logs.iperf2_tests import record
from labctl.importing.logs.recording import Recording
from labctl.importing.logs.text_rows import (
    COMMAND,
    CONNECTION,
    TextRow,
    is_listening_port,
    parse_row,
)

_CLIENT = re.compile(r"Client connecting to (\S+), (TCP|UDP) port (\d{1,5})")
_SERVER = re.compile(r"Server listening on (TCP|UDP) port (\d{1,5})")
_SETTING = re.compile(
    r"TCP window size: (?P<window>[\d.]+ \w+)|Sending (?P<datagrams>\d+) byte"
    r"|congestion control set to (?P<algorithm>\w+)"
)
_REPORT = re.compile(r"(\d+) ?\] Server Report")
_NO_CONNECTION = re.compile(r"(?:tcp )?connect(?:ion)? (?:to \S+ (?:port \d+ )?)?failed\b.*")
_COMPLAINT = re.compile(
    r"(?:\b(?:read|write|recv|send)\w{0,4}|Attempt to set .{1,40}) failed\b.*|did not receive ack.*"
)
_BROKEN = re.compile(r"refused|reset by peer|Broken pipe|unreachable|No route")
_MOST_NOTES = 8


@dataclass
class _Section:
    """What one start of the program wrote."""

    line: int = 0
    protocol: str | None = None
    target: tuple[str, int] | None = None
    listening_port: int | None = None
    serves: bool = False
    """A connection came in before it made any."""
    has_rows: bool = False
    error: str | None = None
    settings: dict[str, str] = field(default_factory=dict)


class _Reader:
    def __init__(self) -> None:
        self.sections = [_Section()]
        self.streams: list[Stream] = []
        self.complaints: list[tuple[int, str]] = []
        self._by_tag: dict[str, Stream] = {}
        self._reporting: str | None = None
        self._latest: Stream | None = None
        self._command = ""
        self._heading = ""

    def take(self, number: int, line: str) -> None:
        section = self.sections[-1]
        if row := parse_row(line, under_loss_heading="Lost/Total" in self._heading):
            if "(omitted)" not in row.rest:
                self._row(number, row, line)
        elif "] Interval" in line:
            self._heading = line
        elif found := CONNECTION.search(line):
            self._connection(number, found)
        elif found := _CLIENT.search(line):
            if not section.serves and (section.target or section.has_rows or section.error):
                section = self._begin(number)
            section.protocol, section.target = found[2].lower(), (found[1], int(found[3]))
            section.settings["command"], self._command = self._command, ""
        elif found := _SERVER.search(line):
            if section.listening_port or section.has_rows or section.error:
                section = self._begin(number)
            section.protocol, section.listening_port = found[1].lower(), int(found[2])
        elif found := _REPORT.search(line):
            self._reporting = found[1]
        elif found := _NO_CONNECTION.search(line):
            if section.serves:
                self.complaints.append((number, found[0]))
            else:
                expected = section.target and not section.has_rows
                (section if expected else self._begin(number)).error = found[0]
        elif found := _COMPLAINT.search(line):
            self.complaints.append((number, found[0]))
        elif found := _SETTING.search(line):
            section.settings |= {key: value for key, value in found.groupdict().items() if value}
        elif found := COMMAND.search(line):
            self._command = found[1]

    def _begin(self, number: int) -> _Section:
        self.sections.append(_Section(number))
        self._latest = None
        return self.sections[-1]

    def _connection(self, number: int, found: re.Match[str]) -> None:
        if found["local_port"] == "0":  # 2.1 announces a connection that failed
            return
        name, section = found["tag"].strip("* "), self.sections[-1]
        stream = Stream(name, number, turned="(reverse)" in found["rest"])
        stream.local = found["local"], int(found["local_port"])
        stream.peer = found["peer"], int(found["peer_port"])
        stream.duplex = "(full-duplex)" in found["rest"]
        section.serves |= not section.target and stream.local[1] == section.listening_port
        turned = self._by_tag.pop(f"*{name}", None)
        if (earlier := turned or self._by_tag.get(name)) and not earlier.ended:
            stream.displaced = earlier
        self._open(name, stream)

    def _open(self, tag: str, stream: Stream) -> Stream:
        self._by_tag[tag] = stream
        self.streams.append(stream)
        self._place(stream)
        return stream

    def _place(self, stream: Stream) -> None:
        section = self.sections[-1]
        stream.section, stream.protocol = len(self.sections) - 1, section.protocol or "tcp"
        if not (stream.local and stream.peer):
            stream.accepted = bool(section.listening_port and not section.target)
        elif section.listening_port:
            stream.accepted = stream.local[1] == section.listening_port
        else:
            ports = stream.local[1], stream.peer[1]
            stream.accepted = not section.target and is_listening_port(*ports)

    def _row(self, number: int, row: TextRow, line: str) -> None:
        reading, latest = row.reading, self._latest
        if reading.stream is None and latest and latest.stands_for is None:
            if reading.start_s == 0:
                latest.sum_after = reading
            return
        stream = self._stream_of(number, row)
        moved = stream.rows and stream.section != len(self.sections) - 1
        if reading.stream == self._reporting and reading.datagrams is not None:
            stream.report, self._reporting = reading, None
        elif stream.is_shared(reading) or (moved and stream.runs_on_with(reading)):
            raise InterleavedError(line)
        else:
            if moved or not stream.takes(reading):
                stream = self._open(row.tag, Stream(stream.name, number, turned="*" in row.tag))
            if not stream.rows:
                self._place(stream)  # 2.1 can announce connections ahead of its banner
            stream.add(reading, number)
            self._latest = stream
        if reading.stream is None:
            stream.stands_for = int(row.tag.partition("-")[2] or 0)
        section = self.sections[-1]
        section.has_rows = True
        if reading.datagrams is not None and not section.protocol:
            stream.protocol = "udp"
            stream.accepted |= not stream.local and not stream.report

    def _stream_of(self, number: int, row: TextRow) -> Stream:
        if row.tag in self._by_tag:
            return self._by_tag[row.tag]
        name = row.tag.lstrip("*")
        like = self._by_tag.get(name)
        if like and not like.duplex:
            return like
        if row.reading.stream is None and self.streams and not self.streams[-1].rows:
            like = self.streams[-1]
        stream = Stream(name, like.first_line if like else number, turned="*" in row.tag)
        if like:
            stream.local, stream.peer = like.local, like.peer
            stream.turned |= like.turned
        return self._open(row.tag, stream)


def read(lines: Iterable[str]) -> list[Recording]:
    reader = _Reader()
    for number, line in enumerate(lines, 1):
        reader.take(number, line)
    found: dict[int, Recording] = {}
    tests = paired(grouped(sorted(reader.streams, key=lambda stream: stream.first_line)))
    for groups in tests:
        first = groups[0].first
        section = reader.sections[first.section]
        recording = record(groups, section.serves if len(groups) > 1 else first.accepted)
        recording.error, recording.settings = section.error, dict(section.settings)
        recording.algorithm = recording.settings.pop("algorithm", None)
        recording.side_known = bool(section.protocol or first.local or first.protocol == "udp")
        recording.direction_known = bool(section.protocol or first.local)
        found[first.first_line] = recording
    starts = list(found)
    for number, complaint in reader.complaints:
        if place := bisect_left(starts, number):
            _complain(found[starts[place - 1]], complaint)
    found |= _never_connected(reader)
    return [found[line] for line in sorted(found)]


def _complain(recording: Recording, complaint: str) -> None:
    if complaint in recording.notes or len(recording.notes) >= _MOST_NOTES or recording.error:
        return
    received = [each for each in recording.readings if each.total and each.side == "receiver"]
    all_received = bool(received) and len(received) >= min(recording.streams.values(), default=0)
    all_received |= any(each.stream is None for each in received)
    if all_received or recording.at_server or not _BROKEN.search(complaint):
        recording.notes.append(complaint)
        return
    recording.error = complaint
    if "refused" in complaint and not received:  # UDP was sent at its full rate, to nobody
        recording.readings = []


def _never_connected(reader: _Reader) -> dict[int, Recording]:
    used = {stream.section for stream in reader.streams}
    failed: dict[int, Recording] = {}
    before = _Section()
    for index, section in enumerate(reader.sections):
        # Standard error can overtake the banner of the same attempt.
        told = before.error and not before.target and not section.error
        if index not in used and (section.error or section.target) and not told:
            server = section.target[0] if section.target else None
            failed[section.line] = Recording(
                "iperf2", section.protocol, server=server, error=section.error
            )
        before = section
    return failed
