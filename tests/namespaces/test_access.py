"""The user's SSH set-up, and what doctor says when it is wrong."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support import eventually, write

pytestmark = pytest.mark.namespaces


def test_doctor_passes_a_sound_rig(cli, rig):
    result = cli("doctor", "-i", rig.inventory)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "No faults.")
    assert "iperf version 2" in result.stdout


def test_doctor_names_a_cure_for_each_fault(cli, rig):
    faults = {
        "client1": {"labctl_interface": "eth9"},
        "client2": {"ansible_user": "nobody"},
        "server": {"labctl_address": "198.18.0.99/24"},
        "emulator": {"ansible_port": 2222, "ansible_ssh_extra_args": "-o HostKeyAlias=198.19.0.4"},
    }
    result = cli("doctor", "-i", rig.variant(faults))
    assert result.exit_code == 1
    for finding in (
        "client1: has no interface eth9; correct the inventory (it has lo, mgmt0, test0)",
        "client2: it refuses the login of nobody; add your key",
        "server: test0 lacks the address 198.18.0.99; run: labctl provision",
        "emulator: no connection: ",
    ):
        assert f"FAULT  {finding}" in result.stdout


def test_unknown_changed_and_revoked_host_keys_are_refused(run, rig):
    key, other = ((rig.state / name).read_text().strip() for name in ("host_key.pub", "key.pub"))
    known = write(f"198.19.0.3 {other}\n198.19.0.4 {key}\n@revoked 198.19.0.4 {key}\n", "known")
    options = f"-o UserKnownHostsFile={known.resolve()} -o StrictHostKeyChecking=no"
    message = run(inventory=rig.variant(ansible_ssh_extra_args=options), exit_code=2)
    assert "client1: its host key is not in known_hosts" in message
    assert "server: its host key differs" in message
    assert "emulator: its host key is not in known_hosts" in message


def test_aliases_includes_a_jump_host_an_agent_hashed_keys_and_an_ini_file(run, rig, monkeypatch):
    known = Path(shutil.copy(rig.state / "known_hosts", "known")).resolve()
    subprocess.run(["ssh-keygen", "-qH", "-f", known], check=True, capture_output=True)
    with known.open("a") as file:
        file.write(f"@cert-authority *.invalid {(rig.state / 'key.pub').read_text()}")
    proxy = (rig.state / "ssh_config").read_text().splitlines()[-1]
    included = write(f"Host gate\n  HostName 198.19.0.254\n{proxy}\n", "included").resolve()
    config = write(
        f"Include {included}\nHost a\n  HostName 198.19.0.1\nHost b\n  HostName 198.19.0.3\n"
        f"Host a b\n  ProxyJump gate\nHost *\n  User root\n  UserKnownHostsFile {known}\n",
        "config",
    ).resolve()
    mac = rig.on("server", "cat /sys/class/net/test0/address").strip().upper()
    inventory = write(
        "client1 ansible_host=a labctl_interface=test0 labctl_address=198.18.0.1\n"
        f"server ansible_host=b labctl_interface={mac} labctl_address=198.18.0.3\n"
        f"[all:vars]\nansible_ssh_common_args=-F {config}\n"
        f"labctl_folder={rig.state}/hosts.d/{{{{ inventory_hostname }}}}\n",
        "hosts.ini",
    )
    socket = rig.state / "agent"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            eventually(socket.exists)
            subprocess.run(["ssh-add", "-q", rig.state / "key"], check=True)
            results = run("path={}", "flows.0.pace=10Mbit", inventory=inventory)
        finally:
            agent.terminate()
    assert results.trials.goodput_bps[0] > 0


def test_doctor_reads_each_bmc(cli, rig):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        bmc = {"kind": "redfish", "address": address, "user": "root", "password": "s3cret"}
        result = cli("doctor", "-i", rig.variant({"server": {"labctl_bmc": bmc}}))
    (fault,) = (line for line in result.stdout.splitlines() if line.startswith("FAULT"))
    assert fault.startswith("FAULT  server: ")
    assert address in fault
    assert "s3cret" not in result.output
