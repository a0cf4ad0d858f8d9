"""Provisioning, on guests that really boot. The tests build on one another, in this order."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from support import ROOT

from labctl import LabctlError
from labctl.errors import InputError
from labctl.provision.builds import kernel_cache
from labctl.provision.hosts import boot_kernels, provision_hosts, runs_recipe
from labctl.spec.recipe import find_recipe
from labctl.spec.tuning import Tuning

pytestmark = pytest.mark.vms

BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
STATE = f"""{BOOT_ID}; ip -o address; ip -o link; tc qdisc; sysctl net.core.wmem_max
find /boot /etc /usr/local /var/lib/dpkg/status -type f -printf '%p %T@\\n' | sort | md5sum"""
TUNING = Tuning(
    sysctl={"net.core.wmem_max": "8388608", "net.ipv4.tcp_rmem": "4096 87380 4194304"},
    mtu=9000,
    txqueuelen=500,
    qdisc="pfifo",
    offloads={"gro": False},
)


class Lines(list):
    def say(self, text):
        print(text)
        self.append(text)

    def show(self, stage, share):
        assert 0 <= share <= 1


def provision(inventory, hosts, *, dry_run=False):
    said = Lines()
    provision_hosts(inventory, hosts, find_recipe("hstcp"), TUNING, dry_run=dry_run, reporter=said)
    return "\n".join(said)


def stock_kernel(on, host):
    return on(host, "ls /lib/modules | grep amd64")


@pytest.mark.parametrize(("host", "debian"), [("client1", "12"), ("client2", "13")])
def test_the_guests_have_the_habits_of_servers(on, host, debian):
    assert on(host, "cut -d. -f1 /etc/debian_version; ls -d /sys/firmware/efi").split()[0] == debian
    assert on(host, "lsblk -no TYPE $(findmnt -no SOURCE /)") == "lvm"
    assert "driver: e1000e" in on(host, "ethtool -i test0")
    assert "tcpdump (enforce)" in on(host, "cat /sys/kernel/security/apparmor/profiles")
    assert "90-others.network" in on(host, "networkctl status test0")


def test_a_dry_run_shows_the_changes_and_makes_none(rig, on):
    before = on("client1", STATE)
    said = provision(rig, ["client1"], dry_run=True)
    assert "would change: the MTU of test0: 1500 -> 9000" in said
    assert f"would change: pin {stock_kernel(on, 'client1')}" in said
    assert "would change: reboot once into" in said
    assert on("client1", STATE) == before


def test_hstcp_boots_on_two_hosts_from_one_build_with_its_tuning(rig, on):
    emulator = on("emulator", STATE)
    said = provision(rig, ["client1", "server", "emulator"])
    release = on("client1", "uname -r")
    assert runs_recipe(release, "hstcp")
    assert on("server", "uname -r") == release
    assert f"client1: runs Linux {release}, which offers highspeed" in said
    assert on("emulator", STATE) == emulator

    assert on("client1", "sysctl -n net.core.wmem_max") == "8388608"
    assert "limit 500p" in on("client1", "tc qdisc show dev test0")
    assert "mtu 1500" in on("client1", "ip link show mgmt0")
    assert " 0% packet loss" in on("client1", "ping -c 1 -M do -s 8972 198.18.0.3")


def test_that_kernel_is_the_hosts_own_series_and_config_with_fewer_modules(on):
    good = stock_kernel(on, "client1")
    assert on("client1", "uname -r").split(".")[:2] == good.split(".")[:2]
    count = "wc -l </lib/modules/{}/modules.dep"
    ours, theirs = (int(on("client1", count.format(each))) for each in ("$(uname -r)", good))
    assert ours < theirs / 10
    assert "tcpdump (enforce)" in on("client1", "cat /sys/kernel/security/apparmor/profiles")
    on(
        "client1",
        "modprobe -a sch_netem sch_cake ifb act_police cls_u32 tcp_bbr sctp_diag tcp_diag",
    )


def test_the_ports_keep_the_names_that_only_the_good_kernel_gives(on):
    udev = on("client1", "udevadm info /sys/class/net/test0")
    assert "99-default.link" in udev, "the host's own name for the port must not apply here"
    assert "ID_NET_NAME_PATH=enp" in udev
    assert "INTERFACE=test0" in udev


def test_a_module_builds_against_that_kernels_headers_and_loads(on):
    script = """cd $(mktemp -d); echo 'obj-m := vendor.o' >Makefile
    printf '#include <linux/module.h>\\nMODULE_LICENSE("GPL");\\n' >vendor.c
    make -s -C /lib/modules/$(uname -r)/build M=$PWD modules; insmod vendor.ko; lsmod"""
    assert "vendor" in on("client1", script)


def test_a_second_call_changes_nothing(rig, on):
    before = on("client1", STATE)
    said = provision(rig, ["client1"])
    assert said.splitlines()[0] == "client1: nothing to change"
    assert on("client1", STATE) == before


def test_plain_ansible_playbook_finds_the_same_kernel_and_changes_nothing(rig):
    command = [sys.executable, "-m", "ansible", "playbook", "-i", rig.path, "--limit", "server"]
    command += ["-e", f"recipe_file={ROOT}/kernels/hstcp.yaml"]
    command += ["-e", f"kernel_package_cache={kernel_cache()}", ROOT / "playbooks/provision.yaml"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert " changed=0 " in done.stdout
    assert '"running": "6.' in done.stdout


def test_the_management_interface_is_refused(variant, on):
    before = on("client1", STATE)
    with pytest.raises(InputError, match="client1: mgmt0 carries the management connection"):
        provision(variant("interface: test0", "interface: mgmt0"), ["client1"])
    assert on("client1", STATE) == before


def test_a_kernel_without_the_test_ports_driver_is_refused(rig, on):
    before = on("client1", STATE)
    deaf = replace(find_recipe("hstcp"), config={"CONFIG_E1000E": "n"})
    with pytest.raises(LabctlError, match=r"the host needs: e1000e \(the port test0\);"):
        boot_kernels(rig, {"client1": deaf}, Lines())
    assert on("client1", STATE) == before


def test_only_a_host_on_another_kernel_reboots(rig, on):
    mistaken = replace(find_recipe("hstcp"), algorithm="absent")
    with pytest.raises(LabctlError, match="back on the good kernel"):
        boot_kernels(rig, {"server": mistaken}, Lines())
    client = on("client1", BOOT_ID)
    hosts = ["client1", "server"]
    releases = boot_kernels(rig, dict.fromkeys(hosts, find_recipe("hstcp")), Lines())
    assert releases == {host: on(host, "uname -r") for host in hosts}
    assert runs_recipe(releases["server"], "hstcp")
    assert on("client1", BOOT_ID) == client


def test_a_kernel_without_its_algorithm_is_left_again(rig, on):
    mistaken = replace(find_recipe("hstcp"), algorithm="absent")
    with pytest.raises(LabctlError, match=r"does not offer 'absent'.* back on the good kernel"):
        boot_kernels(rig, {"client1": mistaken}, Lines())
    assert on("client1", "uname -r") == stock_kernel(on, "client1")


@contextmanager
def broken(on, host, arguments):
    """Gives the installed hstcp kernel arguments that stop its boot, which spares a build."""
    menu = "/boot/grub/grub.cfg"
    on(host, f"sed -i.whole '/vmlinuz-.*-hstcp-/s|$| {arguments}|' {menu}")
    try:
        yield
    finally:
        on(host, f"mv {menu}.whole {menu}")


def test_a_kernel_that_panics_falls_back_by_itself(rig, on):
    with broken(on, "client1", "rdinit=/absent"), pytest.raises(LabctlError) as failure:
        boot_kernels(rig, {"client1": find_recipe("hstcp")}, Lines())
    good = stock_kernel(on, "client1")
    assert failure.value.exit_code == 1
    assert "Kernel panic - not syncing: VFS: Unable to mount root fs" in str(failure.value)
    assert f"back on the good kernel, {good}" in str(failure.value)
    assert on("client1", "uname -r") == good


def test_a_kernel_that_hangs_is_reset_through_redfish(variant, on):
    impatient = variant("boot_timeout: 600", "boot_timeout: 150")
    asleep = broken(on, "client1", "rdinit=/absent rootdelay=86400")
    with asleep, pytest.raises(LabctlError) as failure:
        boot_kernels(impatient, {"client1": find_recipe("hstcp")}, Lines())
    good = stock_kernel(on, "client1")
    assert "hung or had no network" in str(failure.value)
    assert "reset through Redfish (ForceRestart)" in str(failure.value)
    assert f"back on the good kernel, {good}" in str(failure.value)
    assert "panic" not in str(failure.value)
    assert on("client1", "uname -r") == good
