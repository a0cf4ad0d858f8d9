"""One entry of an experiment's `flows`."""

from typing import Annotated, Literal

from pydantic import (
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from labctl.parts import registry
from labctl.parts.tool import Tool
from labctl.spec import units
from labctl.spec.fields import (
    LOWER_CASE,
    TEXT_OR_NUMBER,
    Duration,
    Form,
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
    """The name of the algorithm. The other keys beside it are parameters that its recipe declares,
    as in `{name: scalable, a: 1/50}`."""

    @property
    def parameters(self) -> dict[str, str]:
        return self.__pydantic_extra__


class UdpRate(Model):
    sine: list[Rate]
    """The lowest and the highest rate of a sine wave, as in `[20Mbit, 80Mbit]`."""
    period: Annotated[Duration, within("0.1s", "24h")] | None = None
    """The time from one peak of the wave to the next."""

    @model_validator(mode="after")
    def _is_a_wave(self) -> "UdpRate":
        if len(self.sine) != 2 or (self.sine[0] != self.sine[1] and not self.period):
            raise ValueError("write one rate, or {sine: [20Mbit, 80Mbit], period: 30s}")
        return self


class SizeSpread(Model):
    p5: Size | None = None
    """The 5th percentile of a lognormal distribution of sizes."""
    p95: Size | None = None
    """The 95th percentile of that distribution."""
    file: str | None = None
    """Instead of `p5` and `p95`: a file that lists sizes, or gives a size and a cumulative
    probability on each line."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> "SizeSpread":
        given = (self.p5 is not None, self.p95 is not None, bool(self.file))
        if given not in ((True, True, False), (False, False, True)):
            raise ValueError("write one size, {p5: 64KiB, p95: 2MiB} or {file: sizes.txt}")
        return self


def _size_or_spread(written: object) -> int | units.RelativeSize | SizeSpread:
    return SizeSpread.model_validate(written) if isinstance(written, dict) else units.size(written)


SizeOrSpread = Annotated[
    int | units.RelativeSize | SizeSpread,
    PlainValidator(_size_or_spread, json_schema_input_type=str | float | SizeSpread),
    Form("size or mapping"),
]


def _ecn(written: object) -> bool | str:
    if isinstance(written, str) and written.lower() in ("accurate", "accecn"):
        return "accurate"
    try:
        return _TRUTH.validate_python(written)
    except ValidationError:
        raise ValueError(f"expected true, false or accurate, not {str(written)[:60]!r}") from None


_TRUTH = TypeAdapter(bool)
Ecn = Annotated[
    bool | Literal["accurate"],
    PlainValidator(_ecn, json_schema_input_type=bool | Literal["accurate"]),
]


class FlowSettings(Model):
    sender: HostName = Field(alias="from")
    """The host that sends the data."""
    receiver: HostName = Field(alias="to")
    """The host that receives the data. It must be on the other side of the path."""
    protocol: Annotated[Protocol, LOWER_CASE] = "tcp"
    """The transport protocol. If the flow's `tool` has only one protocol, that one is the
    default."""
    role: Annotated[Role, LOWER_CASE] = "test"
    """`cross` makes the flow background traffic, which is left out of the trial's goodput."""
    algorithm: Annotated[
        Algorithm | None,
        short_form(lambda name: None if name.lower() == "default" else {"name": name}),
        Form("name or mapping"),
    ] = None
    """The congestion control: a recipe in `kernels/` (`hstcp` is Linux's `highspeed`), or any name
    that the kernel offers, in any letter case. For QUIC, name one of the stack's own. Without this
    key, or with `default`, the sender keeps its own."""
    streams: int = Field(1, ge=1, le=MAX_STREAMS)
    """The number of parallel TCP connections, or of streams in one SCTP association."""
    window: Size | None = None
    """The socket buffer to ask for at both ends. By default the kernel autotunes TCP's buffers.
    `net.core.wmem_max` and `rmem_max` must allow this size. `1G` is set as 1023M, because Linux
    miscounts above that."""
    start: Duration = 0.0
    """When the flow starts to send, counted from the start of the trial."""
    stop: Duration | None = None
    """When the flow stops sending, counted from the start of the trial. By default it sends to the
    end."""
    ecn: Ecn | None = None
    """Whether TCP asks for Explicit Congestion Notification (ECN), so that a queue can mark its
    packets instead of dropping them. `accurate` asks for AccECN. By default the settings of the
    hosts decide."""
    pace: Rate | None = None
    """The highest rate of payload that a TCP flow may send, over all its streams. By default there
    is no limit."""
    on: Annotated[Duration, within("10ms", "24h")] | None = None
    """Makes the flow send and rest in turn. This is how long it sends each time."""
    off: Annotated[Duration, within("10ms", "24h")] | None = None
    """How long the flow rests each time."""
    every: Annotated[Duration, within("10us", "24h")] | None = None
    """Makes this a series of short flows that arrive at random, each on a new connection. This is
    the mean time between two arrivals."""
    size: SizeOrSpread | None = None
    """The size of a file to send, or of each short flow. Short flows can draw their sizes from a
    distribution. By default the flow sends without end."""
    response: SizeOrSpread | None = None
    """Makes the receiver send requests. The sender answers each request with this many bytes."""
    request: Size | None = None
    """The size of each request. By default 100 bytes."""
    pause: Duration | None = None
    """The time between a response and the next request. By default there is no pause."""
    count: int | None = Field(None, ge=1)
    """How many files to send, one after another; by default 1. For short flows and responses, the
    most that there may be."""
    message: Size | None = None
    """The size of each SCTP message, UDP datagram or TCP write. By default 64 KiB for SCTP, a full
    packet for UDP, and 1 MiB for the writes of a file."""
    rate: (
        Annotated[UdpRate, short_form(lambda rate: {"sine": [rate, rate]}), Form("rate or mapping")]
        | None
    ) = None
    """The rate of payload that a UDP flow sends; required for UDP. Write one rate, or `{sine:
    [20Mbit, 80Mbit], period: 30s}`."""
    via: Annotated[list[PathLabel], short_form(lambda label: [label])] = []
    """The label in `paths` of the path to take; by default the first. An SCTP flow may list
    several, with the primary path first."""
    tool: Annotated[str, NameOf(Tool)] | None = None
    """What makes the traffic: `iperf2`, `iperf3`, `builtin`, a program or a plug-in's tool. By
    default `iperf2`, or labctl's `builtin` generator for what iperf cannot do."""

    @model_validator(mode="after")
    def _with_its_tools_protocol(self) -> "FlowSettings":
        if not self.tool or "protocol" in self.model_fields_set:
            return self
        protocols = registry.all_of(Tool)[self.tool].protocols
        return self.model_copy(update={"protocol": protocols[0]}) if len(protocols) == 1 else self
