"""What a reader must know even of a valid trial."""

from collections.abc import Callable, Iterator

from labctl.measure import coalescing, sensitivity
from labctl.measure.checks import host_checks, nic_checks
from labctl.measure.format1 import superseded
from labctl.measure.measurement import Measurement
from labctl.plan.feasible import ping_share
from labctl.plan.flow import Flow
from labctl.spec.testbeds import testbed_kind
from labctl.store.trial_folder import Manifest
from labctl.traffic.figures import FlowFigures

_HEED_TXQUEUELEN = {"pfifo", "pfifo_fast", "bfifo"}
_NOTABLE_PINGS = 3
_USUAL_WMEM, _USUAL_RMEM, _FULL = 4 << 20, 6 << 20, 0.8
_FIRST_RMEM = 128 << 10
_NOTABLE_PING_SHARE, _NOTABLE_WAITING_SHARE, _NOTABLE_ROUNDING = 0.02, 0.02, 0.001


def outdated(manifest: Manifest, measured: Measurement | None) -> list[str]:
    """Why a trial that an earlier labctl made would come out otherwise today."""
    reasons = list(superseded.reasons(manifest))
    if measured and manifest.trial.method == 1:
        reasons += [
            f"with an earlier labctl, {flow.sender}'s queue counted bundles of packets"
            for flow in manifest.trial.setup.flows
            if _counts_bundles(measured, flow) and _length_matters(measured, flow)
        ]
    if measured and _felt_the_coarse_tick(measured):
        reasons.append(
            "an earlier labctl's virtual lab ticked at 100 Hz, which changes what losses cost on "
            "so short a path"
        )
    return list(dict.fromkeys(reasons))


def _felt_the_coarse_tick(measured: Measurement) -> bool:
    manifest = measured.manifest
    return manifest.trial.method <= testbed_kind(manifest.testbed).last_method_at_100_hz and any(
        each.flow.protocol == "tcp"
        and each.retransmissions
        and measured.idle_rtt_s(each.flow) < 1 / 100
        and _has_room(measured, each.flow, lambda figures: figures.goodput_bps)
        for each in measured.tested
    )


def _has_room(measured: Measurement, flow: Flow, rate_of: Callable[[FlowFigures], float]) -> bool:
    """Whether the flow's bottleneck was far from full."""
    rate_bps = measured.manifest.trial.setup.links[flow.via[0]].rate_bps or 0
    sharing = (each for each in measured.flows if each.flow.via[0] == flow.via[0])
    return sum(map(rate_of, sharing)) < _FULL * rate_bps


def notes(manifest: Manifest, measured: Measurement | None) -> Iterator[str]:
    for setup, topology in manifest.links:
        link, unverified = setup.link, setup.link.unverified
        if setup.events and not topology.path.forwarder:
            unverified.append("events")
        path = f"path {link.label}" if link.label else "the path"
        if unverified:
            yield f"unverified: {path}'s {', '.join(unverified)}"
        if (share := ping_share(setup)) > _NOTABLE_PING_SHARE:
            yield f"the pings took up to {share:.0%} of {path}'s rate"
    yield from coalescing.notes(manifest.trial.setup, measured)
    if measured:
        if sensitivity.is_sensitive(measured):
            yield sensitivity.NOTE
        for host, steps in measured.skipped.items():
            if steps:
                yield f"skipped on {host}: {', '.join(steps)}"
        yield from dict.fromkeys(_idle_txqueuelens(measured))
        yield from dict.fromkeys(_senders_queues(measured))
        yield from dict.fromkeys(nic_checks.notes(measured))
        yield from host_checks.notes(measured)
        yield from (note for figures in measured.flows for note in figures.notes)
        yield from dict.fromkeys(_rounded_rates(measured))
        yield from _unfinished_recovery(measured)
        yield from _untuned_buffers(measured)
        yield from dict.fromkeys(_unanswered_pings(measured))


def _unanswered_pings(measured: Measurement) -> Iterator[str]:
    """The last ones, which are the slowest if a queue was still growing."""
    ping_s = measured.manifest.trial.setup.ping_s
    for each in measured.flows:
        answered_s = max((sent_s for sent_s, _ in each.pings), default=0)
        if ping_s and each.end_s - answered_s > _NOTABLE_PINGS * ping_s:
            yield f"{each.flow.sender}'s last pings got no reply, and are not in its ping RTT"


