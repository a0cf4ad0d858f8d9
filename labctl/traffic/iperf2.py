"""iperf 2."""

from pathlib import Path

from labctl.plan.trial import Transfer
from labctl.shell import command, option

PROGRAM = "iperf"
OWN_PROGRAMS: tuple[Path, ...] = ()
SETUP_BYTES = 0  # its header differs by version
LINGER_S = 0.5  # it drains its send buffer before it reports
# Version 2.1 keeps -t in 32-bit microseconds, so a longer time can wrap to a short one. This one
# wraps to a negative time, which is ignored with a warning; the script's deadline then ends it.
_LONGEST_S, _NEVER_S = 2000, 200_000
_HARMLESS = ("set_itimer value invalid", "Waiting for server threads")
# -l: large reads and writes mean few system calls.
_COMMON: list[str | int] = ["-y", "C", "-l", 2**20]


def server(flow: Transfer, address: str, rtt_s: float, end_s: float) -> list[str | int | float]:
    window = option("-w", flow.grantable_window_bytes)
    listen = [PROGRAM, *_family(address), "-s", "-B", address]
    # Without -C, it would drop a stream whose first packet is long in coming, and wait for the
    # start by the sender's clock. With -C and no -t, it would stop listening after 10 s.
    return [*listen, "-p", flow.port, *window, *_COMMON, "-C", "-t", _NEVER_S]


def client(flow: Transfer, source: str, address: str, seconds: float, margin_s: float) -> str:
    sending = command(
        *(PROGRAM, *_family(address), "-c", address, "-B", source),
        *("-p", flow.port, "-P", flow.streams),
        *("-t", f"{seconds + margin_s:.2f}" if seconds < _LONGEST_S else _NEVER_S),
        *option("-w", flow.grantable_window_bytes),
        *option("-Z", flow.kernel_algorithm),
        *_COMMON,
    )
    return f'{sending} --txstart-time "${{moment:?}}"'


def _family(address: str) -> list[str]:
    return ["-V"] if ":" in address else []


def stop(flow: Transfer, name: str) -> str:
    return command("stop", name, flow.streams)  # it lingers for a second after its report


def data_ports(client_output: Path) -> set[int] | None:
    return None


def own_rate(server_output: Path, streams: int, waited_s: float = 0) -> float | None:
    """As in its [SUM] line, which it often omits: all bytes, over the longest stream's time."""
    rows = [line.split(",") for line in server_output.read_text().splitlines()]
    totals = [
        (int(row[7]) * 8, int(row[8]))
        for row in rows
        if len(row) == 9 and row[5] != "-1" and row[7].isdecimal() and row[8].isdecimal()
    ]
    longest_s = max((bits / rate for bits, rate in totals if rate), default=0) - waited_s
    if len(totals) != streams or longest_s <= 0:
        return None
    return sum(bits for bits, _ in totals) / longest_s


def complaint(output: Path) -> str:
    lines = Path(f"{output}.err").read_text(errors="replace").splitlines()
    return "; ".join(
        dict.fromkeys(line for line in lines if line and not line.startswith(_HARMLESS))
    )
