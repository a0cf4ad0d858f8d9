"""`labctl analyze`, `labctl.analyze`, and a run's own captures."""

import asyncio
import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from captures import MSS, Talk, analysed, with_one_loss
from pytest import approx
from scapy.layers.inet import TCP
from scapy.utils import PcapReader
from support import write

import labctl
from labctl.capture.api import Capture
from labctl.capture.data import Known, read_capture
from labctl.capture.reader import SeriesChoice
from labctl.capture.stored import _store, trial_captures
from labctl.store.trial_folder import TrialFolder


@pytest.fixture
def capture():
    return with_one_loss().analysed()


def test_the_summary(cli, capture):
    said = cli("analyze", capture.path).stdout
    assert "Flow 0: 198.18.0.1:40000 > 198.18.1.1:5001" in said
    assert "most 10,000 bytes" in said


def test_the_plot_has_the_four_lines_the_product_and_the_losses(cli, capture):
    title = "$x_1$ <b> & 100%"
    words = ("--plot", "plot.svg", "--rate", "1Gbit", "--title", title)
    assert cli("analyze", capture.path, *words).exit_code == 0
    page = Path("plot.svg").read_text()
    lines = ("Outstanding data", "Average", "Weighted average", "Advertised window")
    assert all(text in page for text in (*lines, "Bandwidth-delay", "fast recovery (1)", "$x_1$"))
    drawn = labctl.analyze(capture.path, rate_bps=8_000_000).plot().axes[0].lines
    heights = {line.get_label(): max(line.get_ydata()) for line in drawn}
    assert heights["Outstanding data"] == heights["Bandwidth-delay product"] == 10


@pytest.mark.parametrize("text", [r"$\nosuch{$", "$5_ or ^$6", r"a \$ b"])
def test_a_title_or_a_name_is_never_maths(cli, capture, text):
    assert cli("analyze", capture.path, "--plot", "titled.svg", "--title", text).exit_code == 0
    assert cli("analyze", capture.path.rename(text), "--plot", "named.svg").exit_code == 0
    assert all(text in Path(name).read_text() for name in ("titled.svg", "named.svg"))


def test_a_long_title_stays_inside_the_figure(capture):
    figure = capture.plot(title="$Word$ " * 40)
    assert figure.get_suptitle().split() == ["$Word$"] * 40
    assert figure.texts[0].get_window_extent().x1 < figure.bbox.x1


def test_a_name_that_is_not_utf_8(cli, capture):
    path = capture.path.rename(os.fsdecode(b"caf\xe9\x01.pcap"))
    assert cli("analyze", path, "--plot", "a.svg", "--series", "a.csv").exit_code == 0
    ElementTree.parse("a.svg")  # a control character would make it invalid
    assert labctl.analyze(path).plot().get_suptitle() == "caf\ufffd?.pcap"
    assert repr(labctl.analyze(path)).encode().startswith(b"<Capture caf")


@pytest.mark.parametrize(
    ("kind", "name", "start"),
    [
        ("sequence", "a.png", b"\x89PNG"),
        ("throughput", "b.PDF", b"%PDF"),
        ("rtt", "c.svg", b"<?xml"),
    ],
)
def test_the_other_plots(cli, capture, kind, name, start):
    cli("analyze", capture.path, "--kind", kind, "--plot", name, "--from", "5ms", "--to", "1")
    assert Path(name).read_bytes().startswith(start)


def test_several_streams_are_drawn_together():
    frames = with_one_loss().framed() + with_one_loss(port=40001).framed()
    _, together = analysed(sorted(frames, key=lambda frame: frame.time)).plot().axes
    assert [line.get_label() for line in together.lines] == ["flow 0", "flow 1"]


@pytest.mark.parametrize(("name", "read"), [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet)])
def test_the_series_of_a_time_range(cli, capture, name, read):
    cli("analyze", capture.path, "--series", name, "--from", "21ms")
    assert read(name)[["time_s", "outstanding_bytes"]].to_numpy().tolist() == [
        [0.021, 8000],
        [0.031, 0],
    ]


@pytest.mark.parametrize(
    "words",
    [
        "--plot a.gif",
        "--plot nowhere/a.png",
        "--plot a.png --flow 1",
        "--plot a.png --from 9",
        "--plot a.png --from 2 --to 1",
        "--series a.csv --flow 7",
        "--rate 100",
        "--algorithm vegas",
        "--from 1",
    ],
)
def test_bad_options_touch_nothing(cli, capture, words):
    assert cli("analyze", capture.path, *words.split()).exit_code == 2
    assert list(Path().iterdir()) == [capture.path]


def test_thinning_keeps_minima_and_maxima():
    talk, sent = Talk().open(), 0
    for trip in range(150):
        size = 9000 if trip == 77 else 100 + trip
        talk.send(10 + trip, sent, size).ack(10.5 + trip, sent + size - (trip != 31))
        sent += size
    full = talk.analysed().full_series()
    thin = read_capture(Path("built.pcap"), SeriesChoice(buckets=3), Known()).series
    assert len(thin) < len(full) / 5
    for column in ("outstanding_bytes", "sack_adjusted_bytes", "window_bytes", "time_s"):
        assert (thin[column].min(), thin[column].max()) == (full[column].min(), full[column].max())


def test_a_pipe_gives_both_a_plot_and_a_series(capture):
    words = ["analyze", "/dev/stdin", "--plot", "p.png", "--series", "s.csv"]
    content = capture.path.read_bytes()
    subprocess.run([sys.executable, "-m", "labctl", *words], input=content, check=True)
    assert len(pd.read_csv("s.csv")) == len(capture.full_series())
    assert Path("p.png").exists()


