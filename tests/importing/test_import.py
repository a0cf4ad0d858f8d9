import gzip
import json
import shutil
from pathlib import Path

import pytest
from support import rows, write
from test_iperf_logs import CLIENT, LOGS, log, opened, row

import labctl
from labctl.importing.logs.log import MAX_BYTES


def session(*rates, window="85.0 KByte"):
    banner = f"{CLIENT}TCP window size: {window}\n{opened(3)}"
    return "".join(banner + row(3, 0, 10.1, rate) for rate in rates)


def test_it_prints_a_table_and_writes_nothing(cli):
    result = cli("import", LOGS / "iperf3-bidir-server.txt")
    assert result.exit_code == 0
    assert [line.split() for line in result.stdout.splitlines()[2:]] == [
        ["1", "ok", "tcp", "to", "server", "1", "2.0", "3.91", "receiver"],
        ["1", "ok", "tcp", "to", "client", "1", "2.0", "4", "sender"],
    ]
    assert not list(Path().iterdir())


def test_json_is_all_of_standard_output_even_with_a_failure_and_a_folder(cli):
    logs = LOGS / "iperf3-refused.txt", LOGS / "iperf3-rev-client.txt"
    result = cli("import", *logs, "--json", "--out", "out")
    assert result.exit_code == 1
    assert [test["bits_per_second"] for test in json.loads(result.stdout)["tests"]] == [
        None,
        3.97e6,
    ]


def test_repetitions_share_a_cell_and_a_failure_is_blank(cli):
    text = session(90, 92) + CLIENT + "connect failed: Connection refused\n"
    cli("import", write(text + session(50, window="8.00 KByte"), "day.log"), "--out", "out")
    trials = rows("out/trials.csv")
    assert [(t["repetition"], t["status"], t["goodput_bps"]) for t in trials] == [
        ("1", "ok", "90000000"),
        ("2", "ok", "92000000"),
        ("3", "failed", ""),
        ("1", "ok", "50000000"),
    ]
    assert trials[3]["settings"] == "tcp, 1 stream, 10 s, window 8.00 KByte"
    assert (trials[0]["testbed"], trials[0]["notes"]) == ("imported", "measured by the sender")
    assert rows("out/flows.csv")[2]["goodput_bps"] == ""
    assert "day.log" in Path("out/report.html").read_text()
    assert "91.0" in cli("report", "out").stdout


def test_udp_tests_at_different_rates_are_not_repetitions(cli):
    cli("import", write(session(10, 20, 10).replace("TCP", "UDP"), "sweep.log"), "--out", "out")
    assert list(labctl.load("out").trials.repetition) == [1, 1, 2]


def test_the_tables_come_back_from_the_stored_logs_alone(cli):
    originals = sorted(Path(shutil.copytree(LOGS, "mine")).glob("*-P2-*"))
    cli("import", *originals, "--out", "out", "--side", "receiver")
    assert {path.read_bytes() for path in Path("out/logs").iterdir()} == {
        path.read_bytes() for path in originals
    }
    shutil.rmtree("mine")
    moved = Path("out").rename("moved")
    tables = {path: path.read_bytes() for path in (moved / "trials.csv", moved / "flows.csv")}
    for path in tables:
        path.unlink()
    cli("report", moved)
    assert {path: path.read_bytes() for path in tables} == tables
    assert len(labctl.load(moved).trials) == len(originals)


def test_a_stored_log_that_is_lost_fails_its_trials(cli):
    cli("import", write(session(90), "day.log"), "--out", "out")
    assert list(labctl.load("out").trials.status) == ["ok"]
    Path("out/logs/1-day.log").unlink()
    assert "cannot read logs/1-day.log" in labctl.load("out").trials.reason[0]


def test_a_direction_that_the_log_does_not_show_is_unknown(cli):
    result = cli("import", LOGS / "contradictory" / "iperf3-reverse-sum-lines-only.txt")
    assert result.stdout.splitlines()[2].split()[:4] == ["1", "ok", "tcp", "unknown"]


