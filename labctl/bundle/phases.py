"""What one host does in each phase."""

import hashlib

from labctl.bundle.endpoint import Endpoint
from labctl.emulators import events, qdiscs
from labctl.instruments import bottleneck, usage
from labctl.instruments import host as facts
from labctl.parts.emulator import Step
from labctl.plan.estimate import traffic_s
from labctl.store.trial_folder import PHASES, Manifest

_GIVEN_TIME = "${1:?give the start in nanoseconds since 1970, such as $(date -d +2sec +%s%N)}"
_MAY_RESET_A_LINK = (
    "set_coalescing ",
    "set_mtu ",
    "set_offloads ",
    "set_pause_frames ",
    "set_rings ",
)
_START_AHEAD_S = 0.05
_RECORD_T0 = 'echo "$T0" >raw/t0'


def phase_commands(manifest: Manifest, host: str) -> dict[str, list[str]]:
    commands: dict[str, list[str]] = {phase: [] for phase in PHASES}
    watched: list[str] = []
    if host in manifest.trial.setup.endpoints:
        endpoint = Endpoint(manifest, host)
        watched += endpoint.interfaces
        commands.update(
            prepare=endpoint.prepare(),
            probe=endpoint.probe(),
            arm=endpoint.arm(),
            go=endpoint.go(),
            collect=endpoint.collect(),
        )
    timeline: list[Step] = []
    starting: list[str] = []
    for (setup, topology), expected in zip(manifest.links, manifest.expected, strict=True):
        path = topology.path
        if host != path.host:
            continue
        commands["prepare"] += path.driver.prepare(setup, topology)
        commands["arm"] += path.driver.arm(setup, topology, manifest.lifetime_s)
        starting += path.driver.start(setup, topology)
        commands["collect"] += path.driver.collect(setup, topology)
        if expected and expected.is_sampled:
            commands["go"] += bottleneck.go(path, traffic_s(manifest.trial.setup), setup.interval_s)
        watched += [port for port in path.ports if port not in watched]
        timeline += events.steps(setup, topology)
    if starting:
        timeline.append((-_START_AHEAD_S, [*starting, qdiscs.record(qdiscs.STARTED)]))
    if watched:
        commands["arm"] = [
            *facts.counters("before", watched),
            qdiscs.RECORD_BEFORE,
            *commands["arm"],
        ]
        commands["collect"][:0] = usage.collect(manifest.trial.setup)
        commands["collect"] += facts.counters("after", watched) + facts.collect()
        timeline += usage.steps(manifest.trial.setup)
    if timeline:
        # Connections open from the given time, and the trial starts when all have had theirs.
        take_t0 = f"T0=$(({_GIVEN_TIME} + {round(manifest.trial.lead_s * 1e9)}))"
        commands["go"] = [take_t0, _RECORD_T0, *commands["go"], *events.go(timeline), "wait"]
    commands["prepare"] = _with_lasting_links(commands["prepare"])
    commands["restore"] = ["run_journal"]
    return commands


def _with_lasting_links(prepare: list[str]) -> list[str]:
    """Trials in a row that want the same of a link leave it alone."""
    resetting = [line for line in prepare if line.startswith(_MAY_RESET_A_LINK)]
    digest = hashlib.sha256("\n".join(resetting).encode()).hexdigest()[:12]
    lines = [f"lasting {line}" if line in resetting else line for line in prepare]
    return [f"keep_if_same {digest}", *lines]
