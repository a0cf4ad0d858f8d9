"""The controller's programs that the guest runs."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from labctl import locations
from labctl.errors import InputError, LabctlError

_GUEST_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_SHIM_SOURCE = Path(__file__).with_name("batch_reads.c")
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


def batch_reads_library() -> Path:
    """batch_reads.c, compiled once."""
    digest = hashlib.sha256(_SHIM_SOURCE.read_bytes()).hexdigest()[:16]
    library = locations.cache_folder() / f"batch-reads-{digest}.so"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        partial = library.with_suffix(f".{os.getpid()}")
        compiler = ["gcc", "-O2", "-shared", "-fPIC", "-s", str(_SHIM_SOURCE), "-o", str(partial)]
        compiled = subprocess.run(compiler, capture_output=True, text=True, check=False)
        if compiled.returncode:
            raise LabctlError(f"cannot compile {_SHIM_SOURCE.name}: {compiled.stderr.strip()}")
        partial.replace(library)
    return library
