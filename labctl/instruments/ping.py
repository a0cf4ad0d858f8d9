"""The idle path's round trip and MTU, and the round trip under load."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from labctl.errors import TrialError
from labctl.plan.trial import PING_BYTES, Setup
from labctl.shell import command

_ICMP_HEADER = 8
_SENDERS_QUEUE_PACKETS, _LONGEST_DRAINING_S = 1000, 60
SWITCH_PORT_WAKING_S = 40  # spanning tree, after a link has dropped for a new MTU
_CHANCE_OF_NO_REPLY, _MOST_TRIES = 1e-6, 2000


class _Pacing(NamedTuple):
    interval_s: float
    patience_s: int


def once(address: str, patience_s: int, *options: str | int, interval_s: float = 0.2) -> str:
    # With -w, ping goes on until a reply is in, so random loss does not spoil it.
    return command("ping", "-n", "-c", 1, "-i", interval_s, "-w", patience_s, *options, address)


def full_size(address: str, mtu: int, patience_s: int, interval_s: float = 0.2) -> str:
    payload = mtu - (40 if ":" in address else 20) - _ICMP_HEADER
    return once(address, patience_s, "-Mdo", "-s", payload, interval_s=interval_s)


def file_name(kind: str, receiver: str, place: int) -> str:
    """`place` is the path's, among the trial's."""
    return f"{kind}-{receiver}@{place}" if place else f"{kind}-{receiver}"


def probe(path: Setup, rtt_s: float, receiver: str, address: str, place: int) -> list[str]:
    small, large = _pacings(path, rtt_s)
    complaint = command("fail", f"no reply from {receiver} at {address}; check the test network")
    kinds = ("route", "mtu", "ping")
    route, mtu, rtt = (command(f"raw/{file_name(kind, receiver, place)}") for kind in kinds)
    timed = once(address, small.patience_s, interval_s=small.interval_s)
    size = path.link.packet_bytes
    whole = full_size(address, size, large.patience_s, large.interval_s)
    too_large = command(
        "fail",
        f"a {size}-byte packet does not reach {receiver}; raise the MTU of each switch port and "
        "router on the way, or lower 'mtu'",
    )
    return [
        f"{command('ip', 'route', 'get', address)} >{route}",
        # ping gives up at the first failed ARP lookup, whatever its deadline.
        f"insist {SWITCH_PORT_WAKING_S} {timed} >/dev/null || {complaint}",
        f"for _ in 1 2 3; do {timed} || {complaint}; done >{rtt}",
        f"{forget_path_mtus(address)} # a router's old complaint would be believed for minutes",
        # Last, so that no other sender's timed pings wait behind it.
        f"{whole} &>{mtu} || {'true' if 'mtu' in path.waive else too_large}",
    ]


def forget_path_mtus(address: str) -> str:
    return f"echo 1 2>/dev/null >/proc/sys/net/ipv{6 if ':' in address else 4}/route/flush || true"


def longest_probe_s(path: Setup, rtt_s: float) -> int:
    small, large = _pacings(path, rtt_s)
    return SWITCH_PORT_WAKING_S + 5 * small.patience_s + large.patience_s


def _pacings(path: Setup, rtt_s: float) -> Iterator[_Pacing]:
    """For small pings and full-size ones. Each waits for the last, so that none queues."""
    link = path.link
    loss = link.round_trip_loss
    tries = math.ceil(math.log(_CHANCE_OF_NO_REPLY, loss)) if loss else 1
    for packet_bytes in (PING_BYTES + link.ip_header, link.packet_bytes):
        # Out and back through the sender's link and the bottleneck, behind the other senders'.
        on_the_wire_s = (3 + len(path.senders)) * link.wire_s(packet_bytes)
        interval_s = round(max(0.2, 1.1 * rtt_s + on_the_wire_s), 3)
        yield _Pacing(interval_s, math.ceil(3 + interval_s * min(tries + 1, _MOST_TRIES)))


def under_load(address: str, interval_s: float) -> list[str | float]:
    return ["ping", "-n", "-D", "-i", interval_s, address]


def await_queued(path: Setup, rtt_s: float, address: str) -> str:
    """One more ping follows those that still wait in a queue, so its reply comes after theirs."""
    return f"{once(address, longest_queued_s(path, rtt_s))} &>/dev/null || true"


def longest_queued_s(path: Setup, rtt_s: float) -> int:
    links = [link for _, link in path.links_over_time]
    packets = (path.link.buffer_packets or 0) + _SENDERS_QUEUE_PACKETS
    longest_rtt_s = max(rtt_s, *(link.rtt_s or 0 for link in links))
    draining_s = min(packets * links[-1].wire_s(path.link.packet_bytes), _LONGEST_DRAINING_S)
    return math.ceil(3 + longest_rtt_s + draining_s)


def replies(output: str, t0_ns: int) -> list[tuple[float, float]]:
    """When each answered ping was sent, from the trial's start, and its round trip."""
    found = re.findall(r"^\[([0-9.]+)\] .* time=([0-9.]+) ms$", output, re.M)
    timed = ((float(came) - t0_ns / 1e9, float(ms) / 1000) for came, ms in found)
    return sorted((came_s - rtt_s, rtt_s) for came_s, rtt_s in timed)


def least_rtt_s(output: str) -> float:
    times = re.findall(r"min/avg/max\S* = ([0-9.]+)/", output)
    if not times:
        raise TrialError("ping gave no summary")
    return round(min(map(float, times)) / 1000, 6)


def route_interface(route: str) -> str:
    """From what `ip route get` printed."""
    return "".join(re.findall(r" dev (\S+)", route)[:1])


def replied(output: str) -> bool:
    return " bytes from " in output
