"""What was measured in a trial, apart from any judgement of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from labctl.emulators import events, netem
from labctl.errors import TrialError
from labctl.instruments import bottleneck, ping, sockets, tcpdump
from labctl.instruments import host as facts
from labctl.instruments.nics import Nic, read_nics
from labctl.instruments.usage import Usage, read_usage
from labctl.plan.trial import Event, Transfer
from labctl.spec.topology import Netem
from labctl.store.trial_folder import PHASES, Manifest, TrialFolder
from labctl.traffic.builtin_flow import measure_builtin_flow
from labctl.traffic.by_sockets import measure_iperf_flow
from labctl.traffic.figures import FlowFigures

_TIMED_OUT = "124"


class Probe(NamedTuple):
    """What a sender found of one idle path."""

    path: int
    sender: str
    receiver: str
    interface: str
    rtt_s: float
    passes_full_size: bool


class EventRecord(NamedTuple):
    event: Event
    host: str
    late_s: float
    dropped: int
    differing_devices: list[str]


@dataclass(frozen=True)
class Measurement:
    manifest: Manifest
    flows: list[FlowFigures]
    probes: list[Probe]
    events: list[EventRecord]
    capture_drops: int | None
    kernels: dict[str, str]
    """Releases by host."""
    skipped: dict[str, list[str]]
    """Steps by host."""
    qdisc_bytes: dict[str, dict[tuple[str, str], int]]
    """By host, then by device and kind."""
    queue_drops: dict[str, dict[str, int]]
    """By host, then by device."""
    changed_qdiscs: dict[str, set[str]]
    """Devices by host."""
    usage: dict[str, Usage]
    """By host; empty for a trial that was stored without it."""
    clock_errors_s: dict[str, float]
    lost_link: list[str]
    short_of_memory: list[str]
    """Hosts."""
    queues: dict[int, list[bottleneck.QueueSample]] = field(default_factory=dict)
    """By path, where its bottleneck was sampled."""
    nics: dict[tuple[str, str], Nic] = field(default_factory=dict)
    """By host and interface."""
    paced: dict[str, set[str]] = field(default_factory=dict)
    """Devices by sender."""
    program_cpus: dict[str, str | None] = field(default_factory=dict)
    """By host, where the tuning chose them."""

    @property
    def tested(self) -> list[FlowFigures]:
        """The flows, cross traffic aside."""
        return [figures for figures in self.flows if figures.flow.role != "cross"]

    @property
    def received_bytes(self) -> int:
        return sum(flow.received_bytes for flow in self.tested)

    @property
    def retransmissions(self) -> int:
        return sum(flow.retransmissions or 0 for flow in self.tested)

    @property
    def goodput_bps(self) -> float:
        active_s = reached_s = 0.0
        for figures in sorted(self.tested, key=lambda figures: figures.flow.start_s):
            active_s += max(0, figures.end_s - max(figures.flow.start_s, reached_s))
            reached_s = max(reached_s, figures.end_s)
        return self.received_bytes * 8 / active_s

    @property
    def test_devices(self) -> list[tuple[str, str]]:
        """Hosts and their devices that the traffic crosses."""
        devices = []
        for each in self.manifest.topology.paths:
            devices += [(name, host.interface) for name, host in each.hosts.items()]
            if isinstance(path := each.path, Netem):
                devices += [(path.host, device) for device in (*path.ports, path.bottleneck)]
        return devices

    def stages(self, place: int) -> dict[str, netem.Stage]:
        """Of a path as the trial began; none unless its emulator is netem."""
        trial, topology = self.manifest.trial, self.manifest.topology.paths[place]
        if not isinstance(topology.path, Netem):
            return {}
        setup, bare_s = trial.setup.paths[place], topology.bare_rtt_s
        return netem.stages(topology.path, setup.link, bare_s, setup.events, trial.method)

    def idle_rtt_s(self, flow: Transfer) -> float:
        key = (flow.via[0], flow.sender, flow.receiver)
        return next(probe.rtt_s for probe in self.probes if probe[:3] == key)

    def sender_drops(self, flow: Transfer) -> int | None:
        """By the sender's own queue, which its other flows share."""
        interface = self.manifest.topology.paths[flow.via[0]].hosts[flow.sender].interface
        return self.queue_drops[flow.sender].get(interface)


