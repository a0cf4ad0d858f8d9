"""On tests/stored/example, a real run in results format 1, which every later release must open."""

import json
import math
import shutil

import pandas as pd
import pytest
from support import EXAMPLE, rows

import labctl
from labctl.results.statistics import Estimate
from labctl.store.csv_table import CsvTable
from labctl.store.run_folder import RunFolder


def test_format_1_opens_with_the_figures_that_it_was_stored_with():
    results, stored = labctl.load(EXAMPLE), pd.read_csv(EXAMPLE / "trials.csv")
    assert json.loads((EXAMPLE / "run.json").read_text())["format"] == 1
    columns = [name for name in stored.columns if name not in ("reason", "notes")]
    pd.testing.assert_frame_equal(results.trials[columns], stored[columns])
    flows = pd.read_csv(EXAMPLE / "flows.csv")
    pd.testing.assert_frame_equal(results.flows[flows.columns], flows)
    assert set(results.trials.status) == {"ok"}


def test_goodput_is_the_receiving_kernels_count_over_the_duration():
    last = rows(EXAMPLE / "trials/000001/hosts/server/raw/sockets.csv")[-1]
    trial = labctl.load(EXAMPLE).trials.iloc[0]
    assert trial.goodput_bps == round(int(last["bytes_received"]) * 8 / float(last["time_s"]))


def test_intervals_add_up_to_their_flow():
    results = labctl.load(EXAMPLE)
    columns = ["received_bytes", "retransmissions"]
    sums = results.intervals.groupby(["trial", "flow"])[columns].sum()
    pd.testing.assert_frame_equal(sums, results.flows.set_index(["trial", "flow"])[columns])


def test_deleted_tables_come_back(cli, example):
    before = {path: rows(path) for path in example.glob("*.csv")}
    for path in before:
        path.unlink()
    assert len(labctl.load(example).trials) == len(before[example / "trials.csv"])
    assert cli("report", example).exit_code == 0
    for path, old in before.items():
        # A later release has more to note.
        assert [{key: row[key] for key in old[0]} | {"notes": ""} for row in rows(path)] == [
            row | {"notes": ""} for row in old
        ]


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("server/raw/sockets.csv", lambda text: text[:-4], "sockets.csv ends after"),
        ("server/raw/sockets.csv", lambda text: text[: len(text) // 2], "server/raw/sockets.csv"),
        ("server/raw/sockets.csv", lambda text: "", "0 of"),
        ("client1/raw/go.status", lambda text: "1", "go failed on client1"),
        ("client1/raw/ping-server", lambda text: "", "ping-server is cut short"),
        ("client1/raw/counters-after", lambda text: "", "counters-after is cut short"),
    ],
)
def test_a_damaged_trial_fails_and_gives_no_number(cli, example, file, damage, cause):
    path = example / "trials/000001/hosts" / file
    path.write_text(damage(path.read_text()))
    result = cli("report", example)
    first = rows(example / "trials.csv")[0]
    assert (result.exit_code, first["status"], first["goodput_bps"]) == (1, "failed", "")
    assert cause in first["reason"]
    assert "left out of the means" in result.stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "check"),
    [
        ("hosts/client1/raw/sockets.csv", ",reno,", ",cubic,", "algorithm: flow 0 ran cubic"),
        ("hosts/client1/raw/ping-server", "mdev = ", "mdev = 1", "rtt: "),
        ("hosts/client1/raw/mtu-server", "bytes from", "", "mtu: "),
        ("hosts/client1/raw/flow0-client.late", "\n", "0000\n", "timing: "),
        ("hosts/emulator/raw/qdiscs", "qdisc netem", "qdisc pfifo", "emulator: "),
    ],
)
def test_a_trial_that_fails_a_check_is_invalid(example, file, old, new, check):
    path = example / "trials/000001" / file
    path.write_text(path.read_text().replace(old, new))
    first = labctl.load(example).trials.iloc[0]
    assert (first.status, first.goodput_bps > 0) == ("invalid", True)
    assert first.reason.startswith(check)


def test_a_goodput_above_the_line_rate_is_invalid(example):
    path = example / "trials/000001/hosts/server/raw/sockets.csv"
    path.write_text(path.read_text().removesuffix("\n") + "0\n")
    first = labctl.load(example).trials.iloc[0]
    assert (first.status, "line-rate: " in first.reason) == ("invalid", True)


def test_a_run_without_trials_opens(example):
    shutil.rmtree(example / "trials")
    results = labctl.load(example)
    assert (len(results.trials), "goodput_bps" in results.intervals) == (0, True)


def test_a_later_format_is_refused(example):
    (example / "run.json").write_text('{"format": 99}')
    with pytest.raises(labctl.InputError, match="upgrade labctl"):
        labctl.load(example)


def test_a_trial_appears_whole_or_not_at_all(example):
    run = RunFolder.open(example)
    before = run.trials()
    with pytest.raises(KeyboardInterrupt), run.new_trial(99) as folder:
        (folder.path / "half").touch()
        assert run.trials() == before
        raise KeyboardInterrupt
    assert sorted((example / "trials").iterdir()) == [trial.path for trial in before]


def test_text_is_never_a_formula(tmp_path):
    table = CsvTable(tmp_path / "t.csv", ["label", "number"])
    table.replace([{"label": '=HYPERLINK("x")', "number": -1}])
    assert rows(table.path) == [{"label": '\'=HYPERLINK("x")', "number": "-1"}]


def test_the_half_width_is_students():
    assert Estimate.of([9, 10, 11]).relative_half_width == pytest.approx(
        4.3027 / math.sqrt(3) / 10, rel=1e-4
    )
    assert Estimate.of([10]).relative_half_width == math.inf
