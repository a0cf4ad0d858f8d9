"""Why a trial that an earlier labctl made would come out otherwise today."""

from collections.abc import Iterator

from labctl.plan.flow import Flow
from labctl.store.trial_folder import Manifest

_IPERF3_CONTROL_ROUND_TRIPS = 4
_NOTABLE_SHARE = 0.03
_MOST_PACKETS_PER_S = 1.4e6


def reasons(manifest: Manifest) -> Iterator[str]:
    if manifest.trial.method > 1:
        return
    for setup, topology in manifest.links:
        if topology.path.emulator == "netem" and setup.link.queue == "fq_codel":
            yield (
                "where hosts shared a kernel, as in the virtual lab, an earlier "
                "labctl's fq_codel held the senders back, and so neither dropped nor marked"
            )
        elif topology.path.emulator == "netem" and any(event.rate_bps for event in setup.events):
            yield (
                "an earlier labctl left queued packets at the old rate after a "
                "change, so the link could carry far less than asked"
            )
        each_s = min(link.wire_s(link.packet_bytes) for _, link in setup.links_over_time)
        if manifest.testbed == "virtual" and each_s < 1 / _MOST_PACKETS_PER_S:
            yield (
                "an earlier labctl's virtual lab could hold its senders to about "
                "2 million packets a second, which is near or below this path's rate"
            )
        for flow in setup.flows:
            opening_s = _handshake_round_trips(flow) * topology.idle_rtt_s(setup.link.rtt_s)
            if opening_s > _NOTABLE_SHARE * (setup.duration_s - flow.start_s):
                yield (
                    f"an earlier labctl counted the time in which flow {flow.index} "
                    f"connected, about {opening_s:.2g} s, against its goodput"
                )


def _handshake_round_trips(flow: Flow) -> int:
    if flow.protocol == "udp" or flow.size_bytes:
        return 0
    if flow.tool == "iperf3":  # it opens one stream after another
        return flow.streams + _IPERF3_CONTROL_ROUND_TRIPS
    return 2 if flow.protocol == "sctp" else 1
