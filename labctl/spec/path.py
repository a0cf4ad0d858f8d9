"""An experiment's `path`.

A property is declared here alone. The schema, the plan, inventories' `sets` and `known`, the
`command` and `manual` emulators, the tables and the report all follow from that.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, Tag

from labctl.parts.queue import Queue
from labctl.spec.fields import Delay, Mtu, Rate, Share, Size, short_form, within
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
    """How many are lost in a row, on average."""


class Reorder(Detailed):
    rate: Share
    """The share of packets that are held back, and overtaken."""
    delay: Annotated[
        Annotated[Delay, within("10us", "2s")] | None, Property("reorder_delay_s", " ms", 1e3)
    ] = None
    """For how long; by default half the round trip."""


class Policer(Detailed):
    rate: Rate
    """The wire rate above which packets are dropped, with no queue."""
    burst: Annotated[Size | None, Property("policer_burst_bytes", " bytes")] = None
    """What may pass at once after a pause; by default 100 ms of its rate."""


class TracedRate(Model):
    trace: str = Field(min_length=1)
    """A file in Mahimahi's format, or a CSV of time and rate."""


class QueueSettings(Model):
    """Its other keys are the queue's parameters, such as target: 5ms."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Any] = Field(init=False)

    name: Annotated[str, NameOf(Queue)]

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
    """The bottleneck's Ethernet wire rate, or {trace: FILE}."""
    access: Annotated[Rate | None, Property("access_bps", " Mbit/s", 1e-6)] = None
    """The wire rate of each sender's own link."""
    rtt: Annotated[Delay | None, Property("rtt_s", " ms", 1e3)] = None
    """The whole idle round trip."""
    buffer: Annotated[Size | None, Property("buffer_packets", " packets")] = None
    """The size of the bottleneck's queue; by default one BDP, and at least 64 packets."""
    mtu: Mtu | None = None
    """The MTU of every link; by default the tuning profile's."""
    loss: Annotated[Loss | None, _ALONE, Property("loss", "%", 100)] = None
    """Random loss, in this direction only: a share, or {rate: 1%, burst: 5}."""
    jitter: Annotated[_Brief | None, Property("jitter_s", " ms", 1e3)] = None
    """The most by which a packet comes early or late, in this direction. It never reorders."""
    reorder: Annotated[Reorder | None, _ALONE, Property("reorder", "%", 100)] = None
    """Packets that come late, in this direction: a share, or {rate: 1%, delay: 3ms}."""
    aggregation: Annotated[_Brief | None, Property("aggregation_s", " ms", 1e3)] = None
    """Each direction releases its packets in batches, this far apart."""
    policer: Annotated[Policer | None, _ALONE, Property("policer_bps", " Mbit/s", 1e-6)] = None
    """Ahead of the bottleneck, in this direction: a rate, or {rate: 10Mbit, burst: 100kB}."""

    def stated(self) -> dict[str, Any]:
        """Those of PROPERTIES that have a value."""
        values: dict[str, Any] = {}
        for key, value in self:
            if isinstance(value, Detailed):
                values |= {f"{key}.{detail}": each for detail, each in value}
            values[key] = value.rate if isinstance(value, Detailed) else value
        return {key: values[key] for key in PROPERTIES if values.get(key) is not None}


class Direction(PathProperties):
    queue: Annotated[QueueSettings, short_form(lambda name: {"name": name})] = Field(
        default_factory=lambda: QueueSettings(name=DEFAULT_QUEUE)
    )
    """How the bottleneck chooses what to send, mark and drop: a name, or one with parameters."""


class PathSettings(Direction):
    name: str | None = None
    """One of the inventory's paths, whose known properties fill in the rest."""
    back: Direction | None = None
    """What is otherwise on the way from the far side to the near side."""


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
WrittenPath = Annotated[PathSettings, short_form(lambda name: {"name": name})]
