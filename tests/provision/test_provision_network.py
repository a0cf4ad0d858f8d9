"""The scripts that set a host up. The network's runs in a namespace that is its alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import ROOT, write

from labctl import shell

ROLES = ROOT / "playbooks" / "roles"
NETWORK = "interface test0\naddress 198.18.0.1/24\nroute 198.18.1.0/24 198.18.0.254\n"
SECOND = """\
interface test1
address 198.18.2.1/24
address 2001:2:0:2::1/64
route 2001:2:0:3::/64 2001:2:0:2::fe
"""
BOTH = NETWORK + "address 2001:2::1/64\n" + SECOND
HOST = f"""\
mkdir -p run
mount -t sysfs sysfs /sys
ip link add test0 address 02:00:00:00:00:01 type veth peer name far
ip link add test1 type veth peer name far1
ip link set far1 up
ip link add port0 type veth peer name office
ip link add mgmt0 up type bridge
ip link set port0 master mgmt0 up
ip link set far up
ip link set office up
ip address add 198.19.0.2/24 dev mgmt0
ip address add 2001:2:0:ff::2/64 dev mgmt0 nodad
state() {{ ip -o address show scope global | awk '{{print $2, $4}}' | grep -v mgmt0; }}
network() {{ bash {ROLES}/test_network/files/labctl-network "$@"; }}
"""


def in_namespace(commands, network=NETWORK, tuning="#"):
    environment = {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "NETWORK": network,
        "TUNING": tuning,
        "HARDWARE": (ROLES / "test_network/files/hardware.sh").read_text(),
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
        ("test1", "mgmt0", "mgmt0 carries the management connection"),
        ("test1", "port0", "port0 carries the management connection"),
        ("198.18.2.1/24", "198.19.0.9/25", "(from 198.19.0.1) out of test1"),
        ("2001:2:0:3::/64 2001:2:0:2::fe", "198.18.1.0/24 198.18.2.9", "two routes to 198.18.1.0"),
        ("198.18.2.1/24", "a[$(touch${IFS}x)]/24", "cannot read 'a[$(touch${IFS}x)]/24'"),
        ("test1", "eth9", "there is no interface eth9"),
        ("test0", "eth9", "there is no interface eth9; name one of: far"),
    ],
)
def test_the_way_in_is_never_touched(old, new, refusal):
    status, output = in_namespace("network check", BOTH.replace(old, new))
    assert status == 1
    assert refusal in output


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("address 2001:2:0:FF::9/64", True),
        ("address 2001:0002:0:fe:0:0:0:9/63", True),
        ("address 2001:2:0:fe::9/64", False),
        ("route 2001:2::/48 2001:2::fe", True),
        ("route ::/0 2001:2::fe", True),
        ("route 2001:2:0:ff::1 2001:2::fe", True),
        ("route 0.0.0.0/0 198.18.0.254", False),
    ],
)
def test_a_way_in_over_ipv6_is_never_diverted(line, is_refused):
    session = "SSH_CONNECTION='2001:2:0:ff::1 40000 2001:2:0:ff::2 22'"
    status, output = in_namespace(f"{session} network check", f"{BOTH}{line}\n")
    assert (status, "would send the management" in output) == (is_refused, is_refused)


def test_every_interface_gets_its_addresses_routes_and_tuning_once():
    respelled = BOTH.replace("2001:2:0:2::", "2001:0002:0:2:0::").replace("::fe", "::FE")
    status, output = in_namespace(
        "echo 1 >/proc/sys/net/ipv6/conf/test1/disable_ipv6; network check;"
        "for mode in plan apply apply; do network $mode; echo ==; done; state; echo ==;"
        "ip -6 route; cat /sys/class/net/{test0,test1,mgmt0}/mtu",
        respelled + "interface 02:00:00:00:00:01\naddress 198.18.0.1/24\n",
        "mtu 9000",
    )
    plan, first, second, addresses, rest = output.split("==\n")
    assert (status, plan, second) == (0, first, "")
    assert addresses.splitlines() == [
        *("test0 198.18.0.1/24", "test0 2001:2::1/64"),
        *("test1 198.18.2.1/24", "test1 2001:2:0:2::1/64"),
    ]
    assert "2001:2:0:3::/64 via 2001:2:0:2::fe dev test1" in rest
    assert rest.endswith("9000\n9000\n1500\n")


@pytest.mark.parametrize(
    ("later", "left"),
    [
        (NETWORK, "test0 198.18.0.1/24\n"),
        (NETWORK.replace("test0", "test1"), "test1 198.18.0.1/24\n"),
    ],
)
def test_an_interface_that_left_the_inventory_loses_what_it_was_given(later, left):
    write(later, "later")
    status, output = in_namespace(
        "{ network apply; NETWORK=$(<later); network check; network apply; } >/dev/null;"
        "state; ip -6 route show 2001:2:0:3::/64",
        BOTH,
    )
    assert (status, output) == (0, left)


def test_an_old_test_interface_that_is_now_the_way_in_is_left_alone():
    write(NETWORK, "later")
    status, output = in_namespace(
        "network apply; NETWORK=$(<later);"
        "SSH_CONNECTION='198.18.2.9 40000 198.18.2.1 22' network check",
        BOTH,
    )
    assert (status, "test1 now carries the management connection" in output) == (1, True)


def test_a_host_provisioned_before_gains_the_rest_and_keeps_it_for_every_boot():
    for name in ("etc/labctl-network.conf", "run/labctl-network"):
        write(f"# Written by labctl\n{NETWORK}\n", name)
    write("exit 1\n", "usr/local/sbin/labctl-network")
    write("#!/bin/sh\n", "bin/systemctl").chmod(0o755)
    status, output = in_namespace(
        "ip link set test0 up; ip address add 198.18.0.1/24 dev test0;"
        "ip route add 198.18.1.0/24 via 198.18.0.254;"
        "network check; PATH=$PWD/bin:$PATH UNIT='[Unit]' network apply; echo ==; state; echo ==;"
        "ip address flush test0; ip address flush test1; rm run/labctl-network;"
        "NETWORK= HARDWARE= usr/local/sbin/labctl-network boot >/dev/null; state",
        BOTH,
    )
    changes, before, after = output.split("==\n")
    assert (status, after, len(after.splitlines())) == (0, before, 4)
    assert "198.18.0." not in changes


def test_a_boot_without_one_interface_sets_up_the_others():
    write("#!/bin/sh\n", "bin/sleep").chmod(0o755)
    _, output = in_namespace("ip link del test0; PATH=$PWD/bin:$PATH network boot || state", BOTH)
    assert "there is no interface test0" in output
    assert output.endswith("\ntest1 198.18.2.1/24\ntest1 2001:2:0:2::1/64\n")


def rendered(inventory):
    """Each endpoint's network.conf, without its comment. No host is contacted."""
    task = {
        "copy": {
            "content": "{{ test_network_environment.NETWORK }}",
            "dest": "{{ playbook_dir }}/{{ inventory_hostname }}.conf",
        },
        "when": "labctl_address is defined",
    }
    role = ROLES / "test_network"
    play = {"hosts": "all", "gather_facts": False, "tasks": [task]}
    play["vars_files"] = [f"{role}/defaults/main.yaml", f"{role}/vars/main.yaml"]
    for folder in ("files", "templates"):
        Path(folder).symlink_to(role / folder)
    command = [sys.executable, "-m", "ansible", "playbook", "-i", inventory, "-c", "local"]
    command += ["-e", f"ansible_python_interpreter={sys.executable}"]
    command.append(write(json.dumps([play]), "play.yaml"))
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return {path.stem: path.read_text().partition("\n")[2] for path in Path().glob("*.conf")}


