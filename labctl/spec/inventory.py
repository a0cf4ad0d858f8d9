"""An Ansible inventory, and the `labctl_*` variables in it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from labctl import locations
from labctl.errors import InputError
from labctl.spec.document import Origin, parse
from labctl.spec.recipe import Source
from labctl.spec.validation import Model, suggest, validate

VIRTUAL = locations.SHIPPED / locations.INVENTORIES / "virtual.yaml"
DEFAULT = Path(locations.INVENTORIES) / "default.yaml"


class LabVariables(Model):
    """The variables of the group `all`."""

    labctl_testbed: Literal["virtual"]
    labctl_kernel_source: Source | None = None


@dataclass(frozen=True)
class Inventory:
    path: Path
    testbed: str
    kernel_source: Source | None = None

    def describe(self) -> str:
        where = "built in" if self.path == VIRTUAL else self.path
        return f"Inventory: the virtual lab ({where})"


def ansible_command(tool: str) -> list[str]:
    """The Ansible installed with labctl, whatever is on the PATH."""
    return [sys.executable, "-I", "-m", "ansible", tool]


def ansible_environment() -> dict[str, str]:
    return os.environ | {
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_NOCOLOR": "1",
        # By default these only warn, and the run succeeds having done nothing.
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1",
        "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
    }


def load_inventory(name: str | None) -> Inventory:
    """The one named, else LABCTL_INVENTORY, else ./inventories/default.yaml, else virtual."""
    path = _locate(name or os.environ.get("LABCTL_INVENTORY"))
    if path == VIRTUAL:
        return Inventory(path, "virtual")
    variables = _export(path).get("all", {}).get("vars", {})
    ours = {key: value for key, value in variables.items() if key.startswith("labctl_")}
    if not ours:
        raise InputError(
            f"{path}: this labctl runs the virtual lab only; "
            "set 'labctl_testbed: virtual' in the variables of the group 'all'"
        )
    lab = validate(LabVariables, parse(json.dumps(ours), Origin(str(path))))
    source = lab.labctl_kernel_source
    return Inventory(path, lab.labctl_testbed, source and source.relative_to(path.parent))


def _locate(name: str | None) -> Path:
    if not name:
        return DEFAULT if DEFAULT.exists() else VIRTUAL
    path = Path(name) if Path(name).exists() else locations.find(name, locations.INVENTORIES)
    if path is None:
        cure = suggest(Path(name).stem, locations.named_files(locations.INVENTORIES))
        raise InputError(f"no inventory is called {name!r}; {cure}")
    return path


def _export(path: Path) -> dict[str, Any]:
    listing = subprocess.run(
        [*ansible_command("inventory"), "--list", "--export", "-i", path.resolve()],
        env=ansible_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if listing.returncode:
        raise InputError(f"{path}: Ansible cannot read this inventory:\n{listing.stderr.strip()}")
    exported: dict[str, Any] = json.loads(listing.stdout)
    return exported
