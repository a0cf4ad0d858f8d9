"""The check that a bottleneck with a standing queue carried its rate."""

import math
from collections.abc import Iterator
from itertools import compress

from labctl.instruments.bottleneck import QueueSample
from labctl.measure.measurement import Measurement
from labctl.parts.check import Fault
from labctl.plan.flow import Flow
from labctl.plan.trial import ETHERNET_FRAMING, Setup
from labctl.traffic.figures import FlowFigures

_TOLERANCE = 0.02
_TRACE_WINDOW_S = 0.02
_CHANCE_OF_A_FALSE_ALARM = 1e-6
# TCP's round trip is cruder evidence than the queue's own counters.
_LEAST_READINGS, _LEAST_WINDOW_PACKETS, _TCP_TOLERANCE = 5, 10, 0.2
_QUEUED_RTT_FACTOR, _QUEUED_RTT_S = 1.1, 0.005
_TCP_HEADER = 32  # with timestamps


def capacity(trial: Measurement) -> Iterator[Fault]:
    """The bottleneck carried its full rate while packets were waiting.

    A link that has a queue for 90% of the time should carry at least 90% of its rate. The check
    fails if the link fell short of that by more than 2% of its rate, and the odds that chance
    explains the gap are below one in a million.

    On an emulator other than `netem`, labctl cannot see the queue. There the check fails if TCP's
    round trip always showed a queue while the path carried under 80% of its rate. This needs a
    steady path, TCP flows without a `size`, and five intervals. Otherwise the check is not made.

    What to do: check that the emulator's host keeps up, and that nobody else sets it. Look for a
    narrower link, or for other people's traffic.
    """
    for place, setup in enumerate(trial.manifest.trial.setup.by_link):
        if place in trial.queues:
            yield from _by_counters(trial, place, setup)
        elif _shows_in_round_trips(trial, setup):
            yield from _by_round_trips(trial, setup)


def cannot_be_checked(trial: Measurement) -> bool:
    """Whether some path has a rate, but nothing to show if its queue stood."""
    return any(
        setup.link.rate_bps
        and setup.flows
        and place not in trial.queues
        and not _shows_in_round_trips(trial, setup)
        for place, setup in enumerate(trial.manifest.trial.setup.by_link)
    )


def _by_counters(trial: Measurement, place: int, setup: Setup) -> Iterator[Fault]:
    """A link that was busy for some share of the time must carry that share of its rate."""
    samples: list[QueueSample] = trial.queues[place]
    span_s = samples[-1].time_s
    if trace := setup.link.trace:
        # A packet may wait for its step on an idle link, so only a longer queue counts.
        rates = [trace.bits_between(each.time_s, each.time_s + _TRACE_WINDOW_S) for each in samples]
        stands = [each.queued_bytes * 8 >= bits for each, bits in zip(samples, rates, strict=True)]
        could_bits: float = trace.bits_between(0, span_s)
    else:
        states = _rates_over_time(trial, place, setup)
        rates = [_rate_at(states, sample.time_s) for sample in samples]
        stands = [sample.queued_packets > 0 for sample in samples]
        could_bits = _capacity_bits(states, span_s)
    if not (could_bits and any(rates)):
        return
    busy = sum(compress(rates, stands)) / sum(rates)
    carried = samples[-1].wire_bytes * 8 / could_bits
    excused = carried + _TOLERANCE + _unusable_bits(trial, place, setup) / could_bits
    if (
        busy > excused
        and _chance(busy, excused, sum(rates) / max(rates)) < _CHANCE_OF_A_FALSE_ALARM
    ):
        yield Fault(
            f"the bottleneck had a queue {busy:.0%} of the time, yet carried {carried:.0%} "
            f"of its {round(could_bits / span_s / 1000000.0, 3):,g} Mbit/s",
            cure=f"check that {trial.manifest.topology.by_link[place].path.host} keeps up, "
            "and who else sets it",
        )


def _chance(seen: float, true: float, samples: float) -> float:
    """Chernoff's bound on so large a share of the samples finding a queue."""
    divergence = seen * math.log(seen / true)
    if seen < 1:
        divergence += (1 - seen) * math.log((1 - seen) / (1 - true))
    return math.exp(-samples * divergence)


