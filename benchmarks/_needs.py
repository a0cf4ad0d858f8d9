"""Stops a benchmark, with the name of the package to install, if an outside program is missing."""

import os
import shutil
import sys


def require_programs(packages: dict[str, str]) -> None:
    """`packages` gives each program's Debian package."""
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin"])
    missing = [program for program in packages if not shutil.which(program, path=path)]
    if missing:
        stop_for(" and ".join(missing), *(packages[program] for program in missing))


def stop_for(what: str, *packages: str) -> None:
    sys.exit(f"This benchmark needs {what}. On Debian: sudo apt-get install {' '.join(packages)}")
