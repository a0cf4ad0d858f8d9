"""Each key of paths and traffic on the guests' netem, beside the same trial in the virtual lab.

The rates are low, and the delays long, for guests under software emulation.
"""

import pytest
from support import write

import labctl
from labctl.display.progress import bar
from labctl.provision.hosts import provision_hosts

pytestmark = pytest.mark.vms

GOODPUT, MEDIAN_RTT, HIGH_RTT = "steady_goodput_bps", "rtt_p50_s", "rtt_p95_s"
ENDS = {"from": "client2", "to": "server"}
RENO = {"algorithm": "reno"}
TRICKLE = {"protocol": "udp", "rate": "50kbit"}
FLOOD = {"protocol": "udp", "rate": "2.3Mbit"}


def queue(name, **parameters):
    return {"queue": {"name": name, **parameters}}


RED = queue("red", min="20 packets", max="120 packets", probability="20%")
CASES = {
    # The column that the key decides, the path's keys, and the flow's.
    "extra_rtt": (MEDIAN_RTT, {}, TRICKLE),
    "back": (GOODPUT, {"back": {"rate": "1Mbit"}}, FLOOD | {"from": "server", "to": "client2"}),
    "jitter": (HIGH_RTT, {"jitter": "50ms"}, TRICKLE),
    "reorder": (HIGH_RTT, {"reorder": {"rate": "20%", "delay": "200ms"}}, TRICKLE),
    "aggregation": ("idle_rtt_s", {"aggregation": "80ms"}, TRICKLE),
    "bursty-loss": (GOODPUT, {"loss": {"rate": "30%", "burst": 3}}, FLOOD),
    "policer": (GOODPUT, {"policer": {"rate": "1Mbit", "burst": "50kB"}}, FLOOD),
    "trace": (GOODPUT, {"rate": {"trace": "link.txt"}}, FLOOD),
    "codel": (MEDIAN_RTT, queue("codel", target="100ms"), RENO),
    "fq_codel": (MEDIAN_RTT, queue("fq_codel", target="100ms"), RENO),
    "pie": (MEDIAN_RTT, queue("pie", target="100ms"), FLOOD),
    "fq_pie": ("queue_mean_packets", queue("fq_pie", target="100ms"), FLOOD),
    # Once it has overflowed, cake drops at random for long, so slow start must fit in it.
    "cake": (MEDIAN_RTT, queue("cake", rtt="1s") | {"buffer": "1000 packets"}, RENO),
    "red": (MEDIAN_RTT, RED, FLOOD),
    "threshold": (MEDIAN_RTT, queue("threshold", size="20 packets"), {"algorithm": "dctcp"}),
    "ecn": (MEDIAN_RTT, queue("codel", target="30ms", ecn=True), RENO | {"ecn": True}),
    "vegas": (MEDIAN_RTT, {}, {"algorithm": "vegas"}),
    "pace": (GOODPUT, {}, RENO | {"pace": "1Mbit"}),
    "on-off": (GOODPUT, {"buffer": "40 packets"}, RENO | {"on": "2.5s", "off": "2.5s"}),
    "stop": ("received_bytes", {}, RENO | {"stop": "10s"}),
    "responses": ("completion_p50_s", {}, RENO | {"response": "30kB", "pause": "200ms"}),
    "short-flows": ("completion_p50_s", {}, RENO | {"every": "700ms", "size": "30kB"}),
    "quic": (GOODPUT, {}, {"protocol": "quic", "algorithm": "cubic"}),
}


@pytest.fixture(scope="module", autouse=True)
def provisioned(rig):
    with bar() as shown:
        provision_hosts(rig, list(rig.endpoints), None, None, dry_run=False, reporter=shown)


@pytest.mark.parametrize("key", CASES)
def test_a_trial_on_netem_is_within_a_tenth_of_the_labs(key, rig):
    column, path, flow = CASES[key]
    # 3 Mbit/s for a second, a fifth of that for the next, and then nothing for half a second.
    write(
        "".join(f"{ms}\n" for ms in [*range(4, 1001, 4), *range(1020, 2001, 20), 2500]), "link.txt"
    )
    experiment = {
        # With so long an interval, cake takes a while to drain what slow start has queued.
        **(
            {"duration": "45s", "warmup": "15s"}
            if key == "cake"
            else {"duration": "15s", "warmup": "5s"}
        ),
        "interval": "500ms",
        "ping": "50ms" if flow.get("protocol") == "udp" and column != GOODPUT else False,
        "path": {"rate": "2Mbit", "rtt": "100ms", "buffer": "200 packets"} | path,
        "hosts": {"client2": {"side": "near", "extra_rtt": "150ms" if key == "extra_rtt" else 0}},
        "flows": [ENDS | flow],
    }
    figures = []
    for out, inventory in (("lab", "virtual"), ("guests", rig.path)):
        results = labctl.run(experiment, out=out, inventory=inventory, seed=1)
        assert list(results.trials.status) == ["ok"], results.trials.reason[0]
        figures.append((results.flows if column in results.flows else results.trials)[column][0])
    in_lab, on_guests = figures
    print(
        f"| {key} | `{column}` | {in_lab:.4g} | {on_guests:.4g} | {on_guests / in_lab - 1:+.1%} |"
    )
    assert on_guests == pytest.approx(in_lab, rel=0.1)
