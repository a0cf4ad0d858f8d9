"""The figures of one of the built-in generator's flows, from what its two ends printed."""

from labctl.errors import TrialError
from labctl.plan.trial import Transfer
from labctl.store.trial_folder import TrialFolder
from labctl.traffic.builtin import Facts, Output, read_output
from labctl.traffic.figures import FlowFigures, Reading
from labctl.traffic.tools import client_file, server_file


def measure_builtin_flow(folder: TrialFolder, flow: Transfer) -> FlowFigures:
    """Raises TrialError if the flow has no trustworthy count of bytes."""
    sender, receiver = _outputs(folder, flow)
    wanted = {"tcp": flow.streams, "sctp": 1, "udp": 0}[flow.protocol]
    opened = int(sender.end.get("connections", 0))
    # The deadline may come as a file's connections are being opened.
    if flow.size_bytes and not opened:
        raise TrialError(
            f"flow {flow.index} was still connecting at its deadline; if the path is full or "
            "lossy, lengthen 'duration', and otherwise check firewalls"
        )
    if opened < wanted and not flow.size_bytes:
        raise TrialError(
            f"flow {flow.index} has {opened} of {wanted} connections open on {flow.sender} at "
            "the end; check the path, and firewalls"
        )
    # The sender hears of the last byte later than the receiver, and so may have more samples.
    paired = (sender.samples + sender.samples[-1:] * len(receiver.samples))[: len(receiver.samples)]
    readings = list(map(_reading, [*paired[:-1], sender.samples[-1]], receiver.samples))
    readings[:-1] = [each for each in readings[:-1] if each.time_s < readings[-1].time_s]
    files = int(receiver.end["files"]) if flow.size_bytes else None
    if files == flow.count and readings[-1].received_bytes != flow.total_bytes:
        raise TrialError(
            f"flow {flow.index} ended after {readings[-1].received_bytes} of "
            f"{flow.total_bytes} bytes"
        )
    if readings[-1].time_s <= flow.start_s:
        raise TrialError(f"flow {flow.index} arrived before its start; the hosts' clocks disagree")
    return FlowFigures(
        flow=flow,
        readings=readings,
        start_late_s=float(sender.end["late_s"]),
        algorithms=sender.end.get("algorithms", ""),
        send_buffer=int(sender.end["buffer"]),
        receive_buffer=int(receiver.end["buffer"]),
        path_mtus=set(_numbers(sender.end, "path_mtus")),
        in_flight_bytes=int(sender.end.get("all_buffers", 0)),
        waiting_bytes=int(sender.end.get("sacked_bytes", 0)),
        files=files,
        outage_s=float(receiver.end["outage_s"]) if "outage_s" in receiver.end else None,
        stream_bytes=_numbers(receiver.end, "stream_bytes"),
        sent=[(float(s["time_s"]), int(s["bytes"])) for s in sender.samples if flow.pace],
        overflows=int(receiver.end.get("overflows", 0)),
    )


def _outputs(folder: TrialFolder, flow: Transfer) -> list[Output]:
    outputs, complaints = [], []
    for host, name in ((flow.sender, client_file(flow)), (flow.receiver, server_file(flow))):
        try:
            outputs.append(read_output(folder.raw(host) / name))
        except TrialError as error:
            complaints.append(f"on {host}, {error}")
    if complaints:
        raise TrialError(f"flow {flow.index} ended early: {'; '.join(complaints)}")
    return outputs


def _reading(sender: Facts, receiver: Facts) -> Reading:
    delivered = Reading(float(receiver["time_s"]), int(receiver["bytes"]))
    if "cwnd_bytes" not in sender:
        return delivered
    return delivered._replace(
        retransmissions=int(sender["retransmissions"]),
        cwnd_bytes=int(sender["cwnd_bytes"]),
        rtt_s=int(sender["rtt_us"]) / 1e6 or None,
    )


def _numbers(facts: Facts, key: str) -> list[int]:
    return [int(word) for word in facts.get(key, "").split(",") if word]
