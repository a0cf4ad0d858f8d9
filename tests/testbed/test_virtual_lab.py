"""Real Linux TCP, real iperf and real tcpdump, in the virtual lab."""

import re
import signal
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from lab_runs import measure
from support import SMALL, eventually, rows, sets, write

import labctl
from labctl.testbed.virtual import lab

pytestmark = pytest.mark.lab


@pytest.fixture
def run(cli):
    def run(*overrides, experiment=None, out="out", options=("--seed", 1), exit_code=0):
        result = cli("run", experiment or write(SMALL), *sets(*overrides), "--out", out, *options)
        assert result.exit_code == exit_code, result.output
        return labctl.load(out)

    return run


def test_a_small_window_gets_what_it_does_from_plain_iperf(run, monkeypatch):
    # At this RTT a write takes under a second. Plain iperf 2.2 cuts a longer one short.
    small = ("duration=4s", "path.rate=1Gbit", "path.rtt=10ms", "flows.0.window=16K")
    lean = run(*small).trials.goodput_bps[0]
    monkeypatch.setattr(lab, "_TRIAL", re.sub(r"LD_PRELOAD=\S+ | -l 4M", "", lab._TRIAL))
    assert lean == pytest.approx(run(*small, out="plain").trials.goodput_bps[0], rel=0.002)


def test_provision_confirms_the_algorithm(cli):
    result = cli("provision", "--kernel", "HSTCP")
    assert (result.exit_code, "offers highspeed for hstcp" in result.stdout) == (0, True)
    assert (
        "bbr, bic, cdg, cubic, dctcp, fast, highspeed, hstcp_lp, htcp, hybla, illinois, lp, nv, "
        "reno, scalable, scalable_ab, vegas, veno, westwood, yeah" in result.stdout
    )


def test_provision_fails_when_the_booted_kernel_lacks_it(cli):
    result = cli("provision", "--kernel", write("algorithm: prague", "kernels/prague.yaml"))
    assert (result.exit_code, "booted without 'prague'" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("override", "cure"),
    [
        ("flows.0.algorithm=prague", "no algorithm 'prague'"),
        ("tuning.sysctl.net.core.wmem_mx=1", "did you mean net.core.wmem_max"),
    ],
)
def test_what_the_kernel_lacks_is_refused_before_any_trial(cli, override, cure):
    result = cli("run", write(SMALL), "--set", override, "--out", "out")
    assert (result.exit_code, cure in result.stderr, Path("out").exists()) == (2, True, False)


def test_line_rate_without_delay(run):
    one_cell = ("matrix.algorithm=[reno]", "matrix.rtt=[0ms]", "matrix.streams=[1]", "repeat=1")
    mtus = (
        "matrix.mtu=[1500, 9000]",
        "path.mtu=$mtu",
        "path.loss=0",
        "duration=3s",
        "capture=none",
    )
    trials = run(*one_cell, *mtus, experiment="table14").trials.set_index("mtu")
    for mtu, mbits in ((1500, 941), (9000, 990)):
        assert trials.goodput_bps[mtu] == pytest.approx(mbits * 1e6, rel=0.005)
        assert trials.goodput_bps[mtu] <= 1e9 * (mtu - 52) / (mtu + 38)


def test_table7s_order_at_30_ms(run):
    results = run("matrix.rtt=[30ms]", "repeat=1", "capture=none", experiment="table7")
    order = results.trials.sort_values("goodput_bps", ascending=False).algorithm
    assert list(order) == ["scalable", "hstcp", "reno"]
    assert list(results.flows.kernel_algorithm) == ["reno", "highspeed", "scalable"]


def test_one_seed_gives_one_result_whatever_jobs_load_or_folder(run):
    lossy = ("path.loss=0.5%", "repeat=2", "matrix.a=[cubic, bbr]", "flows.0.algorithm=$a")
    alone = run(*lossy, options=("--seed", 7, "--jobs", 1))
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as load:
        try:
            crowded = run(*lossy, out="a b,c/'$(d)", options=("--seed", 7, "--jobs", 4))
        finally:
            load.kill()
    pd.testing.assert_frame_equal(alone.intervals, crowded.intervals, check_exact=True)
    assert (alone.path / "trials.csv").read_text() == (crowded.path / "trials.csv").read_text()
    assert alone.trials.goodput_bps.nunique() == 4


def test_repetitions_differ_without_random_loss(run):
    short = ("matrix.algorithm=[reno]", "matrix.rtt=[30ms]", "matrix.streams=[2]", "duration=2s")
    assert run(*short, "repeat=2", experiment="table14").trials.goodput_bps.nunique() == 2


def test_loss_delay_and_window_act_as_theory_says(run):
    results = run(
        "duration=20s",
        "matrix.case={lossy: {loss: 1%, window: 2M}, narrow: {loss: 0, window: 64K}}",
        "path={rate: 100Mbit, rtt: 50ms, loss: $case.loss}",
        "flows.0={from: a, to: b, algorithm: reno, window: $case.window}",
        "tuning.sysctl={net.core.wmem_max: 2097152, net.core.rmem_max: 2097152}",
    )
    lossy, narrow = results.trials.itertuples()
    mathis = 1448 * 8 / 0.05 * (1.5 / 0.01) ** 0.5
    assert 0.6 * mathis < lossy.goodput_bps < 1.4 * mathis
    assert lossy.retransmissions / (lossy.received_bytes / 1448) == pytest.approx(0.01, rel=0.35)
    # The kernel doubles the request, and its own bookkeeping takes about half of that.
    assert 0.75 < narrow.goodput_bps / (65536 * 8 / 0.05) < 2
    assert narrow.retransmissions == 0
    assert list(results.flows.idle_rtt_s) == pytest.approx([0.05, 0.05], abs=1e-4)


