"""Planning paced, resting, short and request-response flows, and what their seeds draw."""

import math
from itertools import pairwise
from statistics import fmean, quantiles

import jsonschema
import pytest
from ruamel.yaml import YAML
from scipy import stats
from support import SMALL, plan_of, write

from labctl import InputError
from labctl.bundle.manifest import manifest_of
from labctl.spec.schema import experiment_schema
from labctl.testbed.virtual.network import topology
from labctl.traffic import builtin
from labctl.traffic.generator.draws import Draws
from labctl.traffic.generator.end import Order

FROM_FILE = "every: 1ms, size: {file: sizes.txt}"


def with_keys(keys):
    return SMALL.replace("2s", "20s").replace("to: server", f"to: server, {keys}")


def flow_of(keys):
    return plan_of(with_keys(keys)).cells[0].setup.flows[0]


def drawn(keys, seed=1):
    """As the generator would, from its command line."""
    plan = plan_of(with_keys(keys), seed=seed)
    trial = plan.trial(plan.cells[0], 1)
    manifest = manifest_of(trial, topology(trial.setup), "virtual")
    words = builtin._launch(manifest.trial, manifest.topology, trial.setup.flows[0], "client")
    return tuple(zip(*Draws(Order(words[4:])).arrivals(), strict=True))


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ("rate: 5Mbit", "write 'pace' for TCP"),
        ("protocol: udp, pace: 5Mbit", "write 'rate' for UDP"),
        ("pace: 5Mbit, tool: iperf3", "labctl uses 'builtin'"),
        ("pace: 1Mbit, size: 10MB", "lengthen 'duration'"),
        ("stop: 5s, tool: iperf2", "labctl uses 'builtin'"),
        ("stop: 21s", "after the trial"),
        ("stop: 0s", "later than 'start'"),
        ("start: 5s, stop: 3s", "from the trial's start"),
        ("stop: 5s, size: 1MB", "ends when it has arrived"),
        ("on: 1s", "needs 'off'"),
        ("off: 1s", "needs 'on'"),
        ("on: 1s, off: 1s, size: 1MB", "does not go with 'on'"),
        ("every: 1s", "needs 'size'"),
        ("every: 1s, size: 0", "from 1B"),
        ("every: 1s, size: 1kB, streams: 2", "a short flow has one"),
        ("every: 1s, size: 1kB, protocol: sctp", "this is for tcp"),
        ("every: 100us, size: 1kB", "about 200,000 short flows"),
        ("every: 1s, size: 1kB, count: 100001", "limit of 100,000"),
        ("every: 1s, size: {p5: 1kB}", "p95: 2MiB"),
        ("every: 1s, size: {p5: 1MB, p95: 1kB}", "swap them"),
        ("every: 1s, size: {p5: 1kB, p99: 1MB}", "did you mean 'p95'"),
        ("every: 1s, size: {p5: 1kb, p95: 1MB}", "size.p5: '1kb' is not understood"),
        (FROM_FILE, "there is no file"),
        ("size: {p5: 1kB, p95: 1MB}", "add 'every"),
        ("request: 100B", "needs 'response'"),
        ("request: 1MB, response: 1kB", "in the other direction"),
    ],
)
def test_keys_that_do_not_fit_are_refused_with_line_and_cure(keys, cure):
    with pytest.raises(InputError, match=r"experiment.yaml:4") as refusal:
        flow_of(keys)
    assert cure in str(refusal.value)


@pytest.mark.parametrize(
    ("keys", "is_steady"),
    [
        ("stop: 5s", True),
        ("pace: 1Mbit", False),
        ("on: 1s, off: 2s", False),
        ("protocol: udp, rate: 1Mbit", False),
        ("every: 1s, size: {p5: 1kB, p95: 1bdp}", False),
        ("response: 1kB, request: 20, pause: 1s, count: 5", False),
    ],
)
def test_each_kind_needs_no_tool_named_and_fits_the_schema(keys, is_steady):
    flow = flow_of(keys)
    assert (flow.tool, flow.is_steady) == ("builtin", is_steady)
    jsonschema.validate(YAML(typ="safe").load(with_keys(keys)), experiment_schema())


