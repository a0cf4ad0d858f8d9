"""Logs whose figures disagree. The lossy ones offered about 40 Mbit/s to a link of 20."""

import json
import re

import pytest
from test_iperf_logs import CLIENT, LOGS, brief, log, notes, opened, read, row


def contradictory(name):
    return (LOGS / "contradictory" / name).read_text()


def only(name):
    [test] = read(contradictory(name))
    return test


@pytest.mark.parametrize(
    ("name", "percent", "source"),
    [
        ("iperf3.18-client-3.12-server-udp-loss.txt", 51.3, "bytes"),
        ("iperf3.18-client-3.12-server-udp-loss.json", 52.1, "bytes"),
        ("iperf3.18-udp-omit-loss-unknown.txt", 51.5, "bytes"),
        ("iperf3.12-udp-omit-client.txt", 51.0, "bytes"),
        ("iperf3.12-udp-omit-client.json", 51.0, "bytes"),
        ("iperf3.12-udp-omit-bidir.txt", 68.3, "bytes"),  # iperf says 103%
        ("iperf3.12-udp-omit-server-output.txt", 51.4, "receiver's intervals"),
        ("iperf3.9-udp-omit-reverse.txt", 51.4, None),
        ("iperf2.2.1-server-udp-P2.csv", 53.2, None),
        ("iperf2.2.1-server-udp-e-P2.csv", 53.0, None),
        ("iperf2.2.1-client-udp-sum-only.txt", 53.0, None),
        ("iperf2.1.8-server-udp-e-P2.txt", 53.1, None),
        ("iperf2.1.8-server-udp-sum-only.txt", 53.0, None),
        ("iperf2.0.14-server-udp-P2.txt", 53.0, None),  # its sum says 29.8%
    ],
)
def test_the_loss_is_what_the_bytes_support(name, percent, source):
    test = only(name)
    assert (test["status"], test["retransmissions"]) == ("ok", None)
    assert test["loss"] * 100 == pytest.approx(percent, abs=0.06)
    said = re.findall("loss is from the (bytes|receiver's intervals)", " ".join(test["notes"]))
    assert said == ([source] if source else [])


def udp_summary(sent, received):
    return (
        "Connecting to host 198.18.0.9, port 5201\n"
        + row(5, 0, *sent[:2], f"0.000 ms {sent[2]} (0%) sender")
        + row(5, 0, *received[:2], f"0.100 ms {received[2]} (0%) receiver")
        + "iperf Done.\n"
    )


@pytest.mark.parametrize(
    ("sent", "received", "loss"),
    [
        ((10, 10, "0/10000"), (10, 9.8, "0/10000"), 0.02),
        ((10, 10, "0/10000"), (10, 9.8, "200/10000"), 0.02),
        ((10, 10, "0/10000"), (10, 5, "0/5000"), 0.5),  # no later datagram showed the gap
        ((10, 10, "0/10000"), (10, 9.5, "0/9500"), 0),  # still queued at the end
        ((2.6, 10, "0/2600"), (2, 10, "0/2000"), 0),  # the sender heard late that it was over
        ((2, 10, "0/2000"), (2.5, 8, "0/2000"), 0),  # all arrived, but late
    ],
)
def test_datagrams_on_their_way_are_not_lost(sent, received, loss):
    assert read(udp_summary(sent, received))[0]["loss"] == pytest.approx(loss, abs=1e-3)


def test_a_loss_that_omission_spoils_and_no_bytes_can_mend_is_blank():
    test = only("iperf3.9-udp-omit-client.json")
    assert test["loss"] is None
    assert "76.0% is left out" in test["notes"][0]


def test_a_total_above_its_intervals_gives_way_to_them():
    test = only("iperf3.1-reverse-omit-total-above-intervals.txt")
    assert (test["status"], test["side"], test["retransmissions"]) == ("ok", "receiver", 0)
    assert (test["bits_per_second"], test["sender_bits_per_second"]) == (94.1e6, None)
    assert "contradict its total of 105" in test["notes"][0]


@pytest.mark.parametrize("factor", [0.8, 1.1])
def test_so_do_both_ends_totals_in_json_by_the_senders_intervals(factor):
    document = json.loads(log("iperf3-client.json"))
    wrong = {key: document["end"]["sum_sent"][key] * factor for key in ("bytes", "bits_per_second")}
    for end in ("sum_sent", "sum_received"):
        document["end"][end] |= wrong
    [test] = read(json.dumps(document))
    assert (test["bits_per_second"], test["side"]) == (pytest.approx(4e6, rel=1e-3), "sender")


