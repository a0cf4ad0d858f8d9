"""An experiment's `path`.

A property is declared here alone. The schema, the plan, inventories' `sets` and `known`, the
`command` and `manual` emulators, the tables and the report all follow from that.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from labctl.parts.queue import Queue
from labctl.spec.fields import Delay, Mtu, Rate, Share, Size, short_form
from labctl.spec.part_names import NameOf
from labctl.spec.validation import Model, suggest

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


class PathProperties(Model):
    rate: Annotated[Rate | None, Property("rate_bps", " Mbit/s", 1e-6)] = None
    """The bottleneck's Ethernet wire rate."""
    access: Annotated[Rate | None, Property("access_bps", " Mbit/s", 1e-6)] = None
    """The wire rate of each sender's own link."""
    rtt: Annotated[Delay | None, Property("rtt_s", " ms", 1e3)] = None
    """The whole idle round trip."""
    buffer: Annotated[Size | None, Property("buffer_packets", " packets")] = None
    """The size of the bottleneck's queue; by default one BDP, and at least 64 packets."""
    mtu: Mtu | None = None
    """The MTU of every link; by default the tuning profile's."""
    loss: Annotated[Share | None, Property("loss", "%", 100)] = None
    """Random loss, from the near side to the far side only."""


class PathSettings(PathProperties):
    name: str | None = None
    """One of the inventory's paths, whose known properties fill in the rest."""
    queue: Annotated[str, NameOf(Queue)] = DEFAULT_QUEUE
    """How the bottleneck chooses what to send and what to drop."""


PROPERTIES = {
    key: mark
    for key, field in PathProperties.model_fields.items()
    for mark in field.metadata
    if isinstance(mark, Property)
}


def _known_property(key: str) -> str:
    if key not in PROPERTIES:
        raise ValueError(f"a path has no property {key[:60]!r}; {suggest(key, PROPERTIES)}")
    return key


PropertyName = Annotated[str, AfterValidator(_known_property)]
WrittenPath = Annotated[PathSettings, short_form(lambda name: {"name": name})]
