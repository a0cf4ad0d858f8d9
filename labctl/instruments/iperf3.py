"""iperf3."""

import json
import math
from pathlib import Path
from typing import Any

from labctl.emulators.shell import command, option
from labctl.plan.trial import Transfer

PROGRAM = "iperf3"
_MARGIN_S = 0.1
_COMMON: list[str | int] = ["--json", "-i", 0]


def server(flow: Transfer, address: str) -> list[str | int]:
    return [PROGRAM, "-s", "--one-off", "-B", address, "-p", flow.port, *_COMMON]


def client(flow: Transfer, source: str, address: str, seconds: float) -> list[str | int]:
    return [
        *(PROGRAM, "-c", address, "-B", source, "-p", flow.port, "-P", flow.streams),
        *("-t", int(sending_time(seconds))),
        *option("-w", flow.window_bytes),
        *option("-C", flow.kernel_algorithm),
        *_COMMON,
    ]


def sending_time(seconds: float) -> float:
    return math.ceil(seconds + _MARGIN_S)  # it takes whole seconds only


def stop(flow: Transfer, name: str) -> str:
    return command("stop", name)


def data_ports(client_output: Path) -> set[int] | None:
    """Its control connection goes to the same port, and is not among these."""
    connected = _document(client_output).get("start", {}).get("connected", [])
    return {stream["local_port"] for stream in connected}


def own_rate(server_output: Path, streams: int) -> float | None:
    rate = _document(server_output).get("end", {}).get("sum_received", {}).get("bits_per_second")
    return float(rate) if rate else None


def complaint(output: Path) -> str:
    said = _document(output).get("error") or Path(f"{output}.err").read_text(errors="replace")
    return str(said).strip()


def _document(output: Path) -> dict[str, Any]:
    try:
        # Some versions print the document twice.
        document: dict[str, Any] = json.JSONDecoder().raw_decode(output.read_text())[0]
    except ValueError:
        return {}
    return document
