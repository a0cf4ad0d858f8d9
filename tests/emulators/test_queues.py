"""Each queue and its parameters, and ECN, by what they do to traffic in the virtual lab."""

import pytest
from lab_runs import during, measure
from support import plan_of, write

from labctl.errors import InputError
from labctl.measure.contributions import Contributions
from labctl.measure.measurement import measure as measurement_of
from labctl.store.trial_folder import TrialFolder

DEEP = """\
duration: 12s
interval: 0.1s
path: {rate: 10Mbit, rtt: 20ms, buffer: 400 packets}
flows:
  - {from: a, to: b, algorithm: reno}
"""
PACKET_S, TCP_BPS = 1538 * 8 / 10e6, 10e6 * 1448 / 1538


def deep(queues, *overrides):
    return measure(write(DEEP), f"matrix.queue={queues}", "path.queue=$queue", *overrides)


def measured(results):
    folders = map(TrialFolder, sorted(results.path.glob("trials/*")))
    return [measurement_of(each, each.read_manifest(), Contributions(each, [])) for each in folders]


def waits_s(results, start_s=6):
    """In the queue, by trial."""
    queued = ([s for s in each.queues[0] if s.time_s > start_s] for each in measured(results))
    return [sum(s.queued_packets for s in each) / len(each) * PACKET_S for each in queued]


@pytest.mark.lab
def test_pie_holds_a_flood_at_its_target_and_counts_its_drops():
    queues = "[pie, {name: pie, target: 50ms}, {name: fq_pie, target: 30ms}]"
    flood = "flows=[{from: a, to: b, protocol: udp, rate: 12Mbit}]"
    results = deep(queues, flood, "duration=20s")
    assert waits_s(results, 12) == pytest.approx([0.015, 0.05, 0.03], rel=0.2)
    lost = (results.flows.sent_bytes - results.flows.received_bytes) / 1472
    drops = [each.queue_totals[0].dropped_packets for each in measured(results)]
    assert drops == pytest.approx(list(lost), rel=0.02)


@pytest.mark.lab
def test_codel_and_cake_let_a_queue_grow_to_their_target_and_no_further():
    queues = "[codel, {name: codel, target: 50ms}, {name: fq_codel, target: 50ms}, cake, "
    results = deep(queues + "{name: cake, rtt: 1s}]")
    peaks_s = list(during(results, 6, 12).groupby("trial").rtt_s.max() - 0.02)
    # Reno adds a packet a round trip for the interval that CoDel waits. Cake's target is 5%.
    for peak_s, target_s in zip(peaks_s, [0.005, 0.05, 0.05, 0.005, 0.05], strict=True):
        assert target_s < peak_s < target_s * 1.4 + 8 * PACKET_S


@pytest.mark.lab
def test_red_settles_where_its_chance_of_a_drop_matches_the_excess():
    red = "[{name: red, min: 20 packets, max: 120 packets, probability: 20%}]"
    results = deep(red, "flows=[{from: a, to: b, protocol: udp, rate: 10.634Mbit}]")
    # A tenth must go. RED spaces its drops evenly, which doubles their chance: 5% of its 20%.
    assert waits_s(results) == pytest.approx([(20 + 100 / 4) * PACKET_S], rel=0.12)


@pytest.mark.lab
@pytest.mark.parametrize("ip", [4, 6])
def test_of_one_hosts_flows_only_that_with_ecn_is_marked_and_loses_nothing(ip):
    flows = "flows=[{from: a, to: b, ecn: true}, {from: a, to: b, ecn: false}, {from: a, to: b}]"
    tuning = "tuning.sysctl={net.ipv4.tcp_ecn: $host}"
    hosts = ("matrix.host=[0, 1]", tuning, "duration=4s", f"ip={ip}")
    results = deep("[fq_codel]", flows, *hosts)
    is_spared = list(results.flows.retransmissions == 0)
    assert is_spared == [True, False, False, True, False, True]
    assert all(each.queue_totals[0].marked_packets > 10 for each in measured(results))


@pytest.mark.lab
def test_every_managed_queue_marks_when_asked_to_and_the_marks_are_counted():
    red = "{name: red, min: 10 packets, max: 60 packets, probability: 20%, ecn: true}"
    asked = ", ".join(f"{{name: {name}, ecn: true}}" for name in ("codel", "pie", "fq_pie"))
    results = deep(
        f"[{asked}, {red}, cake, {{name: fq_codel, ecn: no}}]", "flows.0.ecn=true", "duration=6s"
    )
    *marking, dropping = (each.queue_totals[0] for each in measured(results))
    assert all(each.marked_packets > 3 for each in marking)
    assert dropping.marked_packets == 0 < dropping.dropped_packets


@pytest.mark.lab
def test_dctcp_fills_the_link_with_its_queue_at_the_threshold_where_reno_does_not():
    queue = "[{name: threshold, size: 20 packets}]"
    both = ("matrix.algorithm=[dctcp, reno]", "flows.0.algorithm=$algorithm", "flows.0.ecn=true")
    results = deep(queue, *both, "path.rtt=80ms", "duration=30s")
    dctcp, reno = during(results, 10, 30).groupby("trial").goodput_bps.mean()
    assert dctcp == pytest.approx(TCP_BPS, rel=0.005)
    assert reno < 0.93 * TCP_BPS
    # Alizadeh et al. (2010): the queue peaks a packet above it, and swings by sqrt((BDP + K) / 2).
    swing = ((0.08 / PACKET_S + 20) / 2) ** 0.5
    assert waits_s(results, 10)[0] / PACKET_S == pytest.approx(21 - swing / 2, abs=2.5)
    assert list(results.trials.retransmissions) == [0, 0]


@pytest.mark.parametrize(
    ("queue", "said"),
    [
        ("{name: codel, targit: 5ms}", "queue.targit: codel has no such parameter; did you mean"),
        ("{name: codel, limit: 5}", "give the queue's size as the path's 'buffer'"),
        ("{name: drop-tail, ecn: true}", "it takes none, so remove this key"),
        ("{name: codel, target: 5}", "queue.target: '5' has no unit"),
        ("{name: codel, target: [5ms]}", "give it one value"),
        ("{name: pie, ecn: maybe}", "expected true or false"),
        ("{name: pie, alpha: 99}", "a whole number from 0 to 32"),
        ("{name: cake, isolate: 'x; reboot'}", "is not allowed; choose from"),
        ("{name: red, min: 50 packets, max: 20 packets}", "RED would act from 75,000 to 30,000"),
        ("{name: threshold, size: 500 packets}", "would be full before any mark"),
        ("{name: threshold, size: 5 packets, delay: 1ms}", "keep one"),
        ("{target: 5ms}", "the key 'name' is missing"),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_line_and_cure(cli, queue, said):
    result = cli("run", write(DEEP.replace("packets}", f"packets, queue: {queue}}}")), "--dry-run")
    assert result.exit_code == 2
    assert "experiment.yaml:3: path.queue" in result.stderr
    assert said in result.stderr


def test_a_parameter_that_is_an_axis_is_a_number_in_the_tables():
    queue = "path.queue={name: red, min: $low, max: 200 packets}"
    plan = plan_of(DEEP, queue, "matrix.low=[10 packets, 30kB]")
    assert [cell.values["low"] for cell in plan.cells] == [15_000, 30_000]


def test_dctcp_without_ecn_is_refused():
    with pytest.raises(InputError, match="DCTCP needs ECN"):
        plan_of(DEEP, "flows.0.algorithm=dctcp", "flows.0.ecn=false")
