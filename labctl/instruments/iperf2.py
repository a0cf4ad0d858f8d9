"""iperf 2."""

from pathlib import Path

from labctl.emulators.shell import option
from labctl.plan.trial import Transfer

PROGRAM = "iperf"
_MARGIN_S = 0.25
# Large reads and writes mean few system calls.
_COMMON: list[str | int] = ["-y", "C", "-l", 2**20]


def server(flow: Transfer, address: str) -> list[str | int]:
    window = option("-w", flow.window_bytes)
    return [PROGRAM, "-s", "-B", address, "-p", flow.port, *window, *_COMMON]


def client(flow: Transfer, address: str, seconds: float) -> list[str | int]:
    return [
        *(PROGRAM, "-c", address, "-p", flow.port, "-P", flow.streams),
        *("-t", f"{sending_time(seconds):.2f}"),
        *option("-w", flow.window_bytes),
        *option("-Z", flow.kernel_algorithm),
        *_COMMON,
    ]


def sending_time(seconds: float) -> float:
    return seconds + _MARGIN_S


def data_ports(client_output: Path) -> set[int] | None:
    return None


def own_rate(server_output: Path) -> float | None:
    rows = [line.split(",") for line in server_output.read_text().splitlines()]
    streams = [row for row in rows if len(row) == 9 and row[8].isdecimal()]
    totals = [row for row in streams if row[5] == "-1"] or streams
    return float(totals[0][8]) if len(totals) == 1 else None


def complaint(output: Path) -> str:
    lines = Path(f"{output}.err").read_text(errors="replace").splitlines()
    return "; ".join(dict.fromkeys(line.strip() for line in lines if line.strip()))
