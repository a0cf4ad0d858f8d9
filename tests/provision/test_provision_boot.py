"""The boot script on a stand-in for RHEL: a folder as its root, and small scripts as its tools.

Debian's side of it meets a real GRUB in tests/vms.
"""

import os
import subprocess
from pathlib import Path

import pytest
from coreutils import coreutils  # noqa: F401
from support import ROOT, write

SCRIPT = ROOT / "playbooks/roles/kernel_boot/files/boot.sh"
GOOD, NEW = "5.14.0-427.el9.x86_64", "6.12.1-hstcp-0123abcd"
SET = 'sed -i "/^{0}=/d" variables; echo "{0}=$1" >>variables'
TOOLS = {
    "uname": '[ "$1" = -r ] && cat running || echo x86_64',
    # The real one judges the options.
    "df": """PATH=${PATH#*:} df "$@" >/dev/null &&
        printf "header\\n/dev/sda1 1000 1 $(cat free) 1%% /boot\\n" """,
    "grubby": """case $1 in
        --info=*) [ -f "root${1#*=}" ] && printf 'index=0\\nid="abc-%s"\\n' "${1#*vmlinuz-}" ;;
        *) echo "$*" >>grubby.log ;;
    esac""",
    "grub2-probe": 'cat "$2"',
    "grub2-editenv": '[ "$2" = list ] && cat variables || sed -i "/^$3=/d" variables',
    "grub2-set-default": SET.format("saved_entry"),
    "grub2-reboot": SET.format("next_entry"),
    # As a real installation may, it makes its kernel the default.
    "rpm": f"""[ "$1" != -q ] || exec grep -qsxF "$2" packages
        grub2-set-default abc-{NEW}
        [ -s "$3" ] || {{ echo "not an rpm package"; exit 1; }}
        touch root/boot/vmlinuz-{NEW}; echo kernel-{NEW.replace("-", "_")} >>packages""",
    "modprobe": "false",
    "systemctl": "true",
    "journalctl": "cat journal",
}
FILES = {
    "running": GOOD,
    "free": "500",
    "abstraction": "",
    "fs": "xfs\n",
    "variables": "saved_entry=abc-older\n",
    "kernel.rpm": "a package",
    "root/proc/version": f"Linux version {GOOD} (mockbuild@builder.invalid)",
    "root/proc/sys/net/ipv4/tcp_available_congestion_control": "reno cubic highspeed\n",
    "root/etc/sysconfig/kernel": "UPDATEDEFAULT=yes\n",
    "root/boot/grub2/grub.cfg": 'set default="${saved_entry}"\n',
    "root/boot/grub2/grubenv": "#" * 1024,
    f"root/boot/config-{GOOD}": "CONFIG_MEGARAID_SAS=m\n",
    f"root/boot/vmlinuz-{GOOD}": "kernel",
    f"root/boot/initramfs-{GOOD}.img": "x" * 3_000_000,
}


@pytest.fixture(autouse=True)
def host(coreutils):  # noqa: F811
    for name, text in FILES.items():
        write(text, name)
    for name, text in TOOLS.items():
        write(f"#!/bin/sh\n{text}\n", f"bin/{name}").chmod(0o755)


def boot(*words, status=0, **more):
    ours = {"LABCTL_ROOT": "root", "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", SCRIPT, *words], env=os.environ | ours | more, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def variables():
    return dict(line.split("=") for line in Path("variables").read_text().split())


def arm():
    boot("prepare", NEW)
    boot("install", NEW, "kernel.rpm")
    boot("arm", NEW, "highspeed")
    os.utime("root/var/lib/labctl/armed", (1000, 1000))


def reboot_into(release):
    write(f"saved_entry={variables()['saved_entry']}\n", "variables")
    write(release, "running")
    if release == NEW:
        write(f"Linux version {NEW} (labctl@labctl)", "root/proc/version")


def test_the_new_kernel_is_chosen_once_and_the_good_one_stays_the_default():
    arm()
    assert variables() == {"saved_entry": f"abc-{GOOD}", "next_entry": f"abc-{NEW}"}
    assert Path("root/etc/sysconfig/kernel").read_text() == "UPDATEDEFAULT=no\n"
    assert f"--update-kernel=/boot/vmlinuz-{NEW} --args=panic=10" in Path("grubby.log").read_text()

    reboot_into(NEW)
    assert boot("verify") == f"release={NEW}\nrunning={NEW}\ngood={GOOD}\nfault=\n"
    assert boot("prepare", NEW) == "installed=yes\n"
    assert "config=Q09ORklHX01FR0FSQUlEX1NBUz1tCg==" in boot("survey", "hstcp", WANT_CONFIG="yes")
    assert "fault=it does not offer 'vegas'" in boot("verify", NEW, "vegas")


def test_a_dry_run_only_tells():
    assert f"change: pin {GOOD}" in boot("prepare", NEW, DRY_RUN="yes")
    assert all(Path(name).read_text() == text for name, text in FILES.items())
    assert not Path("root/var").exists()


def test_a_failed_installation_leaves_the_good_kernel_the_default():
    boot("prepare", NEW)
    write("", "kernel.rpm")
    assert "not an rpm package" in boot("install", NEW, "kernel.rpm", status=1)
    assert variables() == {"saved_entry": f"abc-{GOOD}"}


@pytest.mark.parametrize(
    ("file", "text", "refusal"),
    [
        ("root/sys/firmware/efi/efivars/SecureBoot-8be4", b"\6\0\0\0\1", "Secure Boot is on"),
        ("abstraction", "diskfilter\nmdraid1x\n", "cannot write its grubenv on diskfilter mdraid"),
        ("abstraction", "lvm\n", "cannot write its grubenv on lvm"),
        ("fs", "btrfs\n", "cannot write its grubenv on btrfs"),
        ("root/boot/grub2/grubenv", "", "grubenv is missing or damaged"),
        ("root/boot/grub2/grub.cfg", 'set default="0"', "GRUB ignores its saved default"),
        ("root/proc/version", "Linux (labctl@labctl)", "the good kernel is gone"),
        ("free", "5", "/boot has 5 MiB free, and a kernel needs 6"),
        ("running", "5.14.0-removed", "no kernel to fall back on"),
    ],
)
def test_a_host_that_could_not_fall_back_is_refused(file, text, refusal):
    write(b"\6\0\0\0\0", "root/sys/firmware/efi/efivars/SecureBoot-8be4")
    assert "format=rpm" in boot("survey", "hstcp")
    write(text, file)
    assert refusal in boot("survey", "hstcp", status=1)


def test_a_fall_back_is_explained_from_what_this_boot_left():
    arm()
    assert "evidence=GRUB did not take up its one-time entry" in boot("verify")
    assert "next_entry" not in variables()

    old = write("Kernel panic - not syncing: last year", "root/var/lib/systemd/pstore/1/dmesg.txt")
    os.utime(old, (1, 1))
    assert boot("verify").endswith("evidence=\n")
    write(f"Linux version {NEW} (labctl@labctl)", "journal")
    assert "got as far as systemd" in boot("verify")
    write("<0>Kernel panic - not syncing: VFS: no root\n", "root/sys/fs/pstore/dmesg-erst-1")
    assert "evidence=Kernel panic - not syncing: VFS: no root" in boot("verify")
