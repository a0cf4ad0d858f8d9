"""The scripts that set a host up. The network's runs in a namespace that is its alone."""

import subprocess
from pathlib import Path

import pytest
from support import ROOT, write

ROLES = ROOT / "playbooks" / "roles"
NETWORK = "interface test0\naddress 198.18.0.1/24\nroute 198.18.1.0/24 198.18.0.254\n"
HOST = f"""\
mkdir -p run
mount -t sysfs sysfs /sys
ip link add test0 address 02:00:00:00:00:01 type veth peer name far
ip link add port0 type veth peer name office
ip link add mgmt0 up type bridge
ip link set port0 master mgmt0 up
ip link set far up
ip link set office up
ip address add 198.19.0.2/24 dev mgmt0
network() {{ bash {ROLES}/test_network/files/labctl-network "$@"; }}
"""


def in_namespace(commands, network=NETWORK, tuning="#"):
    environment = {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "NETWORK": network,
        "TUNING": tuning,
        "LABCTL_ROOT": ".",
        "SSH_CONNECTION": "198.19.0.1 40000 198.19.0.2 22",
    }
    command = ["unshare", "--map-root-user", "--net", "--mount", "bash", "-ec", HOST + commands]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_a_plan_says_what_applying_then_does_once():
    tuning = "sysctl net.ipv4.tcp_rmem 4096 87380 4194304\nmtu 9000\ntxqueuelen 77\n"
    tuning += "offload tso tcp-segmentation-offload off\n"
    status, output = in_namespace(
        "network check; for mode in plan apply apply; do network $mode; echo ==; done;"
        "ip link show test0; ip route",
        NETWORK.replace("test0", "02:00:00:00:00:01"),
        tuning,
    )
    plan, first, second, state = output.split("==\n")
    assert (status, plan, second, len(plan.splitlines())) == (0, first, "", 7)
    assert "change: the MTU of test0: 1500 -> 9000" in plan
    assert all(text in state for text in ("mtu 9000", "qlen 77", "198.18.1.0/24 via 198.18.0.254"))


def test_an_address_and_a_route_that_left_the_inventory_leave_the_host():
    moved = "NETWORK=$'interface test0\\naddress 198.18.0.7/24' network apply"
    status, output = in_namespace(
        f"{{ network apply; {moved}; }} >/dev/null; ip route show dev test0"
    )
    assert (status, output.strip()) == (0, "198.18.0.0/24 proto kernel scope link src 198.18.0.7")


def test_what_does_not_read_back_is_named():
    tuning = "sysctl net.ipv4.tcp_typo 1\noffload lro large-receive-offload on\n"
    status, output = in_namespace("UNIT='[Unit]' network apply", tuning=tuning)
    assert (status, Path("etc").exists()) == (1, False)
    assert "net.ipv4.tcp_typo reads back as 'absent', not '1'" in output
    assert "lro of test0 reads back as 'off', not 'on'" in output


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [
        ("test0", "mgmt0", "mgmt0 carries the management connection"),
        ("test0", "port0", "port0 carries the management connection"),
        ("198.18.1.0/24", "198.19.0.0/25", "would send the management connection"),
        ("198.18.0.1/24", "198.18.0.1/15", "would send the management connection"),
        ("test0", "eth9", "there is no interface eth9; set labctl_interface to one of: far"),
    ],
)
def test_the_way_in_is_never_touched(old, new, refusal):
    status, output = in_namespace("network check", NETWORK.replace(old, new))
    assert status == 1
    assert refusal in output


def test_only_missing_tools_are_installed():
    write('#!/bin/sh\necho "$*" >>asked\n', "bin/apt-get").chmod(0o755)

    def install(*tools, **more):
        command = ["sh", ROLES / "tools/files/install-tools.sh", "sh:dash:bash", *tools]
        environment = {"PATH": f"{Path('bin').resolve()}:/usr/bin:/bin", **more}
        return subprocess.check_output(command, env=environment, text=True)

    missing = ("no-ip:iproute2:iproute", "no-tc:iproute2:iproute-tc")
    assert install() == ""
    assert install(*missing, DRY_RUN="yes") == "change: install iproute2\n"
    assert not Path("asked").exists()
    assert install(*missing) == "change: install iproute2\n"
    assert Path("asked").read_text().endswith("--no-install-recommends iproute2\n")
