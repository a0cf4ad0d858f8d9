"""iperf3. Trials of method 1 have its output as JSON, and later ones as text."""

import json
import math
import re
from pathlib import Path
from typing import Any

from labctl.parts.tool import Handshake
from labctl.plan.flow import Flow
from labctl.shell import command, option
from labctl.traffic.job import Job
from labctl.traffic.socket_tool import SocketTool

_HOLD = Path(__file__).with_name("hold.py")
# The server goes first: one that hears of its client's end reports a wrong time, and so rate.
_SERVERS_LINGER_S = 0.25
_SPARE_S = 5
_CONTROL_ROUND_TRIPS = 4
_LARGEST_WINDOW = 2**29
_DELAYED_ACK_S = 0.05
_HARMLESS = ("iperf3: interrupt", "iperf3: error - the server has terminated")
_COMMON: list[str | int] = ["-f", "k", "-i", 0]


class Iperf3(SocketTool):
    name = program = "iperf3"
    files = (_HOLD,)
    takes = ("algorithm", "window", "streams")
    lab_s_per_s = 0.45
    setup_bytes = 37  # its cookie

    def refusal(self, flow: Flow) -> tuple[str, str] | None:
        if (flow.window_bytes or 0) > _LARGEST_WINDOW:
            return "window", "iperf3 takes no window above 512M; lower it, or use 'tool: iperf2'"
        return None

    def handshake(self, flow: Flow) -> Handshake:
        round_trips = flow.streams + _CONTROL_ROUND_TRIPS
        return Handshake(round_trips, packets=2 * round_trips, is_serial=True)

    def server(self, job: Job) -> list[str | float]:
        # Its word to begin must be waiting for the client. Older versions send that in two parts.
        release_s = job.flow.start_s - 1.5 * job.rtt_s - _DELAYED_ACK_S
        held = _held(job.flow, release_s, job.setup.duration_s + _SERVERS_LINGER_S)
        listen = [self.program, "-s", "--one-off", "-B", job.target]
        return [*held, *listen, "-p", job.flow.port, *_COMMON]

    def client(self, job: Job) -> str:
        # It is stopped rather than left to end, since it then spins until the queue has drained.
        flow, stop_s = job.flow, job.setup.duration_s + job.margin_s + self.linger_s
        return command(
            *_held(flow, flow.start_s, stop_s),
            *(self.program, "-c", job.target, "-B", job.source),
            *("-p", flow.port, "-P", flow.streams, "-t", math.ceil(job.seconds) + _SPARE_S),
            *option("-w", flow.grantable_window_bytes),
            *option("-C", flow.kernel_algorithm),
            *_COMMON,
        )

    def data_ports(self, client_output: Path) -> set[int] | None:
        """Its control connection goes to the same port, and is not among these."""
        if document := _document(client_output):
            return {
                stream["local_port"] for stream in document.get("start", {}).get("connected", [])
            }
        return set(map(int, re.findall(r" port (\d+) connected to ", client_output.read_text())))

    def own_rate(self, server_output: Path, streams: int, waited_s: float = 0) -> float | None:
        """The server was held for most of the wait, and does not count it."""
        if document := _document(server_output):
            rate = document.get("end", {}).get("sum_received", {}).get("bits_per_second")
            return float(rate) if rate else None
        if "iperf3: the client has terminated" in Path(f"{server_output}.err").read_text(
            errors="replace"
        ):
            return None
        totals = re.findall(r"([0-9.]+) Kbits/sec +receiver$", server_output.read_text(), re.M)
        return float(totals[-1]) * 1000 or None if totals else None

    def complaint(self, output: Path) -> str:
        said = _document(output).get("error") or Path(f"{output}.err").read_text(errors="replace")
        lines = [line for line in str(said).splitlines() if line and not line.startswith(_HARMLESS)]
        if "socket buffer size not set" in str(said):
            lines.append("for this window, raise net.core.wmem_max and rmem_max under 'tuning'")
        return "; ".join(lines)


def _held(flow: Flow, until_s: float, end_s: float) -> list[str | int | float]:
    return ["python3", "-I", "-S", _HOLD.name, until_s, end_s, flow.streams, "stdbuf", "-oL"]


def _document(output: Path) -> dict[str, Any]:
    try:
        # Some versions print the document twice.
        document: dict[str, Any] = json.JSONDecoder().raw_decode(output.read_text())[0]
    except ValueError:
        return {}
    return document


PARTS = [Iperf3()]
