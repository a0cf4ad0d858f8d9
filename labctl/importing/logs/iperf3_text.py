"""iperf3's text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from labctl.importing.logs.interleaving import InterleavedError, overlaps
from labctl.importing.logs.recording import LoggedReading, Recording, Side
from labctl.importing.logs.text_rows import (
    COMMAND,
    CONNECTION,
    TextRow,
    is_listening_port,
    parse_row,
)

IDLE_SERVER_STOPPED = "interrupt - the server has terminated"

_OPENING = re.compile(r"Connecting to host (\S+), port|Accepted connection from (\S+), port")
_ERROR = re.compile(
    r"iperf3(?:\.exe)? ?: ((?:error|interrupt|parameter error) - .*|the \w+ has .*)"
)
_NEVER_BEGAN = re.compile(r"unable to connect|server is busy|parameter error|start listener")
_PLAN = re.compile(r"Starting Test: protocol: (\w+), \d+ streams, (\d+) byte blocks")
_ALGORITHM = re.compile(r"snd_tcp_congestion (\S+)")
_LABEL = re.compile(r"\b(sender|receiver)\b")
_DEFAULT_PORT = 5201


@dataclass
class _Test:
    recording: Recording = field(default_factory=lambda: Recording("iperf3"))
    rows: list[TextRow] = field(default_factory=list)
    sockets: set[str] = field(default_factory=set)
    introduced: bool = False
    reverse: bool | None = None
    columns: str = ""
    """The header of its intervals."""
    ruled: bool = False
    in_summary: bool = False
    summarised: set[tuple[str, str, bool]] = field(default_factory=set)
    closed: bool = False
    server_output: list[str] | None = None
    follows_unfinished: bool = False
    """The test before it was cut off, or else is still running."""
    ends: set[tuple[str, str]] = field(default_factory=set)
    latest: dict[str, LoggedReading] = field(default_factory=dict)
    """Each stream's last interval."""

    @property
    def unfinished(self) -> bool:
        # A client prints the receiver's total last, unless its one total has no label.
        totals = [row.rest for row in self.rows if row.reading.total]
        ended = bool(totals) and (self.recording.at_server or "sender" not in totals[-1])
        return self.introduced and not (ended or self.recording.error)

    def connect(self, found: re.Match[str]) -> None:
        recording = self.recording
        if not self.introduced:
            ports = int(found["local_port"]), int(found["peer_port"])
            recording.at_server = is_listening_port(*ports, default=_DEFAULT_PORT)
        ends = found["local"], found["peer"]
        recording.client, recording.server = ends[::-1] if recording.at_server else ends
        seen_from_peer = (found["peer"], found["peer_port"]) in self.ends
        if self.follows_unfinished and (found["tag"] in self.sockets or seen_from_peer):
            raise InterleavedError(found.string)
        self.ends.add((found["local"], found["local_port"]))
        self.sockets.add(found["tag"])

    def add(self, row: TextRow) -> None:
        label = _LABEL.search(row.rest)
        total = bool(label) or (self.in_summary and row.reading.start_s == 0)
        self.recording.omitted |= "(omitted)" in row.rest
        if "(omitted)" in row.rest or (total and not label and row.reading.datagrams is None):
            return
        if total:
            self.summarised.add(_kind(row))
        elif row.reading.stream:
            self.latest[row.tag] = row.reading
        self.rows.append(row._replace(reading=row.reading._replace(total=total)))

    def is_of_another_test(self, row: TextRow) -> bool:
        if not (self.follows_unfinished and row.reading.stream):
            return False
        last = self.latest.get(row.tag)
        running = not (self.in_summary or _LABEL.search(row.rest) or "(omitted)" in row.rest)
        stranger = bool(self.sockets) and row.tag not in self.sockets
        return stranger or bool(running and last and overlaps(row.reading, last))

    def is_over_before(self, row: TextRow) -> bool:
        """Only the rows tell, in a log whose banners were filtered out."""
        if _LABEL.search(row.rest):
            return _kind(row) in self.summarised
        return bool(self.summarised) and not self.in_summary and row.reading.start_s == 0

    def describe(self, line: str) -> None:
        recording = self.recording
        if "Interval" in line and "Transfer" in line:
            self.in_summary = self.ruled
            self.columns = self.columns if self.in_summary or self.rows else line
            if "Datagrams" in line:
                recording.protocol = "udp"
        elif "- - - -" in line:
            self.ruled = True
        elif "Reverse mode, remote host" in line:
            self.reverse = True
        elif plan := _PLAN.search(line):
            recording.protocol, recording.settings["blocks"] = plan[1].lower(), plan[2]
        elif algorithm := _ALGORITHM.search(line):
            recording.algorithm = algorithm[1]
        elif "Server output:" in line or "Server JSON output:" in line:
            self.server_output = []

    def finish(self) -> Recording:
        recording = self.recording
        if any(row.reading.datagrams is not None for row in self.rows):
            recording.protocol = "udp"
        elif self.rows:
            recording.protocol = recording.protocol or "tcp"
        roles = {row.role[-1] for row in self.rows if row.role}
        shown = self._side_shown()
        end_known = bool(roles or self.introduced or self.sockets or recording.exchanged)
        if roles:
            recording.at_server = "S" in roles
        elif not end_known:
            recording.at_server = any(row.reading.jitter_s is not None for row in self._intervals())
        if not (self.introduced or self.sockets or roles):
            recording.side_known = bool(self.summarised or shown)
        # Only a client's whole banner would have said "Reverse mode".
        whole_banner = self.introduced and bool(self.sockets)
        recording.direction_known = bool(
            roles or self.reverse or whole_banner or (end_known and shown)
        )
        one_way = bool(self.reverse)
        if end_known and shown and not one_way and (recording.at_server or not whole_banner):
            one_way = (shown == "sender") == recording.at_server
        for row in self.rows:
            reverse = row.role in ("RX-C", "TX-S") if row.role else one_way
            side = recording.local_side(reverse) if end_known else shown or "sender"
            if row.reading.total:
                # An old UDP summary has no label: the sender's rate, with the receiver's loss.
                side = "receiver" if "receiver" in row.rest else "sender"
            recording.readings.append(row.reading._replace(reverse=reverse, side=side))
        if self.sockets:
            recording.streams = dict.fromkeys(
                (False, True) if roles else (one_way,), len(self.sockets) // (2 if roles else 1)
            )
        for server in read(self.server_output)[:1] if self.server_output else []:
            recording.adopt(server)
        return recording

    def _intervals(self) -> list[TextRow]:
        return [row for row in self.rows if not row.reading.total]

    def _side_shown(self) -> Side | None:
        """Whether the end that wrote the log was sending, by its columns and labels."""
        intervals = [row.reading for row in self._intervals()]
        totals = [row for row in self.rows if _LABEL.search(row.rest) and row.reading.size_bytes]
        columns = self.columns if intervals else ""  # or else it may be the summary's header
        if "Jitter" in columns or any(each.jitter_s is not None for each in intervals):
            return "receiver"
        if "Retr" in columns or "Datagrams" in columns:
            return "sender"
        if any(each.retransmissions is not None for each in intervals):  # or UDP's datagrams
            return "sender"
        if intervals and any(row.reading.retransmissions is not None for row in totals):
            return "receiver"
        # A server has no total but its own.
        labels = {"receiver" in row.rest for row in totals}
        if self.recording.at_server and len(labels) == 1:
            return "receiver" if True in labels else "sender"
        return None


