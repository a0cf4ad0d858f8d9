"""One flow's figures, from the socket counters at its two ends."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from labctl.instruments import ping
from labctl.instruments.sockets import Sample, Socket
from labctl.instruments.traffic import GENERATORS, client_file, server_file
from labctl.plan.trial import Transfer
from labctl.store.trial_folder import Manifest, TrialFolder

_SYN_BYTES = 1


class Interval(NamedTuple):
    start_s: float
    end_s: float
    received_bytes: int
    goodput_bps: float
    retransmissions: int
    cwnd_bytes: int
    rtt_s: float | None


@dataclass(frozen=True)
class FlowFigures:
    flow: Transfer
    sending: list[Socket]
    """The streams' sockets at the end of the trial."""
    receiving: list[Socket]
    end_s: float
    intervals: list[Interval]
    start_late_s: float
    idle_rtt_s: float
    interface: str
    """Through which the sender routed it."""
    tool_goodput_bps: float | None

    @property
    def received_bytes(self) -> int:
        return sum(socket.bytes_received for socket in self.receiving)

    @property
    def goodput_bps(self) -> float:
        return self.received_bytes * 8 / (self.end_s - self.flow.start_s)

    @property
    def retransmissions(self) -> int:
        return sum(socket.retransmissions for socket in self.sending)

    @property
    def algorithms(self) -> str:
        return "+".join(sorted({socket.algorithm for socket in self.sending}))

    @property
    def send_buffer(self) -> int:
        return min(socket.send_buffer for socket in self.sending)

    @property
    def receive_buffer(self) -> int:
        return min(socket.receive_buffer for socket in self.receiving)


def measure_flow(
    folder: TrialFolder, manifest: Manifest, flow: Transfer, samples: dict[str, list[Sample]]
) -> FlowFigures:
    """Raises ValueError if the flow has no trustworthy count of bytes."""
    tool, hosts = GENERATORS[flow.tool], manifest.topology.hosts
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
            raise ValueError(
                f"flow {flow.index} has {len(last.sockets)} of {flow.streams} streams open on "
                f"{host} at the end; {cause}"
            )
    return FlowFigures(
        flow=flow,
        sending=sent[-1].sockets,
        receiving=received[-1].sockets,
        end_s=received[-1].time_s,
        intervals=_intervals(flow, manifest.trial.setup.interval_s, sent, received),
        start_late_s=int(client.with_name(f"{client.name}.late").read_text()) / 1e9,
        idle_rtt_s=ping.least_rtt_s((client.parent / f"ping-{flow.receiver}").read_text()),
        interface=ping.route_interface((client.parent / f"route-{flow.receiver}").read_text()),
        tool_goodput_bps=tool.own_rate(server, flow.streams),
    )


def _intervals(
    flow: Transfer, interval_s: float, sent: list[Sample], received: list[Sample]
) -> list[Interval]:
    intervals = []
    start_s, bytes_before, resent_before = flow.start_s, 0, 0
    idle_ticks = int(flow.start_s / interval_s + 1e-6)
    for sender, receiver in zip(sent[idle_ticks:], received[idle_ticks:], strict=True):
        got = sum(socket.bytes_received for socket in receiver.sockets) - bytes_before
        resent = sum(socket.retransmissions for socket in sender.sockets) - resent_before
        rtts = [socket.rtt_us for socket in sender.sockets]
        intervals.append(
            Interval(
                start_s=start_s,
                end_s=receiver.time_s,
                received_bytes=got,
                goodput_bps=got * 8 / (receiver.time_s - start_s),
                retransmissions=resent,
                cwnd_bytes=sum(socket.cwnd * socket.mss for socket in sender.sockets),
                rtt_s=fmean(rtts) / 1e6 if rtts else None,
            )
        )
        start_s = receiver.time_s
        bytes_before += got
        resent_before += resent
    return intervals
