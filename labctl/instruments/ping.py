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
    ping = ["ping", "-n", "-i", "0.2", "-w", str(min(patience, 20))]
    complaint = command("fail", f"no reply from {receiver} at {address}; check the test network")
    lines = [
        f"{command('ip', 'route', 'get', address)} >{command(f'raw/route-{receiver}')}",
        f"{command(*ping, '-c', 2, address)} >{command(f'raw/ping-{receiver}')} || {complaint}",
    ]
    if link.mtu:
        full_size = command(*ping, "-c", 1, "-M", "do", "-s", link.mtu - _IP_AND_ICMP_HEADERS)
        lines.append(f"{full_size} {command(address)} &>{command(f'raw/mtu-{receiver}')} || true")
    return lines


def least_rtt_s(raw: Path, receiver: str) -> float:
    summary = re.search(r"min/avg/max\S* = ([0-9.]+)/", (raw / f"ping-{receiver}").read_text())
    if summary is None:
        raise ValueError(f"ping-{receiver} has no summary")
    return round(float(summary[1]) / 1000, 6)


def full_size_passed(raw: Path, receiver: str) -> bool:
    return " bytes from " in (raw / f"mtu-{receiver}").read_text()
