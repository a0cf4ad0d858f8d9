"""The controller's programs that the guest runs."""

import hashlib
import os
import shutil
import subprocess
import threading
from collections.abc import Iterable
from pathlib import Path

from labctl import locations
from labctl.errors import InputError, LabctlError
from labctl.plan.plan import Plan

_GUEST_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_LIBRARY = ["-shared", "-fPIC"]
_OWN_PROGRAMS = {"calm_ping": _LIBRARY, "lean_iperf": _LIBRARY, "run_phase": []}
_ALWAYS_NEEDED = ("busybox", "ethtool", "gcc", "ip", "ping", "python3", "setpriv", "taskset")
_PACKAGES = {
    "busybox": "busybox-static",
    "ip": "iproute2",
    "ping": "iputils-ping",
    "setpriv": "util-linux",
    "taskset": "util-linux",
}


def require(programs: Iterable[str]) -> None:
    if (os.uname().sysname, os.uname().machine) != ("Linux", "x86_64"):
        raise InputError("the virtual lab runs on x86-64 Linux only")
    missing = {
        _PACKAGES.get(program, program)
        for program in (*_ALWAYS_NEEDED, *programs)
        if not shutil.which(program, path=_GUEST_PATH)
    }
    if missing:
        packages = " ".join(sorted(missing))
        raise InputError(f"the virtual lab lacks programs; run: sudo apt-get install {packages}")


def own_programs() -> dict[str, Path]:
    """Those of this folder's C files, by name, each compiled once."""
    return {name: _compiled(name, options) for name, options in _OWN_PROGRAMS.items()}


def _compiled(name: str, options: list[str]) -> Path:
    source = Path(__file__).with_name(f"{name}.c")
    digest = hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    program = locations.cache_folder() / f"{name}-{digest}"
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
        compiler = ["gcc", "-O2", "-s", *options, str(source), "-o", str(partial)]
        compiled = subprocess.run(compiler, capture_output=True, text=True, check=False)
        if compiled.returncode:
            raise LabctlError(f"cannot compile {source.name}: {compiled.stderr.strip()}")
        partial.replace(program)
    return program


def needed_by(plan: Plan) -> set[str]:
    programs = {flow.driver.program for cell in plan.cells for flow in cell.setup.flows}
    return programs | {"tcpdump" for cell in plan.cells if cell.capture != "none"}
