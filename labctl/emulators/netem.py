"""Rate, buffer, delay and loss on a Linux host in the middle of the path.

    senders -> ifb: rate, buffer -> receiver ports: half the delay, loss -> receivers
    senders <- sender ports: half the delay <------------------------------ receivers

Rate and delay are separate stages because netem's limit counts the packets being delayed too.
The queue of a steady drop-tail link is a netem. That fixes each packet's departure as it arrives,
so a rate that changes, and any other kind of queue, is a tbf with the queue under it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from labctl.plan.trial import ETHERNET_FRAMING, METHOD, Event, Link
from labctl.shell import command, set_offloads
from labctl.spec.topology import Netem

_ETHERNET_HEADER = 14
UNSEEN_FRAMING = ETHERNET_FRAMING - _ETHERNET_HEADER  # a qdisc counts the header itself
_NEVER_FULL = 10_000_000
_TIMER_SLACK_S = 100e-6
_ROUNDING_TOLERANCE = 0.0005
# Where sender and emulator share a kernel, a queued packet still counts against its socket, and
# TCP Small Queues holds the sender back. A netem with a rate releases it; this rate takes no time.
_RELEASE = f"netem limit {_NEVER_FULL} rate 1000tbit"
_UNDER_RELEASE = ("parent", "1:1", "handle", "2:")
ALL_MODULES = {"act_mirred", "act_police", "ifb", "sch_fq_codel", "sch_netem", "sch_tbf"}


class Stage(NamedTuple):
    """A qdisc of some devices."""

    devices: list[str]
    kind: str
    options: list[str]
    rate_bps: int | None = None
    delay_s: float = 0.0
    loss: float = 0.0
    place: tuple[str, ...] = ("root",)


def stages(
    path: Netem, link: Link, bare_rtt_s: float, events: Sequence[Event] = (), method: int = METHOD
) -> dict[str, Stage]:
    """Those that the link needs, now or after one of the events."""
    link, found = link.to_emulate(bare_rtt_s), {}
    if link.rate_bps:
        is_steady = method == 1 or not any(event.rate_bps for event in events)
        rate_bps = link.rate_bps if method == 1 else attainable_bps(link)
        found["queue"] = _queue(path, link, rate_bps, is_steady)
    delay_s, loss = max(link.rtt_s or 0, path.least_rtt_s) / 2, link.loss or 0
    delay_changes = any(event.rtt_s is not None for event in events)
    delay = ["limit", str(_NEVER_FULL), "delay", _time(delay_s)]
    # Without a rate, jitter or a shortened delay would reorder.
    in_order = ["rate", "1tbit"]
    if delay_s or loss or delay_changes or any(event.loss is not None for event in events):
        losing = ["loss", f"{loss * 100:.10f}%"] if loss else []
        options = delay + losing + in_order * delay_changes
        found["forward"] = Stage(path.receiver_ports, "netem", options, None, delay_s, loss)
    if delay_s or delay_changes:
        jitter = [_time(path.ack_jitter_s)] if path.ack_jitter_s else []
        options = delay + jitter + in_order * (delay_changes or bool(jitter))
        found["back"] = Stage(path.sender_ports, "netem", options, None, delay_s)
    return found


def prepare(path: Netem, link: Link, bare_rtt_s: float, events: Sequence[Event] = ()) -> list[str]:
    """The middle host's commands."""
    lines, needed = [], stages(path, link, bare_rtt_s, events)
    for port in path.ports:
        if link.mtu:
            lines.append(command("set_mtu", port, link.mtu))
        # Coalesced packets would be queued and lost as one.
        lines.append(set_offloads(port, {"gro": False, "lro": False}))
    lines += [command("await_carrier", port) for port in path.ports]
    queue = needed.pop("queue", None)
    if queue:
        lines += _bottleneck(path, link, queue)
    elif any(event.drop for event in events):
        lines += [command("add_qdisc", port, "ingress") for port in path.sender_ports]
    for stage in needed.values():
        lines += [command("add_qdisc", d, "root", "netem", *stage.options) for d in stage.devices]
    return lines


