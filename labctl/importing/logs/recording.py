"""What a log says of one test, in terms that all formats share, and before any judgement."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Side = Literal["sender", "receiver"]

ROUNDING = 0.02
"""How far sums of figures with three digits may differ."""
SIMULTANEOUS = "another test in this log ran at the same time"


class LoggedReading(NamedTuple):
    """One row of figures."""

    start_s: float
    end_s: float
    size_bytes: float
    rate_bps: float
    stream: str | None = None
    """None for a sum of all streams."""
    side: Side = "sender"
    reverse: bool = False
    """From the server to the client."""
    total: bool = False
    retransmissions: int | None = None
    lost: int | None = None
    datagrams: int | None = None
    jitter_s: float | None = None
    cwnd_bytes: float | None = None
    rtt_s: float | None = None
    coarse: bool = False
    """Printed in so large a unit that few digits are left."""
    rounding_bytes: float = 0
    """How far printing may have moved the size."""
    rate_is_finer: bool = False
    """Printing has rounded the rate less than the size."""

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


@dataclass
class Recording:
    tool: str
    protocol: str | None = None
    client: str | None = None
    server: str | None = None
    at_server: bool = False
    """The server wrote the log."""
    algorithm: str | None = None
    readings: list[LoggedReading] = field(default_factory=list)
    streams: dict[bool, int] = field(default_factory=dict)
    """By `reverse`, where the log gives their number."""
    one_after_another: bool = False
    """The two directions took turns."""
    exchanged: bool = False
    """The other end's figures arrived, so a 0 among them is a measurement."""
    side_known: bool = True
    direction_known: bool = True
    """If not, the readings stand as if from the client to the server."""
    cut_off: bool = False
    omitted: bool = False
    """Its first seconds are not to be counted."""
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    """Whatever else tells this test from a repetition of another."""

    def local_side(self, reverse: bool) -> Side:
        return "sender" if self.at_server == reverse else "receiver"

    def adopt(self, server: "Recording") -> None:
        """Take from the server's own output, which a client can fetch, what this lacks."""
        present = {(r.reverse, r.side, r.total) for r in self.readings}
        self.readings += [r for r in server.readings if (r.reverse, r.side, r.total) not in present]