def test_a_series_of_every_packet_is_thinned_for_its_plot(capture):
    times = np.linspace(0, 1, 100_000)
    outstanding = np.full_like(times, 5000)
    outstanding[[777, 55_555]] = 9000, 1000
    series = dict.fromkeys(capture.buffers["tcp"], times * np.nan)
    series |= {"flow": times * 0, "time_s": times, "outstanding_bytes": outstanding}
    long = Capture(capture.path, capture.summary, {"tcp": series})
    drawn = long.plot().axes[0].lines[0].get_ydata()
    assert (drawn.min(), drawn.max()) == (1, 9)
    assert len(drawn) < 5000


def test_a_steady_rate_is_drawn_steady_from_a_thinned_series():
    talk = Talk().open(rtt=1)
    for trip in range(200):
        talk.send(10 + trip, trip * MSS).ack(11 + trip, (trip + 1) * MSS)
    talk.analysed()
    thin = Capture.of(read_capture(Path("built.pcap"), SeriesChoice(buckets=7), Known()))
    assert thin.plot("throughput").axes[0].patches[0].get_data().values == approx(8)


def test_pyshark_dissects_a_loss_inside_a_running_event_loop(capture):
    async def cell():
        return capture.packets_around(0, count=2)

    packets = asyncio.run(cell())
    resent = capture.losses.packet[0]
    assert list(packets) == list(range(resent - 2, resent + 2))
    assert int(packets[resent].tcp.seq) == Talk().number(2 * MSS)


def test_without_pyshark_nothing_else_is_lost(capture, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyshark", None)
    with pytest.raises(labctl.LabctlError, match="pyshark cannot run here"):
        capture.packets_around(0)
    assert len(capture.losses) == 1


def test_figures_kept_before_dsacks_were_read_open_without_their_capture(capture):
    trial = TrialFolder(Path("trial"))
    trial.raw("a").mkdir(parents=True)
    (trial.raw("a") / "capture.pcap.err").touch()
    for row in capture.summary["flows"] + capture.summary["losses"] + [capture.buffers["tcp"]]:
        for key in [key for key in row if key.startswith(("needless", "tunnel"))]:
            del row[key]
    _store(capture, trial.host("a") / "derived")
    kept = Capture.of(trial_captures(trial)["a"])
    assert kept.flows.needless_retransmissions.isna().all()
    assert "1 episodes" in str(kept)
    assert kept.plot().axes[0].lines[-1].get_label() == "Loss: fast recovery (1)"
    assert kept.plot("sequence").axes[0].lines[-1].get_label() == "Retransmitted"


WRAPPING = """\
duration: 60s
tuning: sandia-2004
path: {rate: 1Gbit, rtt: 30ms, buffer: 225kB, mtu: 9000}
flows: [{from: client, to: server, algorithm: scalable, window: 5M}]
capture: all
seed: 1
"""


@pytest.mark.lab
def test_a_gigabit_minute_agrees_with_the_kernel_and_outlives_its_capture(cli):
    assert cli("run", write(WRAPPING), "--out", "run").exit_code == 0
    trial = TrialFolder(Path("run/trials/000001"))
    capture = trial_captures(trial)["client"]
    flow = capture.summary["flows"][0]
    assert (capture.warnings, flow["bdp_bytes"]) == ([], 3_750_000)
    assert flow["unique_bytes"] > 2**32
    assert flow["decrease"] == approx(1 / 8, abs=0.02)
    assert flow["growth_segments"] == approx(flow["expected_growth_segments"], rel=0.25)

    # Each sample of the kernel's is placed in the capture by its count of acknowledged bytes.
    series = capture.full_series()
    with (trial.raw("client") / "sockets.csv").open() as file:
        samples = pd.DataFrame(csv.DictReader(file))
    samples = samples[["bytes_acked", "cwnd", "mss", "retransmissions"]].astype(int)
    samples = samples[:-1]  # the last is taken just after the end, where the analysis stops
    rows = series.acked_bytes.searchsorted(samples.bytes_acked - 1, side="right") - 1
    assert list(series.acked_bytes[rows]) == list(samples.bytes_acked - 1)  # less the SYN
    resent = series.resent_byte.notna().cumsum()
    assert resent[rows[-1]] >= samples.retransmissions.iloc[-1] > 0
    assert (resent[rows].to_numpy() == samples.retransmissions).mean() > 0.8
    in_flight = series.sack_adjusted_bytes[rows].to_numpy()
    assert (in_flight / (samples.cwnd * samples.mss) - 1).abs().median() < 0.02

    with PcapReader(str(capture.path)) as packets:
        first = [packet for _, packet in zip(range(2000), packets, strict=False)]
    sent = [p for p in first if p[TCP].dport == flow["dport"]]
    by_scapy = max(p[TCP].seq + p.len - 20 - 4 * p[TCP].dataofs for p in sent[1:]) - sent[1].seq
    assert by_scapy in set(series.sent_bytes[:2000])

    capture.path.unlink()
    kept = Capture.of(trial_captures(TrialFolder(Path(shutil.move(trial.path, "moved"))))["client"])
    assert json.dumps(kept.summary) == json.dumps(capture.summary)
    assert kept.series.outstanding_bytes.max() == flow["max_outstanding_bytes"]
    assert kept.plot(start_s=10, end_s=20).axes[0].has_data()


@pytest.mark.lab
def test_without_delay_the_product_is_of_the_idle_round_trip(cli):
    lan = "duration: 1s\npath: {rate: 20Mbit, rtt: 0ms}\nflows: [{from: a, to: b}]\ncapture: all"
    assert cli("run", write(lan), "--seed", 1, "--out", "run").exit_code == 0
    results = labctl.load("run")
    product = results.trial(1).captures["a"].flows.bdp_bytes[0]
    assert product == round(20e6 * results.flows.idle_rtt_s[0] / 8)
