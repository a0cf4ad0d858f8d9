"""iperf3. Trials of method 1 have its output as JSON, and later ones as text."""

import json
import math
import re
from pathlib import Path
from typing import Any

from labctl.plan.trial import Transfer
from labctl.shell import command, option

PROGRAM = "iperf3"
_HOLD = Path(__file__).with_name("hold.py")
OWN_PROGRAMS: tuple[Path, ...] = (_HOLD,)
SETUP_BYTES = 37  # its cookie
# It is stopped rather than left to end, since it then spins until the queue has drained.
LINGER_S = 0.25
# The server goes first: one that hears of its client's end reports a wrong time, and so rate.
_SERVERS_LINGER_S = 0.25
_SPARE_S = 5
_DELAYED_ACK_S = 0.05
_HARMLESS = ("iperf3: interrupt", "iperf3: error - the server has terminated")
_COMMON: list[str | int] = ["-f", "k", "-i", 0]


def server(flow: Transfer, address: str, rtt_s: float, end_s: float) -> list[str | int | float]:
    # Its word to begin must be waiting for the client. Older versions send that in two parts.
    release_s = flow.start_s - 1.5 * rtt_s - _DELAYED_ACK_S
    listen = [PROGRAM, "-s", "--one-off", "-B", address]
    return [*_held(flow, release_s, end_s + _SERVERS_LINGER_S), *listen, "-p", flow.port, *_COMMON]


def client(flow: Transfer, source: str, address: str, seconds: float, margin_s: float) -> str:
    return command(
        *_held(flow, flow.start_s, flow.start_s + seconds + margin_s + LINGER_S),
        *(PROGRAM, "-c", address, "-B", source, "-p", flow.port, "-P", flow.streams),
        *("-t", math.ceil(seconds) + _SPARE_S),
        *option("-w", flow.grantable_window_bytes),
        *option("-C", flow.kernel_algorithm),
        *_COMMON,
    )


def _held(flow: Transfer, until_s: float, end_s: float) -> list[str | int | float]:
    return ["python3", "-I", "-S", _HOLD.name, until_s, end_s, flow.streams, "stdbuf", "-oL"]


def stop(flow: Transfer, name: str) -> str:
    return command("stop", name)


def data_ports(client_output: Path) -> set[int] | None:
    """Its control connection goes to the same port, and is not among these."""
    if document := _document(client_output):
        return {stream["local_port"] for stream in document.get("start", {}).get("connected", [])}
    return set(map(int, re.findall(r" port (\d+) connected to ", client_output.read_text())))


def own_rate(server_output: Path, streams: int, waited_s: float = 0) -> float | None:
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


def complaint(output: Path) -> str:
    said = _document(output).get("error") or Path(f"{output}.err").read_text(errors="replace")
    lines = [line for line in str(said).splitlines() if line and not line.startswith(_HARMLESS)]
    if "socket buffer size not set" in str(said):
        lines.append("for this window, raise net.core.wmem_max and rmem_max under 'tuning'")
    return "; ".join(lines)


def _document(output: Path) -> dict[str, Any]:
    try:
        # Some versions print the document twice.
        document: dict[str, Any] = json.JSONDecoder().raw_decode(output.read_text())[0]
    except ValueError:
        return {}
    return document
