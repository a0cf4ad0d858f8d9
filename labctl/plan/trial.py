"""A trial with everything decided, in seconds, bytes and bit/s. Stored as its manifest."""

from labctl.spec.settings import Tool
from labctl.spec.tuning import Tuning
from labctl.spec.validation import Model

ETHERNET_FRAMING = 38
"""Bytes that a packet costs on the wire beyond its MTU: header, FCS, preamble and gap."""
FIRST_PORT = 5601

AxisValue = int | float | str


class Link(Model):
    """The path's required properties. None leaves one as it is."""

    rate_bps: int | None
    access_bps: int | None
    rtt_s: float | None
    buffer_packets: int | None
    mtu: int | None
    loss: float | None


class Transfer(Model):
    """One entry of `flows`."""

    index: int
    sender: str
    receiver: str
    algorithm: str | None
    kernel_algorithm: str | None
    streams: int
    window_bytes: int | None
    start_s: float
    tool: Tool

    @property
    def port(self) -> int:
        return FIRST_PORT + self.index

    @property
    def name(self) -> str:
        return f"flow{self.index}"


class Setup(Model):
    """What all repetitions of a cell share."""

    duration_s: float
    interval_s: float
    tuning: Tuning
    link: Link
    flows: list[Transfer]
    waive: list[str]

    @property
    def senders(self) -> list[str]:
        return list(dict.fromkeys(flow.sender for flow in self.flows))

    @property
    def receivers(self) -> list[str]:
        return list(dict.fromkeys(flow.receiver for flow in self.flows))

    @property
    def endpoints(self) -> list[str]:
        return self.senders + self.receivers


class Trial(Model):
    number: int
    cell: int
    repetition: int
    seed: int
    labels: dict[str, str]
    """Each axis's value as the user wrote it."""
    values: dict[str, AxisValue]
    """The same, as it stands in tables."""
    capture: bool
    setup: Setup
