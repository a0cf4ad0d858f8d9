"""One entry of an experiment's `flows`."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, model_validator

from labctl.parts.tool import Tool
from labctl.spec.fields import (
    LOWER_CASE,
    TEXT_OR_NUMBER,
    Duration,
    HostName,
    Name,
    PathLabel,
    Rate,
    Size,
    short_form,
    within,
)
from labctl.spec.part_names import NameOf
from labctl.spec.validation import Model

MAX_STREAMS = 128

Protocol = Literal["tcp", "udp", "sctp", "quic"]
Role = Literal["test", "cross"]


class Algorithm(Model):
    """Its other keys are parameters that its recipe declares, such as a: 1/50."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Annotated[str, TEXT_OR_NUMBER]] = Field(init=False)

    name: Name
    """A recipe in kernels/, or any algorithm that the sender's kernel offers."""

    @property
    def parameters(self) -> dict[str, str]:
        return self.__pydantic_extra__


class UdpRate(Model):
    sine: list[Rate]
    """The lowest rate and the highest."""
    period: Annotated[Duration, within("0.1s", "24h")] | None = None
    """From one peak to the next."""

    @model_validator(mode="after")
    def _is_a_wave(self) -> "UdpRate":
        if len(self.sine) != 2 or (self.sine[0] != self.sine[1] and not self.period):
            raise ValueError("write one rate, or {sine: [20Mbit, 80Mbit], period: 30s}")
        return self


class FlowSettings(Model):
    sender: HostName = Field(alias="from")
    """The host that sends."""
    receiver: HostName = Field(alias="to")
    """The host that receives."""
    protocol: Annotated[Protocol, LOWER_CASE] = "tcp"
    """The transport."""
    role: Annotated[Role, LOWER_CASE] = "test"
    """Cross traffic is left out of the trial's goodput."""
    algorithm: Annotated[
        Algorithm | None,
        short_form(lambda name: None if name.lower() == "default" else {"name": name}),
    ] = None
    """TCP's congestion control; without it, or as `default`, the sender's own."""
    streams: int = Field(1, ge=1, le=MAX_STREAMS)
    """Parallel TCP connections, or the streams of one SCTP association."""
    window: Size | None = None
    """The socket buffer asked for at both ends; without it, the kernel autotunes TCP's."""
    start: Duration = 0.0
    """How long after the trial's start this flow starts."""
    stop: Duration | None = None
    """How long after the trial's start it stops sending; by default at the end."""
    ecn: bool | None = None
    """Whether TCP asks for marks in place of drops; without it, as the hosts are set."""
    size: Size | None = None
    """The bytes of one file; the flow ends when all its files have arrived."""
    count: int = Field(1, ge=1)
    """Files of that size, one after another, each on new connections."""
    message: Size | None = None
    """The bytes of each SCTP message, UDP datagram or TCP write."""
    rate: Annotated[UdpRate, short_form(lambda rate: {"sine": [rate, rate]})] | None = None
    """UDP's rate of payload: one rate, or a sine."""
    via: Annotated[list[PathLabel], short_form(lambda label: [label])] = []
    """Which of `paths` it takes, by default the first. SCTP may have several, the primary first."""
    tool: Annotated[str, NameOf(Tool)] | None = None
    """What makes the traffic: iperf2, unless the flow needs labctl's built-in generator."""
