import codecs

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, SMALL, plan_of, write

from labctl.runner.ledger import Ledger
from labctl.spec.schema import experiment_schema

TABLE14 = (ROOT / "experiments" / "table14.yaml").read_text()
SHIPPED = [*sorted((ROOT / "experiments").glob("*.yaml")), ROOT / "labctl" / "cli" / "first.yaml"]


def first_round(plan):
    return next(Ledger(plan).rounds(plan.cells))


def meaning(plan):
    return [(t.number, t.seed, t.values, t.setup, t.capture) for t in first_round(plan)]


def values(plan, axis):
    return [cell.values[axis] for cell in plan.cells]


def test_table14_follows_the_paper():
    plan = plan_of(TABLE14)
    trials = first_round(plan)
    assert sorted(trial.number for trial in trials) == list(range(1, 121))
    assert len({trial.seed for trial in trials}) == 120
    assert [trial.repetition for trial in trials if trial.capture] == [1] * 24
    setup = plan.cells[-1].setup
    assert (setup.duration_s, setup.link.mtu, setup.link.buffer_packets) == (60, 9000, 32)
    assert [(f.streams, f.window_bytes) for f in setup.flows] == [(8, 5 * 2**20)] * 2
    assert setup.tuning.sysctl["net.core.wmem_max"] == "8388608"
    assert set(plan.algorithms) == {"reno", "highspeed", "scalable"}


def test_table7_has_ten_repetitions_of_six_cells():
    plan = plan_of((ROOT / "experiments" / "table7.yaml").read_text())
    assert (len(plan.cells), len(first_round(plan))) == (6, 60)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_shipped_files_load_and_fit_the_schema(path):
    assert first_round(plan_of(path.read_text()))
    jsonschema.validate(YAML().load(path), experiment_schema())


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML().load(SMALL.replace("rtt", "rt")), experiment_schema())


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TABLE14.replace("\n", "\r\n").encode(),
        TABLE14.encode("utf-16"),
        TABLE14.replace("[reno, hstcp, scalable]", "[Reno, HSTCP, 'Scalable']"),
        TABLE14.replace("[0ms, 30ms]", "[0, 0.03 s]").replace("rate: 1Gbit", "rate: 1000 Mb/s"),
        f"---\nversion: 1\n{TABLE14}\n...\n",
        TABLE14.replace("- {from: client1", "- &a {from: client1").replace(
            "- {from: client2, to: server, algorithm: $algorithm, streams: $streams, window: 5M}",
            "- {<<: *a, from: client2}",
        ),
    ],
    ids=["bom-crlf", "utf-16", "case", "units", "markers", "merge"],
)
def test_other_ways_of_writing_a_file_change_nothing(saved):
    assert meaning(plan_of(saved)) == meaning(plan_of(TABLE14))


def test_defaults():
    (trial,) = first_round(plan_of(SMALL))
    flow = trial.setup.flows[0]
    assert (flow.algorithm, flow.window_bytes, flow.streams, flow.tool) == (None, None, 1, "iperf2")
    assert (trial.setup.tuning.sysctl, trial.setup.link.mtu, trial.capture) == ({}, None, False)
    assert trial.setup.link.buffer_packets == 64
    assert plan_of(SMALL, "path.rate=1Gbit").cells[0].setup.link.buffer_packets == 1666


@pytest.mark.parametrize(
    ("key", "axis", "expected"),
    [
        ("flows.0.streams", "{from: 5, to: 20, step: 5}", [5, 10, 15, 20]),
        ("flows.0.streams", "{from: 1, to: 3}", [1, 2, 3]),
        ("flows[0].streams", "4", [4]),
        ("path.rtt", "{from: 0.1s, to: 0.3s, step: 0.1s}", [0.1, 0.2, 0.3]),
        ("path.rtt", "{from: 0, to: 1ms, step: 500us}", [0, 0.0005, 0.001]),
        ("path.rtt", "{near: 1ms, '010': 90ms}", ["near", "010"]),
        ("path.rate", "[10Mbit, 1 Gbps]", [10**7, 10**9]),
        ("path.loss", "[0, 0.1%, 1/8]", [0, 0.001, 0.125]),
        ("path.loss", "{from: 0, to: 1/100, step: 1/200}", [0, 0.005, 0.01]),
        ("path.buffer", "[0.5bdp, 10 packets, 30kB]", [25_000, 15_000, 30_000]),
        ("flows.0.window", "[64K, 1MB]", [65536, 10**6]),
        ("tuning.txqueuelen", "[5, 250]", [5, 250]),
        ("tuning.sysctl.net.ipv4.tcp_sack", "[0, 1]", [0, 1]),
        ("tuning", "[sandia-2003, sandia-2004]", ["sandia-2003", "sandia-2004"]),
        ("duration", "[1, 1min]", [1, 60]),
    ],
)
def test_an_axis_column_holds_plain_numbers_or_labels(key, axis, expected):
    assert values(plan_of(SMALL, f"matrix.x={axis}", f"{key}=$x"), "x") == expected


def test_an_axis_of_mappings():
    plan = plan_of(
        SMALL,
        "matrix.site={cern: {rtt: 170ms, n: 2}, caltech: {rtt: 10ms, n: 1}}",
        "path.rtt=$site.rtt",
        "flows.0.streams=$site.n",
    )
    assert values(plan, "site") == ["cern", "caltech"]
    assert [(c.setup.link.rtt_s, c.setup.flows[0].streams) for c in plan.cells] == [
        (0.17, 2),
        (0.01, 1),
    ]


@pytest.mark.parametrize("key", ["exclude", "matrix.exclude"])
def test_exclude_matches_by_meaning(key):
    plan = plan_of(TABLE14, f"{key}=[{{rtt: 0}}, {{algorithm: RENO, streams: [1, 2]}}]")
    assert len(plan.cells) == 10
    assert set(values(plan, "rtt")) == {0.03}


def test_a_part_of_the_matrix_keeps_its_seeds():
    whole, part = plan_of(TABLE14), plan_of(TABLE14, "matrix.streams=[8]", "repeat=2")
    assert {t.seed for t in first_round(part)} < {t.seed for t in first_round(whole)}


def test_the_order_is_shuffled_from_the_seed():
    first, again, other = (
        [t.number for t in first_round(plan_of(TABLE14, seed=s))] for s in (1, 1, 2)
    )
    assert first == again
    assert sorted(first) not in (first, other)
    assert first != other


def test_the_resolved_file_means_the_same_without_its_profile():
    profile = write("sysctl: {net.core.wmem_max: 1000000}\nmtu: 4000", "mine.yaml")
    plan = plan_of(TABLE14, "tuning=mine.yaml", "tuning.txqueuelen=7", "title=1.10", seed=5)
    profile.unlink()
    again = plan_of(plan.experiment.as_yaml(plan.seed), seed=None)
    assert meaning(again) == meaning(plan)
    assert again.experiment.heading.title == "1.10"


def test_a_title_is_text_even_with_a_dollar():
    assert plan_of(SMALL, "title=$5 links").experiment.heading.title == "$5 links"
