"""The idle path's round trip and MTU."""

import math
import re
from pathlib import Path

from labctl.emulators.shell import command
from labctl.plan.trial import Link

PROBE_BYTES = 84
_IP_AND_ICMP_HEADERS = 28


def probe(link: Link, receiver: str, address: str) -> list[str]:
    # With -w, ping goes on until enough replies are in, so random loss does not spoil it.
    patience = math.ceil((3 + 2 * (link.rtt_s or 0)) / (1 - (link.loss or 0)))
    ping = ["ping", "-n", "-c", "1", "-i", "0.2", "-w", str(min(patience, 10))]
    lines = [f"{command('ip', 'route', 'get', address)} >{command(f'raw/route-{receiver}')}"]
    if link.mtu:
        full_size = command(*ping, "-Mdo", "-s", link.mtu - _IP_AND_ICMP_HEADERS, address)
        lines.append(f"{full_size} &>{command(f'raw/mtu-{receiver}')} || true")
    complaint = command("fail", f"no reply from {receiver} at {address}; check the test network")
    thrice = f"for _ in 1 2 3; do {command(*ping, address)} || {complaint}; done"
    return [*lines, f"{thrice} >{command(f'raw/ping-{receiver}')}"]


def least_rtt_s(raw: Path, receiver: str) -> float:
    times = re.findall(r"min/avg/max\S* = ([0-9.]+)/", (raw / f"ping-{receiver}").read_text())
    if not times:
        raise ValueError(f"ping-{receiver} has no summary")
    return round(min(map(float, times)) / 1000, 6)


def full_size_passed(raw: Path, receiver: str) -> bool:
    return " bytes from " in (raw / f"mtu-{receiver}").read_text()