def _unfinished_recovery(measured: Measurement) -> Iterator[str]:
    waiting = sum(each.waiting_bytes for each in measured.tested if each.completion_s is None)
    if waiting > _NOTABLE_WAITING_SHARE * sum(each.received_bytes for each in measured.tested):
        yield (
            f"goodput leaves out over {_NOTABLE_WAITING_SHARE:.0%} more data that had arrived, and "
            "waited behind a lost packet at the end; lengthen 'duration'"
        )


def _untuned_buffers(measured: Measurement) -> Iterator[str]:
    """Less than half of a buffer's size may be data."""
    for each in measured.tested:
        flow = each.flow
        if flow.window_bytes or flow.pacing_bps:
            continue
        is_at_limit = each.send_buffer == _USUAL_WMEM or each.receive_buffer == _USUAL_RMEM
        if is_at_limit and _is_held_back(measured, each, _USUAL_WMEM):
            yield (
                f"Linux's usual limit on socket buffers may have held flow {flow.index} back; "
                "raise net.ipv4.tcp_wmem and tcp_rmem under 'tuning'"
            )
        elif each.receive_buffer == _FIRST_RMEM and _is_held_back(measured, each, _FIRST_RMEM):
            yield (
                f"Linux never enlarged the receive buffer of flow {flow.index}, which may have "
                "held it back; raise the last two values of net.ipv4.tcp_rmem under 'tuning'"
            )


def _is_held_back(measured: Measurement, figures: FlowFigures, buffer_bytes: int) -> bool:
    flow = figures.flow
    in_flight_bytes = _last_bps(figures) / 8 * (figures.readings[-1].rtt_s or 0) / flow.streams
    return in_flight_bytes > buffer_bytes / 3 and _has_room(measured, flow, _last_bps)


def _last_bps(figures: FlowFigures) -> float:
    return figures.intervals[-1].goodput_bps


def _rounded_rates(measured: Measurement) -> Iterator[str]:
    for place, link in enumerate(measured.manifest.trial.setup.links):
        queue = measured.bottleneck(place)
        asked_bps, set_bps = link.rate_bps or 0, queue and queue.rate_bps
        if set_bps and set_bps < asked_bps * (1 - _NOTABLE_ROUNDING):
            yield (
                f"the rate was {set_bps / 1e9:.4g} Gbit/s, not {asked_bps / 1e9:.4g}, since Linux "
                "times a packet in whole nanoseconds; a larger MTU comes closer"
            )


def _senders_queues(measured: Measurement) -> Iterator[str]:
    trial = measured.manifest.trial
    for flow in trial.setup.flows:
        host = flow.sender
        matters = _length_matters(measured, flow)
        is_outdated = matters and trial.method == 1
        is_notable = matters or measured.sender_drops(flow)
        if _counts_bundles(measured, flow) and is_notable and not is_outdated:
            counted = f"{host}'s queue counted bundles of packets"
            yield f"{counted}, and so do txqueuelen and sender_drops"
        if measured.interface(flow) in measured.paced[host] and not trial.setup.tuning.pacing:
            yield f"{host} paces its connections, though 'tuning' does not ask for that"


def _counts_bundles(measured: Measurement, flow: Flow) -> bool:
    nic = measured.nics[flow.sender, measured.interface(flow)]
    return bool(nic.sends_bundles) and flow.protocol != "udp"


def _length_matters(measured: Measurement, flow: Flow) -> bool:
    """Of the sender's own queue."""
    has_length = _qdiscs(measured, flow) & {"netem", *_HEED_TXQUEUELEN}
    return measured.manifest.trial.setup.studies_queue(flow.sender) and bool(has_length)


def _qdiscs(measured: Measurement, flow: Flow) -> set[str]:
    sent = measured.qdisc_bytes[flow.sender]
    return {kind for device, kind in sent if device == measured.interface(flow)}


def _idle_txqueuelens(measured: Measurement) -> Iterator[str]:
    trial = measured.manifest.trial
    for flow in trial.setup.flows:
        host, wanted = flow.sender, trial.setup.txqueuelen(flow.sender)
        interface, kinds = measured.interface(flow), _qdiscs(measured, flow)
        is_swept = wanted in trial.values.values()
        if wanted and trial.setup.small_queues and not kinds & _HEED_TXQUEUELEN:
            yield f"txqueuelen has no effect on {host}'s qdisc; add 'qdisc: pfifo'"
        elif is_swept and flow.role != "cross" and measured.sender_drops(flow) == 0:
            # A virtual card, such as a tap, has a ring of that length too.
            device = measured.usage[host].devices.get(interface) if host in measured.usage else None
            if not (device and device.tx_drops):
                yield f"{host}'s queue never overflowed, so a longer txqueuelen would do the same"
