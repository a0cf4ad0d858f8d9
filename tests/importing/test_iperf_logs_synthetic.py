"""Logs of versions and protocols that the test machine cannot run.

No iperf wrote the files in iperf_logs/synthetic/. They have each version's layout, and made-up
round numbers from which the figures below follow.
"""

import pytest
from test_iperf_logs import LOGS, brief, log, notes, read

from labctl.importing.logs.log import parse_log

# The summary, the sender's rate in Mbit/s, and the share that was lost.
SYNTHETIC = {
    "iperf1.7-udp-server.txt": ("ok udp forward 1x 5.7 receiver", None, 0.05),
    "iperf2.0-dualudp-client.txt": ("ok udp both 1x 7.2 receiver 1x 6 receiver", 8, 0.1),
    "iperf2.0-udpe-P2-client.txt": ("ok udp forward 2x 6.8 receiver", 8, 0.15),
    "iperf2.0-P3-client.csv": ("ok tcp forward 3x 7 sender", 7, None),
    "iperf2.0-udp-client.csv": ("ok udp forward 1x 6.4 receiver", 8, 0.2),
    "iperf3.1-udp-client.txt": ("ok udp forward 1x 40 sender", 40, 0.6),
    "iperf3.1-udp-client.json": ("ok udp forward 1x 8 sender", 8, 0.25),
    "iperf3.1-client.json": ("ok tcp forward 1x 19 receiver", 20, None),
    "iperf3.21-sctp-client.json": ("ok sctp forward 1x 11 receiver", 12, None),
}


def synthetic(name):
    return log(f"synthetic/{name}")


def direction(name):
    [test] = parse_log((LOGS / "synthetic" / name).read_bytes())
    return test.directions[0]


@pytest.mark.parametrize("name", SYNTHETIC)
def test_each_layout_gives_the_figures_that_it_was_written_from(name):
    summary, sent, loss = SYNTHETIC[name]
    assert brief(synthetic(name)) == [summary]
    [test] = read(synthetic(name))
    assert test["sender_bits_per_second"] == (sent and sent * 1e6)
    assert test["loss"] == pytest.approx(loss)
    assert (test["client"], test["server"]) == ("198.18.1.1", "198.18.2.1")


def test_stalled_streams_without_a_final_sum_give_their_bytes_over_the_longest_time():
    [test] = read(synthetic("iperf2.0-stalled-P2-client.txt"))
    assert (test["status"], test["streams"], test["seconds"]) == ("ok", 2, 8.8)
    assert test["bits_per_second"] == pytest.approx((6 + 5) * 2**20 * 8 / 8.8)
    assert "4.4 to 8.8 s" in test["notes"][0]


@pytest.mark.parametrize(("suffix", "lost"), [("txt", "60%"), ("json", "25%")])
def test_an_old_udp_total_is_the_senders_rate_beside_the_receivers_loss(suffix, lost):
    said = notes(synthetic(f"iperf3.1-udp-client.{suffix}"))
    assert said == f"this is the rate that was sent: {lost} of it was lost"


def test_documents_that_logfile_appended_are_tests_of_their_own():
    names = ["iperf3.1-client.json", "iperf3.1-udp-client.json"]
    assert brief("".join(map(synthetic, names))) == [SYNTHETIC[name][0] for name in names]


def test_only_tcp_has_windows_round_trips_and_retransmissions():
    tcp, sctp = direction("iperf3.1-client.json"), direction("iperf3.21-sctp-client.json")
    assert [(each.cwnd_bytes, each.rtt_s) for each in tcp.intervals] == [(6e4, 0.02), (9e4, 0.03)]
    assert [(each.cwnd_bytes, each.rtt_s) for each in sctp.intervals] == [(None, None)] * 2
    assert (tcp.retransmissions, sctp.retransmissions) == (7, None)
