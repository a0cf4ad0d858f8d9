"""C files as modules of guests' own kernels. The tests build on one another, in this order."""

import hashlib
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import ROOT, eventually, sets, write

import labctl
from labctl.plan.plan import make_plan
from labctl.remote.fleet import fleet, log_in
from labctl.remote.host import on_each
from labctl.remote.survey import survey
from labctl.spec.experiment import load_experiment
from labctl.store.run_folder import RunFolder
from labctl.testbed.ssh.host_modules import module_faults

pytestmark = pytest.mark.vms

GENTLE = re.search(r"```c\n(.*?)```", (ROOT / "docs/algorithms.md").read_text(), re.S)[1]
FAST = (ROOT / "kernels/tcp_fast.c").read_text()
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
OFFERED = "sysctl -n net.ipv4.tcp_available_congestion_control; ls /proc/sys/net/ipv4"
LOADED = "grep -o '^labctl_[a-z_]*_' /proc/modules || :"
SLOW_S = 1800

SAWTOOTH = """\
duration: 30s
interval: 250ms
path: {rate: 1Mbit, rtt: 150ms, buffer: 25 packets}
flows: [{from: SENDER, to: server, algorithm: gentle}]
waive: [timing, rtt, cpu]
"""
# Keeps a socket on the first build of an algorithm that it finds.
HOLD = """\
systemd-run --quiet --collect --unit hold-{0} python3 -c '
import socket, time
while "{0}" not in open("/proc/sys/net/ipv4/tcp_available_congestion_control").read().split():
    time.sleep(1)
held = socket.socket()
held.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"{0}")
time.sleep(7200)'
"""


@pytest.fixture(params=["client1", "client2"], ids=["debian12", "debian13"])
def sender(request, rig, on):
    if request.param not in rig.hosts:
        pytest.skip("this rig was started without it")
    write("algorithm: gentle\nmodule: tcp_gentle.c\n", "kernels/gentle.yaml")
    write(GENTLE, "kernels/tcp_gentle.c")
    write(SAWTOOTH.replace("SENDER", request.param))
    return request.param


def run(cli, rig, out, *overrides):
    result = cli("run", "experiment.yaml", "-i", rig.path, "--out", out, *sets(*overrides))
    assert result.exit_code == 0, result.output
    return labctl.load(out)


def recorded(out, host):
    manifests = (trial.read_manifest() for trial in RunFolder.open(Path(out)).trials())
    return [{c.algorithm: c.sha256 for c in each.topology.code[host]} for each in manifests]


def sha256(code):
    return hashlib.sha256(code.encode()).hexdigest()


