"""The sentences that open a report, from runs whose truth is known."""

import json
from pathlib import Path

import pytest
from synthetic import SECONDS, make_run, spoil

import labctl
from labctl.report.method import in_brief

RATES = {"hstcp": 360, "reno": 300, "scalable": 450}
ALGORITHMS = {"algorithm": list(RATES)}


def answer(*arguments, **options):
    return labctl.load(make_run(Path("r"), *arguments, **options))._opening().answer


def by_delay(algorithm, rtt, streams):
    factor = {"1": 1, "8": 0.4}[streams]
    return [600 if rtt == "0ms" else 300 + (RATES[algorithm] - 300) * factor]


@pytest.mark.parametrize("repeat", [1, 3])
def test_it_says_who_led_by_how_much_and_where_all_tied(repeat):
    axes = ALGORITHMS | {"rtt": ["0ms", "30ms"], "streams": ["1", "8"]}
    led, tied, *doubt = answer(axes, by_delay, repeat, 1e-6)
    assert led == "At 30ms RTT, scalable led reno by 20 to 50%."
    assert tied == "Without added delay, all three tied, at 600.0 Mbit/s."
    assert ["may be chance" in each for each in doubt] == [True] * (repeat == 1)


def test_a_baseline_that_leads_is_held_against_the_second():
    rates = {"reno": 500, "bic": 200, "htcp": 100}
    assert answer({"algorithm": list(rates)}, lambda algorithm: [rates[algorithm]], 2, 1e-6) == [
        "reno was 2.5 times as fast as bic (500.0 against 200.0 Mbit/s)."
    ]


def test_a_rival_that_is_as_good_is_named():
    rates = RATES | {"hstcp": 449}
    (told,) = answer(ALGORITHMS, lambda algorithm: [rates[algorithm]], 2, 1e-6)
    assert told.endswith("(450.0 against 300.0 Mbit/s), and was not clearly better than hstcp.")


def test_noise_is_no_lead():
    (told,) = answer(ALGORITHMS, lambda algorithm: [300], noise=0.1)
    assert "the trials vary too much to call that a win" in told


def test_a_setting_is_not_called_fast():
    rates = {"64K": 17, "4M": 590}
    assert answer({"window": list(rates)}, lambda window: [rates[window]], 2, 1e-6) == [
        "window 4M gave the highest goodput: 590.0 Mbit/s, against 17.0 Mbit/s with window 64K."
    ]


def test_nobody_leads_while_a_rival_has_no_valid_trial():
    run = make_run(Path("r"), ALGORITHMS, lambda algorithm: [RATES[algorithm]], 1, 0)
    spoil(run, 3, "failed")
    assert " led " not in " ".join(labctl.load(run).findings())


def test_of_rivals_it_says_who_took_most():
    rates = {"1bdp": [50, 450], "4bdp": [250, 250], "16bdp": [400, 100]}
    found = answer(
        {"buffer": list(rates)},
        lambda buffer: rates[buffer],
        2,
        1e-6,
        lambda buffer: ["cubic", "bbr"],
    )
    assert found == [
        "With a buffer of 1bdp, bbr took 90% of the goodput, in competition with cubic.",
        "With a buffer of 16bdp, cubic took 80% of the goodput, in competition with bbr.",
        "With a buffer of 4bdp, the flows shared the link about evenly.",
    ]


def test_the_terminal_and_the_findings_give_it_too(cli):
    run = make_run(Path("r"), ALGORITHMS, lambda algorithm: [RATES[algorithm]], 1, 0)
    led = "scalable led reno by 50% (450.0 against 300.0 Mbit/s)."
    assert led in cli("report", run).stdout.splitlines()
    assert labctl.load(run).findings()[0] == led


def test_wherever_stability_is_shown_it_says_that_lower_is_steadier(cli):
    def mbits(algorithm):
        swing = RATES[algorithm] / 10
        return [[200 - swing, 200 + swing] * (SECONDS // 2)] * 2

    run = make_run(Path("r"), ALGORITHMS, mbits, 2, 0, measure="stability")
    results = labctl.load(run)
    shown = [cli("report", run).stdout, cli("compare", run, run, "--metric", "stability").stdout]
    shown += [*results.findings(), repr(results.summary("stability"))]
    shown += [
        path.read_text() for end in ("md", "tex", "svg") for path in run.glob(f"exports/*.{end}")
    ]
    about_it = [text for text in shown if "tability" in text]
    assert len(about_it) > 15
    assert [text for text in about_it if "lower is steadier" not in " ".join(text.split())] == []
    assert results.findings()[0].startswith("reno gave the lowest stability (lower is steadier)")


def test_a_tie_covers_all_that_tied():
    rates = {"reno": 400, "bic": 402}
    assert answer({"algorithm": list(rates)}, lambda algorithm: [rates[algorithm]], 2, 1e-6) == [
        "reno and bic tied, at 400.0 to 402.0 Mbit/s."
    ]


def test_the_set_up_counts_a_path_without_loss():
    run = make_run(Path("r"), {"link": ["a", "b"]}, lambda link: [100], 1)
    (run / "experiment.yaml").unlink()  # which the edited manifests would contradict
    for number, loss in ((1, None), (2, 0.02)):
        file = run / f"trials/{number:06}/manifest.json"
        manifest = json.loads(file.read_text())
        manifest["trial"]["setup"]["link"]["loss"] = loss
        file.write_text(json.dumps(manifest))
    assert "RTT 30 ms and random loss 0% to 2%." in in_brief(labctl.load(run)._study())
