from pathlib import Path

import pytest
from support import SMALL, write

pytestmark = pytest.mark.usefixtures("empty_cache")

GOOD = """\
duration: 2s
matrix:
  algorithm: [reno, cubic]
  rtt:
    - 10ms
    - 30ms
path:
  rate: 1Gbit
  rtt: $rtt
flows:
  - from: a
    to: b
    algorithm: $algorithm
"""
LAUGHS = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 18)
)


def refused(cli, *words):
    result = cli(*words)
    assert result.exit_code == 2, result.output
    assert {path.name for path in Path().iterdir()} <= {"experiment.yaml", "mine.yaml"}
    return result.stderr


@pytest.mark.parametrize(
    ("old", "new", "place", "cure"),
    [
        ("duration", "duraton", "1: duraton", "did you mean 'duration'"),
        ("  rate", "  rat", "8: path.rat", "did you mean 'rate'"),
        ("    to", "    too", "12: flows.0.too", "did you mean 'to'"),
        ("  rtt: $rtt", "  rtt: $rtt\n  rate: 2Gbit", "10: path.rate", "(first on line 8)"),
        ("- 30ms", "- 30", "6: matrix.rtt.1", "write 30ms"),
        ("- 30ms", "- 0.01s", "6: matrix.rtt.1", "repeats '10ms'"),
        ("1Gbit", "100M", "8: path.rate", "100Mbit"),
        ("1Gbit", "-1Gbit", "8: path.rate", "negative"),
        ("1Gbit", "", "8: path.rate", "has no value"),
        ("1Gbit", "[1Gbit, 2Gbit]", "8: path.rate", "put them in 'matrix'"),
        ("  rate: 1Gbit\n", "", "7: path", "add 'rate: 1Gbit'"),
        ("$rtt", "$rttt", "9: path.rtt", "did you mean 'rtt'"),
        ("$rtt", "$rtt.x", "5: matrix.rtt.0", "has no 'x'"),
        ("$rtt", "30ms", "4: matrix.rtt", "nothing uses this axis"),
        ("cubic", "cubik", "3: matrix.algorithm.1", "did you mean 'cubic'"),
        ("cubic", "'x; reboot'", "3: matrix.algorithm.1", "not allowed"),
        ("cubic", "{name: bic, a: 1/50}", "3: matrix.algorithm.1", "takes no parameters"),
        ("[reno, cubic]", "[]", "3: matrix.algorithm", "empty"),
        ("[reno, cubic]", "{from: 1, to: 9, stpe: 2}", "3: matrix.algorithm", "write a range"),
        ("[reno, cubic]", "{from: 1, to: 1e12}", "3: matrix.algorithm", "limit of 100,000"),
        ("  algorithm: [", "  status: [", "3: matrix.status", "rename the axis"),
        ("2s", "2s\nrepeat: 25001", "2: repeat", "limit of 100,000"),
        ("2s", "2s\nrepeat: 0", "2: repeat", "greater than or equal to 1"),
        ("2s", "2s\nrepeat: {min: 2, max: 5}", "2: repeat", "precision: 2%"),
        ("2s", "2s\ntuning: sandia", "2: tuning", "sandia-2004"),
        ("2s", "2s\nversion: 2", "2: version", "upgrade"),
        ("2s", "2s\ncapture: yes", "2: capture", "'none', 'first' or 'all'"),
        ("2s", "2s\nexclude: [{rtt: 5ms}]", "2: exclude.0.rtt", "10ms, 30ms"),
        ("2s", "2s\nexclude: [{rtt: [10ms, 30ms]}]", "2: exclude", "every cell"),
        ("2s", "2s\nreport: {rows: [size]}", "2: report", "not an axis"),
        ("2s", "!!python/object:os.system x", "1: duration", "means nothing"),
        ("to: b", "to: a", "12: flows.0.to", "both on the near side"),
        ("to: b", "to: $(reboot)", "12: flows.0.to", "not an axis"),
        ("to: b", "to: b\n    window: 5", "13: flows.0.window", "such as 5M"),
        ("to: b", "to: b\n    streams: 1.5", "13: flows.0.streams", "whole number"),
        ("to: b", "to: b\n    start: 2s", "13: flows.0.start", "after the trial"),
        ("    to: b\n", "", "11: flows.0", "add 'to: ...'"),
        ("1Gbit", "1Gbit\n  buffer: 25", "9: path.buffer", "25 packets"),
        ("  rate", "\trate", "8", "not tabs"),
    ],
)
def test_a_fault_is_named_with_file_line_key_and_cure(cli, old, new, place, cure):
    message = refused(cli, "run", write(GOOD.replace(old, new, 1)))
    assert f"experiment.yaml:{place}: " in message
    assert cure in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "key: value"),
        ("- a\n- b", "key: value"),
        (b"title: caf\xe9", "UTF-8"),
        (b"\x7fELF\x00\x01", "UTF-8"),
        (f"{SMALL}---\n{SMALL}", "single document"),
        ("a: " + "[" * 5000, "limit of 20 levels"),
        (GOOD.replace("  rate", "\u00a0\u00a0rate"), "no-break spaces"),
        (GOOD.replace("duration: ", "duration:\u00a0"), "no-break spaces"),
        ("a: &a [*a]", "limit"),
        (LAUGHS, "limit"),
        ("#" * 300_000, "limit of 256 KiB"),
    ],
    ids=[
        "empty",
        "list",
        "latin-1",
        "binary",
        "two",
        "deep",
        "nbsp",
        "nbsp2",
        "cycle",
        "laughs",
        "large",
    ],
)
def test_files_that_are_no_experiment(cli, content, cause):
    assert cause in refused(cli, "run", write(content))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run table41.yaml", "did you mean 'table14'"),
        ("run table14 --set duration", "KEY=VALUE"),
        ("run table14 --set path.rate=5", "--set: path.rate: '5' is ambiguous"),
        ("run table14 --set flows.2.streams=1", "from 0 to 1"),
        ("run table14 --set duration.x=1", "single value"),
        ("run table14 --set matrix.streams=[1,", "not valid YAML"),
        ("run table14 --set path.buffer=1bdp", "'rtt' above 0"),
        ("run table14 --jobs 0", "--jobs"),
        ("run table14 -i nowhere.yaml", "no inventory"),
        ("provision --kernel hstpc", "did you mean 'hstcp'"),
        ("report .", "not a results folder"),
    ],
)
def test_bad_arguments(cli, words, cause):
    assert cause in refused(cli, *words.split())


def test_a_fault_in_a_profile_names_the_profile(cli):
    write("mtu: 9000\ntxqueulen: 5", "mine.yaml")
    message = refused(cli, "run", write(SMALL + "tuning: mine.yaml"))
    assert "mine.yaml:2: txqueulen: unknown key; did you mean 'txqueuelen'" in message


def test_an_existing_folder_is_never_overwritten(cli):
    kept = write("precious", "out/notes.txt")
    for out in ("out", kept):
        result = cli("run", "table14", "--out", out)
        assert (result.exit_code, "never overwritten" in result.stderr) == (2, True)
    assert [path.read_text() for path in Path("out").iterdir()] == ["precious"]
