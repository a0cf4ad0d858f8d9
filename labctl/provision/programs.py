"""What the files of programs/ need installed."""

import os
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from labctl import locations
from labctl.errors import LabctlError
from labctl.parts import registry
from labctl.parts.program_files import ProgramFile
from labctl.parts.tool import Need, Tool

_INSTALLER = locations.SHIPPED / "playbooks/roles/tools/files/install-tools.sh"


class Program(NamedTuple):
    file: str
    is_optional: bool
    """A shipped one is, until an experiment uses it."""
    needs: list[Need]

    def lack(self, missing: list[Need]) -> str:
        """With its cure."""
        cure = "run: labctl provision"
        if not all(need.apt or need.dnf for need in missing):
            cure = "install that by hand, or name its package under 'needs'"
        commands = ", ".join(need.command for need in missing)
        return f"lacks {commands}, which {self.file} needs; {cure}"


def at_hand() -> list[Program]:
    return list(filter(None, map(program_of, registry.all_of(Tool).values())))


def program_of(tool: Tool) -> Program | None:
    file = registry.current().origin(tool)
    if not isinstance(file, ProgramFile):
        return None
    return Program(file.name, file.has_shipped_name, tool.needs)


def for_ansible() -> list[dict[str, object]]:
    return [{"is_optional": each.is_optional, "needs": _words(each.needs)} for each in at_hand()]


def install_here(needs: list[Need], dry_run: bool) -> str:
    """On this machine. Returns what was done."""
    installer = ["env", f"DRY_RUN={'yes' * dry_run}", "sh", str(_INSTALLER), *_words(needs)]
    as_root = ["sudo"] if os.geteuid() and not dry_run else []
    done = subprocess.run([*as_root, *installer], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise LabctlError(done.stdout.strip() or "installing a program's packages needs sudo")
    done_as = "Would install" if dry_run else "Installed"
    return done.stdout.strip().replace("change: install", done_as)


def _words(needs: Iterable[Need]) -> list[str]:
    """As install-tools.sh takes them."""
    return [":".join(part or "" for part in need) for need in needs]