def kept_at_a_loss(results):
    """Each valley of the sawtooth as a share of its own peak, since the peaks differ."""
    windows = results.intervals.query("start_s >= 12").cwnd_bytes
    print(list(windows // 1448))
    falls = windows.groupby((windows.diff() > 0).cumsum())
    kept = (falls.last() / falls.first()).iloc[1:-1]  # the first and the last may be cut
    return kept[kept < 1].median()


def test_an_edit_takes_effect_although_a_socket_holds_the_old_build(cli, rig, on, sender):
    before = on(sender, f"{BOOT_ID}; {OFFERED}")
    on(sender, HOLD.format("gentle"))
    first = run(cli, rig, "first")
    assert on(sender, LOADED).split() == ["labctl_gentle_"]

    edited = GENTLE.replace("* 3 / 4", "* 2 / 5").replace("\t.owner = THIS_MODULE,\n", "")
    write(edited, "kernels/tcp_gentle.c")
    second = run(cli, rig, "second")
    kept = [kept_at_a_loss(first), kept_at_a_loss(second)]
    print(on(sender, "uname -r"), kept)
    assert recorded("first", sender) == [{"gentle": sha256(GENTLE)}]
    assert recorded("second", sender) == [{"gentle": sha256(edited)}]
    assert f"as a module, SHA-256 {sha256(edited)[:16]}" in Path("second/report.html").read_text()

    on(sender, "systemctl stop hold-gentle")
    eventually(lambda: not on(sender, LOADED), 180)
    assert on(sender, f"{BOOT_ID}; {OFFERED}") == before
    assert kept == pytest.approx([3 / 4, 2 / 5], abs=0.06)


def test_the_three_shipped_files_meet_in_one_trial_from_one_host(cli, rig, on, sender):
    before = on(sender, OFFERED)
    on(sender, HOLD.format("fast"))
    algorithms = ("{name: fast, alpha: 8}", "hstcp-lp", "{name: scalable, a: 1/50, b: 1/4}")
    flows = ", ".join(f"{{from: {sender}, to: server, algorithm: {each}}}" for each in algorithms)
    results = run(cli, rig, "out", f"flows=[{flows}]")
    print(results.flows[["kernel_algorithm", "goodput_bps"]])
    assert list(results.flows.kernel_algorithm) == ["fast", "hstcp_lp", "scalable_ab"]
    assert list(recorded("out", sender)[0]) == ["fast", "hstcp_lp", "scalable_ab"]
    assert on(sender, OFFERED) == before


def test_a_file_without_an_exit_takes_the_sysctl_of_a_build_in_use(cli, rig, on, sender):
    before = on(sender, OFFERED)
    assert "labctl_fast_" in on(sender, LOADED)
    write(FAST.replace("module_exit(fast_unload);", ""), "kernels/tcp_fast.c")
    write((ROOT / "kernels/fast.yaml").read_text(), "kernels/fast.yaml")
    alphas = ("matrix.alpha=[6, 18]", "flows.0.algorithm={name: fast, alpha: $alpha}")
    results = run(cli, rig, "out", "duration=12s", *alphas)
    settled = results.intervals.query("start_s >= 6").merge(results.trials[["trial", "alpha"]])
    windows = settled.groupby("alpha").cwnd_bytes.median() / 1448
    print(windows)

    on(sender, "systemctl stop hold-fast")
    eventually(lambda: on(sender, LOADED).split() == ["labctl_fast_"], 180)
    # It still hears of each new namespace, so it must have stayed in memory.
    assert "fast" not in on(sender, "unshare --net ls /proc/sys/net/ipv4").replace("fastopen", "")
    assert on(sender, OFFERED) == before
    assert not re.search("BUG|Oops|WARNING", on(sender, "dmesg --level err,warn,crit,alert"))
    assert windows[18] - windows[6] == pytest.approx(12, abs=3)


def faults(rig):
    plan = make_plan(load_experiment("experiment.yaml", []), rig, 1, lambda *_: None)
    with fleet(rig, plan.cells[0].setup.endpoints) as remotes:
        log_in(remotes.values())
        found = module_faults(plan, remotes, on_each(remotes.values(), survey))
        return "\n".join(fault for _, fault in found)


def test_what_stops_a_module_is_told_with_its_cure(cli, rig, on, sender, variant):
    headers = "/lib/modules/$(uname -r)/build"
    on(sender, f"mv {headers} {headers}.away; mv /usr/bin/make /usr/bin/make.away")
    try:
        refused = cli("run", "experiment.yaml", "-i", rig.path, "--out", "out")
    finally:
        on(sender, f"mv {headers}.away {headers}; mv /usr/bin/make.away /usr/bin/make")
    assert (refused.exit_code, Path("out").exists()) == (2, False)
    assert "lacks make, the headers of Linux 6." in refused.stderr

    assert "needs root" in faults(variant("  vars:\n", "  vars:\n    ansible_become: false\n"))

    write(GENTLE.replace("* 3 / 4", "* three / 4"), "kernels/tcp_gentle.c")
    assert re.search(r"kernels/tcp_gentle\.c:7:\d+: error: 'three' undeclared", faults(rig))

    write("algorithm: vegas\nmodule: tcp_gentle.c\n", "kernels/gentle.yaml")
    assert "has another algorithm called vegas" in faults(rig)
    assert not on(sender, "ls /tmp | grep labctl-module || :")


def start(rig, *options):
    words = ["run", "experiment.yaml", "-i", rig.path, "--out", "out", *options]
    return subprocess.Popen([sys.executable, "-m", "labctl", *words], stdin=subprocess.DEVNULL)


def await_traffic(on, sender):
    go = "/var/tmp/labctl-state/lease/trial/raw/t0"
    on(sender, f"timeout {SLOW_S} sh -c 'until [ -e {go} ]; do sleep 1; done'")


def test_a_trial_that_loses_its_module_fails_and_is_tried_again(rig, on, sender):
    with start(rig, *sets("duration=10s")) as running:
        await_traffic(on, sender)
        # Once the flow has the algorithm, no other check could notice.
        on(
            sender,
            "timeout 120 sh -c 'until ss -ti | grep -q gentle.*bytes_sent; do sleep 1; done'",
        )
        on(sender, "echo | tee /sys/module/labctl_gentle_*/parameters/labctl_offer")
    assert running.returncode == 0
    (attempt,) = Path("out/attempts").glob("*/outcome.json")
    assert "lost the module of tcp_gentle.c in mid-trial" in attempt.read_text()


def test_a_host_that_reboots_gets_its_module_again(rig, on, sender):
    boot = on(sender, BOOT_ID)
    patient = rig.path.read_text().replace("  vars:\n", "  vars:\n    labctl_lease: 900s\n", 1)
    inventory = write(patient, "inventory.yaml")
    with start(rig, "-i", inventory, *sets("duration=10s")) as running:
        await_traffic(on, sender)
        with suppress(subprocess.CalledProcessError):
            on(sender, "systemctl reboot")
    assert running.returncode == 0
    assert on(sender, BOOT_ID) != boot
    assert list(labctl.load("out").flows.kernel_algorithm) == ["gentle"]


def test_a_killed_runs_module_goes_with_its_lease(cli, rig, on, sender):
    with start(rig) as running:
        await_traffic(on, sender)
        running.kill()
    assert "gentle" in on(sender, OFFERED)
    assert cli("restore", "-i", rig.path).exit_code == 0
    eventually(lambda: "gentle" not in on(sender, f"{OFFERED}; {LOADED}"), 180)


def test_lockdown_is_told_and_a_reboot_without_it_cures_it(rig, on, sender):
    def rebooted():
        with suppress(subprocess.CalledProcessError):
            return on(sender, BOOT_ID) != boot

    boot = on(sender, BOOT_ID)
    on(sender, "echo integrity >/sys/kernel/security/lockdown")
    try:
        assert "loads only signed modules; turn Secure Boot off" in faults(rig)
    finally:
        with suppress(subprocess.CalledProcessError):
            on(sender, "systemctl reboot")
        eventually(rebooted, SLOW_S)
    assert faults(rig) == ""
