"""iperf 2 reports on connections and never says where a test ends. This groups them into tests."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from labctl.importing.logs.interleaving import overlaps
from labctl.importing.logs.recording import ROUNDING, LoggedReading, Side

_LATEST_START_S = 3


@dataclass(eq=False)
class Stream:
    """One direction of one connection."""

    name: str
    first_line: int
    last_line: int = 0
    local: tuple[str, int] | None = None
    peer: tuple[str, int] | None = None
    section: int = 0
    """Which start of the program wrote it."""
    protocol: str = "tcp"
    accepted: bool = False
    """The peer opened the connection."""
    turned: bool = False
    """Data flows towards the end that opened it."""
    duplex: bool = False
    one_way: bool = False
    """The log is known to have no rows of its connection's other direction."""
    side: Side | None = None
    """Where the rows show it, whatever the addresses suggest."""
    began_s: float | None = None
    rows: list[LoggedReading] = field(default_factory=list)
    row_lines: list[int] = field(default_factory=list)
    ended: bool = False
    report: LoggedReading | None = None
    """The receiver's total, which a UDP server sends back."""
    sum_after: LoggedReading | None = None
    """The [SUM] that followed its last row."""
    stands_for: int | None = None
    """Its rows are sums of this many streams; 0 if the log does not say."""
    displaced: "Stream | None" = None
    """An unfinished stream whose name it took: one that was cut off, or else still runs."""

    def is_shared(self, row: LoggedReading) -> bool:
        """The row shows that the stream which it displaced still writes under the same name."""
        if not self.displaced:
            return False
        if not self.rows:
            return row.start_s > 0
        if row.start_s > 0:
            return overlaps(row, self.rows[-1])
        if self.ended or len(self.rows) == 1:  # a second total
            return len(self.displaced.rows) != 1  # whose one row was its own total
        return not self.takes(row)

    def runs_on_with(self, row: LoggedReading) -> bool:
        """The row can only be its next interval, or the total of its intervals."""
        return not self.ended and (row.start_s > 0 or len(self.rows) > 1) and self.takes(row)

    def takes(self, row: LoggedReading) -> bool:
        """False if the row starts another stream of the same name."""
        if not self.rows or not self._starts_over(row):
            return not self.ended
        last = self.rows[-1]
        # With no connection to go by, two whole tests are likelier than one interval and its total.
        twin = not self.local and len(self.rows) == 1 and row.size_bytes != last.size_bytes
        return not self.ended and not twin and row.end_s >= last.end_s * (1 - ROUNDING)

    def add(self, row: LoggedReading, line: int) -> None:
        self.ended = bool(self.rows) and self._starts_over(row)
        self.rows.append(row)
        self.row_lines.append(line)
        self.last_line, self.sum_after = line, None

    def _starts_over(self, row: LoggedReading) -> bool:
        last = self.rows[-1]
        return row.start_s < last.start_s or row.start_s == last.start_s == 0 < last.end_s


class Group:
    """The streams that one end opened together."""

    def __init__(self, first: Stream) -> None:
        self.first, self.streams = first, [first]
        self.last_line, self.overlaps = first.last_line, False
        self._names = _names(first)

    def admit(self, stream: Stream) -> bool:
        if self._names & _names(stream) or not self._began_with(stream):
            return False
        if stream.turned != self.first.turned and (stream.one_way or self.first.one_way):
            return False  # only --full-duplex has both in one test
        self.streams.append(stream)
        self._names |= _names(stream)
        self.last_line = max(self.last_line, stream.last_line)
        return True

    def _began_with(self, stream: Stream) -> bool:
        first, latest = self.first, self.streams[-1]
        if first.stands_for and stream.report:  # --sum-only names a stream only in its report
            return True
        announced = stream.row_lines[:1] != [stream.first_line]
        if not first.rows:
            return not latest.rows or stream.first_line < self.last_line
        if announced or stream.first_line < self.last_line:
            # How long had the first been running when this one began?
            limit_s = min(_LATEST_START_S, first.rows[-1].end_s / 3)
            limit_s += 0 if announced else stream.rows[0].end_s
            late = bisect_right(first.rows, limit_s, key=lambda row: row.end_s)
            return stream.first_line < first.row_lines[min(late, len(first.rows) - 1)]
        if first.began_s is not None and stream.began_s is not None:
            return abs(stream.began_s - first.began_s) <= min(2, stream.rows[-1].end_s * 0.6)
        return latest.sum_after is None and (len(stream.rows) == 1 or not first.ended)


def _names(stream: Stream) -> set[object]:
    """What no two streams of a test share. The two ends may number one connection differently."""
    ends = {(stream.local, stream.peer, stream.turned)} if stream.local and stream.rows else set()
    return {(stream.name, stream.turned), *ends}


def grouped(streams: Iterable[Stream]) -> list[Group]:
    groups: list[Group] = []
    latest: dict[object, Group] = {}
    for stream in streams:
        server = stream.local if stream.accepted else stream.peer
        client = stream.peer if stream.accepted else stream.local
        key = (stream.section, stream.protocol, stream.accepted, server, client and client[0])
        if key not in latest or not latest[key].admit(stream):
            latest[key] = Group(stream)
            groups.append(latest[key])
    return groups


def paired(groups: list[Group]) -> list[list[Group]]:
    """Each test's groups: two if the server called back, as with -d and -r."""
    tests: list[list[Group]] = []
    for group in groups:
        if tests and len(tests[-1]) == 1 and _calls_back(tests[-1][0], group):
            tests[-1].append(group)
        else:
            if tests and group.first.first_line < tests[-1][-1].last_line:
                group.overlaps = tests[-1][-1].overlaps = True
            tests.append([group])
    return tests


def _calls_back(earlier: Group, later: Group) -> bool:
    one, other = earlier.first, later.first
    return bool(
        one.section == other.section
        and one.accepted != other.accepted
        and one.peer
        and other.peer
        and one.peer[0] == other.peer[0]
        and all(stream.local != other.peer for stream in earlier.streams)  # one test, seen twice
    )
