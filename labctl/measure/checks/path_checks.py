"""The validity checks that ask whether each path was what the experiment says."""

import math
from collections.abc import Iterator

from labctl.emulators import traced_rate
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault
from labctl.plan.expected import ExpectedStage
from labctl.plan.flow import TRANSPORT_HEADERS
from labctl.plan.trace import STEP_S
from labctl.plan.trial import ETHERNET_FRAMING, PING_BYTES, Link, Setup
from labctl.traffic.figures import FlowFigures

_RTT_TOLERANCE, _RTT_SLACK_S = 0.02, 0.0005
_MOST_BARE_NOISE_S, _LONGEST_LAN_S = 0.002, 0.01
_LINE_RATE_TOLERANCE, _FULL_SHARE, _VANISHED_SHARE = 0.001, 0.9, 0.9
_EVENT_SLACK_S = 0.05  # a real host takes some milliseconds for each device
_UNKNOWN_BURST_S = 0.004  # a tick of the kernels that most shapers run


def route(trial: Measurement) -> Iterator[Fault]:
    """The traffic took the test network.

    The check fails if a sender's route to its receiver does not leave by the test interface.

    What to do: correct `labctl_routes` in the inventory, and run `labctl provision`.
    """
    for probe in trial.probes:
        wanted = trial.manifest.topology.by_link[probe.path].hosts[probe.sender].interface
        if probe.interface != wanted:
            yield Fault(
                f"{probe.sender} reaches {probe.receiver} through {probe.interface}, not {wanted}",
                cure="correct labctl_routes, and run labctl provision",
            )


def rtt(trial: Measurement) -> Iterator[Fault]:
    """The idle path had the round-trip time (RTT) that you asked for.

    labctl pings before the traffic starts. It expects the `rtt` of the path plus the `extra_rtt` of
    the two hosts. `rtt: 0ms` stands for a bare path of under 10 ms. The check fails if the ping is
    off by more than the sum of:

    - 2% of the expected RTT, and 0.5 ms;
    - the RTT of the bare path, up to 2 ms;
    - the time that one ping of each sender takes on the wire;
    - what the jitter, reordering and aggregation of the path allow.

    What to do: check the emulator and the route.
    """
    for probe in trial.probes:
        link = trial.manifest.trial.setup.links[probe.path]
        bare_rtt_s = trial.manifest.topology.by_link[probe.path].bare_rtt_s
        if link.rtt_s is None:
            continue
        # `0ms` adds nothing, but cannot stand for a path that is long by itself.
        expected = link.rtt_s or (bare_rtt_s if bare_rtt_s < _LONGEST_LAN_S else 0)
        expected += trial.manifest.trial.setup.extra_rtt_s(probe.sender, probe.receiver)
        bits = (PING_BYTES + link.ip_header + ETHERNET_FRAMING) * 8
        both_ways = _both_ways(trial.manifest.trial.setup, probe.path)
        rates = (rate for own in both_ways for rate in (own.link.rate_bps, own.link.access_bps))
        # The senders probe at once, so a ping may wait behind one of each.
        senders = sum(len(own.senders) for own in both_ways)
        on_the_wire = senders * sum(bits / rate for rate in rates if rate)
        # A short bare path's round trip is mostly its hosts' own, and varies by about as much.
        noise_s = _RTT_SLACK_S + min(bare_rtt_s, _MOST_BARE_NOISE_S)
        slack_s = expected * _RTT_TOLERANCE + noise_s + on_the_wire
        shorter_s, longer_s = link.rtt_range_s
        if not -slack_s - shorter_s <= probe.rtt_s - expected <= slack_s + longer_s:
            yield Fault(
                f"{probe.sender} measured an idle RTT of {probe.rtt_s * 1000.0:.2f} ms, not "
                f"{expected * 1000.0:.2f} ms",
                cure="check the emulator and the route",
            )


def _both_ways(setup: Setup, place: int) -> list[Setup]:
    return [setup.by_link[each] for each in (place, setup.opposite(place)) if each is not None]


def mtu(trial: Measurement) -> Iterator[Fault]:
    """The path carried packets of the full MTU.

    The check fails if a full-size packet does not reach the receiver, or if a socket used another
    MTU. Unless you waive this check, a packet that does not pass ends the trial before its traffic
    starts.

    What to do: check the MTU of every link, switch port and route on the way, or lower `mtu`.
    """
    links = trial.manifest.trial.setup.links
    for probe in trial.probes:
        if not probe.passes_full_size:
            yield Fault(
                f"a {links[probe.path].packet_bytes}-byte packet from {probe.sender} does "
                f"not reach {probe.receiver}",
                cure="check each link's MTU",
            )
    for figures in trial.flows:
        link = links[figures.flow.via[0]]
        for used in figures.path_mtus:
            if used < link.packet_bytes or (link.mtu and used > link.packet_bytes):
                yield Fault(
                    f"{figures.flow.sender} used MTU {used}, not {link.packet_bytes}",
                    cure="check its route",
                )


