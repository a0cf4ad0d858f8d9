import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_runs import FAILED, made_run
from support import EXAMPLE, rows, sets, write

import labctl
from labctl.compare.meaning import Only
from labctl.results.statistics import Estimate
from labctl.workload.savings import savings
from labctl.workload.sweep import Sweep, read_sweep

SYNTHETIC = """\
time,bytes,duration
2004-08-01 23:30:00,9000000000,5400
2004-08-02 00:10:00,50000000,4
2004-08-02 00:20:00,30000000,1
2004-08-04 07:00:00,40000000,0
2004-08-04 08:00:00,0,1
"""


def transfers(*sizes):
    return pd.DataFrame({"bytes": np.array(sizes, dtype=float), "duration_s": 1.0})


def sweep(sizes, **seconds):
    estimates = {
        name: [Estimate.of(np.atleast_1d(x)) for x in times] for name, times in seconds.items()
    }
    return Sweep("A sweep", "virtual", sizes, estimates, [])


def swept(cells):
    """A run whose trials moved `size` bytes at the cells' rates."""
    results = labctl.load(made_run("sweep", cells))
    return replace(results, trials=results.trials.assign(received_bytes=results.trials["size"]))


def test_files_bytes_and_throughput_by_size(cli):
    found = json.loads(cli("workload", write(SYNTHETIC, "log.csv"), "--json").stdout)
    used = {size["from_bytes"]: size for size in found["sizes"] if size["files"]}
    assert {key: (size["files"], size["bytes"]) for key, size in used.items()} == {
        0: (1, 0),
        30_000_000: (3, 120_000_000),
        3_000_000_000: (1, 9_000_000_000),
    }
    # 80 MB in 5 s: neither the mean of 100 and 240 Mbit/s, nor with the file that took no time.
    assert used[30_000_000]["throughput_bps"] == 128e6
    assert used[30_000_000]["median_bps"] == 170e6


def test_a_transfer_is_spread_over_its_hours(cli):
    hours = json.loads(cli("workload", write(SYNTHETIC, "log.csv"), "--json").stdout)["hours"]
    assert list(hours) == [f"2004-08-0{day}" for day in (1, 2, 3, 4)]
    assert (hours["2004-08-01"][23], *hours["2004-08-02"][:2]) == (3e9, 6.08e9, 0)
    assert sum(map(sum, hours.values())) == 9.12e9


def test_the_map_follows_the_chosen_clock(cli):
    log = write("time,bytes,duration\n2004-08-02T03:00:00Z,210000000000,3600\n", "log.csv")
    printed = cli("workload", log, "--timezone", "America/Denver").stdout
    assert "from 2004-08-01 21:00 (America/Denver), moved 210 GB: 466.7 Mbit/s" in printed


def test_figures_and_tables_are_written_once(cli):
    log = write(SYNTHETIC, r"$\frac{ synthetic $.csv")
    assert cli("workload", log, "--out", "out").exit_code == 0
    figures = {f"{n}.{kind}" for n in ("files", "bytes", "hours") for kind in ("png", "svg", "pdf")}
    assert {path.name for path in Path("out").iterdir()} == figures | {"sizes.csv", "hours.csv"}
    assert rows("out/hours.csv")[23] == {"hour": "2004-08-01 23:00", "bytes": "3000000000"}
    assert rows("out/sizes.csv")[1]["throughput_bps"] == ""
    assert cli("workload", log, "--out", "out").exit_code == 2


def test_savings_interpolate_and_never_extrapolate():
    times = sweep([1e6, 1e8], reno=[1, 100], fast=[1, 25])
    found = savings(transfers(999_999, 1e6, 1e7, 1e8, 1e8 + 1, 1e12), times)
    assert (found.below.files, found.within.files, found.above.files) == (1, 3, 2)
    reno, fast = found.algorithms
    assert (reno.time_s, fast.time_s, fast.saved_s) == pytest.approx((111, 31, 80))
    assert fast.saved_linear_s == pytest.approx(111 - (1 + 1 + 24 / 11 + 25))
    assert np.isnan(fast.low_s)
    assert not savings(transfers(5), times).algorithms


