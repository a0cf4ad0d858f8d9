"""Planning events, protocols, sizes and several paths; nothing is booted or contacted."""

import ast
import subprocess
from functools import cache

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, SMALL, plan_of, write

from labctl import InputError
from labctl.bundle.compile import write_bundle
from labctl.plan import estimate
from labctl.plan.plan import make_plan
from labctl.plan.trial import Trial
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory
from labctl.spec.schema import experiment_schema
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.ssh.site import RealSite
from labctl.testbed.virtual.network import topology

TWO_PATHS = """\
duration: 9s
paths:
  a: {rate: 20Mbit, rtt: 20ms}
  b: {rate: 10Mbit, rtt: 80ms, queue: FQ-CoDel}
events: [{at: 3s, path: b, loss: 100%}, {at: 1s, drop: 1, flow: 1}]
ping: true
flows:
  - {from: client1, to: server, protocol: SCTP, via: [a, b]}
  - {from: client1, to: server, via: b, window: 1bdp}
"""
example = cache(lambda name: load_inventory(str(ROOT / "inventories" / name)))


def real_plan(inventory, text, *overrides):
    review = RealSite(example(inventory), may_reboot=False).review
    return make_plan(load_experiment(str(write(text)), overrides), example(inventory), 1, review)


@pytest.mark.parametrize(
    ("overrides", "cure"),
    [
        ("flows.0.protocol=udp", "UDP needs a rate"),
        ("flows.0.rate=1Mbit", "this is for udp"),
        ("flows.0.protocol=udp flows.0.rate=100M", "ambiguous"),
        ("flows.0.protocol=udp flows.0.rate.sine=[1Mbit,2Mbit]", "period: 30s"),
        ("flows.0.protocol=udp flows.0.rate=1Mbit flows.0.message=1473", "room for 1472"),
        ("flows.0.protocol=udp flows.0.rate=1Mbit flows.0.message=1453 ip=6", "room for 1452"),
        ("flows.0.protocol=udp flows.0.rate=1Mbit flows.0.size=1MB", "for tcp and sctp"),
        ("flows.0.protocol=udp flows.0.rate=1Mbit flows.0.streams=2", "UDP has one"),
        ("flows.0.protocol=udp flows.0.rate=99Gbit", "datagrams a second"),
        ("flows.0.protocol=sctp flows.0.algorithm=reno", "this is for tcp"),
        ("flows.0.protocol=sctp flows.0.tool=iperf3", "iperf3 cannot do sctp"),
        ("flows.0.protocol=sctp flows.0.message=1MB", "raise 'window'"),
        ("flows.0.role=cross", "add a flow to be measured"),
        ("flows.0.count=2", "add the 'size'"),
        ("flows.0.size=10", "1kB to"),
        ("flows.0.size=1MB flows.0.count=20001", "limit of 20,000"),
        ("flows.0.via=a", "write 'paths' with labels"),
        ("paths.a.rate=1Gbit", "keep one"),
        ("path.queue=blue", "choose from: cake, codel, drop-tail"),
        ("flows.0.protocol=udp flows.0.rate=1kbit", "one datagram of 1472 bytes takes 11.8 s"),
        ("path.rtt=4s", "first packet takes 2 s to arrive; lengthen 'duration'"),
        ("path.rate=1kbit", "first packet takes 12.3 s"),
        ("path.rtt=1s flows.0.start=1.6s", "or start it earlier"),
        ("path.rtt=1.5s flows.0.size=1kB", "first packet takes 2.25 s"),
        ("flows.0.size=6MB", "take 2.46 s or more on this path"),
        ("path.rate=64kbit ping=10ms", "pings would take 152% of the path's rate"),
        ("path.loss=99.9%", "write 99% or less"),
        ("flows.0.tool=iperf3 flows.0.window=1G", "iperf3 takes no window above 512M"),
        ("tuning.offloads.lro=true", "the virtual lab's interfaces have no LRO"),
        ("tuning.offloads.tso=true tuning.offloads.tx=false", "Linux has no tso without tx"),
        ("ip=5", "'4' or '6'"),
        ("ip=6 path.mtu=1000", "1280 or more"),
        ("ping=1ms", "from 10ms"),
        ("small_queues=false tuning.qdisc=fq", "in the place of fq"),
        ("events=[{at:_1s}]", "say what happens"),
        ("events=[{at:_2s,drop:_1}]", "after the trial"),
        ("events=[{at:_1s,drop:_1,flow:_1}]", "no such flow"),
        ("events=[{at:_1s,drop:_1}] flows.0.protocol=sctp", "is not TCP"),
        ("events=[{at:_1s,drop:_1}] flows.0.start=1.5s", "has not started"),
        ("events=[{at:_1s,loss:_101%}]", "100% or less"),
        ("events=[{at:_1s,loss:_1}]", "ambiguous"),
        ("events=[{at:_1s,rtt:_5ms,flow:_0}]", "goes with 'drop'"),
        ("events=[{at:_1s,rtt:_5ms},{at:_1s,rtt:_6ms}]", "at the same time"),
        ("events=[{at:_1s,rate:_500Gbit}]", "400Gbit or less"),
    ],
)
def test_keys_that_cannot_act_are_refused(overrides, cure):
    with pytest.raises(InputError, match=cure):
        plan_of(SMALL, *(word.replace(":_", ": ") for word in overrides.split()))


