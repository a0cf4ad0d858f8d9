"""What format 1's emulator was meant to do, and the checks that judge its trials."""

from labctl.plan.expected import Expected, ExpectedStage
from labctl.plan.trial import Link, Setup
from labctl.spec.topology import Topology

CHECKS = (
    *("algorithm", "kernel", "route", "link", "emulator", "events", "window", "memory", "rtt"),
    *("mtu", "timing", "line-rate", "capacity", "size", "udp-rate", "drops", "nic", "speed"),
    *("pause", "cpu", "other-traffic"),
)
_FRAMING_BYTES, _BURST_S = 38, 100e-6


def expected(setup: Setup, topology: Topology) -> Expected | None:
    path = topology.path
    if path.emulator != "netem":
        return None
    links = [link for _, link in setup.links_over_time]
    lossy_ports = path.receiver_ports if any(link.loss for link in links) else []
    return Expected(
        states=[_queue(link, topology) + _delays(setup, link, topology) for link in links],
        may_drop=[path.bottleneck, *lossy_ports],
    )


def _queue(link: Link, topology: Topology) -> list[ExpectedStage]:
    if not (link.rate_bps and "rate" in link.emulated):
        return []
    queue = ExpectedStage(devices=[topology.path.bottleneck], kind="netem", rate_bps=link.rate_bps)
    if link.queue == "drop-tail":
        return [queue]
    burst = max(2 * (link.packet_bytes + _FRAMING_BYTES), round(link.rate_bps / 8 * _BURST_S))
    return [queue.model_copy(update={"kind": "tbf", "burst_bytes": burst, "retimes_queue": True})]


def _delays(setup: Setup, link: Link, topology: Topology) -> list[ExpectedStage]:
    path, stages = topology.path, []
    added_s = (link.rtt_s or 0) - topology.bare_rtt_s if "rtt" in link.emulated else 0
    loss = (link.loss or 0) if "loss" in link.emulated else 0
    delay_s = max(added_s, path.least_rtt_s) / 2
    delays = delay_s or any(event.rtt_s is not None for event in setup.events)
    delay = ExpectedStage(devices=path.receiver_ports, kind="netem", delay_s=delay_s)
    if delays or loss or any(event.loss is not None for event in setup.events):
        stages.append(delay.model_copy(update={"loss": loss}))
    if delays:
        stages.append(
            delay.model_copy(update={"devices": path.sender_ports, "carries_data": False})
        )
    return stages
