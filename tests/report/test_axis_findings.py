"""Findings are worded by what an axis sets, whatever it is called."""

import pytest
from support import SMALL, plan_of
from synthetic import make_run

import labctl
from labctl.report.findings.headlines import findings
from labctl.results.contrasts import Contrasts
from labctl.results.study import Study

LEAST_LOSS = """\
title: Mathis
duration: 60s
warmup: 10s
repeat: 2
matrix:
  loss: [0.01%, 0.03%, 0.1%, 0.3%, 1%, 2%]
path: {rate: 100Mbit, rtt: 40ms, loss: $loss}
flows:
  - {from: client1, to: server, algorithm: reno}
"""
RISING = [100, 200, 300, 395, 400]
SIZES, TIMES = "[64K, 128K, 256K, 512K, 1M]", "[10ms, 20ms, 40ms, 80ms, 160ms]"
RATES, COUNTS = "[1Mbit, 2Mbit, 4Mbit, 8Mbit, 16Mbit]", "[1, 2, 4, 8, 16]"
MTUS, SHARES = "[1500, 2000, 3000, 6000, 9000]", "[0%, 0.1%, 0.2%, 1%, 2%]"


def said(tmp_path, plan, mbits):
    """Of a run with the plan's set-ups, and these goodputs."""
    (axis,) = plan.cells[0].labels
    rates = {cell.labels[axis]: rate for cell, rate in zip(plan.cells, mbits, strict=True)}
    run = make_run(tmp_path / "r", {axis: list(rates)}, lambda **at: [rates[at[axis]]], 2, 1e-5)
    study = Study(labctl.load(run))
    for cell, planned in zip(study.cells, plan.cells, strict=True):
        cell.manifest = cell.manifest.model_copy(update={"trial": plan.trial(planned, 1)})
    return "\n".join(findings(study, Contrasts(study)))


def axis(setting, values):
    return plan_of(SMALL, f"matrix.x={values}", setting)


def test_less_loss_is_no_saving(tmp_path):
    text = said(tmp_path, plan_of(LEAST_LOSS), [36, 21, 11, 6, 3.5, 2.5])
    assert "As loss grows, mean goodput falls." in text
    assert "Against loss 0.01%, loss 2% gives 93.1% less goodput." in text
    assert "least" not in text


@pytest.mark.parametrize(
    ("setting", "values"),
    [
        ("flows.0.window=$x", SIZES),
        ("flows.0.streams=$x", COUNTS),
        ("path.buffer=$x", SIZES),
        ("hosts.client.txqueuelen=$x", COUNTS),
        ("tuning.txqueuelen=$x", COUNTS),
        ("tuning.sysctl.net.core.wmem_max=$x", MTUS),
    ],
)
def test_a_cost_gets_the_least_that_is_enough(tmp_path, setting, values):
    enough = values.split(", ")[3]
    assert f"within 5% of the best x's is {enough}." in said(
        tmp_path, axis(setting, values), RISING
    )


@pytest.mark.parametrize(
    ("setting", "values"),
    [
        ("path.rtt=$x", TIMES),
        ("path.loss=$x", SHARES),
        ("path.rate=$x", RATES),
        ("path.access=$x", RATES),
        ("path.mtu=$x", MTUS),
        ("duration=$x", COUNTS),
        ("interval=$x", TIMES),
        ("warmup=$x", TIMES),
        ("ping=$x", TIMES),
        ("flows.0.start=$x", TIMES),
        ("flows.0.size=$x", SIZES),
        ("flows.0.message=$x", SIZES),
        ("flows.0={from: a, to: b, size: 100kB, count: $x}", COUNTS),
        ("flows.0={from: a, to: b, protocol: udp, rate: $x}", RATES),
        ("flows.0.algorithm={name: fast, alpha: $x}", MTUS),
        ("flows=[{from: a, to: b}, {from: c, to: b, role: cross, streams: $x}]", COUNTS),
        ("events=[{at: 1s, loss: $x}]", SHARES),
        ("events=[{at: $x, drop: 1}]", TIMES),
        ("tuning.sysctl.net.ipv4.tcp_reordering=$x", COUNTS),
    ],
)
def test_any_other_sweep_gets_its_shape(tmp_path, setting, values):
    text = said(tmp_path, axis(setting, values), RISING)
    assert "As x grows, mean goodput rises, and is within 5% of its highest from" in text
    assert "least" not in text


def test_an_axis_is_not_a_cost_by_its_name(tmp_path):
    plan = plan_of(SMALL, f"matrix.window={TIMES}", "path.rtt=$window")
    assert "least" not in said(tmp_path, plan, RISING)


@pytest.mark.parametrize(
    ("mbits", "shape"),
    [
        ([400, 399, 401, 398, 400], "stays within 5% of its highest."),
        ([100, 200, 300, 395, 400], "stays within 5% of its highest up to 20ms, then falls."),
        ([100, 200, 400, 300, 100], "goes both up and down, and is highest at 40ms."),
    ],
)
def test_a_shape_follows_the_values_and_not_their_order_in_the_file(tmp_path, mbits, shape):
    plan = axis("path.rtt=$x", "[160ms, 80ms, 40ms, 20ms, 10ms]")
    assert f"As x grows, mean goodput {shape}" in said(tmp_path, plan, mbits)


def test_a_number_is_not_called_fast(tmp_path):
    text = said(tmp_path, axis("path.loss=$x", "[0.1%, 0.5%, 1%]"), [300, 200, 100])
    assert "The highest goodput is with x 0.1%: 50.0% more than with 0.5%." in text
    assert "fast" not in text


def test_a_switch_is_named_with_its_axis(tmp_path):
    text = said(tmp_path, axis("small_queues=$x", "[true, false]"), [100, 300])
    assert "Against x true, x false gives 3.00 times the goodput." in text
