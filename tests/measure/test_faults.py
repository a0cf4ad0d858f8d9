"""Each check's fault, really caused in the virtual lab by a line added to a host's script."""

import json
import re
import shutil

import pytest
from click.testing import CliRunner
from support import SMALL, reseal, sets, write

import labctl
from labctl.bundle import compile as bundles
from labctl.cli.main import main
from labctl.emulators.netem import Netem

pytestmark = pytest.mark.lab

TROUBLED = """\
duration: 3s
interval: 0.5s
path: {rate: 20Mbit, access: 25Mbit, rtt: 40ms, buffer: 10 packets}
flows:
  - {from: a, to: b, window: 64K}
  - {from: c, to: d, protocol: udp, role: cross, rate: 40Mbit, start: 2.5s}
"""
SHORTEN_DELAY = "tc qdisc change dev port1 root netem delay 1ms limit 1000"
TROUBLES = {
    ("a", "prepare"): "tc qdisc change dev eth0 parent 1:1 pfifo limit 3",
    ("a", "go"): "wait_until 100000000; ping -q -s 4000 -i 0.01 -w 3 198.18.0.3 &",
    ("d", "go"): "(wait_until 2800000000 && ip link set eth0 mtu 1400) &",
    ("emulator", "go"): f"(wait_until 1000000000 && {SHORTEN_DELAY}) &",
}


def run(folder, text, additions, *overrides):
    """An addition ends `prepare`, or begins `go` once that knows T0."""
    original = bundles.phase_commands

    def with_additions(manifest, host):
        commands = original(manifest, host)
        for (where, phase), line in additions.items():
            if where == host:
                commands[phase].insert(2 if phase == "go" else len(commands[phase]), line)
        return commands

    words = ["run", write(text, folder / "faulty.yaml"), *sets(*overrides), "-i", "virtual"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundles, "phase_commands", with_additions)
        CliRunner().invoke(main, list(map(str, [*words, "--seed", 1, "--out", folder / "out"])))
    return labctl.load(folder / "out")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    return run(tmp_path_factory.mktemp("troubled"), TROUBLED, TROUBLES)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("emulator", "the qdiscs of port1 on emulator changed in mid-trial"),
        ("emulator", "flow 0 had a round trip of 2"),
        ("timing", "flow 0 started 14"),  # held up for 100 ms, and then a handshake of 40
        ("udp-rate", "flow 1 sent 6"),
        ("drops", "the qdisc of eth0 on a, which is not the bottleneck, dropped"),
        ("drops", "eth0 on d dropped"),
        ("other-traffic", "crossed eth0 on a was not this trial's"),
    ],
)
def test_a_fault_is_found_and_named(troubled, check, cause):
    (trial,) = troubled.trials.itertuples()
    found = dict(part.split(": ", 1) for part in trial.reason.split(" | "))
    assert (trial.status, cause in found.get(check, "")) == ("invalid", True), trial.reason


def test_a_sender_that_is_held_up_is_not_taken_for_other_traffic(troubled):
    assert "crossed eth0 on c" not in troubled.trials.reason[0]


def test_each_can_be_waived_and_is_still_recorded(troubled, tmp_path):
    copy = shutil.copytree(troubled.path, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    file = copy / "trials/000001/manifest.json"
    manifest = json.loads(file.read_text())
    names = ["emulator", "timing", "udp-rate", "drops", "other-traffic"]
    manifest["trial"]["setup"]["waive"] = names
    file.write_text(json.dumps(manifest))
    reseal(copy)
    (trial,) = labctl.load(copy).trials.itertuples()
    assert (trial.status, trial.reason.count("(waived)")) == ("ok", len(names))


@pytest.mark.parametrize("tool", ["iperf2", "builtin"])
def test_a_flow_that_ends_early_gives_no_number(tmp_path, tool):
    kill = '(wait_until 1000000000 && kill -KILL -- "-$(<flow0-client.pid)") &'
    results = run(tmp_path, SMALL, {("client", "go"): kill}, f"flows.0.tool={tool}")
    (trial,) = results.trials.itertuples()
    assert (trial.status, "ended early" in trial.reason) == ("failed", True), trial.reason
    assert results.flows.goodput_bps.isna().all()


def test_an_event_that_is_late_or_does_not_take_is_named(tmp_path):
    slow_and_deaf = 'tc() { pause 0.2; [[ $2 == change ]] || command tc "$@"; }'
    events = "events=[{at: 0.5s, rate: 5Mbit}]"
    results = run(tmp_path, SMALL, {("emulator", "go"): slow_and_deaf}, events)
    (trial,) = results.trials.itertuples()
    assert trial.status == "invalid"
    assert "events: the event at 0.5 s came 200 ms late" in trial.reason
    assert "on emulator read back with other settings" in trial.reason


def test_64_streams_with_large_windows_fill_the_link(tmp_path):
    wide = ("flows.0.streams=64", "flows.0.window=4M", "tuning=sandia-2004", "duration=4s")
    results = run(tmp_path, SMALL, {}, *wide, "path={rate: 200Mbit, rtt: 30ms}")
    assert list(results.trials.status) == ["ok"], results.trials.reason[0]
    assert results.trials.goodput_bps[0] == pytest.approx(200e6 * 8948 / 9038, rel=0.04)


@pytest.mark.parametrize(
    "flow", ["{from: a, to: b}", "{from: a, to: b, protocol: udp, rate: 30Mbit}"]
)
def test_a_bottleneck_that_idles_over_its_queue_is_caught(tmp_path, flow):
    """Its settings read back as asked, but it rests for a while after every 10 packets."""
    resting = "tc qdisc change dev labctl0 root netem rate 20Mbit 24 limit 64 slot 7.5ms packets 10"
    results = run(tmp_path, SMALL, {("emulator", "prepare"): resting}, f"flows=[{flow}]")
    (trial,) = results.trials.itertuples()
    assert trial.status == "invalid"
    assert re.search(
        r"capacity: .* a queue (9\d|100)% of the time, yet carried (79|8\d)%", trial.reason
    )


def test_a_narrower_link_behind_another_emulator_shows_in_the_round_trip(tmp_path, monkeypatch):
    """The queue's own counters are left unread, as they are with a delay box."""
    expected, unread = Netem.expected, {"is_sampled": False}
    monkeypatch.setattr(Netem, "expected", lambda *a: expected(*a).model_copy(update=unread))
    narrower = "tc qdisc change dev labctl0 root netem rate 12Mbit 24 limit 64"
    short = ("duration=3s", "interval=0.5s")
    sound = run(tmp_path / "sound", SMALL, {}, *short)
    narrow = run(tmp_path / "narrow", SMALL, {("emulator", "prepare"): narrower}, *short)
    assert sound.trials.status[0] == "ok"
    assert re.match(r"capacity: .* carried (59|6\d)% of its 20 Mbit/s", narrow.trials.reason[0])


def test_an_iperf_that_does_not_wait_for_its_start_gives_no_number(tmp_path):
    hasty = "epoch() { moment=$((T0 / 1000000000 - 5)).0; }"
    (trial,) = run(tmp_path, SMALL, {("client", "go"): hasty}).trials.itertuples()
    assert (trial.status, "before its start" in trial.reason) == ("failed", True), trial.reason
