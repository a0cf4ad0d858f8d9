"""The tracker, on connections whose right figures can be worked out by hand."""

import pytest
from captures import MSS, Talk, analysed, picked, with_one_loss
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from labctl.capture.response import Rule


def test_outstanding_data_and_its_two_averages():
    talk = Talk().open().send(10, 0).send(12, 1000).ack(20, 1000).ack(30, 2000)
    picked(
        talk.sender(),
        max_outstanding_bytes=2000,
        average_outstanding_bytes=1500,
        weighted_average_outstanding_bytes=(2 * 1000 + 8 * 2000 + 10 * 1000) / 20,
        throughput_bps=approx(2000 * 8 / 0.020),
        max_window_bytes=60000 << 7,
        min_rtt_s=0.010,
        max_rtt_s=0.018,
        at_sender=True,
        warnings=[],
    )


def test_a_fast_recovery():
    capture = with_one_loss().analysed()
    picked(
        capture.summary["flows"][0],
        payload_bytes=11000,
        unique_bytes=10000,
        retransmitted_packets=1,
        rtt_samples=1,  # the last ACK answers a retransmission
        recovery_limited=approx(10 / 21),
    )
    (loss,) = capture.summary["losses"]
    picked(loss, time_s=0.021, kind="fast recovery", window_before_bytes=10000, recovery_s=0.010)
    resent = capture.full_series().dropna(subset="resent_byte").iloc[0]
    picked(resent, resent_byte=2000, outstanding_bytes=8000, sack_adjusted_bytes=1000)


def test_a_timeout_and_a_tail_probe():
    timed_out = Talk().open().burst(10, 0, 8).send(310, 0).ack(320, 1000).burst(320, 1000, 2)
    (loss,) = timed_out.ack(330, 8000).analysed().summary["losses"]
    picked(loss, kind="timeout", window_before_bytes=8000, window_after_bytes=1000)
    picked(loss, retransmitted_packets=3, recovery_s=0.020)
    probed = Talk().open().burst(10, 0, 3).send(35, 2000).ack(45, 3000)
    assert list(probed.analysed().losses.kind) == ["tail probe"]


def test_a_lost_retransmission_makes_the_episode_a_timeout():
    talk = with_one_loss()
    del talk.packets[-1]
    picked(talk.send(250, 2000).ack(260, 10000).sender(), loss_episodes=1, timeouts=1)


def test_decrease_and_growth_beside_the_algorithms():
    talk, sent = Talk().open().burst(10, 0, 40), 40 * MSS
    talk.ack(20, 0, sack=(1000, sent)).send(20, 0)
    for trip, segments in enumerate([*range(21, 29), *[28] * 9]):
        talk.ack(30 + 10 * trip, sent).burst(30 + 10 * trip, sent, segments)
        sent += segments * MSS
    flow = talk.analysed(algorithm="Reno").summary["flows"][0]
    picked(flow, decrease=0.5, expected_decrease=0.5, growth_segments=1, expected_growth_segments=1)
    assert talk.analysed(algorithm="scalable").flows.expected_decrease[0] == 1 / 8


@pytest.mark.parametrize(("window", "a", "b"), [(38, 1, 0.5), (118, 2, 0.44), (1058, 8, 0.33)])
def test_highspeed_follows_the_table_of_rfc_3649(window, a, b):
    rule = Rule("highspeed")
    assert (round(rule.growth(window)), round(rule.decrease(window), 2)) == (a, b)


def test_what_limits_the_sender():
    talk = Talk().open(scale=0).burst(10, 0, 2).ack(20, 2000, window=4000).burst(20, 2000, 4)
    talk.ack(40, 6000).send(100, 6000, 10, "PA").ack(110, 6010)
    picked(
        talk.sender(),
        congestion_window_limited=approx(0.1),
        receive_window_limited=approx(0.2),
        sender_limited=approx(0.7),
    )


@given(st.integers(0, 2**32 - 1) | st.integers(2**32 - 10001, 2**32 - 1))
@settings(max_examples=15)
def test_the_initial_sequence_number_changes_nothing(isn):
    first, second = with_one_loss().analysed(), with_one_loss(isn=isn).analysed()
    assert first.summary == second.summary
    assert first.series.equals(second.series)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 40), st.integers(2, 9)), max_size=25))
