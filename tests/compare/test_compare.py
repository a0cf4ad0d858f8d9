import json
from pathlib import Path

import pytest
from made_runs import FAILED, INVALID, made_run
from scipy import stats
from support import EXAMPLE

from labctl.compare.meaning import meaning
from labctl.results.statistics import Estimate, half_width_of_sum

BEFORE = {"algorithm=reno;rtt=30ms": [500, 510, 490], "algorithm=hstcp;rtt=30ms": [800, 805, 795]}


def compared(cli, *words):
    result = cli("compare", *words, "--json")
    return json.loads(result.stdout, parse_constant=pytest.fail) | {"exit": result.exit_code}


@pytest.mark.parametrize(
    "spellings",
    [
        ("30ms", "0.03s", "30 msec"),
        ("5M", "5MiB", "5242880"),
        ("0.1%", "1/1000", "1e-3"),
        ("hstcp", "HighSpeed", "{name: hstcp}"),
        ("{name: scalable, a: 1/50, b: 1/8}", "{b: 12.5%, a: 2%, name: Scalable}"),
    ],
)
def test_spellings_of_one_value(spellings):
    assert len(set(map(meaning, spellings))) == 1


def test_values_that_only_look_alike():
    texts = ["5M", "5MB", "5", "5 packets", "5bdp", "5ms", "{a: 1/50}", "{b: 1/50}", "{broken"]
    assert len(set(map(meaning, texts))) == len(texts)


def test_the_interval_of_a_difference_is_welchs():
    one, other = [0.3, 0.35, 0.41], [0.5, 0.52, 0.49, 0.7]
    wanted = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    found = half_width_of_sum([(1, Estimate.of(one)), (-1, Estimate.of(other))])
    assert found == pytest.approx((wanted.high - wanted.low) / 2)


def test_cells_match_by_meaning_in_any_order(cli):
    after = {
        "rtt=0.03s;algorithm=HighSpeed": [801, 799, 803],
        "rtt=0.03s;algorithm=Reno": [450, 459, 441],
    }
    found = compared(cli, made_run("after", after), made_run("before", BEFORE))
    reno, hstcp = found["tables"][0]["rows"]
    assert reno["at"] == {"rtt": "0.03s", "algorithm": "Reno"}
    assert (reno["run"]["mean"]["value"], reno["run"]["n"]) == (450e6, 3)
    assert reno["run"]["mean"]["high"] == pytest.approx((450 + 4.303 * 9 / 3**0.5) * 1e6, rel=1e-4)
    assert reno["difference"]["value"] == pytest.approx(-0.1)
    assert -0.15 < reno["difference"]["low"] < -0.1 < reno["difference"]["high"] < -0.05
    assert (reno["verdict"], hstcp["verdict"]) == ("lower", "no clear difference")
    assert (found["exit"], found["extra"], found["differences"]) == (0, [], [])


def test_an_axis_of_one_run_may_be_a_fixed_setting_of_the_other(cli):
    fixed = made_run("fixed", {"algorithm=reno": [550]})  # its path has 30 ms
    swept = made_run("swept", {"algorithm=reno;rtt=10ms": [900], "algorithm=reno;rtt=30ms": [500]})
    (table,) = compared(cli, fixed, swept)["tables"]
    assert [row["difference"]["value"] for row in table["rows"]] == [pytest.approx(0.1)]
    assert [cell["at"]["rtt"] for cell in table["missing"]] == ["10ms"]
    found = compared(cli, swept, fixed)
    assert [row["at"]["rtt"] for row in found["tables"][0]["rows"]] == ["30ms"]
    assert found["extra"] == [{"algorithm": "reno", "rtt": "10ms"}]


def test_what_differed_in_the_setup(cli):
    def edit(setup, folder):
        setup["link"] |= {"buffer_packets": 50, "loss": 1.5e-05}
        setup["tuning"]["sysctl"]["net.ipv4.tcp_sack"] = "0"
        setup["flows"][0]["window_bytes"] = 4_000_000
        for kernel in folder.glob("hosts/*/raw/kernel"):
            kernel.write_text("6.13.0\n" + kernel.read_text().partition("\n")[2])
        sysctls = folder / "hosts/client1/raw/sysctls"
        sysctls.write_text(sysctls.read_text().replace("autocorking:1", "autocorking:0"))

    found = compared(cli, made_run("after", BEFORE, edit=edit), made_run("before", BEFORE))
    assert {each["key"]: (each["run"], each["reference"]) for each in found["differences"]} == {
        "kernel": ("6.13.0", "6.12.122-labctl-6b6b699c"),
        "path.buffer": ("50 packets", "25 packets"),
        "path.loss": ("0.0015%", "0%"),
        "tuning.sysctl.net.ipv4.tcp_sack": ("0", "1"),
        "flows.0.window": ("4MB", "5MiB"),
        "senders.net.ipv4.tcp_autocorking": ("0", "1"),
    }


