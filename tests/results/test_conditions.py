"""What `expect` and `report.measure` accept, and how they refuse the rest."""

import math

import pytest
from support import SMALL, write

import labctl
from labctl.display.python_words import for_python
from labctl.results.condition import Condition
from labctl.results.measures import RTT_P95, SHARE, bounds_of
from labctl.results.statistics import Estimate, Gain

TWO_CELLS = SMALL.replace("20ms", "$rtt") + "matrix: {rtt: [10ms, 20ms]}\n"


@pytest.mark.parametrize(
    ("text", "subject", "sign", "limit"),
    [
        ("goodput_bps > 40Mbit", ("goodput_bps", None), ">", 40e6),
        ("goodput_bps>=4e7", ("goodput_bps", None), ">=", 40e6),
        ("RTT_p95_s  ≤ 50 ms", ("rtt_p95_s", None), "<=", 0.05),
        ("rtt_p95_s < 0.05", ("rtt_p95_s", None), "<", 0.05),
        ("share:1 > 40%", ("share", 1), ">", 0.4),
        ("queue_drops = 0", ("queue_drops", None), "==", 0),
        ("queue_mean_packets < 20 packets", ("queue_mean_packets", None), "<", 20),
        ("harm_rtt > -0.1", ("harm_rtt", None), ">", -0.1),
    ],
)
def test_a_condition_is_read_in_base_units(text, subject, sign, limit):
    found = Condition.parse(text)
    assert (found.subject, found.sign, found.limit) == (subject, sign, limit)


def test_no_value_meets_no_condition():
    assert not Condition.parse("queue_drops != 5").holds(math.nan)


def test_where_takes_any_spelling_of_a_value():
    condition = Condition.parse("fairness > 0.9 where rtt=0.02s and queue = CoDel")
    assert condition.applies_to({"rtt": "20ms", "queue": "codel", "streams": "2"})
    assert not condition.applies_to({"rtt": "10ms", "queue": "codel"})


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ("expect: [rtt_p95 < 50]", "did you mean 'rtt_p95_s'"),
        ("expect: [rtt_p95 < 50ms]", "did you mean 'rtt_p95_s'"),
        ("expect: [rtt_p95_s < 50]", "has no unit"),
        ("expect: [goodput_bps > 40]", "has no unit"),
        ("expect: [goodput_bps > 40MB]", "write a rate"),
        ("expect: [goodput_bps 40Mbit]", "a measure, a sign and a limit"),
        ("expect: [goodput_bps => 40Mbit]", "write one of < <="),
        ("expect: [1ms < rtt_p50_s < 5ms]", "each condition by itself"),
        ("expect: [share > 40]", "or 40%"),
        ("expect: [share:1 > 40%]", "there is no flow 1"),
        ("expect: [queue_drops:0 < 4]", "remove ':0'"),
        ("expect: [harm_rtt < 0.5]", "the flow alone"),
        ("expect: [fairness > 0.9 where rtt=30ms]", "choose from: 10ms, 20ms"),
        ("expect: [fairness > 0.9 where queue=red]", "not an axis"),
        ("expect: {goodput_bps: 40Mbit}", "expected a list"),
        ("report: {measure: rtt_p59_s}", "did you mean 'rtt_p"),
        ("report: {measure: 'share:3'}", "no cell has a flow 3"),
    ],
)
def test_a_bad_question_is_refused_before_the_run(cli, tmp_path, line, cure):
    result = cli("run", write(TWO_CELLS + line), "-i", "virtual", "--out", "out")
    assert result.exit_code == 2
    assert "experiment.yaml:6: " in result.output
    assert cure in result.output
    assert not (tmp_path / "out").exists()


def test_an_interval_stops_where_its_quantity_does():
    delay = Estimate.of([0.010, 0.030], bounds_of("rtt_p95_s"))
    assert (delay.low, delay.high) == (0, pytest.approx(0.147, abs=0.001))
    assert RTT_P95.text(delay) == "20.0 (0.0 to 147.1) ms"
    assert SHARE.text(Estimate.of([0.97, 0.99])) == "98.0 (85.3 to 100.0)%"
    assert Gain.of(delay, Estimate.of([0.1, 0.1001])).low == -1
    assert math.isnan(Estimate.of([0.01], bounds_of("rtt_p95_s")).low)


def test_python_users_are_told_of_arguments_and_not_of_options():
    with pytest.raises(labctl.InputError, match=r"^set: duration: "):
        labctl.run(write(SMALL), inventory="virtual", set={"duration": "soon"})
    with pytest.raises(labctl.InputError, match=r"^resume=True needs the run's folder; add out=$"):
        labctl.run(write(SMALL), inventory="virtual", resume=True)
    advice = "run with --set duration=80s --set warmup=40s, or first: labctl provision --reboot"
    assert for_python(advice) == (
        "run with set={'duration': '80s', 'warmup': '40s'}, or first: labctl provision --reboot"
    )
