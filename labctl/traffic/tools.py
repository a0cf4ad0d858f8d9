"""The shape that every outside traffic generator has, and the generators by name."""

from pathlib import Path
from typing import Protocol

from labctl.plan.trial import Transfer
from labctl.spec.settings import Tool
from labctl.traffic import builtin, iperf2, iperf3


class Generator(Protocol):
    PROGRAM: str
    OWN_PROGRAMS: tuple[Path, ...]
    """Those of labctl's that its commands need on the hosts."""
    LINGER_S: float
    """How long after its margin its client is stopped."""
    SETUP_BYTES: int
    """What each stream is known to carry before its data."""

    def server(
        self, flow: Transfer, address: str, rtt_s: float, end_s: float
    ) -> list[str | int | float]: ...

    def client(
        self, flow: Transfer, source: str, address: str, seconds: float, margin_s: float
    ) -> str:
        """Shell that opens the streams, and sends from the flow's start, which is in $moment.

        It must send for `margin_s` longer than `seconds`: a closed socket has no counters.
        """

    def stop(self, flow: Transfer, name: str) -> str:
        """The shell that ends its server."""

    def data_ports(self, client_output: Path) -> set[int] | None:
        """The sender's ports that carry data; None if every connection does."""

    def own_rate(self, server_output: Path, streams: int, waited_s: float = 0) -> float | None:
        """The tool's own summary at the receiver, in bit/s, if it covers every stream.

        `waited_s` is how long before the flow's start its client was launched.
        """

    def complaint(self, output: Path) -> str:
        """What the tool said was wrong."""


GENERATORS: dict[Tool, Generator] = {"iperf2": iperf2, "iperf3": iperf3}


def program_of(flow: Transfer) -> str:
    return builtin.PROGRAM if flow.tool == "builtin" else GENERATORS[flow.tool].PROGRAM


def client_file(flow: Transfer) -> str:
    return f"{flow.name}-client"


def server_file(flow: Transfer) -> str:
    return f"{flow.name}-server"