@pytest.mark.parametrize(
    ("override", "cure"),
    [
        ("paths.c.rate=1Gbit", "no flow takes this path"),
        ("paths.a={rtt: 5ms}", "paths.a: the virtual lab needs the key 'rate'"),
        ("flows.1.via=[a, b]", "only SCTP"),
        ("flows.0.via=[a, a]", "named twice"),
        ("events.0.path=bb", "did you mean 'b'"),
        ("events.1.path=a", "takes another path"),
    ],
)
def test_misused_paths_are_refused(override, cure):
    with pytest.raises(InputError, match=cure):
        plan_of(TWO_PATHS, override)


def test_flows_events_and_sizes_follow_their_own_path():
    plan = plan_of(TWO_PATHS, "matrix.x=[0.5bdp]", "paths.b.buffer=$x")
    trial = plan.trial(plan.cells[0], 1)
    assert (trial.setup.flows[1].window_bytes, trial.values) == (100_000, {"x": 50_000})
    assert [(event.at_s, event.path) for event in trial.setup.events] == [(1, 1), (3, 1)]
    assert [len(path.flows) for path in trial.setup.by_link] == [1, 2]
    assert Trial.model_validate_json(trial.model_dump_json()) == trial


def test_a_udp_rate_on_an_axis_is_a_number():
    flow = "flows.0={from: a, to: b, protocol: udp, rate: $rate}"
    assert plan_of(SMALL, "matrix.rate=[5Mbit]", flow).cells[0].values == {"rate": 5_000_000}


def test_a_deadline_is_not_taken_for_a_transfers_length():
    setup = plan_of(SMALL, "duration=1h", "flows.0.size=25MB").cells[0].setup
    assert estimate.traffic_s(setup) == pytest.approx(11, abs=1)


def test_the_scripts_pass_shellcheck(tmp_path):
    plan = plan_of(TWO_PATHS, "small_queues=no", "ip=IPv6", "capture=all")
    trial = plan.trial(plan.cells[0], 1)
    write_bundle(TrialFolder(tmp_path), trial, topology(trial.setup), "virtual")
    subprocess.run(["shellcheck", *tmp_path.glob("hosts/*/*[!b].sh")], check=True)


def test_what_runs_on_hosts_is_python_3_6():
    instruments = ROOT / "labctl/instruments"
    for file in (instruments / "sample_sockets.py", *instruments.glob("generator/*.py")):
        ast.parse(file.read_text(), feature_version=(3, 6))
        assert "import labctl" not in file.read_text()
        assert "from labctl" not in file.read_text()


def test_editors_accept_every_shipped_experiment():
    validator = jsonschema.Draft202012Validator(experiment_schema())
    for file in (
        write(TWO_PATHS.replace("FQ-CoDel", "fq_codel").replace("SCTP", "sctp")),
        *ROOT.glob("experiments/*.yaml"),
    ):
        faults = [fault.message for fault in validator.iter_errors(YAML(typ="safe").load(file))]
        assert not faults, file
    assert not validator.is_valid({"duration": 1, "flows": [{"from": "a", "to": "b"}]})


def test_real_paths_are_found_by_their_labels():
    (cell,) = real_plan("dell-two-paths.yaml", TWO_PATHS, "ip=6").cells
    assert [link.name for link in cell.setup.links] == ["a", "b"]
    assert "loss" in cell.setup.links[1].emulated


@pytest.mark.parametrize(
    ("inventory", "text", "override", "cure"),
    [
        ("dell-two-paths.yaml", TWO_PATHS, "paths.b.name=a", "'ends' of its own"),
        ("dell-netem.yaml", TWO_PATHS, "ip=4", "the inventory has no path 'a'"),
        ("dell-netem.yaml", SMALL, "ip=6", "no labctl_address6"),
        ("dell-delay-box.ini", SMALL, "events=[{at: 1s, rtt: 5ms}]", "cannot change rtt"),
        ("dell-delay-box.ini", SMALL, "events=[{at: 1s, drop: 1}]", "only a netem emulator"),
        ("dell-delay-box.ini", SMALL, "path.queue=fq_codel", "only a netem emulator"),
    ],
)
def test_what_real_hosts_cannot_do_is_refused(inventory, text, override, cure):
    text = text.replace("client,", "client1,").replace("{rate: 20Mbit, rtt", "{rtt")
    with pytest.raises(InputError, match=cure):
        real_plan(inventory, text, override)
