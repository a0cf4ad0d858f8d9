"""A testbed's hosts and path, as bundles need to know them."""

from typing import Literal

from pydantic import Field

from labctl.spec.validation import Model


class Host(Model):
    interface: str
    address: str
    cpus: str | None = None
    kernel: str | None = None
    """The release that it is known to be running, where that could change."""


class Code(Model):
    """A recipe's C file, as a sender runs it."""

    recipe: str
    algorithm: str
    file: str
    sha256: str
    built_in: bool
    """Whether it is part of the host's kernel, and not a module."""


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
    bottleneck: str = "labctl0"
    """The device that is made to hold the queue."""

    @property
    def ports(self) -> list[str]:
        return self.sender_ports + self.receiver_ports


class Command(Model):
    """A device that the user's own commands drive."""

    emulator: Literal["command"] = "command"
    host: str
    apply: str
    reset: str
    change: str = ""


class Unscripted(Model):
    """A path that a person sets, or nobody."""

    emulator: Literal["manual", "none"]
    host: None = None


class Topology(Model):
    hosts: dict[str, Host]
    path: Netem | Command | Unscripted = Field(discriminator="emulator")
    mtu: int = 1500
    """The least that the hosts' interfaces have before a trial."""
    bare_rtt_s: float = 0.0
    """The round trip before the emulator adds to it."""
    launch_s: float | None = None
    """How long the hosts need to start a flow's program, once that is known."""
    others: list["Topology"] = []
    """The same for each further path, with the interfaces and addresses that are on it."""
    code: dict[str, list[Code]] = {}
    """By real host, for all paths."""

    @property
    def paths(self) -> list["Topology"]:
        return [self, *self.others]

    def idle_rtt_s(self, asked_s: float | None) -> float:
        """What to expect of the first path."""
        return max(asked_s or 0, self.bare_rtt_s)

    @property
    def emulator_hosts(self) -> list[str]:
        return [each.path.host for each in self.paths if each.path.host]

    @classmethod
    def joining(cls, paths: list["Topology"]) -> "Topology":
        return paths[0].model_copy(update={"others": paths[1:]})
