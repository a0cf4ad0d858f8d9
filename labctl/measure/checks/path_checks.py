"""The validity checks that ask whether each path was what the experiment says."""

import math
from collections.abc import Iterator

from labctl.emulators import netem
from labctl.measure.measurement import Measurement
from labctl.plan.trial import ETHERNET_FRAMING, PING_BYTES, TRANSPORT_HEADERS
from labctl.spec.topology import Netem
from labctl.traffic.figures import FlowFigures

_RTT_TOLERANCE, _RTT_SLACK_S = 0.02, 0.0005
_MOST_BARE_NOISE_S, _LONGEST_LAN_S = 0.002, 0.01
_LINE_RATE_TOLERANCE, _FULL_SHARE, _VANISHED_SHARE = 0.001, 0.9, 0.9
_EVENT_SLACK_S = 0.05  # a real host takes some milliseconds for each device
_UNKNOWN_BURST_S = 0.004  # a tick of the kernels that most shapers run


def route(trial: Measurement) -> Iterator[str]:
    for probe in trial.probes:
        wanted = trial.manifest.topology.paths[probe.path].hosts[probe.sender].interface
        if probe.interface != wanted:
            yield (
                f"{probe.sender} reaches {probe.receiver} through {probe.interface}, not {wanted}; "
                "correct labctl_routes, and run labctl provision"
            )


def rtt(trial: Measurement) -> Iterator[str]:
    for probe in trial.probes:
        link = trial.manifest.trial.setup.links[probe.path]
        bare_rtt_s = trial.manifest.topology.paths[probe.path].bare_rtt_s
        if link.rtt_s is None:
            continue
        # `0ms` adds nothing, but cannot stand for a path that is long by itself.
        expected = link.rtt_s or (bare_rtt_s if bare_rtt_s < _LONGEST_LAN_S else 0)
        bits = (PING_BYTES + link.ip_header + ETHERNET_FRAMING) * 8
        on_the_wire = sum(bits / rate for rate in (link.rate_bps, link.access_bps) if rate)
        # The senders probe at once, so a ping may wait behind one of each.
        on_the_wire *= len(trial.manifest.trial.setup.paths[probe.path].senders)
        # A short bare path's round trip is mostly its hosts' own, and varies by about as much.
        noise_s = _RTT_SLACK_S + min(bare_rtt_s, _MOST_BARE_NOISE_S)
        if abs(probe.rtt_s - expected) > expected * _RTT_TOLERANCE + noise_s + on_the_wire:
            yield (
                f"{probe.sender} measured an idle RTT of {probe.rtt_s * 1e3:.2f} ms, "
                f"not {expected * 1e3:.2f} ms; check the emulator and the route"
            )


def mtu(trial: Measurement) -> Iterator[str]:
    links = trial.manifest.trial.setup.links
    for probe in trial.probes:
        if not probe.passes_full_size:
            yield (
                f"a {links[probe.path].packet_bytes}-byte packet from {probe.sender} does not "
                f"reach {probe.receiver}; check each link's MTU"
            )
    for figures in trial.flows:
        link = links[figures.flow.via[0]]
        for used in figures.path_mtus:
            if used < link.packet_bytes or (link.mtu and used > link.packet_bytes):
                yield (
                    f"{figures.flow.sender} used MTU {used}, not {link.packet_bytes}; "
                    "check its route"
                )


def events(trial: Measurement) -> Iterator[str]:
    for event, host, late_s, dropped, differing in trial.events:
        name = f"the event at {event.at_s:g} s"
        bare_rtt_s = trial.manifest.topology.paths[event.path].bare_rtt_s
        if late_s > _EVENT_SLACK_S:
            yield f"{name} came {late_s * 1e3:.0f} ms late; unload {host}"
        if event.at_s >= max(figures.end_s for figures in trial.tested):
            yield f"{name} came after the transfers had ended; make it earlier, or them larger"
        elif dropped != event.drop:
            yield (
                f"{name} dropped {dropped} packets, not {event.drop}; flow {event.flow} must be "
                "sending full-size packets then"
            )
        if differing:
            yield f"after {name}, {', '.join(differing)} on {host} read back with other settings"
        if event.rtt_s and bare_rtt_s > event.rtt_s * (1 + _RTT_TOLERANCE) + _RTT_SLACK_S:
            yield f"{name} asks for less than the bare path's RTT of {bare_rtt_s * 1e3:.2f} ms"


def emulator(trial: Measurement) -> Iterator[str]:
    for places, flows in _sharing_paths(trial):
        narrowest = [_narrowest_stage(trial, place) for place in places]
        if sum(sent for sent, _ in narrowest) < sum(each.received_bytes for each in flows):
            yield (
                f"data went past the {' and the '.join(stage for _, stage in narrowest)}, or "
                "that was removed; check the flows' direction, the ports, and NetworkManager"
            )
    for host, device in trial.test_devices:
        if device in trial.changed_qdiscs[host]:
            yield (
                f"the qdiscs of {device} on {host} changed in mid-trial; keep NetworkManager, "
                "and other people, off it"
            )
    yield from _vanished_delay(trial) if trial.usage else ()


