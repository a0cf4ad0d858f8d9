"""The validity checks that ask whether the hosts, and not the path, shaped the result."""

from collections.abc import Iterator

from labctl.instruments.usage import Core, Device
from labctl.measure.checks import path_checks
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault
from labctl.plan.flow import TRANSPORT_HEADERS
from labctl.plan.flows import message_bytes
from labctl.plan.trial import Setup
from labctl.traffic.figures import FlowFigures

_SATURATED, _SATURATED_BY_KERNEL, _LEAST_TICKS = 0.95, 0.9, 50
# An interface counts a switch's own frames, which nothing listens for, as dropped.
_CHATTER, _CHATTER_PER_S = 5, 2
_ETHERNET_HEADER, _TCP_TIMESTAMPS, _SCTP_CHUNK = 14, 12, 20
_USUAL_HEADERS = TRANSPORT_HEADERS | {"tcp": TRANSPORT_HEADERS["tcp"] + _TCP_TIMESTAMPS}
_HANDSHAKE_BYTES, _PING_BYTES, _LONGEST_ACK_BYTES = 1000, 64, 60
_FOREIGN_SHARE, _FOREIGN_SLACK_BYTES = 0.02, 100_000


def cpu(trial: Measurement) -> Iterator[Fault]:
    """No host's CPU held the traffic back.

    The check passes if the bottleneck was at least 90% full. Otherwise it fails if, on some host:

    - every CPU was 95% busy (only those of `program_cpus` or `labctl_cpus` count, if you set
      either);
    - or one CPU spent 90% of its time in the kernel.

    What to do: take other work off the host, or give the traffic more CPUs. If the time went to the
    kernel, raise the MTU, turn offloads on, or spread the interrupts.
    """
    if path_checks.is_full(trial):  # then no CPU held it back
        return
    pinned = {n: h.cpus for path in trial.manifest.topology.by_link for n, h in path.hosts.items()}
    for host, usage in trial.usage.items():
        cores = {number: core for number, core in usage.cores.items() if core.total >= _LEAST_TICKS}
        ours = [n for n in cores if _is_among(n, trial.program_cpus.get(host) or pinned.get(host))]
        if ours and all(_share(cores[number]) >= _SATURATED for number in ours):
            key = "program_cpus" if trial.program_cpus.get(host) else "labctl_cpus"
            yield Fault(f"the CPUs of {host} were saturated", cure=f"unload it, or widen {key}")
            continue
        for number, core in cores.items():
            if core.in_kernel >= core.total * _SATURATED_BY_KERNEL:
                yield Fault(
                    f"the kernel saturated CPU {number} of {host}",
                    cure="raise the MTU, turn offloads on, or spread its interrupts",
                )


def nic(trial: Measurement) -> Iterator[Fault]:
    """The test interfaces counted no errors.

    The check fails at the first error, with one exception. Some NICs count length errors for sound
    frames. So if there was no CRC error, 5 length errors pass, plus 2 for each second.

    What to do: check the cable, the optics and the duplex setting.
    """
    for host, name, device in _devices(trial):
        card = trial.nics.get((host, name))
        # Some NICs, such as Intel's E810, count length errors for frames that are sound.
        doubtful = (card.length_errors or 0) if card and not card.crc_errors else 0
        if device.errors > min(doubtful, _chatter(trial, host)):
            yield Fault(
                f"{name} on {host} had {device.errors} errors",
                cure="check its cable, optics and duplex",
            )


