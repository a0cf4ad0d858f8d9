"""Write one trial as a folder: a manifest, and a script per host and phase."""

import math
import shutil
from functools import cache
from pathlib import Path

from labctl.bundle import hardware
from labctl.bundle.phases import phase_commands
from labctl.instruments import ping, sockets
from labctl.plan.opening import opening_times
from labctl.plan.trial import METHOD, Trial
from labctl.spec.topology import Topology
from labctl.store.trial_folder import PHASES, Manifest, TrialFolder
from labctl.traffic import builtin
from labctl.traffic.tools import GENERATORS

LIBRARY = Path(__file__).with_name("lib.sh")
_PHASE_TIMEOUT_S = 60

_SCRIPT = """\
#!/bin/bash
# Trial {number}, host {host}, phase {phase}.
[[ $0 != */* ]] || cd "${{0%/*}}" || exit
# shellcheck source=/dev/null
. ./lib.sh
begin {phase}

"""


@cache
def whole_library() -> str:
    """One file, so that whatever sources it can run any line of a journal."""
    return "\n".join(part.read_text() for part in (LIBRARY, *hardware.LIBRARIES))


def write_bundle(folder: TrialFolder, trial: Trial, topology: Topology, testbed: str) -> Manifest:
    links = [a.at_mtu(b.mtu) for a, b in zip(trial.setup.links, topology.paths, strict=True)]
    setup = trial.setup.model_copy(update={"link": links[0], "other_links": links[1:]})
    rtts_s = [path.idle_rtt_s(link.rtt_s) for link, path in zip(links, topology.paths, strict=True)]
    opens_s = opening_times(setup, rtts_s, topology.launch_s)
    trial = trial.model_copy(update={"setup": setup, "method": METHOD, "opens_s": opens_s})
    timeouts = dict.fromkeys(PHASES, _PHASE_TIMEOUT_S)
    for path, rtt_s in zip(setup.paths, rtts_s, strict=True):
        timeouts["probe"] += len(path.receivers) * ping.longest_probe_s(path, rtt_s)
        if setup.ping_s:
            timeouts["collect"] += len(path.receivers) * ping.longest_queued_s(path, rtt_s)
    timeouts["go"] += math.ceil(trial.lead_s + setup.duration_s)
    manifest = Manifest(testbed=testbed, trial=trial, topology=topology, timeouts_s=timeouts)
    folder.write_manifest(manifest)
    for host in manifest.hosts:
        folder.raw(host).mkdir(parents=True)
        (folder.host(host) / LIBRARY.name).write_text(whole_library())
        if any(f.tool == "builtin" and host in (f.sender, f.receiver) for f in setup.flows):
            (folder.host(host) / builtin.FOLDER.name).mkdir()
            for file in builtin.FOLDER.glob("*.py"):
                shutil.copyfile(file, folder.host(host) / builtin.FOLDER.name / file.name)
        for flow in setup.flows:
            if flow.tool != "builtin" and host in (flow.sender, flow.receiver):
                for program in (sockets.PROGRAM, *GENERATORS[flow.tool].OWN_PROGRAMS):
                    shutil.copyfile(program, folder.host(host) / program.name)
        for phase, lines in phase_commands(manifest, host).items():
            script = folder.host(host) / f"{phase}.sh"
            heading = _SCRIPT.format(number=trial.number, host=host, phase=phase)
            script.write_text(heading + "".join(f"{line}\n" for line in lines))
            script.chmod(0o755)
    return manifest
