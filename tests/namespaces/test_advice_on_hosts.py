"""`labctl tune` over SSH, on a path that it does not set."""

import json
import re
import shlex
from pathlib import Path

import pytest

import labctl
from labctl.tune.allowance import Allowance

pytestmark = pytest.mark.namespaces

ENDS = ("client1", "server")
BUFFERS = "net.ipv4.tcp_rmem net.ipv4.tcp_wmem"
SHORT_TRIALS = ("--duration", "2s", "--time", "1h", "--set", "waive=timing")


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    """Otherwise, how many trials tune plans depends on how long its first one took."""
    few = Allowance(
        duration_s=2,
        explore=5,
        retried_choices=0,
        shrink=2,
        stressed_choices=0,
        repeat=3,
        side_repeat=1,
    )
    monkeypatch.setattr("labctl.tune.command.allowance_for", lambda *_: few)


@pytest.fixture
def link_size(is_idle):
    """Its rate in Mbit/s, and the hosts' socket buffers. A slow link needs hardly any CPU."""
    return (100, 131072) if is_idle else (20, 16384)


@pytest.fixture
def long_link(rig, link_size):
    """40 ms, between hosts whose socket buffers are far too small for that."""
    mbps, buffer = link_size
    kept = {host: rig.on(host, f"sysctl {BUFFERS}") for host in ENDS}
    for host in ENDS:
        rig.on(host, f"sysctl net.ipv4.tcp_{{r,w}}mem='4096 16384 {buffer}'")
    bucket = f"rate {mbps}mbit overhead 24 burst 32k limit {6 * mbps}k"
    shaper = f"tc qdisc add dev tap-west root tbf {bucket}"
    rig.on("emulator", f"echo 20 0 >{rig.state}/delay; {shaper}")
    path = {"emulator": "none", "known": {"rate": f"{mbps}Mbit"}}
    yield rig.variant(labctl_paths={"default": path})
    rig.on("emulator", f"echo 0 0 >{rig.state}/delay; tc qdisc del dev tap-west root")
    for host in ENDS:
        rig.on(host, f"sysctl -p - <<<{shlex.quote(kept[host])}")


def test_its_advice_lifts_the_windows_limit_and_it_applies_nothing(
    cli, rig, long_link, link_size, is_idle
):
    mbps, buffer = link_size
    windows_limit, links_limit = buffer * 8 / 0.04 / 1e6, mbps * 1448 / 1538
    before = rig.settings()
    limits = (*SHORT_TRIALS, "--algorithms", "cubic")
    result = cli("tune", *ENDS, "-i", long_link, *limits, "--seed", 1, "--out", "out")
    assert result.exit_code == 0, result.output
    assert (rig.settings(), rig.leases()) == (before, [])
    now, promised = map(float, re.findall(r"(?:gets|could give) ([0-9.]+)", result.stdout))
    assert now < windows_limit < promised
    if is_idle:
        assert promised == pytest.approx(links_limit, rel=0.08)

    for host in ENDS:
        rig.on(host, f"sysctl -p {Path('out/sysctl.conf').resolve()}")
    (command,) = re.findall("^  (iperf3 .*)", result.stdout, re.MULTILINE)
    rig.on("server", "iperf3 --server --one-off --daemon; until ss -ltn | grep -q 5201; do :; done")
    # Longer than these short trials: iperf3's own summary of one second varies by a tenth.
    found = json.loads(rig.on("client1", f"{command} -t 6 --json"))["end"]["sum_received"]
    assert found["bits_per_second"] / 1e6 > windows_limit
    if is_idle:
        assert found["bits_per_second"] / 1e6 == pytest.approx(promised, rel=0.08)


def test_no_trial_passes_max_rate(cli, rig, is_idle):
    limits = ("--max-rate", "20Mbit", *SHORT_TRIALS)
    result = cli("tune", *ENDS, "-i", rig.inventory, *limits, "--out", "out")
    assert result.exit_code == 0, result.output
    results = labctl.load(Path("out/runs").iterdir())
    assert results.trials.goodput_bps.max() < 20e6
    assert results.intervals.pacing_rate_bps.max() == pytest.approx(20e6 * 1448 / 1538, rel=0.001)
    if is_idle:
        assert "Change nothing." in result.stdout
        assert results.trials.goodput_bps.max() > 17e6