def drops(trial: Measurement) -> Iterator[Fault]:
    """Packets were dropped only where the experiment means them to be.

    The check fails if:

    - a test interface dropped more than 5 packets, plus 2 for each second. Each multicast frame
      that it received excuses one drop, with a note, unless the NIC had no room for the frame;
    - a qdisc dropped any packet. The bottleneck and a stage with `loss` may drop. So may a sender's
      queue, if it has a `txqueuelen` or its link is no faster than the path;
    - the receiving socket of a program had no room for its datagrams.

    What to do: under `tuning`, enlarge what the reason names: `rings`, `txqueuelen`,
    `net.core.netdev_max_backlog` or `net.core.rmem_default`.
    """
    for host, name, device in _devices(trial):
        if device.drops - _unheard_multicast(trial, host, name) > _chatter(trial, host):
            way, queue = "receiving", "net.core.netdev_max_backlog"
            if 2 * device.tx_drops > device.drops:
                way, queue = "sending", "'txqueuelen'"
            yield Fault(
                f"{name} on {host} dropped {device.drops} packets, most in {way}",
                cure=f"under 'tuning', enlarge its 'rings' if it has any, or {queue}",
            )
    for figures in trial.flows:
        if figures.overflows and not figures.flow.pace:  # which the check `udp-rate` tells
            yield Fault(
                f"{figures.flow.receiver} had no room for {figures.overflows} datagrams of flow "
                f"{figures.flow.index}",
                cure="raise net.core.rmem_default under 'tuning'",
            )
    intended = _meant_to_drop(trial)
    for host, name in trial.test_devices if trial.usage else ():
        if (count := trial.queue_drops[host].get(name)) and (host, name) not in intended:
            yield Fault(
                f"the qdisc of {name} on {host}, which is not the bottleneck, dropped "
                f"{count} packets",
                cure="give it a longer 'txqueuelen', or send less",
            )


def other_traffic(trial: Measurement) -> Iterator[Fault]:
    """No other traffic shared the test network.

    labctl adds up the data, headers, retransmissions and send buffers of the flows. The check fails
    if a test interface or a `netem` host carried more than that towards the receivers, by over 2%
    plus 100 kB. Traffic that crosses none of the hosts, as inside a delay box or a wide-area
    network, goes unseen.

    What to do: stop the other traffic, or choose a quieter time with `--window`.
    """
    for place, (setup, topology) in enumerate(trial.manifest.links if trial.usage else []):
        on_link = [each for each in trial.flows if place in each.flow.via]
        answers = _most_answer_bytes(trial, place)
        for host, end in topology.hosts.items():
            flows = [each for each in on_link if host in (each.flow.sender, each.flow.receiver)]
            sends = host in setup.senders
            yield from _foreign(trial, host, [end.interface], flows, answers, outgoing=sends)
        if on_link and (middle := topology.path.forwarder):
            ports = topology.path.receiver_ports
            yield from _foreign(trial, middle, ports, on_link, answers, outgoing=True)


def notes(trial: Measurement) -> Iterator[str]:
    for host, name, device in _devices(trial):
        if device.drops > _chatter(trial, host) and (n := _unheard_multicast(trial, host, name)):
            yield f"{n:,} frames that {name} on {host} dropped were taken for a switch's multicast"


def unmade(trial: Measurement) -> Iterator[str]:
    """The checks that need files which the trial's labctl did not record yet."""
    if not trial.usage:
        yield from ("drops", "nic", "cpu", "other-traffic")
    if not trial.usage or not any(trial.queue_drops.values()):
        yield "emulator (in part)"
    if not trial.usage and trial.clock_errors_s:
        yield "timing (in part)"


def _foreign(
    trial: Measurement,
    host: str,
    names: list[str],
    flows: list[FlowFigures],
    answer_bytes: float,
    outgoing: bool,
) -> Iterator[Fault]:
    """Whether more went towards the receivers than these flows can account for."""
    setup, usage = trial.manifest.trial.setup, trial.usage[host]
    devices = [usage.devices[name] for name in names]
    carried = sum(each.tx_bytes if outgoing else each.rx_bytes for each in devices)
    packets = sum(each.tx_packets if outgoing else each.rx_packets for each in devices)
    protocols = {each.flow.protocol for each in flows}
    transport = max(_USUAL_HEADERS[protocol] for protocol in protocols)
    headers = packets * (_ETHERNET_HEADER + setup.link.ip_header + transport)
    ours = headers + answer_bytes + sum(_most_bytes(setup, each, usage.end_s) for each in flows)
    if carried - ours > carried * _FOREIGN_SHARE + _FOREIGN_SLACK_BYTES:
        yield Fault(
            f"{(carried - ours) / carried:.0%} or more of what crossed {', '.join(names)} on "
            f"{host} was not this trial's",
            cure="stop that traffic, or choose a quieter --window",
        )