def _vanished_delay(trial: Measurement) -> Iterator[str]:
    """TCP sees this whatever the emulator, even if the delay comes back before the end."""
    for figures in trial.flows:
        setup = trial.manifest.trial.setup.paths[figures.flow.via[0]]
        asked = [setup.link.rtt_s or 0, *(e.rtt_s for e in setup.events if e.rtt_s is not None)]
        for reading in figures.readings:
            if reading.rtt_s and reading.rtt_s < min(asked) * _VANISHED_SHARE - _MOST_BARE_NOISE_S:
                yield (
                    f"flow {figures.flow.index} had a round trip of {reading.rtt_s * 1e3:.1f} ms "
                    f"at {reading.time_s:.1f} s, not {min(asked) * 1e3:.1f} or more; find out "
                    "what reset the emulator"
                )
                break


def line_rate(trial: Measurement) -> Iterator[str]:
    for places, sharing in _sharing_paths(trial):
        # Each flow alone too, since it may be much shorter than the others.
        for flows in (sharing, *([each] for each in sharing)):
            start_s, end_s = min(f.flow.start_s for f in flows), max(f.end_s for f in flows)
            ceiling = sum(_payload_bits(trial, place, flows, start_s, end_s) for place in places)
            bits = sum(each.received_bytes for each in flows) * 8
            if bits > ceiling * (1 + _LINE_RATE_TOLERANCE):
                got, most = (each / (end_s - start_s) / 1e6 for each in (bits, ceiling))
                yield (
                    f"{got:.1f} Mbit/s is more than the {most:.1f} that the link can carry; "
                    "check that the traffic crosses the bottleneck, and the shaper's burst"
                )
                break


def is_full(trial: Measurement) -> bool:
    """Whether the bottlenecks carried about all that they can."""
    start_s, end_s = min(f.flow.start_s for f in trial.flows), max(f.end_s for f in trial.flows)
    places = range(len(trial.manifest.trial.setup.links))
    ceiling = sum(_payload_bits(trial, place, trial.flows, start_s, end_s) for place in places)
    return sum(each.received_bytes for each in trial.flows) * 8 > ceiling * _FULL_SHARE


def _sharing_paths(trial: Measurement) -> Iterator[tuple[list[int], list[FlowFigures]]]:
    """Each set of paths that a flow takes, with all the flows that have no other."""
    for places in dict.fromkeys(frozenset(figures.flow.via) for figures in trial.flows):
        yield sorted(places), [each for each in trial.flows if places.issuperset(each.flow.via)]


def _narrowest_stage(trial: Measurement, place: int) -> tuple[float, str]:
    """Of those that all data must cross, the one that passed the fewest bytes."""
    passed = [(math.inf, "")]
    if isinstance(path := trial.manifest.topology.paths[place].path, Netem):
        sent = trial.qdisc_bytes[path.host]
        passed += [
            (
                sum(sent.get((device, stage.kind), 0) for device in stage.devices),
                f"{stage.kind} on {', '.join(stage.devices)} of {path.host}",
            )
            for name, stage in trial.stages(place).items()
            if name != "back"
        ]
    return min(passed)


def _payload_bits(
    trial: Measurement, place: int, flows: list[FlowFigures], start_s: float, end_s: float
) -> float:
    """The most that one path can carry in that time."""
    setup = trial.manifest.trial.setup.paths[place]
    link = setup.link
    if link.rate_bps is None:
        return math.inf
    size = max((used for each in flows for used in each.path_mtus), default=link.packet_bytes)
    headers = link.ip_header + min(TRANSPORT_HEADERS[each.flow.protocol] for each in flows)
    queue = trial.stages(place).get("queue")
    # Only tbf is known to give its waiting packets a new rate.
    stale_packets = 0 if queue and queue.kind == "tbf" else link.buffer_packets or 0
    rate_bps, since_s = link.rate_bps, start_s
    bits = _burst_bits(trial, place, rate_bps)
    for event in setup.events:
        if event.rate_bps and event.at_s < end_s:
            at_s = max(event.at_s, start_s)
            # A change may be a little late, and refills the shaper's bucket.
            bits += rate_bps * (at_s - since_s) + max(0, rate_bps - event.rate_bps) * _EVENT_SLACK_S
            bits += stale_packets * (size + ETHERNET_FRAMING) * 8
            bits += _burst_bits(trial, place, event.rate_bps)
            rate_bps, since_s = event.rate_bps, at_s
    bits += rate_bps * (end_s - since_s)
    return bits * (size - headers) / (size + ETHERNET_FRAMING)


def _burst_bits(trial: Measurement, place: int, rate_bps: int) -> float:
    """What the path's shaper may let through at once, after a pause."""
    link, queue = trial.manifest.trial.setup.links[place], trial.stages(place).get("queue")
    if queue:
        return netem.burst_bytes(link, rate_bps) * 8 if queue.kind == "tbf" else 0
    return rate_bps * _UNKNOWN_BURST_S + 2 * (link.packet_bytes + ETHERNET_FRAMING) * 8
