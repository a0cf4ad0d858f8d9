"""A play does not outlive the lease under which it began."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ROOT, eventually, write

pytestmark = pytest.mark.namespaces

# The rig's hosts share this machine's disk, so a play of harmless steps stands in for provisioning.
PLAY = (
    """\
- hosts: client1
  gather_facts: false
  tasks:
"""
    + 60
    * """\
    - ansible.builtin.raw: echo step >>{{ steps }}; sleep 0.3
"""
)
PROVISION = """\
import sys
from labctl.errors import LabctlError
from labctl.provision.plays import Plays
from labctl.display.progress import bar
from labctl.spec.inventory import load_inventory
from labctl.remote.fleet import fleet
from labctl.remote.lease import Lease

inventory, play, steps = load_inventory(sys.argv[1]), *sys.argv[2:]
with fleet(inventory, ["client1"]) as hosts, bar() as shown, Lease(hosts.values(), "test").held():
    try:
        Plays(inventory, shown).run(play, ["client1"], {"steps": steps})
    except LabctlError as error:
        sys.exit(str(error))
"""


@contextmanager
def in_mid_play(rig):
    Path("callback_plugins").symlink_to(ROOT / "playbooks/callback_plugins")
    steps = write("", "steps").resolve()
    words = [rig.inventory, write(PLAY, "play.yaml").resolve(), steps]
    command = [sys.executable, "-c", PROVISION, *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(steps.read_text)
            yield process, steps
        finally:
            process.kill()


def has_stopped(steps):
    done = steps.read_text().count("step")
    time.sleep(3)
    return steps.read_text().count("step") == done < 60


def test_restore_by_force_ends_a_play(rig, cli):
    with in_mid_play(rig) as (process, steps):
        assert cli("restore", "--force", "-i", rig.inventory).exit_code == 0
        assert has_stopped(steps)
        assert "lease was ended by" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


def test_a_play_ends_with_a_labctl_that_was_killed(rig, cli):
    with in_mid_play(rig) as (_, steps):
        pass
    assert cli("restore", "-i", rig.inventory).exit_code == 0
    assert has_stopped(steps)
