"""The figures of one of iperf's flows, from the socket counters at its two ends."""

from statistics import fmean
from typing import NamedTuple

from labctl.errors import TrialError
from labctl.instruments.sockets import Sample, read_start
from labctl.plan.trial import Transfer
from labctl.store.trial_folder import Manifest, TrialFolder
from labctl.traffic.figures import FlowFigures, Reading
from labctl.traffic.tools import GENERATORS, client_file, server_file

_SYN_BYTES = 1
_CLOCK_STEP_S = 0.005  # iperf 2 starts by the wall clock, which may be slewed meanwhile


class _Start(NamedTuple):
    late_s: float
    waited_s: float = 0.0
    """From the client's launch."""
    retransmissions: int = 0
    """Of handshakes."""
    setup_bytes: int = 0
    """Of each stream."""


def measure_iperf_flow(
    folder: TrialFolder, manifest: Manifest, flow: Transfer, samples: dict[str, list[Sample]]
) -> FlowFigures:
    """Raises TrialError if the flow has no trustworthy count of bytes."""
    tool, hosts = GENERATORS[flow.tool], manifest.topology.paths[flow.via[0]].hosts
    client = folder.raw(flow.sender) / client_file(flow)
    server = folder.raw(flow.receiver) / server_file(flow)
    ports = tool.data_ports(client)

    def streams(sample: Sample, at_sender: bool) -> Sample:
        peer = hosts[flow.receiver if at_sender else flow.sender].address
        ours = []
        for socket in sample.sockets:
            source, target = (socket.local_port, socket.peer_port)[:: 1 if at_sender else -1]
            if (socket.peer, target) == (peer, flow.port) and (ports is None or source in ports):
                ours.append(socket)
        return Sample(sample.time_s, ours)

    sent = [streams(sample, at_sender=True) for sample in samples[flow.sender]]
    received = [streams(sample, at_sender=False) for sample in samples[flow.receiver]]
    # The receiver may not know yet of a stream that congestion has starved from the start.
    starved = sum(socket.bytes_acked <= _SYN_BYTES for socket in sent[-1].sockets)
    for host, last, least in (
        (flow.sender, sent[-1], flow.streams),
        (flow.receiver, received[-1], max(1, flow.streams - starved)),
    ):
        if not least <= len(last.sockets) <= flow.streams:
            said = tool.complaint(client) or tool.complaint(server)
            cause = f"{tool.PROGRAM} said: {said}" if said else "they ended early or never began"
            raise TrialError(
                f"flow {flow.index} has {len(last.sockets)} of {flow.streams} streams open on "
                f"{host} at the end; {cause}"
            )
    idle_ticks = int(flow.start_s / manifest.trial.setup.interval_s + 1e-6)
    start = _start(folder, manifest, flow)
    return FlowFigures(
        flow=flow,
        readings=[
            _reading(sender, receiver, start, max(start.setup_bytes, tool.SETUP_BYTES))
            for sender, receiver in zip(sent[idle_ticks:], received[idle_ticks:], strict=True)
        ],
        start_late_s=start.late_s,
        algorithms="+".join(sorted({socket.algorithm for socket in sent[-1].sockets})),
        send_buffer=min(socket.send_buffer for socket in sent[-1].sockets),
        receive_buffer=min(socket.receive_buffer for socket in received[-1].sockets),
        path_mtus={socket.path_mtu for socket in sent[-1].sockets},
        in_flight_bytes=sum(socket.send_buffer for socket in sent[-1].sockets),
        waiting_bytes=sum(socket.sacked * socket.mss for socket in sent[-1].sockets),
        tool_goodput_bps=tool.own_rate(server, flow.streams, start.waited_s),
    )


def _start(folder: TrialFolder, manifest: Manifest, flow: Transfer) -> _Start:
    raw = folder.raw(flow.sender)
    launched_late_s = int((raw / f"{client_file(flow)}.late").read_text()) / 1e9
    if manifest.trial.method == 1:
        return _Start(launched_late_s)
    looks = read_start(raw, flow)
    if any(look.sending and look.time_s < flow.start_s - _CLOCK_STEP_S for look in looks):
        raise TrialError(
            f"flow {flow.index} began to send before its start; {flow.sender} needs iperf 2.0.13 "
            "or later, and a clock that is not stepped"
        )
    idle = [look for look in looks if not look.sending]
    return _Start(
        late_s=looks[-1].time_s - flow.start_s,
        waited_s=flow.start_s - manifest.trial.opens_s[flow.index] - launched_late_s,
        retransmissions=max((look.retransmissions for look in idle), default=0),
        setup_bytes=max((look.setup_bytes for look in idle), default=0),
    )


def _reading(sender: Sample, receiver: Sample, start: _Start, setup_bytes: int) -> Reading:
    rtts_us = [socket.rtt_us for socket in sender.sockets if socket.rtt_us]
    resent = sum(socket.retransmissions for socket in sender.sockets)
    return Reading(
        time_s=receiver.time_s,
        received_bytes=sum(max(0, each.bytes_received - setup_bytes) for each in receiver.sockets),
        retransmissions=max(0, resent - start.retransmissions),
        cwnd_bytes=sum(socket.cwnd * socket.mss for socket in sender.sockets),
        rtt_s=fmean(rtts_us) / 1e6 if rtts_us else None,
    )
