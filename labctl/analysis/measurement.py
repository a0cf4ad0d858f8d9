"""What was measured in a trial, apart from any judgement of it."""

from dataclasses import dataclass

from labctl.analysis.flow import FlowFigures, measure_flow
from labctl.instruments import host as facts
from labctl.instruments import ping, sockets, tcpdump
from labctl.spec.topology import Netem
from labctl.store.trial_folder import PHASES, Manifest, TrialFolder

_TIMED_OUT = "124"


@dataclass(frozen=True)
class Measurement:
    manifest: Manifest
    flows: list[FlowFigures]
    capture_drops: int | None
    kernels: dict[str, str]
    """Releases by host."""
    skipped: dict[str, list[str]]
    """Steps by host."""
    qdisc_bytes: dict[str, dict[tuple[str, str], int]]
    """By host, then by device and kind."""
    lost_link: list[str]
    short_of_memory: list[str]
    """Hosts."""
    blocked_at_full_size: list[tuple[str, str]]
    """Senders and receivers between which a packet of the path's MTU did not pass."""

    @property
    def received_bytes(self) -> int:
        return sum(flow.received_bytes for flow in self.flows)

    @property
    def goodput_bps(self) -> float:
        start_s = min(figures.flow.start_s for figures in self.flows)
        return self.received_bytes * 8 / (max(flow.end_s for flow in self.flows) - start_s)


def measure(folder: TrialFolder, manifest: Manifest) -> Measurement:
    """Raises ValueError or OSError, with the cause, if the trial gave no figures."""
    _require_completion(folder, manifest)
    setup = manifest.trial.setup
    samples = {host: _samples(folder, manifest, host) for host in setup.endpoints}
    recorded = manifest.hosts if isinstance(manifest.topology.path, Netem) else setup.endpoints
    pairs = dict.fromkeys((flow.sender, flow.receiver) for flow in setup.flows)
    drops = (tcpdump.dropped_packets(folder.raw(host)) for host in setup.senders)
    return Measurement(
        manifest=manifest,
        flows=[measure_flow(folder, manifest, flow, samples) for flow in setup.flows],
        capture_drops=sum(drops) if manifest.trial.capture else None,
        kernels={host: facts.kernel_release(folder.raw(host)) for host in setup.endpoints},
        skipped={host: facts.skipped_steps(folder.raw(host)) for host in manifest.hosts},
        qdisc_bytes={host: facts.qdisc_bytes(folder.raw(host)) for host in recorded},
        lost_link=[host for host in recorded if facts.link_dropped(folder.raw(host))],
        short_of_memory=[
            host
            for host in setup.endpoints
            if facts.counter_change(folder.raw(host), "TCPMemoryPressures")
        ],
        blocked_at_full_size=[
            (sender, receiver)
            for sender, receiver in pairs
            if not ping.replied((folder.raw(sender) / f"mtu-{receiver}").read_text())
        ],
    )


def _samples(folder: TrialFolder, manifest: Manifest, host: str) -> list[sockets.Sample]:
    try:
        return sockets.read_samples(folder.raw(host), manifest.trial.setup)
    except ValueError as error:
        said = (folder.raw(host) / f"{sockets.OUTPUT}.err").read_text(errors="replace")
        raise ValueError(f"on {host}, {error} {_last_line(said)}".strip()) from None


def _require_completion(folder: TrialFolder, manifest: Manifest) -> None:
    if failure := folder.read_outcome().failure:
        raise ValueError(failure)
    for phase in PHASES:
        for host in manifest.hosts:
            status = folder.raw(host) / f"{phase}.status"
            code = status.read_text().strip() if status.exists() else _TIMED_OUT
            if code != "0":
                said = _last_line(status.with_suffix(".log").read_text(errors="replace"))
                what = "ran out of time" if code == _TIMED_OUT else "failed"
                raise ValueError(f"{phase} {what} on {host}{f': {said}' if said else ''}")


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
