"""A play does not outlive the lease under which it began."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ROOT, eventually, write

pytestmark = pytest.mark.namespaces

# The rig's hosts share this machine's disk, so a play of harmless steps stands in for provisioning.
# Left alone, it would last for longer than any of these tests waits.
STEPS = 300
STEP = "    - ansible.builtin.raw: echo step >>{{ steps }}; sleep 1\n"
PLAY = "- hosts: client1\n  gather_facts: false\n  tasks:\n" + STEP * STEPS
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


def is_playing():
    """Whether Ansible, or one of its workers, is still there."""
    look = ["pgrep", "-f", f"playbook.* {Path('play.yaml').resolve()}"]
    return subprocess.run(look, stdout=subprocess.DEVNULL, check=False).returncode == 0


@contextmanager
def in_mid_play(rig):
    Path("callback_plugins").symlink_to(ROOT / "playbooks/callback_plugins")
    steps = write("", "steps").resolve()
    words = [rig.inventory, write(PLAY, "play.yaml").resolve(), steps]
    command = [sys.executable, write(PROVISION, "provision.py"), *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(steps.read_text)
            assert is_playing()
            yield process, steps
        finally:
            process.kill()


def steps_in_the_end(steps):
    eventually(lambda: not is_playing())
    return steps.read_text().count("step")


def test_restore_by_force_ends_a_play(rig, cli, is_idle):
    with in_mid_play(rig) as (process, steps):
        assert cli("restore", "--force", "-i", rig.inventory).exit_code == 0
        when_restored = steps.read_text().count("step")
        assert "lease was ended by" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert steps_in_the_end(steps) < STEPS
    if is_idle:  # restore waits a fixed time for the play to stop
        assert steps_in_the_end(steps) == when_restored


def test_a_play_ends_with_a_labctl_that_was_killed(rig, cli):
    with in_mid_play(rig) as (_, steps):
        pass
    assert steps_in_the_end(steps) < STEPS
    assert cli("restore", "-i", rig.inventory).exit_code == 0
