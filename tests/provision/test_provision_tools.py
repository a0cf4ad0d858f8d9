"""The script that installs the tools, with a stand-in for apt-get."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT, write

RELEASE = os.uname().release


def install(apt_get):
    write(f"#!/bin/sh\n{apt_get}\n", "bin/apt-get").chmod(0o755)
    environment = {
        "PATH": f"{Path('bin').resolve()}:/usr/bin:/bin",
        "LABCTL_ROOT": "root",
        "MODULE_TOOLS": "sh:dash:bash no-gcc:gcc:gcc",
    }
    command = ["sh", ROOT / "playbooks/roles/tools/files/install-tools.sh"]
    return subprocess.check_output(command, env=environment, text=True)


@pytest.mark.parametrize(
    ("present", "said"),
    [
        ("another-kernel/modules.dep", ""),
        (f"{RELEASE}/modules.dep", f"change: install gcc linux-headers-{RELEASE}\n"),
        (f"{RELEASE}/build/Makefile", "change: install gcc\n"),
    ],
)
def test_a_kernel_with_modules_gets_a_compiler_and_its_headers(present, said):
    write("", f"root/lib/modules/{present}")
    assert install("true") == said


def test_headers_that_the_mirror_has_dropped_stop_nothing():
    write("", f"root/lib/modules/{RELEASE}/modules.dep")
    said = install("echo E: Unable to locate package; exit 100")
    assert said.startswith(f"warning: cannot install gcc linux-headers-{RELEASE} (E: Unable")
