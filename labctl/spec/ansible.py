"""Run a shipped playbook in a subprocess."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from labctl import locations
from labctl.errors import LabctlError

_FAILURE = re.compile(r"^(?:fatal|failed): \[(?P<host>[^]]+)\].*? => (?P<result>\{.*\})$", re.M)


def run_playbook(
    playbook: str,
    inventory: Path,
    variables: Mapping[str, object],
    poll: Callable[[], None] = lambda: None,
) -> None:
    """Run it to its end, calling `poll` about twice a second meanwhile."""
    with tempfile.TemporaryDirectory(prefix="labctl-") as scratch:
        variables_file, log = Path(scratch, "variables.json"), Path(scratch, "log")
        variables_file.write_text(json.dumps({k: _untemplated(v) for k, v in variables.items()}))
        command = [
            *(sys.executable, "-I", "-m", "ansible", "playbook"),  # ours, whatever is on the PATH
            *("-i", str(inventory.resolve()), "-e", f"@{variables_file}"),
            str(locations.SHIPPED / "playbooks" / playbook),
        ]
        environment = os.environ | {
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_NOCOLOR": "1",
            # By default these only warn, and the run succeeds having done nothing.
            "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1",
            "ANSIBLE_HOST_PATTERN_MISMATCH": "error",
            "ANSIBLE_STDOUT_CALLBACK": "default",
            "ANSIBLE_CALLBACK_RESULT_FORMAT": "json",
            "ANSIBLE_VERBOSITY": "0",
            "ANSIBLE_PIPELINING": "1",
        }
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            while not _has_ended(process):
                poll()
        finally:
            process.terminate()
        if process.returncode:
            raise LabctlError(_causes(log.read_text(errors="replace")))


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


def _causes(output: str) -> str:
    causes = []
    for failure in _FAILURE.finditer(output):
        result = json.loads(failure["result"])
        causes.append(f"{failure['host']}: {result.get('stderr') or result.get('msg')}")
    return "\n".join(causes) or f"Ansible failed:\n{output[-2000:].strip()}"