def test_a_stored_log_that_now_reads_otherwise_says_so(cli):
    cli("import", write(session(90, 91, 92, 93), "a"), write(session(90), "b"), "--out", "out")
    shutil.copy(LOGS / "tangled" / "iperf3-three-clients-titled.txt", "out/logs/1-a")
    shutil.copy(LOGS / "tangled" / "iperf3-ascii-then-utf16-appended.txt", "out/logs/2-b")
    for checksums in Path("out").glob("trials/*/checksums.json"):
        checksums.unlink()  # as an earlier labctl stored them
    trials = labctl.load("out").trials
    assert list(trials.goodput_bps[:3]) == [2.09e6, 4.17e6, 6.1e6]
    assert "import the log again" in trials.notes[0]
    assert "no longer gives test 4" in trials.reason[3]
    assert "logs/2-b has mixed encodings" in trials.reason[4]


def test_intervals_and_flows_of_both_directions(cli):
    cli(
        "import", LOGS / "iperf3-bidir-client.txt", LOGS / "iperf2-trade-client.txt", "--out", "out"
    )
    results = labctl.load("out")
    assert list(results.flows.goodput_bps) == [3.91e6, 3.97e6, 3.99e6, 4e6]
    # At once, then one after the other.
    assert list(results.trials.goodput_bps) == pytest.approx([7.88e6, 3.995e6], rel=1e-3)
    assert list(results.intervals.query("flow == 1").goodput_bps) == [3.92e6, 4.07e6]
    assert results.intervals.cwnd_bytes[0] == pytest.approx(1.07 * 2**20)


def test_logs_of_one_name_and_odd_names_stay_apart(cli):
    names = ["a/x.log", "b/x.log", "=1+1 $(x) \udcff.log"]
    paths = [write(session(rate), name) for rate, name in enumerate(names, 1)]
    assert cli("import", *paths, paths[0], "--out", "out").exit_code == 0
    assert [(trial["log"], trial["goodput_bps"]) for trial in rows("out/trials.csv")] == [
        ("a/x.log", "1000000"),
        ("b/x.log", "2000000"),
        ("'=1+1 $(x) \\xff.log", "3000000"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"64 bytes from 127.0.0.1: icmp_seq=1 ttl=64 time=0.03 ms\n", "holds no iperf test"),
        (b'{"start": {"day": 1}, "end": {"day": 2}, "error": "no"}', "holds no iperf test"),
        (b'{"event": "error", "code": 3}', "holds no iperf test"),
        (b'{"start": {"a":' + b"[" * 200_000, "holds no iperf test"),
        (b"Server listening on 5201\n", "holds no iperf test"),
        (gzip.compress(log("iperf3-client.json").encode(), mtime=0), "uncompressed"),
        (b'2,198.18.0.1,"40,001",198.18.0.9,"5,001",3,0.0-1.0,"1,000","8,000"', "not as iperf"),
        ((LOGS / "tangled" / "iperf3-ascii-then-utf16-appended.txt").read_bytes(), "encodings"),
        ((LOGS / "tangled" / "iperf2-client-and-server-in-one-log.txt").read_bytes(), "at once"),
    ],
    ids=range(10),
)
def test_what_is_no_log_is_refused_and_nothing_is_written(cli, content, message):
    result = cli("import", LOGS / "iperf3-client.json", write(content, "bad"), "--out", "out")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "bad " in result.stderr
    assert message in result.stderr
    assert not Path("out").exists()


def test_missing_files_huge_files_and_used_folders_are_refused(cli):
    with Path("huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for words, message in [
        (["absent"], "No such file"),
        (["."], "Is a directory"),
        (["huge"], "over 64 MiB"),
        ([LOGS / "iperf3-client.json", "--out", "."], "never overwritten"),
    ]:
        result = cli("import", *words)
        assert result.exit_code == 2
        assert message in result.stderr
