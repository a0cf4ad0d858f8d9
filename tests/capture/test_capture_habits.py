"""What old stacks, applications and capturing hosts do. Each figure follows from the traffic."""

import pytest
from captures import ETHERNET, MSS, Talk, analysed, picked, with_one_loss
from pytest import approx
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import IP, TCP
from scapy.layers.l2 import Dot1AD, Dot1Q
from scapy.layers.ppp import PPP, PPPoE


def cut(frame, kept_bytes, wire_bytes=None):
    short = type(frame)(bytes(frame)[:kept_bytes])
    short.time, short.wirelen = frame.time, wire_bytes or len(frame)
    return short


@pytest.mark.parametrize("refusing", [[0], [1], [0, 1]], ids=["client", "server", "both"])
def test_windows_are_scaled_only_if_both_ends_offer_it(refusing):
    talk = Talk().open(scale=7).send(10, 0).ack(20, 1000, window=9000)
    for index in refusing:
        talk.packets[index][TCP].options = [("MSS", MSS)]
    picked(talk.sender(), max_window_bytes=9000, warnings=[])


def test_a_handshake_without_options():
    talk = Talk().open().send(10, 0, 512).send(10, 512, 512).ack(20, 1024, window=9000)
    for packet in talk.packets:
        packet[TCP].options = []
    picked(talk.sender(), segment_bytes=512, max_window_bytes=9000, offloaded_packets=0)


def test_a_snap_length_that_leaves_no_options():
    capture = analysed([cut(frame, 54) for frame in with_one_loss().framed()])
    flow = capture.summary["flows"][0]
    picked(flow, payload_bytes=11000, retransmitted_packets=1, max_outstanding_bytes=10000)
    picked(flow, max_window_bytes=None, loss_episodes=1, timeouts=0, warnings=["window-scale"])


def test_sack_blocks_beyond_the_snap_length_are_warned_of():
    talk = Talk().open().burst(10, 0, 5).ack(20, 0, sack=(3000, 4000, 1000, 2000))
    frames = talk.framed()
    flow = analysed([*frames[:-1], cut(frames[-1], 54)]).summary["flows"][0]
    picked(flow, cut_sack_packets=1, warnings=["sack"])


def test_payloads_that_were_stripped_with_the_frames_length():
    frames = with_one_loss().framed()
    stripped = [cut(frame, 54, 54) if frame[TCP].payload else frame for frame in frames]
    flow = analysed(stripped).summary["flows"][0]
    picked(flow, payload_bytes=11000, unique_bytes=10000, max_outstanding_bytes=10000)


def test_two_losses_in_one_window_without_sack():
    talk = Talk().open().burst(10, 0, 10)
    for _ in range(7):
        talk.ack(20, 2000)
    # Duplicate ACKs let new data out, which is no growth of the window.
    talk.burst(20, 10000, 2).send(21, 2000).ack(31, 5000).send(31, 5000).ack(41, 12000)
    capture = talk.analysed()
    picked(capture.summary["flows"][0], unique_bytes=12000, retransmitted_packets=2)
    (loss,) = capture.summary["losses"]
    picked(loss, kind="fast recovery", window_before_bytes=10000, recovery_s=0.020)


def test_probes_of_a_closed_window_are_no_losses():
    talk = Talk().open(scale=0).send(10, 0).ack(20, 1000, window=0)
    for ms in (500, 1500, 3500):
        talk.send(ms, 1000, 1).ack(ms + 10, 1000, window=0)
    talk.ack(4000, 1001, window=8000).send(4000, 1001).ack(4010, 2001)
    flow = talk.sender()
    picked(flow, unique_bytes=2001, retransmitted_packets=2, retransmitted_bytes=2)
    picked(flow, loss_episodes=0, keep_alives=0, max_outstanding_bytes=1000)
    assert flow["receive_window_limited"] == approx(3980 / 4000)


def test_only_the_senders_frames_captured_twice():
    frames = Talk().open().burst(10, 0, 6).ack(20, 6000).framed()
    shown = [frame for frame in frames for _ in range(2 if frame[TCP].dport == 5001 else 1)]
    sender, receiver = analysed(shown).summary["flows"]
    picked(sender, packets=16, duplicate_packets=8, payload_bytes=12000, unique_bytes=6000)
    picked(sender, retransmitted_packets=0, loss_episodes=0, max_outstanding_bytes=6000)
    picked(receiver, packets=2, duplicate_packets=0)


@pytest.mark.parametrize(("lag_ms", "copies", "resends"), [(100, 1, 0), (300, 0, 1)])
def test_a_frame_one_hop_older_is_a_copy_unless_it_comes_late(lag_ms, copies, resends):
    talk = Talk(numbered=False).open().send(10, 0).send(10 + lag_ms, 0).ack(400, 1000)
    talk.packets[-2].ttl -= 1
    picked(talk.sender(), duplicate_packets=copies, retransmitted_packets=resends)