def modules(link: Link, events: Sequence[Event]) -> set[str]:
    """What the middle host's kernel must have."""
    needed = {"sch_netem"}
    if link.rate_bps and "rate" in link.emulated:
        needed |= {"ifb", "act_mirred"}
    if link.queue != "drop-tail":
        needed |= {"sch_tbf", f"sch_{link.queue}"}
    if any(event.rate_bps for event in events):
        needed.add("sch_tbf")
    if any(event.drop for event in events):
        needed.add("act_police")
    return needed


def change(before: dict[str, Stage], after: dict[str, Stage]) -> list[str]:
    """In place, so that no queued packet is lost."""
    return [
        command("tc", "qdisc", "change", "dev", device, *stage.place, stage.kind, *stage.options)
        for name, stage in after.items()
        if stage != before[name]
        for device in stage.devices
    ]


def ethertype(link: Link) -> str:
    return "ipv6" if link.ipv6 else "ip"


def attainable_bps(link: Link) -> int:
    """The kernel rounds a packet's time down to whole nanoseconds, which would exceed the rate."""
    assert link.rate_bps
    bits = (link.packet_bytes + ETHERNET_FRAMING) * 8
    exact_ns = bits * 1e9 / link.rate_bps
    if exact_ns % 1 <= exact_ns * _ROUNDING_TOLERANCE:
        return link.rate_bps
    return int(bits * 1e9 / (math.ceil(exact_ns) + 0.001))


def burst_bytes(link: Link, rate_bps: int) -> int:
    """Of a tbf."""
    return max(2 * (link.packet_bytes + ETHERNET_FRAMING), round(rate_bps / 8 * _TIMER_SLACK_S))


def _queue(path: Netem, link: Link, rate_bps: int, is_steady: bool) -> Stage:
    if link.queue == "drop-tail" and is_steady:
        options = f"rate {rate_bps}bit {UNSEEN_FRAMING} limit {link.buffer_packets}"
        return Stage([path.bottleneck], "netem", options.split(), rate_bps)
    # At each change, tbf hands its limit to a pfifo under it, which takes that for packets.
    burst, limit = burst_bytes(link, rate_bps), link.buffer_packets
    options = f"rate {rate_bps}bit overhead {UNSEEN_FRAMING} burst {burst} limit {limit}"
    return Stage([path.bottleneck], "tbf", options.split(), rate_bps, place=_UNDER_RELEASE)


def _bottleneck(path: Netem, link: Link, queue: Stage) -> list[str]:
    add = f"tc qdisc add dev {path.bottleneck}"
    lines = [f"add_link {path.bottleneck} ifb"]
    if queue.kind == "netem":
        lines.append(f"{add} root handle 1: {command(queue.kind, *queue.options)}")
    else:
        lines += [
            f"{add} root handle 1: {_RELEASE}",
            f"{add} {command(*queue.place, queue.kind, *queue.options)}",
            f"{add} parent 2:1 {_under_tbf(link)}",
        ]
    redirect = f"u32 match u32 0 0 action mirred egress redirect dev {path.bottleneck}"
    for port in path.sender_ports:
        lines.append(command("add_qdisc", port, "ingress"))
        lines.append(
            f"{command('tc', 'filter', 'add', 'dev', port)} parent ffff: "
            f"protocol {ethertype(link)} {redirect}"
        )
    return lines


def _under_tbf(link: Link) -> str:
    if link.queue == "drop-tail":
        return f"pfifo limit {link.buffer_packets}"
    quantum = link.packet_bytes + _ETHERNET_HEADER
    return f"fq_codel limit {link.buffer_packets} quantum {quantum} memory_limit {2**30}"


def _time(seconds: float) -> str:
    return f"{seconds * 1e6:.3f}us"
