"""Set up some of an experiment's trials without their traffic, and put everything back.

Only that shows whether the hosts take its MTU and tuning, and whether the path carries them.
"""

import tempfile
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

from labctl.bundle.compile import write_bundle
from labctl.errors import LabctlError
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Setup, Trial
from labctl.remote.host import Remote
from labctl.remote.lease import Lease
from labctl.remote.survey import HostSurvey
from labctl.spec.inventory import Inventory
from labctl.spec.topology import Topology
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.finding import Finding
from labctl.testbed.ssh import lab
from labctl.testbed.ssh.hosts import SshTestbed


def examine(
    inventory: Inventory,
    plan: Plan,
    remotes: Mapping[str, Remote],
    surveys: Mapping[str, HostSurvey],
) -> Iterator[Finding]:
    def topology(setup: Setup) -> Topology:
        return lab.topology_of(inventory, surveys, setup, bare_rtts_s={})

    lease, findings = Lease(remotes.values(), "doctor"), []
    testbed = SshTestbed(remotes, lease, topology)
    try:
        with lease.held():
            for cell in _unlike(plan.cells):
                findings += _rehearse(testbed, _without_algorithms(plan.trial(cell, 1)))
    except LabctlError as error:
        findings.append(Finding("FAULT", "experiment", str(error)))
    yield from dict.fromkeys(findings)


def _rehearse(testbed: SshTestbed, trial: Trial) -> list[Finding]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = TrialFolder(Path(scratch))
        manifest = write_bundle(folder, trial, testbed.topology(trial.setup), testbed.name)
        complaints = testbed.rehearse(folder, manifest)
    mtus = " and ".join(str(link.packet_bytes) for link in manifest.trial.setup.links)
    faults = [Finding("FAULT", host, complaint) for host, complaint in complaints.items()]
    return faults or [Finding("ok", "experiment", f"a trial can be set up, at MTU {mtus}")]


def _unlike(cells: list[PlannedCell]) -> Iterator[PlannedCell]:
    """Each cell that asks for something that no earlier one did."""
    seen: set[Hashable] = set()
    for cell in cells:
        demands = set(_demands(cell))
        if not demands <= seen:
            seen |= demands
            yield cell


def _demands(cell: PlannedCell) -> Iterator[Hashable]:
    for path in cell.setup.by_link:
        link = path.link
        yield (
            link.name,
            link.is_back,
            link.queue,
            bool(link.rate_bps),
            bool(link.rtt_s),
            bool(link.loss),
        )
        for flow in path.flows:
            hosts = flow.sender, flow.receiver
            yield hosts, link.name, link.mtu, link.ipv6
            yield hosts, path.tuning.model_dump_json(), path.small_queues
            yield hosts, flow.port, flow.tool, flow.protocol, cell.capture != "none"


def _without_algorithms(trial: Trial) -> Trial:
    """They are examined apart, since they may need a build or a reboot first."""
    nothing: dict[str, object] = {"algorithm": None, "kernel_algorithm": None, "sysctls": {}}
    flows = [flow.model_copy(update=nothing) for flow in trial.setup.flows]
    return trial.model_copy(update={"setup": trial.setup.model_copy(update={"flows": flows})})
