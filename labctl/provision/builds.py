"""What the build role leaves on the controller: its cache, and the log of a running build."""

from pathlib import Path

from labctl import locations


def kernel_cache() -> Path:
    return locations.cache_folder() / "kernels"


def read_build_log(log: Path) -> tuple[str, int]:
    """The build's stage, and how many files it has compiled."""
    try:
        lines = log.read_text(errors="replace").splitlines()
    except FileNotFoundError:
        lines = []
    stages = ["preparing", *(line[3:] for line in lines if line.startswith("== "))]
    return stages[-1], sum(line.startswith("  CC ") for line in lines)