def test_arrivals_are_poisson_and_sizes_lognormal():
    keys = "every: 1ms, start: 2s, size: {p5: 64KiB, p95: 2MiB}"
    times_s, sizes = drawn(keys)
    gaps_s = [later - earlier for earlier, later in pairwise(times_s)]
    assert times_s[0] == 2
    assert stats.kstest(gaps_s, stats.expon(scale=0.001).cdf).pvalue > 0.01
    assert stats.normaltest([math.log(size) for size in sizes]).pvalue > 0.01
    assert quantiles(sizes, n=20)[::18] == pytest.approx([2**16, 2**21], rel=0.05)
    assert flow_of(keys).sizes.mean_bytes == pytest.approx(645_683, rel=1e-3)  # as ccafct prints
    assert drawn(keys) == (times_s, sizes) != drawn(keys, seed=2)


def test_a_cdf_is_a_straight_line_between_its_points():
    write("1000 0.2\n2000 0.6\n10000 1\n", "sizes.txt")
    _, sizes = drawn(FROM_FILE)
    shares = [fmean(size <= limit for size in sizes) for limit in (999, 1000, 1500, 6000)]
    assert shares == pytest.approx([0, 0.2, 0.4, 0.8], abs=0.01)
    assert flow_of(FROM_FILE).sizes.mean_bytes == pytest.approx(200 + 600 + 2400)


def test_a_long_list_keeps_its_mean_and_its_tail():
    listed = [round(1.0002**power) + 99 for power in range(100_000)]
    write("".join(f"{size}\n" for size in listed), "sizes.txt")
    sizes = flow_of(FROM_FILE).sizes
    assert len(sizes.table_bytes) < 2000
    assert sizes.mean_bytes == pytest.approx(fmean(listed), rel=1e-6)
    assert sizes.table_bytes[-1] == pytest.approx(listed[-1], rel=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "0 0\n1500 0.25\n2000000 1\n",
        "size,cdf\r\n0,0\r\n1500,25\r\n2e6,100\r\n\r\n",
        '\ufeff# web search\n"0";"0%"\n"1.5 kB";"25%"\n"2 MB";"100%"',
        "Web search\n\nbytes;share\n0;0\n1500;0,25\n2000000;1\n",
        "0\t0\n1500\t.25\n2000000\t1.0\n".encode("utf-16"),
    ],
)
def test_a_cdf_is_read_as_people_write_it(text):
    write(text, "sizes.txt")
    sizes = flow_of(FROM_FILE).sizes
    assert (sizes.table_bytes, sizes.table_shares) == ([0, 1500, 2_000_000], [0, 0.25, 1])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", ":1: there are no sizes"),
        ("100\nbig\n", ":2: 'big' is no size"),
        ("100\n1.5\n", ":2: '1.5' is no size"),
        ("100\n10.000\n", ":2: '10.000' is no size"),
        ("100\n-5\n", ":2: -5 is out of range"),
        ("1,000\n2,100\n", ":1: '000' is no probability"),
        ("size_kb\n100\n", ":1: a bare size is in bytes"),
        ("6 1 0\n9 1 1\n", ":1: this line has 3 columns"),
        ("100 0.5\n200 0.3\n300 0.2\n", ":2: neither column of a CDF may fall"),
        ("100 0.5\n200 0.9\n", ":2: a CDF ends at 1 or 100"),
    ],
)
def test_a_file_that_is_no_list_and_no_cdf_is_refused_with_its_line(text, problem):
    write(text, "sizes.txt")
    with pytest.raises(InputError) as refusal:
        flow_of(FROM_FILE)
    assert f"sizes.txt{problem}" in str(refusal.value)


def test_the_cells_of_one_repetition_meet_the_same_short_flows():
    short = "flows=[{from: a, to: b, every: 100ms, size: 10kB}]"
    plan = plan_of(SMALL, short, "matrix.rtt=[10ms, 20ms]", "path.rtt=$rtt")
    first, second = ({plan.trial(cell, n).workload_seed for cell in plan.cells} for n in (1, 2))
    assert len(first) == len(second) == 1
    assert first != second


def test_a_spreadsheets_error_among_the_sizes_is_no_comment():
    write("1000\n#N/A\n3000 # the last\n", "sizes.txt")
    with pytest.raises(InputError, match=r"sizes\.txt:2: '#N/A' is no size"):
        plan_of(SMALL, "flows=[{from: a, to: b, every: 100ms, size: {file: sizes.txt}}]")