def events(trial: Measurement) -> Iterator[Fault]:
    """The events happened as you asked, and on time.

    The check fails if:

    - an event, or a step of a rate trace, came 50 ms late;
    - an event came after the transfers had ended;
    - an event dropped another number of packets than `drop` says;
    - the emulator's settings were not as asked when labctl read them back;
    - an event asked for a shorter round trip than the bare path has.

    What to do: take other work off the emulator's host. Place each event at a time when its flow is
    sending full-size packets.
    """
    for place, late_s in trial.traces_late_s.items():
        if late_s >= traced_rate.MOST_LATE_S:
            yield Fault(
                f"a step of the trace came {late_s * 1000.0:.0f} ms late",
                cure=f"unload {trial.manifest.topology.by_link[place].path.host}",
            )
    for event, host, late_s, dropped, differing in trial.events:
        name = f"the event at {event.at_s:g} s"
        bare_rtt_s = trial.manifest.topology.by_link[event.path].bare_rtt_s
        if late_s > _EVENT_SLACK_S:
            yield Fault(f"{name} came {late_s * 1000.0:.0f} ms late", cure=f"unload {host}")
        if event.at_s >= max(figures.end_s for figures in trial.tested):
            yield Fault(
                f"{name} came after the transfers had ended", cure="make it earlier, or them larger"
            )
        elif dropped != event.drop:
            yield Fault(
                f"{name} dropped {dropped} packets, not {event.drop}",
                cure=f"flow {event.flow} must be sending full-size packets then",
            )
        if differing:
            yield Fault(
                f"after {name}, {', '.join(differing)} on {host} read back with other settings"
            )
        if event.rtt_s and bare_rtt_s > event.rtt_s * (1 + _RTT_TOLERANCE) + _RTT_SLACK_S:
            yield Fault(
                f"{name} asks for less than the bare path's RTT of {bare_rtt_s * 1000.0:.2f} ms"
            )


def emulator(trial: Measurement) -> Iterator[Fault]:
    """The traffic went through the emulator, and nobody changed the emulator meanwhile.

    The check fails if:

    - less data crossed the stages of a `netem` emulator than arrived at the receivers;
    - the qdiscs of a test interface changed during the trial;
    - TCP's round trip fell below 90% of `rtt`, less 2 ms.

    What to do: check the direction of the flows and the emulator's ports in the inventory. Keep
    NetworkManager, and other people, off the test interfaces.
    """
    for places, flows in _sharing_paths(trial):
        narrowest = [_narrowest_stage(trial, place) for place in places]
        if sum(sent for sent, _ in narrowest) < sum(each.received_bytes for each in flows):
            yield Fault(
                f"data went past the {' and the '.join((stage for _, stage in narrowest))}, "
                "or that was removed",
                cure="check the flows' direction, the ports, and NetworkManager",
            )
    for host, device in trial.test_devices:
        if device in trial.changed_qdiscs[host]:
            yield Fault(
                f"the qdiscs of {device} on {host} changed in mid-trial",
                cure="keep NetworkManager, and other people, off it",
            )
    yield from _vanished_delay(trial) if trial.usage else ()


def _vanished_delay(trial: Measurement) -> Iterator[Fault]:
    """TCP sees this whatever the emulator, even if the delay comes back before the end."""
    for figures in trial.flows:
        setup = trial.manifest.trial.setup.by_link[figures.flow.via[0]]
        extra_s = setup.extra_rtt_s(figures.flow.sender, figures.flow.receiver)
        asked = [
            (link.rtt_s or 0) + extra_s - link.rtt_range_s[0] for _, link in setup.links_over_time
        ]
        for reading in figures.readings:
            if reading.rtt_s and reading.rtt_s < min(asked) * _VANISHED_SHARE - _MOST_BARE_NOISE_S:
                yield Fault(
                    f"flow {figures.flow.index} had a round trip of "
                    f"{reading.rtt_s * 1000.0:.1f} ms at {reading.time_s:.1f} s, not "
                    f"{min(asked) * 1000.0:.1f} or more",
                    cure="find out what reset the emulator",
                )
                break