def test_what_iperf_2_writes_after_its_last_interval_is_no_contradiction():
    text = CLIENT + opened(3) + row(3, 0, 5, 1) + row(3, 5, 10, 1)
    assert brief(text + row(3, 0, 10, 1.1)) == ["ok tcp forward 1x 1.1 sender"]
    assert brief(text + row(3, 0, 10, 2)) == ["ok tcp forward 1x 0.9994 sender"]


@pytest.mark.parametrize(
    "text",
    [
        f"{CLIENT}[  3]  0.0-10.0 sec 12500000 Bytes 15000000 bits/sec",
        "20090301120010,left,40001,right,5001,3,0.0-10.0,12500000,15000000",
    ],
)
def test_a_rate_gives_way_to_the_bytes_beside_it(text):
    assert brief(text) == ["ok tcp forward 1x 10 sender"]
    assert "contradict the 15 Mbit/s" in notes(text)


def test_a_sum_is_over_the_time_of_its_longest_stream():
    text = contradictory("iperf2.1.8-sum-over-too-short-a-time.txt")
    assert brief(text) == ["ok tcp forward 2x 18.9 sender"]  # printed: 21.3; the server: 19.0


def test_retransmissions_in_csv_with_or_without_its_header():
    text = contradictory("iperf2.2.1-client-enhanced-tcpretry.csv")
    for form in (text, text.partition("\n")[2]):
        assert [test["retransmissions"] for test in read(form)] == [271]


@pytest.mark.parametrize("form", ["txt", "csv"])
def test_a_stream_that_was_refused_makes_the_test_invalid(form):
    test = only(f"iperf2.2.1-udp-one-stream-refused.{form}")
    assert (test["status"], test["reason"]) == ("invalid", "1 of 2 streams carried no data")


def test_so_does_a_refusal_beside_another_streams_report():
    text = CLIENT.replace("TCP", "UDP") + opened(3) + opened(4)
    text += row(3, 0, 10, 10) + row(4, 0, 10, 10) + "[  3] Server Report:\n"
    text += row(3, 0, 10, 10, "0.1 ms 0/ 1000 (0%)") + "read failed: Connection refused\n"
    assert brief(text) == ["invalid udp forward 2x 20 sender"]


def test_a_starved_tcp_stream_is_a_result():
    text = CLIENT + opened(3) + opened(4) + row(3, 0, 10, 10) + row(4, 0, 10, 0)
    assert brief(text) == ["ok tcp forward 2x 10 sender"]
    assert notes(text) == "1 of 2 streams carried no data"


@pytest.mark.parametrize("ending", [",", "", ",0,", ",0,7,0,0,860.0"])
def test_udp_is_known_by_its_columns_however_many_follow(ending):
    tests = read(contradictory("udp-last-column-empty.csv").replace(",\n", f"{ending}\n"))
    assert [(test["protocol"], round(test["loss"], 5)) for test in tests] == [("udp", 0.01744)] * 2


def test_a_udp_clients_own_csv_rows_are_not_what_arrived():
    own = read(contradictory("iperf2.0.14-client-udp.csv"))[0]
    assert (own["side"], own["loss"]) == ("sender", None)


def lines_with(pattern, text):
    return "".join(line for line in text.splitlines(True) if re.search(pattern, line))


@pytest.mark.parametrize(
    ("name", "kept", "direction"),
    [
        ("contradictory/iperf3-reverse-sum-lines-only.txt", "", None),
        ("iperf3-rev-client.txt", "sender|receiver", None),
        ("iperf3-rev-client.txt", "Connecting|sender|receiver", None),
        ("iperf3-rev-client.txt", "Retr|sender|receiver|Done", None),
        ("iperf3-rev-client.txt", r"^\[", "reverse"),
        ("iperf3-title-client.txt", r"\[", "forward"),
        ("iperf3-rev-server.txt", r"^\[", "reverse"),
        ("iperf3-bidir-client.txt", "sender|receiver", "both"),
        ("iperf2-rev-server.txt", "/sec", None),
    ],
)
def test_the_direction_is_given_only_if_the_lines_that_are_left_show_it(name, kept, direction):
    [test] = read(lines_with(kept, log(name)))
    assert (test["status"], test["direction"]) == ("ok", direction)
    assert any("client or the server" in note for note in test["notes"]) == (direction is None)
