"""Write one trial as a folder: a manifest, and a script per host and phase."""

import shutil
from functools import cache
from pathlib import Path

from labctl.bundle import hardware
from labctl.bundle.manifest import manifest_of
from labctl.bundle.phases import phase_commands
from labctl.instruments import sockets
from labctl.plan.trial import Setup, Trial
from labctl.spec.topology import Topology
from labctl.store.trial_folder import Manifest, TrialFolder

LIBRARY = Path(__file__).with_name("lib.sh")
_ROUTES = Path(__file__).with_name("routes.sh")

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
    return "\n".join(part.read_text() for part in (LIBRARY, *hardware.LIBRARIES, _ROUTES))


def write_bundle(folder: TrialFolder, trial: Trial, topology: Topology, testbed: str) -> Manifest:
    manifest = manifest_of(trial, topology, testbed)
    folder.write_manifest(manifest)
    for host in manifest.hosts:
        folder.raw(host).mkdir(parents=True)
        (folder.host(host) / LIBRARY.name).write_text(whole_library())
        for file in _programs(trial.setup, host):
            _copy(file, folder.host(host) / file.name)
        for phase, lines in phase_commands(manifest, host).items():
            script = folder.host(host) / f"{phase}.sh"
            heading = _SCRIPT.format(number=trial.number, host=host, phase=phase)
            script.write_text(heading + "".join(f"{line}\n" for line in lines))
            script.chmod(0o755)
    for setup, wired in manifest.links:
        for name, content in wired.path.driver.files(setup, wired).items():
            (folder.host(wired.path.host or "") / name).write_bytes(content)
    return manifest


def _programs(setup: Setup, host: str) -> set[Path]:
    tools = {flow.driver for flow in setup.flows if host in (flow.sender, flow.receiver)}
    files = {Path(file) for tool in tools for file in tool.files}
    return files | {sockets.PROGRAM for tool in tools if tool.is_sampled}


def _copy(source: Path, target: Path) -> None:
    if not source.is_dir():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for file in source.iterdir():
        if file.name != "__pycache__":
            _copy(file, target / file.name)
