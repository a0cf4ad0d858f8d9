"""A rate that follows a trace: its file, and what the virtual lab then carries."""

import random
import shutil
from pathlib import Path

import pytest
from lab_runs import during, measure
from support import plan_of, write

from labctl.emulators import lab
from labctl.errors import InputError

TRACED = """\
duration: 4s
interval: 0.1s
path: {rate: {trace: link.txt}, rtt: 0ms, buffer: 50 packets}
flows:
  - {from: a, to: b, protocol: udp, rate: 40Mbit}
"""
STEPS = "0s,10Mbit\n1.5s,0\n2s,500kbit\n"


@pytest.fixture(params=["lab", "real"])
def either_player(request, monkeypatch):
    """Where timers can be late, the shaper has a larger bucket, and the player watches it."""
    usual, update = lab.emulation, {"is_punctual": request.param == "lab"}
    monkeypatch.setattr(lab, "emulation", lambda *ends: usual(*ends).model_copy(update=update))


def trace_of(text):
    write(text, "link.txt")
    return plan_of(TRACED).cells[0].setup.link.trace


def test_mahimahis_lines_are_chances_for_a_packet_and_repeat():
    trace = trace_of("1\n1\n4\n")
    frames = [trace.bits_between(ms / 1000, (ms + 1) / 1000) / 8 / 1538 for ms in range(9)]
    assert frames == [2, 0, 0, 1, 2, 0, 0, 1, 2]
    assert (trace.mean_bps, trace.peak_bps) == (750 * 1538 * 8, 2000 * 1538 * 8)


@pytest.mark.parametrize(
    "text",
    [
        STEPS,
        "time,rate\n" + STEPS,
        "time_s,rate_bps\n0,1e7\n1.5,0\n2,500000",
        "\ufeffTime (ms);Rate (Mbit/s)\r\n0;10\r\n1500;0\r\n2000;0,5\r\n;\r\n",
        '"time_s","rate_mbit"\n"0","10"\n\n"1.5","0" # a tunnel\n"2","0.5"\n'.encode("utf-16"),
        "seconds\tMbps\n0\t10\n1.5\t0\n2\t0.5\n",
        "rate_mbit,place,time_s\n10,road,0\n0,tunnel,1.5\n0.5,,2\n",
        "0 10Mbit\n1500ms  0\n2s 0.5Mbit\n",
    ],
)
def test_a_csvs_rate_holds_until_the_next_row_however_it_is_saved(text):
    trace = trace_of(text)
    spans = [(0, 1.5), (1.5, 2), (2, 4)]
    assert [trace.bits_between(*span) for span in spans] == [15e6, 0, 1e6]
    assert trace.mean_bps == 4e6


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "link.txt:1: the trace is empty"),
        ("1\n5\n3\n", "link.txt:3: 3 comes after 5; put the times in order"),
        ("1\n\n2.5\n", "link.txt:3: '2.5' is not understood; write a whole millisecond"),
        ("1\n-2\n", "link.txt:2: '-2' is not understood"),
        ("0\n0\n", "link.txt:1: every time is 0"),
        ("time,rate\n", "link.txt:1: the trace has only headings"),
        ("time,rate\n0,10\n", "link.txt:2: '10' has no unit of rate; write it as in 10Mbit, or"),
        ("0,1Mbit\n5,2Mbit\n", "link.txt:2: '5' has no unit of time"),
        ("0s,1Mbit\n1s,-2Mbit\n", "link.txt:2: '-2Mbit' is not a rate"),
        ("0s,1Mbit\n#N/A,2Mbit\n", "link.txt:2: '#N/A' is not a time"),
        ("time_s,up_mbit,down_mbit\n0,1,2\n", "link.txt:2: expected a time and a rate"),
        ("0s,1Mbit\n1s,nan\n", "link.txt:2: 'nan' is not a rate"),
        ("0s,1Mbit\n1s,2Mbit,3\n", "link.txt:2: expected a time and a rate"),
        ("0s,1Mbit\n0s,2Mbit\n", "link.txt:2: this time is not after the last"),
        ("1s,1Mbit\n", "link.txt:1: nothing gives the rate before this; begin at time 0"),
        ("0s,1Mbit\n1s,9Gbit\n", "yaml:3: path.rate.trace: it has 9 Gbit/s at 1 s, above the"),
        ("0s,1e99Gbit\n", "above the limit"),
        ("1700000000000\n", "yaml:3: path.rate.trace: it carries next to nothing"),
    ],
)
def test_a_malformed_trace_is_refused_with_its_line_and_cure(cli, text, said):
    write(text, "link.txt")
    result = cli("run", write(TRACED), "--dry-run")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


