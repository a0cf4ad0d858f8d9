"""Run a shipped playbook in a subprocess."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labctl import locations
from labctl.errors import LabctlError

YAML_SUFFIXES = (".yaml", ".yml", ".json")
_SHORT_FOLDER = "/tmp"  # a socket's path holds about 100 bytes, which $TMPDIR may use up
_SSH_FAREWELL = re.compile(r"^(?:Shared c|C)onnection to \S+ closed\.\s*", re.M)
_COMPLAINT = re.compile(
    r"^(?:\[ERROR\]:|\[WARNING\]: Failed to parse inventory with '(?P<parser>\w+)' plugin:"
    r"(?: Failed to parse inventory:)?) (?P<cause>.*)"
    r"(?:(?:\n(?!\[).*)*?\nOrigin: (?P<place>/.*?(?::[0-9]+)?)(?::[0-9]+)?$)?",
    re.M,
)


@dataclass(frozen=True)
class Transcript:
    """What a playbook has done, and its exit status once it has ended."""

    events: list[dict[str, Any]]
    """As playbooks/callback_plugins/events_for_labctl.py writes them."""
    status: int | None = None
    text: str = ""
    """What it printed, which alone tells why it could not begin."""

    @property
    def task(self) -> str:
        return next((str(event["name"]) for event in reversed(self._of_kind("task"))), "")

    def notes(self, key: str) -> list[tuple[str, Any]]:
        """Each host and value of a `debug` task whose message is a mapping with this key."""
        messages = ((event["host"], event.get("msg")) for event in self._of_kind("ok"))
        return [(host, m[key]) for host, m in messages if isinstance(m, dict) and key in m]

    @property
    def failures(self) -> dict[str, str]:
        """Each failed host's first cause."""
        causes: dict[str, str] = {}
        for event in self._of_kind("failed"):
            causes.setdefault(event["host"], _cause(event))
        return causes

    @property
    def unreachable(self) -> bool:
        return any(event.get("unreachable") for event in self._of_kind("failed"))

    def describe_failure(self) -> str:
        causes = [f"{host}: {cause}" for host, cause in self.failures.items()]
        return "\n".join(causes) or self._complaints()

    def _complaints(self) -> str:
        """Without the lines that Ansible quotes, which may hold a password."""
        found = list(_COMPLAINT.finditer(self.text))
        # Every parser tries the file. Only a YAML file's suffix tells which one is meant.
        parsers = [each for each in found if each["parser"]]
        meant = [each for each in parsers if each["parser"] == "auto"] or parsers or found[:1]
        lines = [
            (f"As {each['parser']}: " if len(meant) > 1 else "")
            + ": ".join(filter(None, each.group("place", "cause")))
            for each in meant
        ]
        # Ansible before 2.19 words its errors otherwise.
        return "\n".join(lines) or f"Ansible failed:\n{self.text[-2000:].strip()}"

    def _of_kind(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["kind"] == kind]


def run_playbook(
    playbook: str,
    inventory: Path,
    variables: Mapping[str, object],
    poll: Callable[[], None] = lambda: None,
) -> None:
    """Run it to its end, calling `poll` about twice a second meanwhile."""
    transcript = try_playbook(playbook, inventory, variables, lambda _: poll())
    if transcript.status:
        raise LabctlError(transcript.describe_failure())


def try_playbook(
    playbook: str,
    inventory: Path,
    variables: Mapping[str, object],
    watch: Callable[[Transcript], None],
    options: Sequence[str] = (),
) -> Transcript:
    """As `run_playbook`, but `watch` sees the output so far, and the caller judges the end."""
    with (
        tempfile.TemporaryDirectory(prefix="labctl-") as scratch,
        tempfile.TemporaryDirectory(prefix="labctl-", dir=_SHORT_FOLDER) as sockets,
    ):
        variables_file, log = Path(scratch, "variables.json"), Path(scratch, "log")
        events = Path(scratch, "events")
        events.touch()
        variables_file.write_text(json.dumps({k: _untemplated(v) for k, v in variables.items()}))
        command = [
            *(sys.executable, "-m", "ansible", "playbook"),  # ours, whatever is on the PATH
            *("-i", str(inventory.resolve()), "-e", f"@{variables_file}", *options),
            str(locations.SHIPPED / "playbooks" / playbook),
        ]
        environment = os.environ | {
            "LC_ALL": "C.UTF-8",
            # ssh gets a password by running `ansible`, which pipx and the like leave off the PATH.
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
            "PYTHONSAFEPATH": "1",  # a yaml.py in the user's folder is not a library
            "ANSIBLE_NOCOLOR": "1",
            # By default these only warn, and the run succeeds having done nothing.
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1",
            "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
            "ANSIBLE_STDOUT_CALLBACK": "default",
            "LABCTL_EVENTS": str(events),
            "ANSIBLE_VERBOSITY": "0",
            "ANSIBLE_PIPELINING": "1",
            # Ansible shares a connection by address, which a host behind another gateway may have.
            "ANSIBLE_SSH_CONTROL_PATH_DIR": sockets,
        }
        if inventory.suffix.lower() in YAML_SUFFIXES and not inventory.suffix.islower():
            environment["ANSIBLE_INVENTORY_PLUGIN_EXTS"] = inventory.suffix
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            while not _has_ended(process):
                watch(Transcript(_read_events(events)))
        finally:
            process.terminate()
        return Transcript(_read_events(events), process.returncode, log.read_text(errors="replace"))


def _read_events(file: Path) -> list[dict[str, Any]]:
    *whole, _being_written = file.read_text().split("\n")
    return list(map(json.loads, whole))


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(0.5)
    except subprocess.TimeoutExpired:
        return False
    return True


def _untemplated(value: object) -> object:
    """Mark all text so that Ansible never evaluates `{{ }}` in it."""
    if isinstance(value, dict):
        return {key: _untemplated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_untemplated(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def _cause(result: dict[str, Any]) -> str:
    # A script runs on a terminal, which puts its errors on stdout and SSH's on stderr.
    stderr = _SSH_FAREWELL.sub("", result.get("stderr") or "")
    stdout = (result.get("stdout") or "").replace("\r", "")
    said = re.sub(r"(?m)^(change: |\w+=).*\n", "", stdout)
    return str(stderr.strip() or said.strip() or result.get("msg")).strip()
