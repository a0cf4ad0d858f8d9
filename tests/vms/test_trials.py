"""Experiments on guests with their own kernels and clocks, through real netem."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support import sets, write

import labctl
from labctl.display.progress import bar
from labctl.provision.hosts import outdated, provision_hosts, runs_recipe
from labctl.spec.recipe import find_recipe

pytestmark = pytest.mark.vms

MATRIX = """\
duration: 20s
repeat: 2
matrix: {algorithm: [reno, hstcp]}
path: {rate: 10Mbit, rtt: 60ms, mtu: 1500}
tuning: {qdisc: pfifo, txqueuelen: 100}
flows:
  - {from: client2, to: server, algorithm: $algorithm}
"""
SETTINGS = "ip -o link; tc qdisc; ls /var/tmp/labctl-state 2>/dev/null || :"


def run(cli, inventory, out, *options):
    result = cli("run", write(MATRIX), "-i", inventory, "--out", out, *options)
    assert result.exit_code == 0, result.output
    return labctl.load(out)


@pytest.fixture(scope="module", autouse=True)
def provisioned(rig):
    """Until then, systemd-networkd drops a test address whenever the MTU changes."""
    with bar() as shown:
        provision_hosts(rig, list(rig.endpoints), None, None, dry_run=False, reporter=shown)


def test_a_matrix_agrees_with_the_virtual_lab_although_a_clock_is_an_hour_out(cli, rig, on):
    before = {host: on(host, SETTINGS) for host in ("client2", "server")}
    on("client2", "date -s '+1 hour'")
    try:
        real = run(cli, rig.path, "real")
    finally:
        on("client2", "date -s '-1 hour'")
    assert {host: on(host, SETTINGS) for host in before} == before
    assert not any(word in on("emulator", SETTINGS) for word in ("netem", "labctl0", "lease"))

    clocks = json.loads(Path("real/trials/000001/outcome.json").read_text())["clocks"]
    assert clocks["client2"]["offset_ns"] / 1e9 == pytest.approx(3600, abs=30)
    virtual = run(cli, "virtual", "virtual")
    ours, theirs = (r.trials.groupby("algorithm").goodput_bps.mean() for r in (real, virtual))
    print(ours, theirs)
    assert list(ours) == pytest.approx(list(theirs), rel=0.1)


def test_netem_gives_each_direction_the_whole_rate(cli, rig, on):
    ends = (("client2", "server"), ("server", "client2"))
    floods = ", ".join(f"{{from: {a}, to: {b}, protocol: udp, rate: 3Mbit}}" for a, b in ends)
    short = ("duration=10s", "repeat=1", "matrix={rate: [2Mbit]}", "path.rate=$rate")
    waived = "waive=[timing, rtt, cpu, udp-rate]"
    results = run(cli, rig.path, "out", *sets(*short, waived, f"flows=[{floods}]"))
    rates = results.intervals.query("start_s > 1.5").groupby("flow").goodput_bps.mean()
    print(rates, results.trials.reason[0])
    assert rates.tolist() == pytest.approx([2e6 * 1472 / 1538] * 2, rel=0.02)
    assert not any(word in on("emulator", SETTINGS) for word in ("netem", "labctl0", "labctl1"))


@pytest.mark.parametrize("sender", ["client1", "client2"], ids=["debian12", "debian13"])
def test_apparmor_lets_a_capture_be_written_in_any_folder(cli, variant, sender):
    moved = variant("ansible_user: lab", "ansible_user: lab\n    labctl_folder: /srv/labctl")
    short = ("duration=3s", "repeat=1", "matrix.algorithm=[reno]", "waive=[timing, rtt, cpu]")
    results = run(cli, moved.path, "out", *sets(*short, "capture=all", f"flows.0.from={sender}"))
    (capture,) = results.trial(1).captures.values()
    assert capture.series.time_s.max() > 2


def test_kernels_run_in_blocks_and_each_trial_records_its_own(cli, rig, on):
    stock = on("client1", "ls /lib/modules | grep amd64")
    hosts = "matrix.hosts={built: {client1: {kernel: hstcp}}, stock: {}}"
    options = sets(
        "flows=[{from: client1, to: server, algorithm: $algorithm}]",
        "duration=5s",
        "repeat=1",
        "waive=[timing, rtt, cpu]",
        "matrix.algorithm=[hstcp]",
        hosts,
        "hosts=$hosts",
    )
    refused = cli("run", write(MATRIX), "-i", rig.path, *options)
    assert (refused.exit_code, "add --reboot" in refused.stderr) == (2, True)

    trials = run(cli, rig.path, "out", "--reboot", *options).trials
    senders = trials.kernel.str.split().str[0].groupby(trials.hosts).unique()
    assert list(senders["stock"]) == [stock]
    assert list(senders["built"]) == [on("client1", "uname -r")]
    assert runs_recipe(senders["built"][0], "hstcp")
    assert cli("doctor", "-i", rig.path).exit_code == 0


def test_a_kernel_is_outdated_once_its_recipe_has_changed(rig):
    built = find_recipe("hstcp")
    edited = replace(built, config=built.config | {"CONFIG_TCP_CONG_VEGAS": "y"})
    with bar() as shown:
        assert outdated(rig, {"client1": built}, shown) == set()
        assert outdated(rig, {"client1": edited}, shown) == {"client1"}


def test_the_shipped_c_files_keep_the_queues_that_they_do_in_the_virtual_lab(cli, rig):
    options = sets(
        "repeat=1",
        "waive=[timing, rtt, cpu]",
        "path.buffer=60 packets",
        "matrix.algorithm={ab: {name: scalable, a: 1/25, b: 2/5}, fast: {name: fast, alpha: 20}, "
        "lp: hstcp-lp}",
    )
    figures = []
    for results in (
        run(cli, rig.path, "real", *options),
        run(cli, "virtual", "virtual", *options),
    ):
        settled = results.intervals.query("start_s >= 8").merge(
            results.trials[["trial", "algorithm"]]
        )
        figures.append(settled.groupby("algorithm")[["goodput_bps", "rtt_s"]].mean())
        assert results.trials.set_index("algorithm").retransmissions["fast"] == 0
    real, virtual = figures
    print(real, virtual, sep="\n")
    for name in ("ab", "fast"):
        assert list(real.loc[name]) == pytest.approx(list(virtual.loc[name]), rel=0.15)
    # HSTCP-LP's rate is far lower on the guests; see docs/measurements.md.
    assert real.rtt_s["lp"] == pytest.approx(virtual.rtt_s["lp"], rel=0.15)
