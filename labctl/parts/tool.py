"""A program that makes a flow's traffic."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from labctl.parts.part import Part

if TYPE_CHECKING:
    from labctl.plan.flow import Flow
    from labctl.traffic.figures import FlowFigures, RawFiles
    from labctl.traffic.job import Job


class Handshake(NamedTuple):
    """What it takes to open a flow's connections."""

    round_trips: int
    """0 if they are not opened ahead of the trial."""
    packets: int
    """That the sender must get across."""
    is_serial: bool = False
    """Whether each stream waits for the last, so that their delays add up."""


class Need(NamedTuple):
    """A command that a host must have, and the packages that bring it, where those are known."""

    command: str
    apt: str | None = None
    dnf: str | None = None


class Tool(Part, ABC):
    """`arm`, `ready`, `go` and `collect` give lines of shell for the sender or the receiver."""

    kind = "tool"
    program: str
    """What must be installed on both hosts."""
    version_option = "--version"
    files: tuple[Path | str, ...] = ()
    """Files and folders that are put beside the hosts' scripts."""
    protocols: tuple[str, ...] = ("tcp",)
    takes: tuple[str, ...] = ()
    """Which it honours of a flow's algorithm, window, streams, size, message, rate and stop."""
    algorithms: tuple[str, ...] = ()
    """Its own congestion controls, the default first. Without any, a flow's is the kernel's."""
    needs_root_for = ""
    fingerprint = ""
    """A digest of what it runs, if a run may not be resumed once that has changed."""
    is_default = True
    """Whether labctl may choose it for a flow that names no tool."""
    is_sampled = False
    """Whether labctl is to sample the kernel's counters of its sockets."""
    longest_wait_s = math.inf
    """Between opening its connections and sending."""
    lab_s_per_s = 0.01
    """The wall time that its timers cost the virtual lab, for the forecast."""
    lab_s_per_packet = 0.0
    """The same for each packet, if the program and not the kernel handles them."""

    @property
    def needs(self) -> list[Need]:
        return [Need(self.program, apt=self.program)]

    def mistake(self) -> str | None:
        if not isinstance(getattr(self, "program", None), str):
            return "give it a 'program'"
        if any(isinstance(each, str | Path) for each in (self.files, self.takes, self.protocols)):
            return "its files, takes and protocols are lists, even of one"
        return None

    def refusal(self, flow: "Flow") -> tuple[str, str] | None:
        """A key of the flow whose value it cannot take, and the problem with its cure."""
        return None

    def handshake(self, flow: "Flow") -> Handshake:
        return Handshake(round_trips=1, packets=flow.streams)

    def prepare(self, job: "Job", host: str) -> list[str]:
        """Change the host, after journalling with `undo` how to change it back."""
        return []

    @abstractmethod
    def arm(self, job: "Job", host: str) -> list[str]:
        """Start what must listen, in the background."""

    @abstractmethod
    def ready(self, job: "Job", host: str) -> list[str]:
        """Wait until it does."""

    @abstractmethod
    def go(self, job: "Job", host: str) -> list[str]:
        """Make the traffic, in the background. The phase waits for it."""

    def collect(self, job: "Job", host: str) -> list[str]:
        """End what still runs."""
        return []

    @abstractmethod
    def measure(self, job: "Job", files: "RawFiles") -> "FlowFigures":
        """Raises TrialError if the flow has no trustworthy count of bytes."""
