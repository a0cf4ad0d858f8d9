"""What a kernel must keep of a host, on a stand-in: a folder as its root, scripts as its tools.

Real drivers and udev meet the script in tests/vms.
"""

import os
import subprocess
from pathlib import Path

import pytest
from coreutils import coreutils  # noqa: F401
from support import ROOT, write

SCRIPT = ROOT / "playbooks/roles/kernel_boot/files/hardware.sh"
GOOD, NEW = "6.1.0-50-amd64", "6.12.1-hstcp-0123abcd"
RULES = Path("root/etc/udev/rules.d/70-labctl-names.rules")
MODULES = """\
kernel/drivers/net/i40e/i40e.ko.xz:
kernel/drivers/net/tg3.ko.xz:
kernel/drivers/net/bonding/bonding.ko.xz:
updates/dkms/ice.ko:
kernel/drivers/md/dm-mod.ko.xz:
kernel/drivers/scsi/megaraid_sas.ko.xz:
kernel/net/sched/sch_netem.ko.xz:
kernel/net/sctp/sctp.ko.xz: kernel/lib/libcrc32c.ko.xz
kernel/lib/libcrc32c.ko.xz:
kernel/sound/snd.ko.xz:
"""
TOOLS = {
    "uname": "cat running",
    "findmnt": "echo /dev/mapper/system-root xfs",
    "lsblk": "printf 'dm-0 lvm\\nsda3 part\\nsda disk\\n'",
    "ip": r"""[ "$2" = link ] || exec printf '5: bond0 inet 198.19.0.1\n4: ens1 inet 198.18.0.1\n'
        echo "2: $5: <UP> mtu 1500 \    link/ether $(cat root/sys/class/net/$5/shown)" """,
}


def link(name, target):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(target).mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(Path(target).resolve())


def device(kind, name, module):
    card = f"root/sys/devices/pci0/{module}-card"
    link(f"{card}/driver/module", f"root/sys/module/{module}")
    link(f"root/sys/class/{kind}/{name}", f"{card}/{kind}/{name}")
    link(f"root/sys/class/{kind}/{name}/device", card)


def load(*modules):
    write("".join(f"{name} 4096 0 - Live\n" for name in modules), "root/proc/modules")


@pytest.fixture(autouse=True)
def host(coreutils):  # noqa: F811
    for name, text in TOOLS.items():
        write(f"#!/bin/sh\n{text}\n", f"bin/{name}").chmod(0o755)
    write(GOOD, "running")
    write(MODULES, f"root/lib/modules/{GOOD}/modules.dep")
    write("kernel/fs/xfs/xfs.ko\n", f"root/lib/modules/{GOOD}/modules.builtin")
    load("i40e", "dm_mod", "tcp_gentle")
    device("block", "sda", "megaraid_sas")
    for name, module, shown in [
        ("eno1", "i40e", "02:00:00:00:00:99 brd ff:ff:ff:ff:ff:ff permaddr 02:00:00:00:00:01"),
        ("eno2", "tg3", "02:00:00:00:00:02 brd ff:ff:ff:ff:ff:ff"),
        ("ens1", "ice", "02:00:00:00:00:03 brd ff:ff:ff:ff:ff:ff"),
    ]:
        device("net", name, module)
        write(shown, f"root/sys/class/net/{name}/shown")
    link("root/sys/class/net/bond0/lower_eno1", "root/sys/class/net/eno1")
    write("DEVTYPE=bond\n", "root/sys/class/net/bond0/uevent")


def hardware(action, *words, status=0, **more):
    ours = {"LABCTL_ROOT": "root", "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    command = ["bash", SCRIPT, action, GOOD, *words]
    done = subprocess.run(command, env=os.environ | ours | more, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return done.stdout.splitlines()


def test_the_drivers_under_addresses_and_under_the_root_are_needed():
    assert hardware("survey")[1:] == [
        "driver=bonding the port bond0",
        "driver=dm_mod the root disk",
        "driver=i40e the port bond0",
        "driver=megaraid_sas the root disk",
        "driver=xfs the root disk",
    ]


def test_the_modules_are_the_same_after_a_trial_and_under_the_new_kernel():
    used = "modules=dm_mod i40e libcrc32c sch_netem sctp"
    assert hardware("survey")[0] == used
    load("i40e", "dm_mod", "sctp", "libcrc32c")
    assert hardware("survey")[0] == used
    hardware("keep")
    write(NEW, "running")
    load("snd")
    assert hardware("survey")[0] == used
    write(GOOD, "running")
    assert hardware("survey")[0] == f"{used} snd"


def test_ports_are_named_by_their_own_addresses_as_under_the_good_kernel():
    assert hardware("keep", DRY_RUN="yes")
    assert not Path("root/etc").exists()
    assert hardware("keep")
    assert 'ATTR{address}=="02:00:00:00:00:01", NAME="eno1"' in RULES.read_text()
    assert hardware("keep") == []

    Path("root/sys/class/net/eno2").rename("root/sys/class/net/eno2np1")
    write(NEW, "running")
    assert hardware("keep") == []
    assert 'ATTR{address}=="02:00:00:00:00:02", NAME="eno2"' in RULES.read_text()


def test_an_installed_kernel_needs_a_vendors_driver_or_linuxs_own_in_its_place():
    installed = f"root/lib/modules/{NEW}/modules.dep"
    write("kernel/fs/xfs/xfs.ko:\n" + MODULES, installed)
    assert hardware("check", NEW) == []
    write("kernel/fs/xfs/xfs.ko:\n" + MODULES.replace("updates/dkms", "kernel"), installed)
    assert "the port ens1 gets Linux's own ice" in hardware("check", NEW)[0]
    write(MODULES.replace("ice", "other"), installed)
    assert ": ice (the port ens1) xfs (the root disk);" in hardware("check", NEW, status=1)[0]
