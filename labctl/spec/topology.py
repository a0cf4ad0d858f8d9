"""A testbed's hosts and path, as bundles need to know them."""

from typing import Literal

from labctl.spec.validation import Model


class Host(Model):
    interface: str
    address: str


class Netem(Model):
    """A Linux host in the middle of the path."""

    emulator: Literal["netem"] = "netem"
    host: str
    sender_ports: list[str]
    receiver_ports: list[str]
    least_rtt_s: float = 0.0
    """Added even when the experiment asks for less."""
    ack_jitter_s: float = 0.0
    shapes_access: bool = False
    """Whether the senders' own interfaces are slowed to the path's `access` rate."""


class Topology(Model):
    hosts: dict[str, Host]
    path: Netem
    bare_rtt_s: float = 0.0
    """The round trip before the emulator adds to it."""