def test_without_ip_numbers_equal_syns_and_acks_are_tcps_own():
    talk = Talk(numbered=False).syn(0).open(1000).burst(1010, 0, 5)
    for _ in range(4):
        talk.ack(1020, 1000)
    sender, receiver = talk.send(1400, 1000).analysed().summary["flows"]
    picked(sender, duplicate_packets=0, loss_episodes=1, timeouts=0)
    picked(receiver, duplicate_packets=0)


def test_the_peers_own_data_is_no_duplicate_ack():
    talk = Talk().open().burst(10, 0, 2)
    for index in range(4):
        talk.answer(20, index * MSS, MSS, acked=0)
    picked(talk.send(400, 0).sender(), loss_episodes=1, timeouts=1)


def test_growth_is_measured_only_until_the_receive_window_is_full():
    talk, sent = Talk().open(scale=0).burst(10, 0, 8), 8 * MSS
    talk.ack(20, 0, sack=(1000, sent)).send(20, 0)
    # The fifth round trip fills the window. Then the receiver opens it, and the sender leaps.
    for trip, segments in enumerate([4, 5, 6, 7, 8, 12, 16, 20, 24]):
        talk.ack(30 + 10 * trip, sent, window=8000 if trip < 5 else 60000)
        talk.burst(30 + 10 * trip, sent, segments)
        sent += segments * MSS
    (loss,) = talk.analysed().summary["losses"]
    picked(loss, growth_segments=1, growth_window_bytes=5500)


def test_the_same_ports_again_and_again_and_then_from_the_other_end():
    frames = []
    for index in range(1, 13):
        talk, ms = Talk(isn=index * 10**6).open(100 * index), 100 * index + 10
        frames += talk.send(ms, 0, 10 * index, "FA").ack(ms + 10, 10 * index + 1).framed()
    frames += Talk().answer(2000, 5 * 10**8, 77, acked=0, flags="S").framed()
    flows = analysed(frames).flows
    assert list(flows.query("sport == 40000").unique_bytes) == list(range(10, 130, 10))
    assert list(flows.query("sport == 5001").occurrence) == list(range(1, 14))
    assert list(flows.query("sport == 5001").unique_bytes) == [0] * 12 + [77]


def test_a_request_and_its_answer_are_measured_apart():
    talk = Talk().open().send(10, 0, 200, "PA")
    talk.answer(20, 0, 1000, acked=200).answer(20, 1000, 700, acked=200, flags="FPA")
    talk.send(21, 200, 0, "FA", acked=1701).answer(31, 1701, 0, acked=201)
    client, server = talk.analysed().summary["flows"]
    picked(client, packets=4, data_packets=1, unique_bytes=200, max_outstanding_bytes=200)
    picked(server, packets=4, data_packets=2, unique_bytes=1700, max_outstanding_bytes=1700)
    picked(client, acked_bytes=200, missing_bytes=0, retransmitted_packets=0)
    picked(server, acked_bytes=1700, missing_bytes=0, retransmitted_packets=0)


def test_fast_open_with_its_cookie():
    talk = Talk().syn(0, payload=80)
    talk.packets[0][TCP].options = [("TFO", (1, 2)), ("MSS", MSS), ("WScale", 0)]
    talk.answer(10, -1, 0, acked=80, flags="SA").answer(11, 0, 600, acked=80)
    client, server = talk.send(11, 80, 0, acked=600).analysed().summary["flows"]
    picked(client, unique_bytes=80, acked_bytes=80, max_outstanding_bytes=80, missing_bytes=0)
    picked(server, unique_bytes=600, acked_bytes=600, retransmitted_packets=0)


def test_many_connections_at_once_that_began_before_the_capture():
    frames = []
    for index in range(1, 9):
        talk = Talk(isn=index << 28, port=40000 + index)
        for segment in range(index):
            talk.send(segment, segment * MSS)
        frames += talk.ack(20, index * MSS).framed()
    capture = analysed(sorted(frames, key=lambda frame: frame.time))
    senders = capture.flows.query("dport == 5001")
    assert list(senders.sport) == list(range(40001, 40009))
    assert list(senders.max_outstanding_bytes) == list(range(1000, 9000, 1000))
    (warning,) = capture.warnings
    assert warning.startswith("flows 0, 1, 2, 3, 4 and 3 more: the window scale is unknown")


def test_each_frame_has_its_own_link_headers():
    links = [ETHERNET, ETHERNET / Dot1Q(vlan=7), ETHERNET / MPLS()]
    frames = [Talk(port=40000 + n).burst(0, 0, n + 1).framed(link) for n, link in enumerate(links)]
    capture = analysed([frame for talk in frames for frame in talk])
    assert list(capture.flows.unique_bytes) == [1000, 2000, 3000]


def test_padding_that_the_ip_length_covers_and_pppoe_does_not_is_no_data():
    (frame,) = Talk().send(0, 0, 6).framed(ETHERNET / Dot1AD() / Dot1Q() / PPPoE(len=42) / PPP())
    assert len(frame[IP]) == 46
    picked(analysed([frame]).summary["flows"][0], packets=1, data_packets=0, payload_bytes=0)
