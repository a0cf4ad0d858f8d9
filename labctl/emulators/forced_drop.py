"""Drop a set number of one TCP flow's full-size packets, as they enter a netem host.

A policer drops the packets that fit its bucket and passes the rest. The bucket holds just those
packets, and the policer is removed long before it has room for another.
"""

import re

from labctl.plan.flow import FIRST_PORT
from labctl.plan.trial import Event, Link
from labctl.shell import command
from labctl.spec.topology import Emulation

_REFILL_S = 200  # tc cannot express much longer
_LEAST_WAIT_S, _LONGEST_WAIT_S = 1.0, 4.0


def begin(path: Emulation, link: Link, event: Event) -> list[str]:
    port, size = FIRST_PORT + event.flow, link.packet_bytes
    ip, length = ("ip6", f"{size - 40} 0xffff at 4") if link.ipv6 else ("ip", f"{size} 0xffff at 2")
    match = f"match {ip} protocol 6 0xff match {ip} dport {port} 0xffff match u16 {length}"
    bucket = event.drop * size + size // 2
    police = f"rate {bucket * 8 // _REFILL_S}bit burst {bucket} mtu 128k"
    rule = f"u32 {match} action police {police} conform-exceed continue/drop"
    return [
        f"{_filter('add', device, event)} protocol {ethertype(link)} {rule}"
        for device in path.sender_ports
    ]


def wait_s(rtt_s: float) -> float:
    """How long the flow has to send those packets."""
    return min(max(_LEAST_WAIT_S, 4 * rtt_s), _LONGEST_WAIT_S)


def end(path: Emulation, event: Event, output: str) -> list[str]:
    return [
        line
        for device in path.sender_ports
        for line in (f"{_filter('show', device, event)} >>{output}", _filter("del", device, event))
    ]


def dropped_packets(output: str) -> int:
    return sum(map(int, re.findall(r"\(dropped ([0-9]+)", output)))


def ethertype(link: Link) -> str:
    return "ipv6" if link.ipv6 else "ip"


def _filter(verb: str, device: str, event: Event) -> str:
    # Each event has a priority of its own, ahead of the redirection to the bottleneck.
    place = ("dev", device, "parent", "ffff:", "prio", event.index + 1)
    return command("tc", "-s", "filter", verb, *place)
