"""One flow with everything decided, in seconds, bytes and bit/s."""

from labctl.parts import registry
from labctl.parts.tool import Tool
from labctl.spec.flow import Protocol, Role
from labctl.spec.validation import Model

FIRST_PORT = 5601
TRANSPORT_HEADERS: dict[Protocol, int] = {"tcp": 20, "udp": 8, "sctp": 28, "quic": 8}
"""The least that a packet of data has."""


class Pace(Model):
    """UDP's rate of payload: a sine, or without a period a constant."""

    low_bps: int
    high_bps: int
    period_s: float = 0.0


class Flow(Model):
    """One entry of `flows`."""

    index: int
    sender: str
    receiver: str
    algorithm: str | None
    kernel_algorithm: str | None
    streams: int
    window_bytes: int | None
    start_s: float
    tool: str
    parameters: dict[str, str] = {}
    """The algorithm's, as written, with its defaults."""
    sysctls: dict[str, str] = {}
    """What carries them to the sender's kernel."""
    protocol: Protocol = "tcp"
    role: Role = "test"
    size_bytes: int | None = None
    count: int = 1
    message_bytes: int | None = None
    pace: Pace | None = None
    via: list[int] = [0]
    """Places among the trial's links; the first is the primary."""
    stop_s: float | None = None
    ecn: bool | None = None
    """None leaves it to the hosts' own setting."""

    @property
    def driver(self) -> Tool:
        return registry.all_of(Tool)[self.tool]

    @property
    def is_steady(self) -> bool:
        """Whether it has data to send at every moment from its start to its stop."""
        return not self.size_bytes

    @property
    def total_bytes(self) -> int | None:
        return self.size_bytes and self.size_bytes * self.count

    @property
    def grantable_window_bytes(self) -> int | None:
        """The kernel counts twice the window, and a write beyond it, in 31 bits.

        If that count overflows, the sender is never held back, and fills the host's memory.
        """
        return self.window_bytes and min(self.window_bytes, 2**30 - 2**20)

    @property
    def port(self) -> int:
        return FIRST_PORT + self.index

    @property
    def name(self) -> str:
        return f"flow{self.index}"