@settings(max_examples=40)
def test_any_order_of_data_and_acks_agrees_with_counting_each_byte(events):
    talk, seen = Talk(isn=2**32 - 20).open(), set()
    highest = acked = most = resent = 0
    for step, (is_data, start, length) in enumerate(events):
        if is_data:
            talk.send(20 + step, start, length)
            resent += not seen.isdisjoint(range(start, start + length))
            seen.update(range(start, start + length))
            highest = max(highest, start + length)
        else:
            talk.ack(20 + step, start)
            acked = max(acked, start)
        most = max(most, highest - acked)
    wanted = {"unique_bytes": len(seen), "max_outstanding_bytes": most}
    picked(talk.sender(), retransmitted_packets=resent, **wanted)


class TestWhereTcptraceIsWrong:
    def test_several_wraps(self):
        talk = Talk().open()
        for step in range(1, 13):
            start = step << 30
            talk.ack(20 * step, start).send(20 * step, start).ack(20 * step + 10, start + MSS)
        picked(talk.sender(), max_outstanding_bytes=MSS, retransmitted_packets=0)

    def test_a_fast_link_has_a_weighted_average_a_rate_and_an_rtt(self):
        talk = Talk().open(rtt=0.002).send(1, 0, 9000).ack(1.002, 9000)
        picked(talk.sender(), weighted_average_outstanding_bytes=9000, min_rtt_s=2e-6)
        picked(talk.sender(), throughput_bps=approx(36e9))

    def test_idle_time_counts_as_empty_and_splits_nothing(self):
        talk = Talk().open().send(10, 0).ack(20, 1000).send(600_000, 1000).ack(600_010, 2000)
        sender, _ = talk.analysed().summary["flows"]
        assert sender["weighted_average_outstanding_bytes"] == approx(1000 * 20 / 600_000)

    def test_an_old_ack_moves_nothing_back(self):
        talk = Talk().open().burst(10, 0, 2).ack(20, 2000).ack(21, 1000).burst(22, 2000, 2)
        assert talk.sender()["max_outstanding_bytes"] == 2000

    def test_data_in_a_syn(self):
        talk = Talk().syn(0, payload=300).ack(10, 300)
        picked(talk.sender(), unique_bytes=300, max_outstanding_bytes=300)

    def test_repeated_syn_fin_and_keep_alives_are_no_losses(self):
        talk = Talk().syn(0).open(1000).send(1010, 0).ack(1020, 1000).send(9000, 999, 0)
        talk.send(9500, 1000, 0, "FA").send(9900, 1000, 0, "FA").ack(9910, 1001)
        picked(talk.sender(), retransmitted_packets=0, max_outstanding_bytes=1000, missing_bytes=0)
        with_a_byte = Talk().open().send(9000, -1, 1).send(9001, 0).ack(9010, 1000)
        picked(with_a_byte.sender(), keep_alives=1, unique_bytes=1000, retransmitted_packets=0)
        picked(with_a_byte.send(20000, 999, 1).sender(), keep_alives=2, loss_episodes=0)

    def test_data_after_a_zero_window_is_data(self):
        talk = Talk().open().send(10, 0).ack(20, 1000, window=0).burst(30, 1000, 2)
        picked(talk.sender(), unique_bytes=3000, max_outstanding_bytes=2000, zero_windows=1)

    @pytest.mark.parametrize("how", [{}, {"numbered": False}, {"version": 6}])
    def test_frames_captured_twice(self, how):
        frames = with_one_loss(**how).framed()
        capture = analysed([frame for frame in frames for _ in "ab"])
        picked(capture.summary["flows"][0], retransmitted_packets=1, duplicate_packets=13)
        assert "captured twice" in capture.warnings[0]

    def test_downstream_of_the_loss(self):
        def received(late_ms):
            talk = Talk().open(rtt=0.1, upstream=30).send(31, 0).send(32, 2000).send(late_ms, 1000)
            return talk.ack(70, 3000).sender()

        picked(received(63), upstream_retransmissions=1, reordered_packets=0, loss_episodes=1)
        picked(received(33), upstream_retransmissions=0, reordered_packets=1, loss_episodes=0)
        assert received(63)["warnings"] == ["not-at-sender"]