def test_the_interval_of_a_saving_covers_95_percent():
    random, sizes = np.random.default_rng(1), [1e6, 1e7, 1e8]
    true = {"reno": np.array([0.3, 0.8, 4.0]), "fast": np.array([0.3, 0.6, 2.0])}
    log = transfers(*10 ** random.uniform(6, 8, 50))
    wanted, covered = savings(log, sweep(sizes, **true)).algorithms[1].saved_s, 0
    for _ in range(600):
        noisy = {name: t[:, None] * random.normal(1, 0.05, (3, 4)) for name, t in true.items()}
        found = savings(log, sweep(sizes, **noisy)).algorithms[1]
        covered += found.low_s <= wanted <= found.high_s
    assert 0.93 <= covered / 600 <= 0.98


def test_a_sweep_drops_a_size_that_an_algorithm_lacks():
    cells = {
        f"algorithm={name};size={size}": [FAILED if (name, size) == ("bbr", "1GB") else mbits]
        for name, mbits in (("bbr", 800), ("Reno", 400))
        for size in ("1GB", "100MB", "1MB")
    }
    results = swept(cells)
    found = read_sweep(results, None, Only())
    assert (found.baseline, found.sizes) == ("Reno", [1e6, 1e8])
    assert [each.mean for each in found.seconds["bbr"]] == [0.01, 1]
    assert "1,000,000,000 bytes" in " ".join(found.caveats)
    assert read_sweep(results, "BBR", Only()).baseline == "bbr"


def test_a_sweeps_other_axes_are_chosen_not_averaged():
    rates = {"10ms": 800, "70ms": 100}
    results = swept(
        {
            f"algorithm=reno;size={s};rtt={rtt}": [rates[rtt]]
            for s in ("1MB", "1GB")
            for rtt in rates
        }
    )
    with pytest.raises(labctl.InputError, match="--only 'rtt=10ms'"):
        read_sweep(results, None, Only())
    assert read_sweep(results, None, Only.parse(["rtt=0.07s"])).seconds["reno"][1].mean == 80


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        (["missing.csv"], "cannot read missing.csv"),
        (["."], "cannot read ."),
        (["log.csv", "--sweep", EXAMPLE], "is not a size sweep"),
        (["log.csv", "--sweep", "nowhere"], "not a results folder"),
        (["log.csv", "--baseline", "reno"], "add --sweep"),
        (["log.csv", "--timezone", "../Mars"], "no time zone"),
        (["log.csv", "--timezone", "UTC"], "no offset"),
        (["log.csv", "--bytes-column", "octets"], "'octets'"),
    ],
)
def test_bad_input_writes_nothing(cli, words, cure):
    write(SYNTHETIC, "log.csv")
    result = cli("workload", *words, "--out", "out")
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert cure in result.stderr


@pytest.mark.lab
def test_a_real_sweep_gives_back_its_own_times(cli):
    short = sets("matrix.size=[1MB, 50MB]", "matrix.algorithm=[reno, scalable]", "repeat=1")
    assert cli("run", "discom-sizes", *short, "--out", "sweep").exit_code == 0
    log = write(SYNTHETIC, "log.csv")
    found = json.loads(cli("workload", log, "--sweep", "sweep", "--json").stdout)["savings"]
    assert [found[part]["files"] for part in ("below", "within", "above")] == [1, 3, 1]
    completion = labctl.load("sweep").flows.query("size_bytes == 50e6").set_index("algorithm")
    for name, (_, largest) in found["sweep"]["seconds"].items():
        assert largest["mean"] == pytest.approx(completion.completion_s[name], rel=1e-3)