def test_the_buffer_bounds_the_queueing_delay(run):
    series = run("duration=10s", "interval=0.1s", "path.buffer=100 packets").intervals
    assert series.rtt_s.max() == pytest.approx(0.02 + 100 * 1538 * 8 / 20e6, rel=0.05)


def test_tools_late_starts_and_several_receivers(run):
    flows = "[{from: a, to: x, tool: iperf3, streams: 2}, {from: b, to: emulator, start: 12s}]"
    results = run("duration=14s", "path.rate=10Mbit", f"flows={flows}")
    early, late = results.flows.itertuples()
    assert results.trials.goodput_bps[0] == pytest.approx(9.415e6, rel=0.02)
    assert late.goodput_bps == pytest.approx(late.received_bytes * 8 / 2, rel=1e-3)
    assert early.goodput_bps == pytest.approx(early.tool_goodput_bps, rel=0.05)
    assert list(results.intervals.groupby("flow").start_s.min()) == [0, 12]


def test_starved_streams_do_not_fail_a_trial(run):
    crowd = ("matrix.algorithm=[scalable]", "matrix.rtt=[30ms]", "matrix.streams=[8]", "repeat=1")
    trials = run(*crowd, "path.rate=1Mbit", "capture=none", experiment="table14").trials
    assert trials.goodput_bps[0] == pytest.approx(0.99e6, rel=0.03)


def test_a_trial_keeps_its_capture_and_what_its_hosts_were(run):
    results = run("capture=first", "repeat=2", "tuning=sandia-2003")
    raw = Path("out/trials/000001/hosts/client/raw")
    capture, offset, lengths = (raw / "capture.pcap").read_bytes(), 24, []
    while offset < len(capture):
        seconds, micros, kept, whole = struct.unpack_from("<IIII", capture, offset)
        lengths.append((kept, whole))
        offset += 16 + kept
    assert max(lengths) == (96, 9014)
    assert f"{len(lengths)} packets captured" in (raw / "capture.pcap.err").read_text()
    end_s = int((raw / "t0").read_text()) / 1e9 + results.intervals.end_s.max()
    assert seconds + micros / 1e6 > end_s, "tcpdump was stopped before it had the trial's last"
    assert results.trials.capture_drops.isna().tolist() == [False, True]
    assert results.trials.capture_drops[0] == 0
    assert "wmem_max:8388608" in (raw / "sysctls").read_text()
    assert "fastopen_key" not in (raw / "sysctls").read_text()
    assert re.search(r"pfifo .* limit 100p", (raw / "qdiscs").read_text())
    assert "iperf version 2" in (raw / "versions").read_text()


@pytest.mark.parametrize(
    ("overrides", "status", "reason"),
    [
        (["flows.0.window=5M"], "invalid", "window: net.core.wmem_max on client clamped"),
        (["flows.0.window=5M", "waive=[window]"], "ok", "window (waived): "),
        (["tuning.sysctl.net.ipv4.tcp_mem=30 40 50", "path.rate=1Gbit"], "invalid", "memory: "),
        (["tuning.sysctl.net.ipv4.tcp_sack=many"], "failed", "prepare failed on client: "),
    ],
)
def test_real_faults_are_named(run, overrides, status, reason):
    (trial,) = run(*overrides, exit_code=int(status != "ok")).trials.itertuples()
    assert (trial.status, trial.reason[: len(reason)]) == (status, reason)
    assert pd.isna(trial.goodput_bps) == (status == "failed")


def test_repeat_goes_on_until_precise_enough(run):
    repeat = "repeat={min: 2, max: 3, precision: 1%}"
    trials = run(repeat, "matrix.loss=[0, 3%]", "path.loss=$loss").trials
    assert trials.groupby("loss").size().to_dict() == {0: 2, 0.03: 3}


def test_a_users_text_stays_text(cli):
    title, label = "[bold]$x :smile: `id`", "=1+1 [red]"
    overrides = sets(f"title='{title}'", f"matrix.x={{'{label}': 1}}", "flows.0.streams=$x")
    printed = cli("run", write(SMALL), *overrides, "--out", "out").stdout
    assert title in printed
    assert label in printed
    assert labctl.load("out").trials.x[0] == label
    assert rows("out/trials.csv")[0]["x"] == f"'{label}"


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if str(folder) in str((process / "cwd").readlink()):
                found.append(process.name)
    return found


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_guest_outlives_the_controller(tmp_path, ending):
    out = tmp_path / "out"
    overrides = sets("matrix.t=[1s, 12h]", "duration=$t")
    command = [sys.executable, "-m", "labctl", "run", write(SMALL), *overrides, "--jobs", "2"]
    with subprocess.Popen([*command, "--out", out], stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: list(out.glob("trials/.000002*/hosts/client/raw/*.late")))
            eventually(lambda: rows(out / "trials.csv"))
            assert len(processes_in(out)) > 5
        finally:
            process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == (-9 if ending == signal.SIGKILL else 1)
    eventually(lambda: not processes_in(out))  # left alone, the guest would go on for minutes
    assert list(labctl.load(out).trials.status) == ["ok"]


def test_a_lost_tail_is_probed_within_a_few_ticks_of_4_ms():
    """The probe waits two round trips and two ticks or more, which at 100 Hz is over 20 ms."""
    short = "flows=[{from: a, to: b, every: 10ms, size: 20kB}]"
    lossy = "path={rate: 100Mbit, rtt: 1ms, loss: 2%}"
    took_s = measure(write(SMALL), short, lossy, "duration=10s").completions.completion_s
    assert took_s.between(0.010, 0.020).sum() > 4 * took_s.between(0.020, 0.040).sum()