def test_a_missing_trace_and_a_rate_event_on_one_are_refused():
    with pytest.raises(InputError, match=r"yaml:3: path.rate.trace: there is no file 'link.txt'"):
        plan_of(TRACED)
    write(STEPS, "link.txt")
    with pytest.raises(InputError, match="follows a trace; put the change in that"):
        plan_of(TRACED, "events=[{at: 1s, rate: 1Mbit}]")


def test_a_buffer_in_bdp_is_of_the_traces_mean():
    write(STEPS, "link.txt")
    link = plan_of(TRACED, "path.rtt=300ms", "path.buffer=1bdp").cells[0].setup.link
    assert link.buffer_packets == 4e6 * 0.3 / 8 / 1500


@pytest.mark.lab
@pytest.mark.parametrize(
    ("either_player", "queue"),
    [("lab", "drop-tail"), ("real", "fq_codel")],
    indirect=["either_player"],
)
def test_each_tenth_of_a_second_carries_the_packets_that_the_trace_offers(either_player, queue):
    draw, times = random.Random(1), []
    for ms in range(1, 2001):
        busy = 0 if 700 < ms <= 1100 else 1 + ms // 500
        times += [ms] * draw.choice([0, 0, draw.randint(0, busy), busy])
    write("".join(f"{ms}\n" for ms in [*times, 2000]), "link.txt")
    results = measure(write(TRACED), f"path.queue={queue}")
    offered = [sum(t * 100 < ms <= t * 100 + 100 for ms in times) for t in range(20)] * 2
    carried = list(results.intervals.received_bytes / 1472)
    assert carried[1:] == pytest.approx(offered[1:], abs=6)
    assert sum(carried) == pytest.approx(sum(offered), rel=0.003)
    assert carried[8:11] == [0, 0, 0]


@pytest.mark.lab
def test_an_idle_link_saves_up_nothing_for_a_flow_that_starts_late(either_player):
    write("0s,100Mbit\n0.1s,2Mbit\n", "link.txt")
    results = measure(write(TRACED), "flows.0.start=1s", "duration=2s")
    # But for one step of the peak rate, and the packet that htb sends on credit.
    most = 2e6 / 8 + 100e6 / 8 * 0.001 + 1538
    assert 2e6 / 8 * 0.99 < results.trials.received_bytes[0] * 1538 / 1472 < most


@pytest.mark.lab
def test_unused_chances_are_lost_and_the_run_replays_from_its_own_folder():
    write("0s,20Mbit\n2s,2Mbit\n", "link.txt")
    results = measure(write(TRACED), "flows.0.rate=5Mbit")
    assert during(results, 0.5, 2).goodput_bps.mean() == pytest.approx(5e6, rel=0.01)
    assert during(results, 2, 4).goodput_bps.mean() == pytest.approx(2e6 * 1472 / 1538, rel=0.01)
    Path("link.txt").unlink()
    moved = shutil.move("out", "moved")
    again = measure(f"{moved}/experiment.yaml", out="again")
    assert list(again.intervals.received_bytes) == list(results.intervals.received_bytes)
