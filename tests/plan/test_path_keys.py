"""What a path's keys come to, and which emulators take them. No host is contacted."""

import pytest
from support import ROOT, SMALL, plan_of, sets, write

from labctl.emulators import manual
from labctl.plan.plan import make_plan
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory
from labctl.spec.topology import Emulation, Topology

BOX = ROOT / "inventories/dell-delay-box.ini"
ON_BOX = "duration: 2s\nflows: [{from: client1, to: server}]\npath:\n  rtt: 20ms\n"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("  jitter: 2ms", "path.jitter: the path 'wan' has no emulator that sets jitter; remove"),
        ("  reorder: 1%", "path.reorder: the path 'wan' has no emulator that sets reorder"),
        ("  aggregation: 2ms", "path.aggregation: the path 'wan' has no emulator that sets"),
        ("  policer: 1Mbit", "path.policer: the path 'wan' has no emulator that sets policer"),
        ("  loss: {rate: 1%, burst: 5}", "path.loss.burst: the path 'wan' has no emulator that"),
        ("  queue: codel", "path.queue: only a netem emulator"),
        ("  rate: {trace: traces/cellular.csv}", "path.rate: only a netem emulator can follow"),
        ("  back: {loss: 1%}", "path.back: only a netem emulator can set the way back"),
        ("hosts: {client1: {extra_rtt: 5ms}}", "hosts.client1.extra_rtt: only a netem emulator"),
    ],
)
def test_a_key_that_the_emulator_cannot_set_is_refused_with_its_line(cli, line, said):
    result = cli("run", write(f"{ON_BOX}{line}\n"), "-i", BOX, "--dry-run")
    assert (result.exit_code, f"experiment.yaml:5: {said}" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("assignment", "said"),
    [
        ("path.jitter=11ms", "write half the 'rtt' or less"),
        ("path.reorder=0.001%", "write 0, or 0.01% or more"),
        ("path.reorder={delay: 1ms}", "the key 'rate' is missing"),
        ("path.loss={rate: 80%, burst: 2}", "such bursts can lose 67% at most"),
        ("path.loss={rate: 1%, brust: 2}", "did you mean 'burst'?"),
        ("path.policer={rate: 1Mbit, burst: 1kB}", "write 3,076 to 25,000,000 bytes"),
        ("path.back={rtt: 5ms}", "path.back.rtt: this holds for both directions"),
        ("path.back={back: {}}", "path.back.back: unknown key"),
        ("path.back={jitter: 1s}", "path.back.jitter: a packet cannot come earlier"),
        ("path.back={queue: {name: pie, x: 1}}", "path.back.queue.x: pie has no such parameter"),
        ("path.rate={file: x}", "path.rate.file: unknown key; choose from: trace"),
        ("hosts.client.extra_rtt=5", "has no unit"),
    ],
)
def test_what_cannot_be_is_refused(cli, assignment, said):
    result = cli("run", write(SMALL), *sets(assignment), "--dry-run")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


def test_the_way_back_has_the_bottleneck_of_the_way_there_but_none_of_its_mishaps():
    there = "path={rate: 120Mbit, rtt: 100ms, buffer: 2bdp, queue: pie, loss: 1%, jitter: 1ms}"
    _, back = plan_of(SMALL, there, "path.back.rate=12Mbit").cells[0].setup.links
    assert (back.queue, back.properties) == ("pie", {"rate": 12e6, "rtt": 0.1, "buffer": 200})


def test_axes_of_the_new_keys_are_numbers_in_the_tables():
    path = "path={rate: 120Mbit, rtt: 100ms, back: {rate: 12Mbit, buffer: $b, loss: $l}}"
    plan = plan_of(SMALL, path, "matrix={b: [1bdp], l: [1%, {rate: 1%, burst: 2}]}")
    assert [cell.values for cell in plan.cells] == [
        {"b": 150_000, "l": 0.01},
        {"b": 150_000, "l": "{rate: 1%, burst: 2}"},
    ]


def test_a_box_that_lists_a_property_is_told_of_it():
    inventory = write(
        BOX.read_text().replace('["rtt"]', '["rtt", "jitter"], "receivers": ["server"]'), "box.ini"
    )
    experiment = load_experiment(str(write(f"{ON_BOX}  jitter: 2ms\n")))
    setup = make_plan(experiment, load_inventory(str(inventory)), 1, lambda *_: None).cells[0].setup
    box = Topology(hosts={}, path=Emulation(emulator="command", apply="set"))
    assert " JITTER_S=0.002 REORDER= " in box.path.driver.prepare(setup, box)[1]
    assert manual.instructions(setup.link, 0).endswith("set jitter to 2 ms")
