"""QUIC and users' programs over SSH."""

import pytest
from made_programs import CLIENTS, write_program
from real_time import BUSY_MACHINE, added_delay_s, assert_shaped, bytes_a_packet
from support import eventually, sets, write

pytestmark = pytest.mark.namespaces

EXPERIMENT = """\
duration: 3s
interval: 0.25s
repeat: 1
path: {rate: 10Mbit, rtt: 20ms, buffer: 2bdp}
flows:
  - {from: client1, to: server, tool: mine}
waive: [timing, cpu]
"""


def assert_none_left_running(rig):
    """A process that was killed still needs a turn on a CPU in order to go."""
    look = "pgrep --ns $$ --nslist net -f '^sleep 987654' || :"
    eventually(lambda: not rig.on("client1", look))


def test_quic_crosses_the_link_in_single_packets(run, is_idle):
    # A receiver that waits for a CPU also overflows its socket.
    waived = [] if is_idle else [BUSY_MACHINE.replace("]", ", drops]")]
    results = run("flows=[{from: client1, to: server, protocol: quic}]", *waived, text=EXPERIMENT)
    (flow,) = results.flows.itertuples()
    assert_shaped(results, 10e6, payload=1472)
    assert bytes_a_packet(results, "client1") <= 1514
    assert flow.received_bytes / flow.wire_bytes < 1472 / 1500
    assert flow.rtt_p50_s > added_delay_s(results, 0.02)
    if is_idle:
        full_bps = 10e6 * 1429 / 1538
        assert results.intervals.goodput_bps.median() == pytest.approx(full_bps, rel=0.05)
        assert flow.received_bytes / flow.wire_bytes == pytest.approx(1429 / 1500, rel=0.03)
        # The queue holds two round trips of single packets, and would hold far more of batches.
        assert 0.02 < flow.rtt_p50_s < 0.07


def test_a_program_crosses_the_link_and_leaves_nothing(run, rig, is_idle):
    write_program("mine", CLIENTS["good"])
    waived = [] if is_idle else [BUSY_MACHINE]
    results = run("flows.0.algorithm=reno", *waived, text=EXPERIMENT)
    assert_shaped(results, 10e6, payload=1448)
    assert results.flows.kernel_algorithm[0] == "reno"
    assert_none_left_running(rig)
    if is_idle:
        full_bps = 10e6 * 1448 / 1538
        assert results.intervals.goodput_bps.median() == pytest.approx(full_bps, rel=0.05)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("hangs", ["mine hangs: nothing arrived after", "client1 said: stuck on a lock"]),
        ("spins", ["mine spins: nothing arrived, while its client", "said: going round"]),
        ("dies", ["mine died: its client was killed by SIGSEGV", "bad pointer"]),
    ],
)
def test_one_that_goes_wrong_fails_its_trial_and_leaves_nothing(run, rig, name, said):
    write_program("mine", CLIENTS[name])
    (trial,) = run(text=EXPERIMENT, exit_code=1).trials.itertuples()
    assert trial.status == "failed"
    assert all(words in trial.reason for words in said), trial.reason
    assert_none_left_running(rig)


def test_doctor_finds_a_server_that_cannot_start(cli, rig):
    write_program("mine", CLIENTS["good"], "echo no licence for {port}; exit 3")
    found = cli("doctor", write(EXPERIMENT), "-i", rig.inventory)
    assert found.exit_code == 1
    assert "ended with status 3 before it listened; it said: no licence" in found.output


def test_provision_installs_what_doctor_misses(cli, awkward):
    write_program("mine", CLIENTS["good"])
    on_rig = "-i", awkward.inventory
    awkward.as_host(1, "rm /usr/bin/socat /usr/sbin/gtlsserver")
    found = cli("doctor", *on_rig).output
    assert "FAULT  client1: lacks socat, which programs/mine.yaml needs; run: labctl pro" in found
    assert "note   client1: lacks gtlsserver, which programs/ngtcp2.yaml needs" in found
    quic = sets("flows=[{from: client1, to: server, protocol: quic}]")
    refused = cli("run", write(EXPERIMENT), *quic, *on_rig)
    assert (refused.exit_code, "client1: lacks gtlsserver" in refused.output) == (2, True)

    provided = cli("provision", *on_rig)
    assert provided.exit_code == 0, provided.output
    assert "client1: install ngtcp2-server" in provided.output
    assert "lacks" not in cli("doctor", *on_rig).output
