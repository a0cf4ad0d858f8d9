"""An experiment's `path`.

A property is declared here alone. The schema, the plan, inventories' `sets` and `known`, the
`command` and `manual` emulators, the tables and the report all follow from that.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, Tag

from labctl.parts.queue import Queue
from labctl.spec.fields import Delay, Form, Mtu, Rate, Share, Size, short_form, within
from labctl.spec.part_names import NameOf
from labctl.spec.validation import ONE_FORM, OTHER_FORM, Model, model_within, suggest

DEFAULT_QUEUE = "drop-tail"


@dataclass(frozen=True)
class Property:
    """Marks a key as one that an emulator may set."""

    stored_as: str
    """Its name in manifests and, after `path_`, in tables. It ends in its base unit."""
    unit: str
    """That people read it in."""
    scale: float = 1

    def text(self, value: float) -> str:
        return f"{value * self.scale:,g}{self.unit}"


class Detailed(Model):
    """A property's value, which may be written alone, with details that are properties too."""

    rate: Any


class Loss(Detailed):
    rate: Share
    """The share of all packets that are lost."""
    burst: Annotated[float | None, Property("loss_burst_packets", " packets")] = Field(
        None, ge=1, le=10_000
    )
    """How many packets are lost in a row, on average. By default each packet is lost
    independently."""


class Reorder(Detailed):
    rate: Share
    """The share of packets that are held back, so that later packets overtake them."""
    delay: Annotated[
        Annotated[Delay, within("10us", "2s")] | None, Property("reorder_delay_s", " ms", 1e3)
    ] = None
    """How long those packets are held back. By default half the `rtt`, and at least 1 ms and the
    time of four packets."""


class Policer(Detailed):
    rate: Rate
    """The wire rate above which the policer drops packets."""
    burst: Annotated[Size | None, Property("policer_burst_bytes", " bytes")] = None
    """How much may pass at once after a pause. By default 100 ms at the policer's rate, and at
    least 10 packets."""


class TracedRate(Model):
    trace: str = Field(min_length=1)
    """A file that gives the rate over time, in Mahimahi's format or as a CSV of times and rates.
    Give its path from the experiment's folder."""


class QueueSettings(Model):
    """Its other keys are the queue's parameters, such as target: 5ms."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any] = Field(init=False)

    name: Annotated[str, NameOf(Queue)]
    """The name of the queue. The other keys beside it are the queue's parameters, as in `{name:
    codel, target: 5ms}`."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.__pydantic_extra__


_ALONE = short_form(lambda rate: {"rate": rate})
_SteadyOrTraced = Annotated[
    Annotated[Rate, Tag(ONE_FORM)] | Annotated[TracedRate, Tag(OTHER_FORM)],
    Discriminator(lambda value: OTHER_FORM if isinstance(value, dict | TracedRate) else ONE_FORM),
]
_Brief = Annotated[Delay, within("0s", "1s")]


class PathProperties(Model):
    rate: Annotated[_SteadyOrTraced | None, Property("rate_bps", " Mbit/s", 1e-6)] = None
    """The wire rate of the bottleneck; required in the virtual lab. It counts 38 bytes of Ethernet
    framing a packet, so `1Gbit` carries 941 Mbit/s of TCP data at MTU 1500, and 990 at MTU 9000."""
    access: Annotated[Rate | None, Property("access_bps", " Mbit/s", 1e-6)] = None
    """The wire rate of each sender's own link. In the virtual lab it is 10 times `rate` by
    default."""
    rtt: Annotated[Delay | None, Property("rtt_s", " ms", 1e3)] = None
    """The total round trip of the idle path. If the cables already take 2 ms and you ask for 30,
    the emulator adds 28. `0ms` adds nothing. By default the delay is left alone."""
    buffer: Annotated[Size | None, Property("buffer_packets", " packets")] = None
    """The size of the bottleneck's queue, rounded down to whole packets of the MTU. By default one
    bandwidth-delay product, and at least 64 packets."""
    mtu: Mtu | None = None
    """The MTU of every link. By default it comes from the tuning profile, or else is left alone.
    The virtual lab starts with 1500."""
    loss: Annotated[Loss | None, _ALONE, Form("share or mapping"), Property("loss", "%", 100)] = (
        None
    )
    """Random packet loss, in this direction only. Write `1%`, or `{rate: 1%, burst: 5}`."""
    jitter: Annotated[_Brief | None, Property("jitter_s", " ms", 1e3)] = None
    """The most by which a packet comes early or late, in this direction only. Jitter never reorders
    packets."""
    reorder: Annotated[
        Reorder | None, _ALONE, Form("share or mapping"), Property("reorder", "%", 100)
    ] = None
    """Packet reordering, in this direction only. Write `1%`, or `{rate: 1%, delay: 3ms}`."""
    aggregation: Annotated[_Brief | None, Property("aggregation_s", " ms", 1e3)] = None
    """Makes each direction release its packets in batches, this far apart, as Wi-Fi does."""
    policer: Annotated[
        Policer | None, _ALONE, Form("rate or mapping"), Property("policer_bps", " Mbit/s", 1e-6)
    ] = None
    """A rate limit without a queue, ahead of the bottleneck and in this direction only. Write
    `10Mbit`, or `{rate: 10Mbit, burst: 100kB}`."""

    def stated(self) -> dict[str, Any]:
        """Those of PROPERTIES that have a value."""
        values: dict[str, Any] = {}
        for key, value in self:
            if isinstance(value, Detailed):
                values |= {f"{key}.{detail}": each for detail, each in value}
            values[key] = value.rate if isinstance(value, Detailed) else value
        return {key: values[key] for key in PROPERTIES if values.get(key) is not None}


class Direction(PathProperties):
    queue: Annotated[
        QueueSettings, short_form(lambda name: {"name": name}), Form("name or mapping")
    ] = Field(default_factory=lambda: QueueSettings(name=DEFAULT_QUEUE))
    """How the bottleneck chooses which packets to send, mark and drop. By default `drop-tail`."""


class PathSettings(Direction):
    name: str | None = None
    """The path in the inventory to use. Its `known` properties fill in the keys that you leave out.
    By default the inventory's only path, or the path called `default`."""
    back: Direction | None = None
    """What is different on the way back, from the far side to the near side. It takes the keys of
    the path itself, except `rtt`, `mtu` and `name`."""


def _properties(model: type[Model], prefix: str = "") -> Iterator[tuple[str, Property]]:
    for key, field in model.model_fields.items():
        yield from ((prefix + key, mark) for mark in field.metadata if isinstance(mark, Property))
        if (inner := model_within(field.annotation)) and issubclass(inner, Detailed):
            yield from _properties(inner, f"{key}.")


PROPERTIES = dict(_properties(PathProperties))


def _known_property(key: str) -> str:
    if key not in PROPERTIES:
        raise ValueError(f"a path has no property {key[:60]!r}; {suggest(key, PROPERTIES)}")
    return key


PropertyName = Annotated[str, AfterValidator(_known_property)]
WrittenPath = Annotated[
    PathSettings, short_form(lambda name: {"name": name}), Form("mapping or name")
]