def line_rate(trial: Measurement) -> Iterator[Fault]:
    """The goodput was no higher than the path can carry.

    The check fails if more data arrived than `rate` or a policer lets through. It allows for
    changes of the rate, and for the burst of the shaper. That burst is tbf's own where labctl sets
    up a tbf, and 4 ms and two packets on another emulator.

    What to do: check that the traffic crosses the bottleneck, and that the shaper's burst is small.
    """
    for places, sharing in _sharing_paths(trial):
        # Each flow alone too, since it may be much shorter than the others.
        for flows in (sharing, *([each] for each in sharing)):
            start_s, end_s = min(f.flow.start_s for f in flows), max(f.end_s for f in flows)
            ceiling = sum(_payload_bits(trial, place, flows, start_s, end_s) for place in places)
            bits = sum(each.received_bytes for each in flows) * 8
            if bits > ceiling * (1 + _LINE_RATE_TOLERANCE):
                got, most = (each / (end_s - start_s) / 1e6 for each in (bits, ceiling))
                yield Fault(
                    f"{got:.1f} Mbit/s is more than the {most:.1f} that the link can carry",
                    cure="check that the traffic crosses the bottleneck, and the shaper's burst",
                )
                break


def is_full(trial: Measurement) -> bool:
    """Whether the bottlenecks carried about all that they can."""
    start_s, end_s = min(f.flow.start_s for f in trial.flows), max(f.end_s for f in trial.flows)
    places = {place for figures in trial.flows for place in figures.flow.via}
    ceiling = sum(_payload_bits(trial, place, trial.flows, start_s, end_s) for place in places)
    return sum(each.received_bytes for each in trial.flows) * 8 > ceiling * _FULL_SHARE


def _sharing_paths(trial: Measurement) -> Iterator[tuple[list[int], list[FlowFigures]]]:
    """Each set of paths that a flow takes, with all the flows that have no other."""
    for places in dict.fromkeys(frozenset(figures.flow.via) for figures in trial.flows):
        yield sorted(places), [each for each in trial.flows if places.issuperset(each.flow.via)]


def _narrowest_stage(trial: Measurement, place: int) -> tuple[float, str]:
    """Of those that all data must cross, the one that passed the fewest bytes."""
    passed = [(math.inf, "")]
    host, expected = trial.manifest.topology.by_link[place].path.forwarder, trial.expected[place]
    if host and expected:
        passed += [
            (
                sum(trial.qdisc_bytes[host].get((name, stage.kind), 0) for name in stage.devices),
                f"{stage.kind} on {', '.join(stage.devices)} of {host}",
            )
            for stage in expected.states[0]
            if stage.carries_data
        ]
    return min(passed)


def _payload_bits(
    trial: Measurement, place: int, flows: list[FlowFigures], start_s: float, end_s: float
) -> float:
    """The most that one path can carry in that time."""
    setup = trial.manifest.trial.setup.by_link[place]
    link = setup.link
    if link.rate_bps is None:
        return math.inf
    size = max((used for each in flows for used in each.path_mtus), default=link.packet_bytes)
    headers = link.ip_header + min(TRANSPORT_HEADERS[each.flow.protocol] for each in flows)
    bits = _wire_bits(trial, place, size, start_s, end_s)
    if policer_bps := link.to_emulate(0).further.get("policer"):
        bits = min(
            bits, policer_bps * (end_s - start_s) + link.further.get("policer.burst", math.inf) * 8
        )
    return bits * (size - headers) / (size + ETHERNET_FRAMING)


def _wire_bits(trial: Measurement, place: int, size: int, start_s: float, end_s: float) -> float:
    """The most that a bottleneck can pass in that time, in packets of that size."""
    setup = trial.manifest.trial.setup.by_link[place]
    link = setup.link
    assert link.rate_bps
    if link.trace:
        ahead_s = trial.traces_late_s[place] + 3 * STEP_S  # the rest is in the bucket
        one_more = (size + ETHERNET_FRAMING) * 8
        return link.trace.bits_between(start_s, end_s) + link.trace.peak_bps * ahead_s + one_more
    queue = trial.bottleneck(place)
    stale_packets = 0 if queue and queue.retimes_queue else link.buffer_packets or 0
    rate_bps, since_s = link.rate_bps, start_s
    bits = _burst_bits(queue, link, rate_bps)
    for passed, event in enumerate(setup.events, 1):
        if event.rate_bps and event.at_s < end_s:
            at_s = max(event.at_s, start_s)
            # A change may be a little late, and refills the shaper's bucket.
            bits += rate_bps * (at_s - since_s) + max(0, rate_bps - event.rate_bps) * _EVENT_SLACK_S
            bits += stale_packets * (size + ETHERNET_FRAMING) * 8
            bits += _burst_bits(trial.bottleneck(place, passed), link, event.rate_bps)
            rate_bps, since_s = event.rate_bps, at_s
    return bits + rate_bps * (end_s - since_s)


def _burst_bits(queue: ExpectedStage | None, link: Link, rate_bps: int) -> float:
    """What the link's shaper may let through at once, after a pause."""
    if queue:
        return queue.burst_bytes * 8
    return rate_bps * _UNKNOWN_BURST_S + 2 * (link.packet_bytes + ETHERNET_FRAMING) * 8