def _rates_over_time(trial: Measurement, place: int, setup: Setup) -> list[tuple[float, int]]:
    """The bottleneck's rate from the trial's start, and from each event."""
    times_s = [0.0, *(event.at_s for event in setup.events)]
    queues = (trial.bottleneck(place, passed) for passed in range(len(times_s)))
    return [(s, q.rate_bps) for s, q in zip(times_s, queues, strict=True) if q and q.rate_bps]


def _rate_at(states: list[tuple[float, int]], time_s: float) -> int:
    return [rate_bps for since_s, rate_bps in states if since_s <= max(time_s, 0)][-1]


def _capacity_bits(states: list[tuple[float, int]], end_s: float) -> float:
    begun = [(since_s, rate_bps) for since_s, rate_bps in states if since_s < end_s]
    ends_s = [since_s for since_s, _ in begun[1:]] + [end_s]
    return sum(
        rate_bps * (until_s - since_s)
        for (since_s, rate_bps), until_s in zip(begun, ends_s, strict=True)
    )


def _unusable_bits(trial: Measurement, place: int, setup: Setup) -> float:
    """A packet is on the wire at the end, and one finishes at the old rate after each rise."""
    frame_bits = (setup.link.packet_bytes + ETHERNET_FRAMING) * 8
    bits, before_bps = float(frame_bits), setup.link.rate_bps or 0
    for record in trial.events:
        if record.event.path == place and (after_bps := record.event.rate_bps):
            bits += max(0, after_bps - before_bps) * (record.late_s + frame_bits / before_bps)
            before_bps = after_bps
    return bits


def _shows_in_round_trips(trial: Measurement, setup: Setup) -> bool:
    """On a steady path whose every flow is TCP from start to end."""
    flows = [trial.flows[flow.index] for flow in setup.flows]
    return (
        trial.manifest.trial.method > 1
        and bool(setup.link.rate_bps)
        and not (setup.events or setup.rtt_changes or setup.link.further)
        and not any(link.is_back for link in trial.manifest.trial.setup.links)  # ACKs may queue
        and all(_is_bulk_tcp(each.flow) for each in flows)
        and any(len(each.readings) >= _LEAST_READINGS for each in flows)
    )


def _is_bulk_tcp(flow: Flow) -> bool:
    return flow.protocol == "tcp" and flow.is_steady and not flow.stop_s


def _by_round_trips(trial: Measurement, setup: Setup) -> Iterator[Fault]:
    link, flows = setup.link, [trial.flows[flow.index] for flow in setup.flows]
    first = min(flows, key=lambda each: each.flow.start_s)
    rate_bps = link.rate_bps or 0
    # The first interval is slow start. A narrower sender's link would hold the queue itself.
    if not _always_queued(trial, first, setup) or (link.access_bps or rate_bps) < rate_bps:
        return
    # So would fq, where it paces the connections to less.
    if 0 < (setup.tuning.pacing or 0) * first.flow.streams < rate_bps:
        return
    since_s = first.readings[0].time_s
    later = [
        i for each in flows for i in each.intervals if i.start_s > since_s - setup.interval_s / 2
    ]
    payload = link.packet_bytes - link.ip_header - _TCP_HEADER
    packets = sum(each.received_bytes / payload + (each.retransmissions or 0) for each in later)
    carried_bps = packets * (link.packet_bytes + ETHERNET_FRAMING) * 8 / (first.end_s - since_s)
    if carried_bps < rate_bps * (1 - _TCP_TOLERANCE):
        yield Fault(
            f"flow {first.flow.index}'s round trip showed a standing queue, yet the path "
            f"carried {carried_bps / rate_bps:.0%} of its {rate_bps / 1000000.0:,g} Mbit/s",
            cure="look for a narrower link, or other people's traffic",
        )


def _always_queued(trial: Measurement, figures: FlowFigures, setup: Setup) -> bool:
    link = setup.link
    queued_s = trial.idle_rtt_s(figures.flow) * _QUEUED_RTT_FACTOR + _QUEUED_RTT_S
    queued_s += 4 * link.wire_s(link.packet_bytes)
    # With a small window, a delayed ACK lengthens the round trip as a queue would.
    least_bytes = _LEAST_WINDOW_PACKETS * link.packet_bytes * figures.flow.streams
    return all(
        (reading.rtt_s or 0) > queued_s and (reading.cwnd_bytes or 0) >= least_bytes
        for reading in figures.readings[1:]
    )
