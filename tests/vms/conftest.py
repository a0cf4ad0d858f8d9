import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT

from labctl.spec.inventory import load_inventory


def pytest_collection_modifyitems(config, items):
    if "vms" not in config.option.markexpr:
        slow = [item for item in items if item.get_closest_marker("vms")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="session")
def rig():
    """A new rig's inventory, or that of the running one that LABCTL_VMS names."""
    if running := os.environ.get("LABCTL_VMS"):
        yield load_inventory(running)
        return
    tool = ROOT / "tools" / "rigs" / "vms"
    with tempfile.TemporaryDirectory(prefix="labctl-vms-") as state:
        try:
            up = subprocess.run([tool, "up", state], check=True, stdout=subprocess.PIPE, text=True)
            yield load_inventory(up.stdout.splitlines()[-1])
        finally:
            subprocess.run([tool, "down", state], check=True)


@pytest.fixture
def on(rig):
    """Runs a shell command on a guest, by another way than the one under test."""

    def run(host, command):
        login = rig.hosts[host].login
        ssh = ["ssh", "-F", "none", "-o", "BatchMode=yes", *login.ssh_common_args.split()]
        ssh += ["-i", login.private_key_file, "-p", login.port, "lab@127.0.0.1"]
        return subprocess.check_output([*ssh, "sudo bash -e"], input=command, text=True).strip()

    return run


@pytest.fixture
def variant(rig):
    """The rig's inventory, with one piece of its text replaced."""

    def load(old, new):
        text = rig.path.read_text()
        assert old in text
        Path("inventory.yaml").write_text(text.replace(old, new))
        return load_inventory("inventory.yaml")

    return load