@pytest.mark.parametrize(
    ("reno", "options", "status"),
    [
        (475, "--threshold 5%", 0),
        (474, "--threshold 5%", 1),
        (526, "--threshold 1/20", 1),
        (526, "--threshold 5% --direction down", 0),
        (474, "--threshold 5% --direction down", 1),
        (474, "--threshold 5% --direction up", 0),
        (474, "--threshold 5% --only algorithm=highspeed", 0),
        (499, "--threshold 0", 1),
        (100, "", 0),
    ],
)
def test_the_threshold(cli, reno, options, status):
    after = made_run("after", {"algorithm=reno": [reno], "algorithm=hstcp": [800]})
    before = made_run("before", {"algorithm=reno": [500], "algorithm=hstcp": [800]})
    assert cli("compare", after, before, *options.split()).exit_code == status


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("cells", "planned", "cause"),
    [
        ({"n=1": [500]}, None, "1 cell "),
        ({"n=1": [500], "n=2": [FAILED]}, None, "without a valid trial"),
        ({"n=1": [500], "n=2": [INVALID]}, None, "without a valid trial"),
        ({"n=1": [500], "n=2": [500, INVALID]}, None, "with trials left out"),
        ({"n=1": [500], "n=2": [500]}, 4, "unfinished: 2 of 4"),
        ({"other=1": [500]}, None, "no cell was compared"),
    ],
)
def test_nothing_that_is_missing_passes_a_gate(cli, cells, planned, cause, swapped):
    runs = [made_run("a", cells, planned=planned), made_run("b", {"n=1": [500], "n=2": [500]})]
    result = cli("compare", *runs[:: -1 if swapped else 1], "--threshold", "50%")
    assert result.exit_code == 1
    assert cause in result.stdout.splitlines()[-1]


def test_extra_repetitions_of_one_cell_do_not_finish_another(cli):
    run = made_run("run", {"n=1": [500, 500, 500], "n=2": [500]})
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | {"repeats": [[2, 9, 0.01]]}))
    found = compared(cli, run, run, "--threshold", "5%")
    assert "the run is unfinished: 3 of 4 trials have run" in found["gate"]["failures"]


def test_a_run_without_trials_passes_nothing(cli):
    empty = made_run("empty", {"n=1": [500]})
    (empty / "trials/000001").rename("elsewhere")
    for runs in ((empty, EXAMPLE), (EXAMPLE, empty), (empty, empty), (empty, "table7")):
        assert cli("compare", *runs).exit_code == 1


def test_an_invalid_trial_is_marked_and_out_of_the_mean(cli):
    result = cli("compare", made_run("a", {"": [500, INVALID, 502]}), made_run("b", {"": [501]}))
    assert "501.0 ± 12.7" in result.stdout
    assert "2* / 1" in result.stdout


def test_other_metrics(cli):
    runs = made_run("a", {"": [550]}), made_run("b", {"": [500]})
    tables = compared(cli, *runs, "--metric", "received_bytes:0", "--metric", "retransmissions")[
        "tables"
    ]
    assert [table["rows"][0]["difference"]["value"] for table in tables] == [pytest.approx(0.1), 0]
    assert compared(cli, *runs, "--metric", "goodput_bps:1", "--threshold", "50%")["exit"] == 1


def test_a_plot_keeps_a_title_as_text(cli):
    run = made_run(r"$\frac{ <b> costs $5", BEFORE)
    assert cli("compare", run, run, "--plot", "chart.svg").exit_code == 0
    assert "<b>" not in Path("chart.svg").read_text()


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        ("nowhere", "not a results folder"),
        ("a nowhere", "no run or published figures are called 'nowhere'"),
        ("a tabel7", "did you mean 'table7'"),
        ("a", "names no published figures"),
        ("a a --threshold 5", "write 5%"),
        ("a a --threshold -5%", "negative"),
        ("a a --direction up", "needs a --threshold"),
        ("a a --only n", "AXIS=VALUE"),
        ("a a --only n=3", "matches no cell"),
        ("a a --only m=1", "choose from: n"),
        ("a a --metric goodput", "did you mean 'goodput_bps'"),
        ("a table7 --metric fairness", "for two runs"),
        ("a a --plot chart.gif", ".png"),
        ("a a/experiment.yaml", "is an experiment"),
    ],
)
def test_bad_input(cli, words, cure):
    made_run("a", {"n=1": [500]})
    result = cli("compare", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cure in result.stderr


def test_imported_logs_compare_and_admit_what_they_lack(cli):
    log = EXAMPLE / "trials/000001/hosts/server/raw/flow0-server"
    assert cli("import", log, "--side", "receiver", "--out", "logs").exit_code == 0
    found = compared(cli, "logs", made_run("run", {"": [500]}))
    (row,) = found["tables"][0]["rows"]
    assert row["difference"]["value"] == pytest.approx(647.013562 / 500 - 1, abs=0.005)
    assert "testbed" in [each["key"] for each in found["differences"]]
    assert "Imported logs record little" in found["notes"][0]