def read(lines: Iterable[str]) -> list[Recording]:
    tests = [_Test(closed=True)]
    command = ""

    def begin() -> _Test:
        nonlocal command
        last = tests[-1]
        new = _Test(follows_unfinished=last.unfinished)
        # Standard error is not buffered, so it can overtake the whole test that it ended.
        if "client has terminated" in (last.recording.error or "") and not (
            last.rows or last.sockets or last.introduced
        ):
            new.recording.error = tests.pop().recording.error
        new.recording.settings, command = {"command": command}, ""
        tests.append(new)
        return new

    def begin_without_banner(line: str) -> _Test:
        if tests[-1].unfinished or tests[-1].follows_unfinished:  # this is the rest of that one
            raise InterleavedError(line)
        return begin()

    for line in lines:
        test = tests[-1]
        if "iperf Done" in line:
            test.recording.exchanged = test.closed = True
        elif test.server_output is not None and not test.closed and "Connecting to" not in line:
            if "output:" not in line:
                test.server_output.append(line)
        elif row := parse_row(line):
            if test.is_of_another_test(row):
                raise InterleavedError(line)
            if test.closed or test.is_over_before(row):
                test = begin_without_banner(line)
            test.add(row)
            test.ruled = False
        elif opening := _OPENING.search(line):
            test = begin()
            test.introduced, test.recording.at_server = True, bool(opening[2])
            test.recording.server, test.recording.client = opening.groups()
        elif connection := CONNECTION.search(line):
            (begin_without_banner(line) if test.closed or test.rows else test).connect(connection)
        elif error := _ERROR.search(line):
            apart = test.recording.error or (test.rows and _NEVER_BEGAN.search(line))
            if not (test.closed and error[1].startswith(IDLE_SERVER_STOPPED)):
                (begin() if test.closed or apart else test).recording.error = error[1]
        elif "Server listening on" in line:
            test.closed = True
        elif typed := COMMAND.search(line):
            command = typed[1]
        elif test.closed and ("- - - -" in line or "Interval" in line):
            begin_without_banner(line).describe(line)
        else:
            test.describe(line)
    return [
        test.finish()
        for test in tests
        if test.rows or test.sockets or test.introduced or test.recording.error
    ]


def _kind(row: TextRow) -> tuple[str, str, bool]:
    return row.tag, row.role, "receiver" in row.rest
