"""Tuning in the virtual lab: what it does, by its effect, and what it says that it cannot."""

import pytest
from lab_runs import measure
from support import SMALL, rows, sets, write

pytestmark = pytest.mark.lab


def test_pacing_holds_each_connection_to_its_rate():
    paced = ("tuning={pacing: $pacing}", "matrix={pacing: [none, 4Mbit]}", "flows.0.streams=2")
    results = measure(write(SMALL), *paced, "duration=5s")
    goodput = results.trials.set_index("pacing").goodput_bps
    assert goodput[0] > 18e6
    # fq counts the Ethernet header, and lets a connection's first ten packets go at once.
    assert goodput[4_000_000] == pytest.approx(2 * 4e6 * 1448 / 1514, rel=0.015)


def test_the_transfer_node_runs_and_what_the_lab_lacks_is_said_first(cli):
    words = ("-i", "virtual", "--out", "out", *sets("tuning=transfer-node"))
    result = cli("run", write(SMALL), *words)
    assert result.exit_code == 0, result.output
    said = "no effect: rings, coalescing, pause, governor, irq_cpus, program_cpus."
    assert result.output.count(said) == 1
    assert {row["driver"] for row in rows("out/interfaces.csv")} == {"veth"}


def test_a_sweep_of_what_the_lab_lacks_is_refused(cli):
    swept = sets("tuning={rings: $rings}", "matrix={rings: [256, 4096]}")
    result = cli("run", write(SMALL), "-i", "virtual", *swept)
    assert (result.exit_code, "cannot compare values of rings" in result.stderr) == (2, True)


def test_a_flow_that_linux_usual_buffers_hold_back_is_told_so():
    far = ("path={rate: 1Gbit, rtt: 80ms, mtu: 9000}", "duration=4s", "flows.0.algorithm=bbr")
    roomy = (f"tuning.sysctl.net.ipv4.tcp_{side}mem=4096 131072 100000000" for side in "rw")
    usual = measure(write(SMALL), *far, out="usual").trials.iloc[0]
    tuned = measure(write(SMALL), *far, *roomy, out="tuned").trials.iloc[0]
    assert "raise net.ipv4.tcp_wmem" in usual.notes
    assert "raise net.ipv4.tcp_wmem" not in str(tuned.notes)
    assert tuned.goodput_bps > 2 * usual.goodput_bps


def test_a_flow_whose_receive_buffer_never_grows_is_told_so():
    far = ("path={rate: 100Mbit, rtt: 80ms}", "duration=3s")
    stuck = "tuning.sysctl.net.ipv4.tcp_moderate_rcvbuf=0"
    trial = measure(write(SMALL), *far, stuck, out="stuck").trials.iloc[0]
    assert trial.goodput_bps < 131072 * 8 / 0.080
    assert "never enlarged the receive buffer of flow 0" in trial.notes
    grown = measure(write(SMALL), *far, out="grown").trials.iloc[0]
    assert "never enlarged" not in str(grown.notes)
