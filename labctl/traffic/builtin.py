"""labctl's own generator, whose program is in generator/: its commands and its figures."""

from dataclasses import dataclass
from pathlib import Path

from labctl.errors import TrialError
from labctl.instruments import sample_sockets
from labctl.parts.tool import Handshake, Tool
from labctl.plan.flow import Flow
from labctl.plan.flows import message_bytes
from labctl.plan.opening import handshake_gap_s
from labctl.plan.trial import Setup, Trial
from labctl.shell import command
from labctl.spec.topology import Topology
from labctl.traffic import generator
from labctl.traffic.figures import FlowFigures, RawFiles, Reading
from labctl.traffic.job import Job, client_file, server_file

_FOLDER = Path(generator.__file__).parent
_READY = "ready"

Facts = dict[str, str]


@dataclass(frozen=True)
class Output:
    samples: list[Facts]
    end: Facts


class Builtin(Tool):
    """Each end samples its own sockets."""

    name = "builtin"
    program = "python3"
    files = (_FOLDER,)
    protocols = ("tcp", "udp", "sctp")
    takes = ("algorithm", "window", "streams", "size", "message", "rate")
    lab_s_per_s = 0.004

    def handshake(self, flow: Flow) -> Handshake:
        round_trips, packets = (2, 2) if flow.protocol == "sctp" else (1, flow.streams)
        # Opening its connections is part of what a flow with a size measures.
        opens_early = flow.protocol != "udp" and not flow.size_bytes
        return Handshake(round_trips if opens_early else 0, packets)

    def arm(self, job: Job, host: str) -> list[str]:
        words = _launch(job.manifest.trial, job.manifest.topology, job.flow, host)
        return [job.start(host, *words)]

    def ready(self, job: Job, host: str) -> list[str]:
        return [command("await", job.output(host), "has_said", job.output(host), _READY)]

    def go(self, job: Job, host: str) -> list[str]:
        return [f"{command('await_end', job.output(host))} &"]

    def measure(self, job: Job, files: RawFiles) -> FlowFigures:
        return _measure(files, job.flow)


def _launch(trial: Trial, topology: Topology, flow: Flow, host: str) -> list[str]:
    """The command for `host`'s end of the flow."""
    setup = trial.setup
    sends, paths = host == flow.sender, [topology.by_link[place] for place in flow.via]
    job = {
        "protocol": flow.protocol,
        "local": ",".join(path.hosts[host].address for path in paths),
        "peer": paths[0].hosts[flow.receiver if sends else flow.sender].address,
        "port": flow.port,
        "opens": trial.opens_s[flow.index],
        "gap": handshake_gap_s(setup.links[flow.via[0]]),
        "start": flow.start_s,
        "duration": setup.duration_s,
        "interval": setup.interval_s,
        "ticks": "-".join(map(str, _ticks(setup, flow))),
        "streams": flow.streams,
        "message": message_bytes(flow, setup.links[flow.via[0]]),
        "size": flow.size_bytes,
        "count": flow.count,
        "window": flow.grantable_window_bytes,
        "algorithm": flow.kernel_algorithm,
        "rates": flow.pace and f"{flow.pace.low_bps},{flow.pace.high_bps}",
        "period": flow.pace and flow.pace.period_s,
        "watch": 1 if setup.events else None,
    }
    words = (f"{key}={value}" for key, value in job.items() if value is not None)
    return [Builtin.program, "-BESm", _FOLDER.name, "send" if sends else "receive", *words]


def _read_output(file: Path) -> Output:
    """Raises TrialError if the generator did not reach its end."""
    text = file.read_text()
    lines = [line.split() for line in text.splitlines()]
    if len(lines) < 2 or lines[-1][:1] != ["end"] or not text.endswith("\n"):
        said = Path(f"{file}.err").read_text(errors="replace").removeprefix(_READY).strip()
        raise TrialError(said.rpartition("\n")[2] or "its output is cut short")
    *samples, end = (dict(word.split("=", 1) for word in line[1:]) for line in lines)
    return Output(samples, end)


def _ticks(setup: Setup, flow: Flow) -> tuple[int, int]:
    last = sample_sockets.tick_count(setup.duration_s, setup.interval_s)
    return min(int(flow.start_s / setup.interval_s + 1e-6) + 1, last), last


def _measure(raw: RawFiles, flow: Flow) -> FlowFigures:
    sender, receiver = _outputs(raw, flow)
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


def _outputs(raw: RawFiles, flow: Flow) -> list[Output]:
    outputs, complaints = [], []
    for host, name in ((flow.sender, client_file(flow)), (flow.receiver, server_file(flow))):
        try:
            outputs.append(_read_output(raw.of(host) / name))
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


PARTS = [Builtin()]
