"""Choosing hosts, reading Ansible's output, and what happens to a host that stays silent."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import write

from labctl.errors import InputError, LabctlError
from labctl.provision import kernels
from labctl.provision.hosts import provision_hosts, runs_recipe, select_hosts
from labctl.spec.ansible import Transcript
from labctl.spec.inventory import Inventory, InventoryHost, load_inventory
from labctl.spec.lab_variables import HostVariables
from labctl.spec.recipe import find_recipe

RELEASE = "6.12.122-hstcp-1a2b3c4d"
QUIET = SimpleNamespace(say=lambda text: None, show=lambda stage, share: None)


def host(name, group, **variables):
    lab = HostVariables(**{f"labctl_{key}": value for key, value in variables.items()})
    return name, InventoryHost(name, [group], lab, {})


LAB = Inventory(
    Path("lab.yaml"),
    "ssh",
    hosts=dict(
        [
            host("client1", "senders", address="198.18.0.1/24"),
            host("client2", "senders", address="198.18.0.2/24"),
            host("server", "builder", address="198.18.0.3/24"),
            host("emulator", "ungrouped"),
            host("big", "builder"),
        ]
    ),
)


@pytest.mark.parametrize(
    ("limit", "chosen"),
    [
        (None, "client1 client2 server emulator"),
        ("server, client1", "client1 server"),
        ("senders,emu*", "client1 client2 emulator"),
        ("!senders", "server emulator"),
    ],
)
def test_limit_takes_hosts_groups_globs_and_exclusions(limit, chosen):
    assert select_hosts(LAB, limit) == chosen.split()


@pytest.mark.parametrize("limit", ["client1,sever", "", "big", "senders,!client*"])
def test_a_limit_that_matches_nothing_is_refused(limit):
    with pytest.raises(InputError, match="--limit"):
        select_hosts(LAB, limit)


def test_a_release_names_exactly_one_recipe():
    assert runs_recipe(RELEASE, "hstcp")
    assert runs_recipe("6.13.0-rc2-my-tcp-1a2b3c4d", "my_tcp")
    assert not runs_recipe("6.12.122-fast-hstcp-1a2b3c4d", "hstcp")
    assert not runs_recipe("6.1.0-18-cloud-amd64", "cloud")


def happened(kind, name, result):
    return [{"kind": kind, "host": name, **result}]


def test_a_scripts_cause_is_told_without_its_chatter():
    result = {"stdout": "change: a\r\ngood=6.1\r\nno room\r\n", "stderr": "Connection to a closed."}
    transcript = Transcript(happened("failed", "a", result), 2)
    assert (transcript.failures, transcript.notes("changes")) == ({"a": "no room"}, [])


SILENT = happened("ok", "client1", {"msg": {"silent": True}})
SILENT += happened("failed", "client1", {"msg": "no answer, and the host is NOT back"})
RUNNING = happened("ok", "client1", {"msg": {"running": RELEASE}})


def boot(*outputs):
    transcripts = iter(Transcript(events, 2 if events is SILENT else 0) for events in outputs)
    plays = SimpleNamespace(inventory=LAB, reporter=QUIET, run=lambda *_: next(transcripts))
    return kernels.boot(plays, {"client1": find_recipe("hstcp")})


@pytest.fixture
def resets(monkeypatch):
    done = []
    switch = SimpleNamespace(reset=lambda: done.append("reset") or "reset")
    monkeypatch.setattr(kernels, "power_control", lambda *_: switch)
    return done


def test_a_host_that_hung_while_shutting_down_may_still_boot_the_kernel(resets):
    assert (boot(SILENT, RUNNING), len(resets)) == ({"client1": RELEASE}, 1)


def test_a_host_that_stays_silent_is_reset_twice_and_reported_as_not_back(resets):
    with pytest.raises(LabctlError, match=r"client1: .* NOT back, although it was reset"):
        boot(SILENT, SILENT, SILENT)
    assert len(resets) == 2


def test_without_a_bmc_or_a_person_the_host_is_reported_as_not_back():
    with pytest.raises(LabctlError, match=r"NOT back: nobody .* it boots the good kernel"):
        boot(SILENT)


def test_a_missing_base_config_is_refused():
    lab = replace(LAB, hosts=dict([host("a", "all", address="198.18.0.1", kernel_base_config="x")]))
    with pytest.raises(InputError, match="labctl_kernel_base_config: there is no file x"):
        provision_hosts(lab, ["a"], find_recipe("hstcp"), None, dry_run=True, reporter=QUIET)


def test_the_controller_is_refused_under_any_name():
    line = "dell1 ansible_connection=local labctl_interface=test0 labctl_address=198.18.0.1/24"
    lab = load_inventory(str(write(line, "hosts.ini")))
    with pytest.raises(InputError, match="dell1: it runs on the controller's own kernel"):
        provision_hosts(lab, ["dell1"], find_recipe("hstcp"), None, dry_run=True, reporter=QUIET)
