"""The idle path's round trip and MTU."""

import math
import re

from labctl.emulators.shell import command
from labctl.plan.trial import Link

PROBE_BYTES = 84
_IP_AND_ICMP_HEADERS = 28
_SWITCH_PORT_WAKING_S = 40  # spanning tree, after a link has dropped for a new MTU


def once(address: str, patience_s: int, *options: str | int) -> str:
    # With -w, ping goes on until a reply is in, so random loss does not spoil it.
    return command("ping", "-n", "-c", 1, "-i", 0.2, "-w", patience_s, *options, address)


def full_size(address: str, mtu: int, patience_s: int) -> str:
    return once(address, patience_s, "-Mdo", "-s", mtu - _IP_AND_ICMP_HEADERS)


def probe(link: Link, receiver: str, address: str) -> list[str]:
    patience_s = min(10, math.ceil((3 + 2 * (link.rtt_s or 0)) / (1 - (link.loss or 0))))
    complaint = command("fail", f"no reply from {receiver} at {address}; check the test network")
    route, mtu, rtt = (command(f"raw/{kind}-{receiver}") for kind in ("route", "mtu", "ping"))
    return [
        f"{command('ip', 'route', 'get', address)} >{route}",
        f"{once(address, _SWITCH_PORT_WAKING_S)} >/dev/null || {complaint}",
        f"{full_size(address, link.packet_bytes, patience_s)} &>{mtu} || true",
        f"for _ in 1 2 3; do {once(address, patience_s)} || {complaint}; done >{rtt}",
    ]


def least_rtt_s(output: str) -> float:
    times = re.findall(r"min/avg/max\S* = ([0-9.]+)/", output)
    if not times:
        raise ValueError("ping gave no summary")
    return round(min(map(float, times)) / 1000, 6)


def route_interface(route: str) -> str:
    """From what `ip route get` printed."""
    return "".join(re.findall(r" dev (\S+)", route)[:1])


def replied(output: str) -> bool:
    return " bytes from " in output
