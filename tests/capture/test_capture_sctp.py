import pytest
from captures import ETHERNET, analysed, picked
from scapy.layers.inet import IP
from scapy.layers.l2 import CookedLinux
from scapy.layers.sctp import (
    SCTP,
    SCTPChunkAbort,
    SCTPChunkCookieAck,
    SCTPChunkCookieEcho,
    SCTPChunkData,
    SCTPChunkHeartbeatAck,
    SCTPChunkHeartbeatReq,
    SCTPChunkInit,
    SCTPChunkInitAck,
    SCTPChunkSACK,
    SCTPChunkShutdown,
    SCTPChunkShutdownAck,
    SCTPChunkShutdownComplete,
)

FIRST_TSN = 2**32 - 2


def packet(forward, tag, chunks, network=0):
    step = 1 if forward else -1
    source, target = (f"198.18.{network}.1", f"198.18.{network}.2")[::step]
    sport, dport = (4000, 5000)[::step]
    return ETHERNET / IP(src=source, dst=target) / SCTP(sport=sport, dport=dport, tag=tag) / chunks


def data(index, stream, size):
    return SCTPChunkData(tsn=(FIRST_TSN + index) % 2**32, stream_id=stream, data=bytes(size))


def sack(index, gaps=()):
    cumulative = (FIRST_TSN + index) % 2**32
    return SCTPChunkSACK(cumul_tsn_ack=cumulative, a_rwnd=9000, gap_ack_list=list(gaps))


def a_second_apart(frames):
    for index, frame in enumerate(frames):
        frame.time = index
    return frames


def association():
    frames = [
        packet(True, 0, SCTPChunkInit(init_tag=11)),
        packet(False, 11, SCTPChunkInitAck(init_tag=22)),
        packet(True, 22, data(0, 0, 101) / data(1, 1, 200)),
        packet(True, 22, data(2, 0, 300)),
        packet(True, 22, data(3, 2, 400)),
        packet(False, 11, sack(0, ["2:3"])),
        packet(True, 22, data(1, 1, 200), network=1),
        packet(False, 11, sack(3), network=1),
    ]
    return a_second_apart(frames)


def test_streams_paths_and_retransmissions_across_the_tsn_wrap():
    capture = analysed(association())
    sender, receiver = capture.summary["sctp"]
    picked(
        sender,
        data_chunks=5,
        retransmitted_chunks=1,
        unique_bytes=1001,
        max_outstanding_bytes=1001,
        bytes_by_stream={"0": 401, "1": 200, "2": 400},
        bytes_by_path={"198.18.0.1 > 198.18.0.2": 1001, "198.18.1.1 > 198.18.1.2": 200},
    )
    assert (sender["packets"], receiver["packets"], capture.warnings) == (5, 3, [])
    picked(capture.full_series().iloc[4], outstanding_bytes=900, sack_adjusted_bytes=200)
    assert "SCTP flow 0" in capture.plot().axes[0].get_title("left")


def test_directions_pair_without_a_handshake():
    sender, _ = analysed(association()[2:]).summary["sctp"]
    picked(sender, max_outstanding_bytes=1001, throughput_bps=1001 * 8 / 5)


def test_chunks_beyond_the_snap_length_are_warned_of():
    frames = association()
    frames[2] = type(frames[2])(bytes(frames[2])[:96])
    frames[2].time = 2
    assert "cut off chunks" in analysed(frames).warnings[0]


def test_packets_captured_twice_are_no_retransmissions():
    sender, _ = analysed([frame for frame in association() for _ in "ab"]).summary["sctp"]
    picked(sender, retransmitted_chunks=1, duplicate_packets=4, warnings=["duplicates"])


@pytest.mark.parametrize("link", [ETHERNET, CookedLinux()], ids=["ethernet", "cooked"])
def test_a_whole_association_with_data_both_ways(link):
    frames = [
        packet(True, 0, SCTPChunkInit(init_tag=11)),
        packet(True, 0, SCTPChunkInit(init_tag=11)),
        packet(False, 11, SCTPChunkInitAck(init_tag=22)),
        packet(True, 22, SCTPChunkCookieEcho(cookie=bytes(8))),
        packet(False, 11, SCTPChunkCookieAck()),
        packet(True, 22, data(0, 0, 100)),
        packet(False, 11, sack(0) / data(0, 0, 700)),
        packet(True, 22, SCTPChunkHeartbeatReq()),
        packet(False, 11, SCTPChunkHeartbeatAck()),
        packet(True, 22, SCTPChunkShutdown(cumul_tsn_ack=FIRST_TSN)),  # it acknowledges, too
        packet(False, 11, SCTPChunkShutdownAck()),
        packet(True, 22, SCTPChunkShutdownComplete()),
    ]
    summary = analysed(a_second_apart([link / frame[IP] for frame in frames])).summary
    picked(summary, sctp_packets=12, skipped={}, flows=[], warnings=[])
    client, server = summary["sctp"]
    picked(client, packets=7, unique_bytes=100, max_outstanding_bytes=100, throughput_bps=800)
    picked(server, packets=5, unique_bytes=700, max_outstanding_bytes=700, active_s=3)


@pytest.mark.parametrize("last", [SCTPChunkAbort(TCB=1), SCTPChunkShutdownComplete(TCB=1)])
def test_an_ending_that_reflects_the_peers_tag_is_no_new_flow(last):
    capture = analysed(a_second_apart([*association(), packet(False, 22, last)]))
    assert list(capture.sctp.packets) == [5, 4]


def test_a_sack_of_data_from_before_the_capture_acknowledges_nothing():
    frames = [packet(True, 22, SCTPChunkHeartbeatReq()), packet(False, 11, sack(0))]
    frames += [packet(True, 22, data(1, 0, 500)), packet(False, 11, sack(1))]
    sender, _ = analysed(a_second_apart(frames)).summary["sctp"]
    picked(sender, unique_bytes=500, max_outstanding_bytes=500, throughput_bps=4000)