def test_the_example_of_two_paths_gives_each_host_its_own_ends():
    assert rendered(ROOT / "inventories/dell-two-paths.yaml")["server"] == (
        "interface ens1f0\naddress 198.18.1.2/24\naddress 2001:2:0:1::2/64\n"
        "interface ens1f1\naddress 198.18.2.2/24\naddress 2001:2:0:2::2/64\n"
    )


def test_ends_are_found_in_paths_that_another_host_has():
    routes = [{"to": "2001:2:0:3::/64", "via": "2001:2:0:2::fe"}]
    end = {"interface": "test1", "address6": "2001:2:0:2::1", "routes": routes}
    paths = {"a": {"emulator": "none"}, "b": {"emulator": "none", "ends": {"one": end}}}
    inventory = write(
        "one labctl_interface=test0 labctl_address=198.18.0.1\n"
        "[box]\ntwo labctl_interface=test0 labctl_address=198.18.0.2/24\n"
        f"[box:vars]\nlabctl_paths={paths}\n",
        "hosts.ini",
    )
    assert rendered(inventory) == {
        "one": "interface test0\naddress 198.18.0.1/32\ninterface test1\n"
        "address 2001:2:0:2::1/128\nroute 2001:2:0:3::/64 2001:2:0:2::fe\n",
        "two": "interface test0\naddress 198.18.0.2/24\n",
    }


def test_an_inventory_without_paths_gives_one_interface():
    inventory = write("one labctl_interface=test0 labctl_address=198.18.0.1/24\n", "hosts.ini")
    assert rendered(inventory) == {"one": "interface test0\naddress 198.18.0.1/24\n"}


def test_provisioning_and_trials_know_the_same_offloads():
    variables = YAML(typ="safe").load(ROLES / "test_network/vars/main.yaml")
    assert variables["test_network_offload_names"] == shell._OFFLOAD_NAMES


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