def measure(folder: TrialFolder, manifest: Manifest) -> Measurement:
    """Raises TrialError or OSError, with the cause, if the trial gave no figures."""
    _require_completion(folder, manifest)
    setup = manifest.trial.setup
    sampled = (host for host in setup.endpoints if sockets.sampled_ports(setup, host))
    samples = {host: _samples(folder, manifest, host) for host in sampled}
    middles = (each.path.host for each in manifest.topology.paths if isinstance(each.path, Netem))
    recorded = dict.fromkeys([*setup.endpoints, *middles])
    drops = (tcpdump.dropped_packets(folder.raw(host)) for host in tcpdump.capturing_hosts(setup))
    as_set = {
        path.host: events.file_name(event)
        for event in setup.events
        if isinstance(path := manifest.topology.paths[event.path].path, Netem)
    }
    clocks = folder.read_outcome().clocks
    return Measurement(
        manifest=manifest,
        flows=[_flow(folder, manifest, flow, samples) for flow in setup.flows],
        probes=list(_probes(folder, manifest)),
        events=list(_events(folder, manifest)),
        capture_drops=sum(drops) if manifest.trial.capture else None,
        kernels={host: facts.kernel_release(folder.raw(host)) for host in setup.endpoints},
        skipped={host: facts.skipped_steps(folder.raw(host)) for host in manifest.hosts},
        qdisc_bytes={host: facts.qdisc_bytes(folder.raw(host)) for host in recorded},
        queue_drops={host: facts.queue_drops(folder.raw(host)) for host in recorded},
        changed_qdiscs={
            h: facts.changed_qdiscs(folder.raw(h), as_set.get(h, "qdiscs-before")) for h in recorded
        },
        usage={host: found for host in recorded if (found := read_usage(folder.raw(host)))},
        clock_errors_s={host: clock.error_ns / 1e9 for host, clock in clocks.items()},
        lost_link=[host for host in recorded if facts.link_dropped(folder.raw(host))],
        short_of_memory=[
            host
            for host in setup.endpoints
            if facts.counter_change(folder.raw(host), "TCPMemoryPressures")
        ],
        queues=dict(_queues(folder, manifest)),
        nics=dict(_nics(folder, manifest)),
        paced={host: facts.paced_devices(folder.raw(host)) for host in setup.senders},
        program_cpus={host: facts.program_cpus(folder.raw(host)) for host in setup.endpoints},
    )


def _nics(folder: TrialFolder, manifest: Manifest) -> Iterator[tuple[tuple[str, str], Nic]]:
    interfaces: dict[str, list[str]] = defaultdict(list)
    for each in manifest.topology.paths:
        for host, end in each.hosts.items():
            interfaces[host].append(end.interface)
        if isinstance(each.path, Netem):
            interfaces[each.path.host] += each.path.ports
    for host, names in interfaces.items():
        for name, nic in read_nics(folder.raw(host), names).items():
            yield (host, name), nic


def _flow(
    folder: TrialFolder,
    manifest: Manifest,
    flow: Transfer,
    samples: dict[str, list[sockets.Sample]],
) -> FlowFigures:
    if flow.tool == "builtin":
        figures = measure_builtin_flow(folder, flow)
    else:
        figures = measure_iperf_flow(folder, manifest, flow, samples)
    if not manifest.trial.setup.ping_s:
        return figures
    raw = folder.raw(flow.sender)
    file = raw / ping.file_name("load-ping", flow.receiver, flow.via[0])
    if not (output := file.read_text()):
        said = _last_line(file.with_name(f"{file.name}.err").read_text(errors="replace"))
        raise TrialError(f"{file.name} on {flow.sender} is empty{f': {said}' if said else ''}")
    return replace(figures, pings=ping.replies(output, int((raw / "t0").read_text())))


def _probes(folder: TrialFolder, manifest: Manifest) -> Iterator[Probe]:
    for place, path in enumerate(manifest.trial.setup.paths):
        for sender, receiver in path.pairs:
            route, rtt, mtu = (
                (folder.raw(sender) / ping.file_name(kind, receiver, place)).read_text()
                for kind in ("route", "ping", "mtu")
            )
            found = ping.route_interface(route), ping.least_rtt_s(rtt), ping.replied(mtu)
            yield Probe(place, sender, receiver, *found)


def _events(folder: TrialFolder, manifest: Manifest) -> Iterator[EventRecord]:
    for setup, topology in zip(manifest.trial.setup.paths, manifest.topology.paths, strict=True):
        host = topology.path.host or ""
        for event, link in events.links_after(setup):
            raw, differing = folder.raw(host), []
            if isinstance(topology.path, Netem):
                bare_s, method = topology.bare_rtt_s, manifest.trial.method
                stages = netem.stages(topology.path, link, bare_s, setup.events, method)
                differing = events.differing_devices(raw, event, stages)
            dropped = events.dropped_packets(raw, event) if event.drop else 0
            yield EventRecord(event, host, events.late_s(raw, event), dropped, differing)


def _queues(
    folder: TrialFolder, manifest: Manifest
) -> Iterator[tuple[int, list[bottleneck.QueueSample]]]:
    for place, setup in enumerate(manifest.trial.setup.paths):
        path = manifest.topology.paths[place].path
        if manifest.trial.method > 1 and isinstance(path, Netem) and bottleneck.has_queue(setup):
            yield place, bottleneck.read_samples(folder.raw(path.host), path)


def _samples(folder: TrialFolder, manifest: Manifest, host: str) -> list[sockets.Sample]:
    try:
        return sockets.read_samples(folder.raw(host), manifest.trial.setup)
    except TrialError as error:
        said = (folder.raw(host) / f"{sockets.OUTPUT}.err").read_text(errors="replace")
        raise TrialError(f"on {host}, {error} {_last_line(said)}".strip()) from None


def _require_completion(folder: TrialFolder, manifest: Manifest) -> None:
    if failure := folder.read_outcome().failure:
        raise TrialError(failure)
    for phase in PHASES:
        for host in manifest.hosts:
            status = folder.raw(host) / f"{phase}.status"
            code = status.read_text().strip() if status.exists() else _TIMED_OUT
            if code != "0":
                said = _last_line(status.with_suffix(".log").read_text(errors="replace"))
                what = "ran out of time" if code == _TIMED_OUT else "failed"
                raise TrialError(f"{phase} {what} on {host}{f': {said}' if said else ''}")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