def _most_answer_bytes(trial: Measurement, place: int) -> float:
    """What the ACKs of the flows in the other direction may have added to this one."""
    setup = trial.manifest.trial.setup
    if (opposite := setup.opposite(place)) is None:
        return 0
    flows = [each for each in trial.flows if opposite in each.flow.via]
    carried = sum(_most_bytes(setup, each, each.end_s) for each in flows)
    requests = sum((each.flow.request_bytes or 0) * len(each.completions) for each in flows)
    return requests + carried / setup.links[opposite].packet_bytes * _LONGEST_ACK_BYTES


def _most_bytes(setup: Setup, figures: FlowFigures, until_s: float) -> float:
    """What a flow may have put on the wire by then, without its packets' headers."""
    flow, link = figures.flow, setup.links[figures.flow.via[0]]
    payload: float = figures.sent[-1][1] if figures.sent else figures.received_bytes
    if figures.completion_s is None:
        peak_bps = max(interval.goodput_bps for interval in figures.intervals)
        peak_bps = max(peak_bps, flow.pace.high_bps if flow.pace else link.rate_bps or 0)
        payload += max(0, until_s - figures.end_s) * peak_bps / 8
    if figures.completion_s is None and not flow.pace:
        payload += figures.in_flight_bytes
    if flow.protocol == "sctp":
        payload *= 1 + _SCTP_CHUNK / min(message_bytes(flow, link), link.packet_bytes)
    if figures.wire_payload_bytes and not figures.sent:  # goodput lacks a program's own headers
        payload += max(0, figures.wire_payload_bytes - figures.received_bytes)
    resent = (figures.retransmissions or 0) * link.packet_bytes
    pings = until_s / setup.ping_s if setup.ping_s else 0
    return payload + resent + _HANDSHAKE_BYTES * flow.count * flow.streams + _PING_BYTES * pings


def _meant_to_drop(trial: Measurement) -> set[tuple[str, str]]:
    """The bottleneck, lossy stages, and senders' queues that the experiment gives a part."""
    meant = set()
    for (setup, topology), expected in zip(trial.manifest.links, trial.expected, strict=True):
        link, path = setup.link, topology.path
        # Without an emulated rate, the sender's own link may be the narrowest.
        is_wider = link.rate_bps and (
            link.access_bps > link.rate_bps if link.access_bps else "rate" in link.emulated
        )
        for host in setup.senders:
            if not is_wider or setup.txqueuelen(host) or not setup.small_queues:
                meant.add((host, topology.hosts[host].interface))
        if path.host and expected:
            meant |= {(path.host, device) for device in expected.may_drop}
    return meant


def _devices(trial: Measurement) -> Iterator[tuple[str, str, Device]]:
    for host, name in trial.test_devices:
        if host in trial.usage and name in trial.usage[host].devices:
            yield host, name, trial.usage[host].devices[name]


def _chatter(trial: Measurement, host: str) -> float:
    return _CHATTER + _CHATTER_PER_S * trial.usage[host].end_s


def _unheard_multicast(trial: Measurement, host: str, name: str) -> int:
    """A trunk's switch may send dozens of frames a second that nothing listens for."""
    device, card = trial.usage[host].devices[name], trial.nics.get((host, name))
    if card is None or card.missed is None:
        return 0
    return max(0, min(device.rx_multicast, device.rx_drops - card.missed))


def _share(core: Core) -> float:
    return core.busy / core.total


def _is_among(number: int, cpus: str | None) -> bool:
    spans = ([int(end) for end in span.split("-")] for span in (cpus or str(number)).split(","))
    return any(span[0] <= number <= span[-1] for span in spans)