def test_reused_ports_are_new_connections():
    frames = []
    for start_ms, isn in ((0, 5000), (100, 4000), (200, 4000)):
        talk = Talk(isn).open(start_ms).send(start_ms + 10, 0, 500, "FA").ack(start_ms + 20, 501)
        frames += talk.framed()
    frames += Talk(3 << 30).send(300, 0, 500).framed()
    senders = analysed(frames).flows.query("sport == 40000")
    assert list(senders.occurrence) == [1, 2, 3, 4]
    assert list(senders.unique_bytes) == [500] * 4


def test_what_the_capture_lacks_is_unknown_and_said():
    late = Talk().send(0, 5000).ack(10, 6000).sender()
    picked(late, max_window_bytes=None, max_outstanding_bytes=1000, warnings=["window-scale"])
    picked(Talk().burst(0, 0, 5).sender(), max_outstanding_bytes=None, warnings=["one-way"])
    holed = Talk().open().send(10, 0).send(10, 2000).ack(20, 3000).sender()
    picked(holed, missing_bytes=1000, unique_bytes=2000, warnings=["drops"])
    picked(Talk().open().send(10, 0, 8000).ack(20, 8000).sender(), warnings=["offload"])


def test_a_resend_with_its_old_ip_number_is_no_duplicate():
    talk = Talk().open().send(10, 0).send(310, 0).ack(320, 1000)
    talk.packets[-2].id = talk.packets[-3].id
    picked(talk.sender(), retransmitted_packets=1, duplicate_packets=0, timeouts=1)


def test_interleaved_and_slow_copies_without_ip_numbers():
    bridged = Talk(version=6).open().burst(10, 0, 2).burst(10.01, 0, 2).ack(20, 2000)
    picked(bridged.sender(), retransmitted_packets=0, duplicate_packets=2)
    mirrored = Talk(numbered=False).syn(0).open(1).send(20, 0).send(21, 0).ack(30, 1000)
    picked(mirrored.sender(), retransmitted_packets=0, duplicate_packets=2)
    lan = Talk(version=6).open(rtt=0.1).send(1, 0).send(1.2, 0).ack(1.3, 1000)
    picked(lan.sender(), retransmitted_packets=1, duplicate_packets=0)


def test_stray_segments_and_missing_acks():
    def begun():
        return Talk().open(scale=0).send(10, 0).ack(20, 1000)

    picked(begun().send(30, 9 * 10**8, 30, "RA").sender(), max_outstanding_bytes=1000, warnings=[])
    assert begun().send(30, 10**9, 1).sender()["warnings"] == ["beyond-window"]
    assert begun().burst(30, 1000, 70).sender()["warnings"] == ["beyond-window"]


def test_three_duplicate_acks_mean_fast_recovery_however_slow_the_path():
    talk = Talk().burst(0, 0, 10).ack(600, 0).ack(900, 0).ack(1200, 0).ack(1500, 0).send(1800, 0)
    picked(talk.sender(), loss_episodes=1, timeouts=0)


def test_a_lan_receiver_is_not_the_sender():
    talk = Talk().open(rtt=0.02, upstream=0.9).burst(1, 0, 2).ack(1.02, 2000)
    assert talk.sender()["at_sender"] is False


def test_a_capture_that_begins_with_a_retransmission_lacks_nothing():
    talk = Talk().send(0, 0).send(1, 50000).ack(10, 51000).send(10, 51000).ack(20, 52000)
    assert talk.sender()["missing_bytes"] == 0


def test_no_rtt_comes_from_any_part_of_a_coalesced_resend():
    talk = Talk().open().burst(10, 0, 2).send(310, 0, 2000).ack(320, 1000).ack(320, 2000)
    assert talk.sender()["rtt_samples"] == 0


@pytest.mark.parametrize(("own", "sent", "size"), [(990, 1000, 1000), (300, 900, 300)])
def test_the_segment_size_when_the_ends_announce_different_ones(own, sent, size):
    talk = Talk().open().send(10, 0, sent).ack(20, sent)
    talk.packets[0].payload.options = [("MSS", own), ("WScale", 0)]
    picked(talk.sender(), segment_bytes=size, offloaded_packets=int(sent > size))
