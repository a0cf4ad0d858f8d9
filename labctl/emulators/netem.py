"""Rate, buffer, delay and loss on a Linux host in the middle of the path.

    senders -> ifb: rate, buffer -> receiver ports: half the delay, loss -> receivers
    senders <- sender ports: half the delay <------------------------------ receivers

Rate and delay are separate stages because netem's limit counts the packets being delayed too.
The queue of a steady drop-tail link is a netem. That fixes each packet's departure as it arrives,
so a rate that changes, and any other kind of queue, is a tbf with the queue under it.

A link that leads back gets a queue of its own. Its delay is already there, as that of the answers.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

from labctl.emulators import events, forced_drop, qdiscs
from labctl.parts import registry
from labctl.parts.emulator import Emulator, Step
from labctl.parts.queue import Queue
from labctl.plan.expected import Expected, ExpectedStage
from labctl.plan.trial import ETHERNET_FRAMING, Event, Link, Setup
from labctl.shell import command, set_offloads
from labctl.spec.lab_variables import NamedPath
from labctl.spec.path import DEFAULT_QUEUE
from labctl.spec.topology import Emulation, Topology

_ETHERNET_HEADER = 14
UNSEEN_FRAMING = ETHERNET_FRAMING - _ETHERNET_HEADER  # a qdisc counts the header itself
_NEVER_FULL = 10_000_000
_TIMER_SLACK_S = 100e-6
_ROUNDING_TOLERANCE = 0.0005
# Where sender and emulator share a kernel, a queued packet still counts against its socket, and
# TCP Small Queues holds the sender back. A netem with a rate releases it; this rate takes no time.
_RELEASE = f"netem limit {_NEVER_FULL} rate 1000tbit"
_UNDER_RELEASE = ("parent", "1:1", "handle", "2:")
# Without a rate, jitter or a shortened delay would reorder.
_IN_ORDER = ("rate", "1tbit")
_ALL_MODULES = {"act_mirred", "act_police", "ifb", "sch_fq_codel", "sch_netem", "sch_tbf"}


class Stage(NamedTuple):
    """A qdisc of some devices: what it is to do, and how tc is told so."""

    meant: ExpectedStage
    options: list[str]
    place: tuple[str, ...] = ("root",)

    @property
    def words(self) -> list[str]:
        return [*self.place, self.meant.kind, *self.options]


class Netem(Emulator):
    name = "netem"
    required_keys = ("host", "sender_ports", "receiver_ports")
    shapes_both_ways = chooses_queue = drops_on_request = True

    def settable(self, path: NamedPath) -> Collection[str]:
        return ("rate", "rtt", "buffer", "loss")

    def changeable(self, path: NamedPath) -> Collection[str]:
        return ("rate", "rtt", "loss")

    def kernel_modules(self, setup: Setup | None) -> set[str]:
        if setup is None:
            return set(_ALL_MODULES)
        link, needed = setup.link, {"sch_netem"}
        if link.rate_bps and "rate" in link.emulated:
            needed |= {"ifb", "act_mirred"}
        if _needs_tbf(setup):
            needed |= {"sch_tbf", *_queue_of(link).modules}
        if any(event.drop for event in setup.events):
            needed.add("act_police")
        return needed

    def prepare(self, setup: Setup, topology: Topology) -> list[str]:
        link, path = setup.link, topology.path
        lines = [] if link.is_back else _ports(path, link)
        stages = _stages(setup, topology, link)
        if queue := stages.pop("queue", None):
            lines += _bottleneck(path, link, queue)
        elif any(event.drop for event in setup.events):
            lines += [command("add_qdisc", port, "ingress") for port in path.sender_ports]
        for stage in stages.values():
            lines += [command("add_qdisc", device, *stage.words) for device in stage.meant.devices]
        return lines

    def change(self, setup: Setup, topology: Topology, event: Event) -> list[str]:
        """In place, so that no queued packet is lost."""
        before, after = (_stages(setup, topology, link) for link in setup.around(event))
        lines = [
            command("tc", "qdisc", "change", "dev", device, *stage.words)
            for name, stage in after.items()
            if stage != before[name]
            for device in stage.meant.devices
        ]
        if event.drop:
            lines += forced_drop.begin(topology.path, setup.link, event)
        return lines

    def record(self, setup: Setup, topology: Topology, event: Event) -> list[Step]:
        name = events.file_name(event)
        steps = [(event.at_s, [qdiscs.record(name)])]
        if event.drop:
            wait_s = forced_drop.wait_s(setup.link_at(event.at_s))
            ending = forced_drop.end(topology.path, event, f"raw/{name}-drops")
            steps.append((min(event.at_s + wait_s, setup.duration_s), ending))
        return steps

    def expected(self, setup: Setup, topology: Topology) -> Expected:
        links = [setup.link, *(setup.around(event)[1] for event in setup.events)]
        states = [_stages(setup, topology, link) for link in links]
        may_drop = [topology.path.bottleneck]
        if any(link.loss for link in links):
            may_drop += topology.path.receiver_ports
        return Expected(
            states=[[stage.meant for stage in state.values()] for state in states],
            is_sampled="queue" in states[0],
            may_drop=may_drop,
        )


def attainable_bps(link: Link) -> int:
    """The kernel rounds a packet's time down to whole nanoseconds, which would exceed the rate."""
    assert link.rate_bps
    bits = (link.packet_bytes + ETHERNET_FRAMING) * 8
    exact_ns = bits * 1e9 / link.rate_bps
    if exact_ns % 1 <= exact_ns * _ROUNDING_TOLERANCE:
        return link.rate_bps
    return int(bits * 1e9 / (math.ceil(exact_ns) + 0.001))


