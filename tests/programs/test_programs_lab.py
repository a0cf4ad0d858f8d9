"""Users' programs in the virtual lab."""

import shutil
from pathlib import Path

import pytest
from lab_runs import measure
from made_programs import CLIENTS, SEND, SINK, write_program
from support import ROOT, write

import labctl
from labctl.testbed.virtual import spinning

pytestmark = pytest.mark.lab

EXPERIMENT = """\
duration: 3s
interval: 0.25s
path: {rate: 10Mbit, rtt: 20ms, buffer: 1bdp}
flows:
  - {from: client, to: server, tool: mine}
"""
TCP_BPS = 10e6 * 1448 / 1538
COUNTING_SINK = "trap : TERM; socat -u TCP4-LISTEN:{port} STDOUT | (trap '' TERM; wc -c)"


def test_a_program_fills_the_link_and_its_run_opens_without_it(cli):
    shutil.copy(ROOT / "examples/programs/zeros.yaml", write("", "programs/mine.yaml"))
    results = measure(write(EXPERIMENT), "flows.0.algorithm=reno", "warmup=1s")
    (flow,) = results.flows.itertuples()
    assert flow.kernel_algorithm == "reno"
    assert flow.steady_goodput_bps == pytest.approx(TCP_BPS, rel=0.02)
    assert flow.received_bytes / flow.wire_bytes == pytest.approx(1448 / 1500, rel=0.01)

    write_program("mine", CLIENTS["good"])
    resumed = cli("run", "out/experiment.yaml", "-i", "virtual", "--out", "out", "--resume")
    assert (resumed.exit_code, "another program mine" in resumed.output) == (2, True)
    shutil.rmtree("programs")
    assert labctl.load("out").flows.equals(results.flows)


def test_connections_that_have_closed_are_counted_to_the_byte():
    write(
        "for _ in $(seq 20); do head -c 30000 /dev/zero | socat - TCP:$1; done", "programs/mine/go"
    )
    server = "socat -u TCP4-LISTEN:{port},fork OPEN:/dev/null"
    write_program("mine", "./go {host}:{port}; sleep 99", server, "longest_pause: 1min")
    assert measure(write(EXPERIMENT)).flows.received_bytes[0] == 20 * 30_000


def test_a_file_is_complete_when_its_receiver_ends_though_the_sender_has_not():
    server = "socat -u TCP4-LISTEN:{port},readbytes={size} OPEN:/dev/null"
    write_program("mine", f"(head -c {{size}} /dev/zero; sleep 99) | {SEND}", server)
    (flow,) = measure(write(EXPERIMENT), "flows.0.size=10kB").flows.itertuples()
    # It fits the first window, and so follows the handshake at once.
    assert flow.completion_s == pytest.approx(1.5 * 0.02 + 10_000 * 8 / TCP_BPS, rel=0.05)
    assert flow.received_bytes == 10_000


def test_an_own_figure_is_held_against_the_wire():
    for name, factor in (("honest", "1"), ("bits", "8"), ("kilobytes", "1 / 1000")):
        server = f"echo got $(($(trap : TERM; {COUNTING_SINK}) * {factor}))"
        write_program(name, CLIENTS["good"], f"trap : TERM; {server}", "total: got (.+)")
    flows = "[{from: a, to: x, tool: honest}, {from: b, to: x, tool: bits}"
    flows += ", {from: c, to: x, tool: kilobytes}]"
    results = measure(write(EXPERIMENT), f"flows={flows}", exit_code=1)
    honest = results.flows.iloc[0]
    assert honest.tool_goodput_bps == pytest.approx(honest.goodput_bps, rel=0.03)
    reason = results.trials.reason[0]
    assert reason.startswith("bytes: flow 1 has ") and "by bits's own count, but only" in reason
    assert "by kilobytes's own count" in reason and "honest" not in reason


def test_udp_is_counted_on_the_wire_and_its_batches_are_split_before_the_queue():
    write(
        "import socket, sys, time\n"
        "link = socket.socket(type=socket.SOCK_DGRAM)\n"
        "link.setsockopt(socket.SOL_UDP, 103, 1000)  # UDP_SEGMENT\n"
        "for _ in range(30):\n"
        "    link.sendto(bytes(50_000), (sys.argv[1], int(sys.argv[2])))\n"
        "    time.sleep(0.1)\n",
        "programs/mine/send.py",
    )
    server = "socat -u UDP4-RECV:{port} OPEN:/dev/null"
    write_program("mine", "python3 send.py {address} {port}", server, "protocol: udp")
    changes = "flows.0.protocol=udp", "path.buffer=10 packets", "path.access=10Gbit"
    (flow,) = measure(write(EXPERIMENT), *changes).flows.itertuples()
    # Of each batch of 50, the queue has room for 10, and one or two are being sent.
    assert 30 * 10_000 <= flow.received_bytes <= 30 * 12_000
    assert (flow.sent_bytes, flow.wire_bytes) == (30 * 50_000, flow.received_bytes * 1028 // 1000)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("hangs", ["mine hangs: nothing arrived after 0.25 s", "client said: stuck on a lock"]),
        ("dies", ["mine died: its client was killed by SIGSEGV at 0.5", "said: bad pointer"]),
        ("quits", ["mine ended early: its client exited with status 0", "said: all done"]),
        ("spins", ["a program spins", "mine of flow 0 on client said: going round 5601"]),
    ],
)
def test_a_program_that_goes_wrong_fails_its_trial_with_its_output(monkeypatch, name, said):
    monkeypatch.setattr(spinning, "_LEAST_CPU_S", 6)
    write_program("mine", CLIENTS[name])
    (trial,) = measure(write(EXPERIMENT), exit_code=1).trials.itertuples()
    assert trial.status == "failed"
    assert all(words in trial.reason for words in said), trial.reason
    assert not [*Path("out").glob("attempts/*"), *Path("out").rglob("*.work")]


def test_a_server_that_cannot_start_says_why():
    write_program("mine", CLIENTS["good"], f"echo no licence; exit 3; {SINK}")
    reason = measure(write(EXPERIMENT), exit_code=1).trials.reason[0]
    assert "server of mine ended with status 3 before it listened; it said: no licence" in reason