def _stages(setup: Setup, topology: Topology, state: Link) -> dict[str, Stage]:
    """Those that the link needs in this state, or in another that its events give it."""
    link, path = state.to_emulate(topology.bare_rtt_s), topology.path
    found = {"queue": _queue(setup, path, link)} if link.rate_bps else {}
    return found if link.is_back else found | _delays(setup, path, link)


def _delays(setup: Setup, path: Emulation, link: Link) -> dict[str, Stage]:
    delay_s, loss = max(link.rtt_s or 0, path.least_rtt_s) / 2, link.loss or 0
    delay_changes = any(event.rtt_s is not None for event in setup.events)
    loss_changes = any(event.loss is not None for event in setup.events)
    delay, found = ["limit", str(_NEVER_FULL), "delay", _time(delay_s)], {}

    forward = [*delay, "loss", f"{loss * 100:.10f}%"] if loss else [*delay]
    if delay_changes:
        forward += _IN_ORDER
    if forward != delay or delay_s or loss_changes:
        meant = ExpectedStage(devices=path.receiver_ports, kind="netem", delay_s=delay_s, loss=loss)
        found["forward"] = Stage(meant, forward)

    back = [*delay, _time(path.ack_jitter_s)] if path.ack_jitter_s else [*delay]
    if delay_changes or path.ack_jitter_s:
        back += _IN_ORDER
    if delay_s or delay_changes:
        meant = ExpectedStage(
            devices=path.sender_ports, kind="netem", delay_s=delay_s, carries_data=False
        )
        found["back"] = Stage(meant, back)
    return found


def _needs_tbf(setup: Setup) -> bool:
    return setup.link.queue != DEFAULT_QUEUE or any(event.rate_bps for event in setup.events)


def _queue(setup: Setup, path: Emulation, link: Link) -> Stage:
    rate_bps, limit = attainable_bps(link), link.buffer_packets
    meant = ExpectedStage(devices=[path.bottleneck], kind="netem", rate_bps=rate_bps)
    if not _needs_tbf(setup):
        return Stage(meant, f"rate {rate_bps}bit {UNSEEN_FRAMING} limit {limit}".split())
    burst = max(2 * (link.packet_bytes + ETHERNET_FRAMING), round(rate_bps / 8 * _TIMER_SLACK_S))
    meant = meant.model_copy(update={"kind": "tbf", "burst_bytes": burst, "retimes_queue": True})
    # At each change, tbf hands its limit to a pfifo under it, which takes that for packets.
    options = f"rate {rate_bps}bit overhead {UNSEEN_FRAMING} burst {burst} limit {limit}"
    return Stage(meant, options.split(), _UNDER_RELEASE)


def _ports(path: Emulation, link: Link) -> list[str]:
    lines = []
    for port in path.ports:
        if link.mtu:
            lines.append(command("set_mtu", port, link.mtu))
        # Coalesced packets would be queued and lost as one.
        lines.append(set_offloads(port, {"gro": False, "lro": False}))
    return lines + [command("await_carrier", port) for port in path.ports]


def _bottleneck(path: Emulation, link: Link, queue: Stage) -> list[str]:
    add = f"tc qdisc add dev {path.bottleneck}"
    lines = [f"add_link {path.bottleneck} ifb"]
    if queue.meant.kind == "netem":
        lines.append(f"{add} root handle 1: {command('netem', *queue.options)}")
    else:
        lines += [
            f"{add} root handle 1: {_RELEASE}",
            f"{add} {command(*queue.words)}",
            f"{add} parent 2:1 {_queue_of(link).qdisc(link)}",
        ]
    redirect = f"u32 match u32 0 0 action mirred egress redirect dev {path.bottleneck}"
    for port in path.sender_ports:
        lines.append(command("add_qdisc", port, "ingress"))
        lines.append(
            f"{command('tc', 'filter', 'add', 'dev', port)} parent ffff: "
            f"protocol {forced_drop.ethertype(link)} {redirect}"
        )
    return lines


def _queue_of(link: Link) -> Queue:
    return registry.all_of(Queue)[link.queue]


def _time(seconds: float) -> str:
    return f"{seconds * 1e6:.3f}us"


PARTS = [Netem()]
