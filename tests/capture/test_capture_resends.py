"""What only looks like a retransmission, and retransmissions that were needless."""

from decimal import Decimal

import pytest
from captures import FILES, MSS, Talk, analysed, picked, with_one_loss
from scapy.layers.inet import TCP

import labctl


def test_a_real_capture_of_frames_whole_and_in_segments():
    flow = labctl.analyze(FILES / "any-interface-bridge-gso.pcap.gz").summary["flows"][0]
    picked(flow, unique_bytes=1_000_000, retransmitted_packets=32, loss_episodes=3)


class Offloaded(Talk):
    """Shows each frame of data whole and in segments, as two interfaces of one host do."""

    def __init__(self, views=("whole", "split"), lag_ms=0.02, stamped=False, **talk):
        super().__init__(**talk)
        self.views, self.lag_ms, self.stamped = views, lag_ms, stamped
        self.next_id = 100

    def frame(self, ms, start, length):
        for order, view in enumerate(self.views):
            size = length if view == "whole" else MSS
            for index, offset in enumerate(range(0, length, size)):
                time = ms + order * self.lag_ms + index * 0.002
                self.send(time, start + offset, min(size, length - offset))
                if self.version == 4:
                    self.packets[-1].id = (self.next_id + index) * self.numbered
                if self.stamped:
                    self.packets[-1][TCP].options = [("Timestamp", (1 + int(ms), 0))]
        self.next_id += -(-length // MSS)
        return self


@pytest.mark.parametrize("sender", [{}, {"numbered": False}, {"version": 6}])
@pytest.mark.parametrize("views", ["whole split", "split whole", "whole split split"])
@pytest.mark.parametrize(
    ("rtt", "how"), [(10, {}), (0.01, {}), (0.01, {"lag_ms": 12, "stamped": True})]
)
def test_a_frame_whole_and_in_segments_is_sent_once(sender, views, rtt, how):
    talk = Offloaded(views.split(), **how, **sender).open(rtt=rtt)
    talk.frame(20, 0, 4500).frame(50, 4500, 3000).ack(80, 1000, sack=(3000, 7500))
    talk.frame(81, 1000, 2000).ack(110, 7500)
    capture = talk.analysed()
    flow = capture.summary["flows"][0]
    picked(flow, unique_bytes=7500, retransmitted_packets=2, retransmitted_bytes=2000)
    assert list(capture.losses.retransmitted_packets) == [2]


def test_a_whole_frame_makes_up_for_segments_that_the_capture_missed():
    talk = Offloaded(["split", "whole"]).open().frame(20, 0, 4000).ack(30, 4000)
    del talk.packets[6], talk.packets[4]
    picked(talk.sender(), unique_bytes=4000, missing_bytes=0, retransmitted_packets=0)


@pytest.mark.parametrize("sender", [{}, {"version": 6}])
def test_a_quick_resend_of_part_of_a_frame_is_a_resend(sender):
    talk = Offloaded(["whole"], stamped=True, **sender).open(rtt=0.1).frame(1, 0, 5000)
    talk.ack(1.1, 1000, sack=(2000, 5000)).frame(1.12, 1000, 1000).ack(1.22, 5000)
    picked(talk.sender(), retransmitted_packets=1, duplicate_packets=0)


def test_a_real_needless_resend_in_words_tables_and_plots(cli):
    capture = labctl.analyze(FILES / "spurious-retransmission-dsack.pcap")
    flow = capture.summary["flows"][0]
    picked(flow, retransmitted_packets=1, needless_retransmissions=1)
    picked(flow, loss_episodes=0, needless_episodes=1)
    assert list(capture.losses.needless) == [True]
    assert "1 shown by DSACK to be needless" in cli("analyze", capture.path).stdout
    marked = capture.full_series().dropna(subset="needless_byte")
    assert marked[["time_s", "needless_byte"]].to_numpy().tolist() == [[0.04145, 0]]
    labels = [line.get_label() for line in capture.plot().axes[0].lines]
    assert "Needless resending (1)" in labels
    assert not any(label.startswith("Loss") for label in labels)
    assert capture.plot("sequence").axes[0].lines[-1].get_label() == "Needless, by DSACK"


def resent_twice(**talk):
    return Talk(**talk).open().burst(10, 0, 3).send(310, 0).send(910, 0).ack(920, 3000)


@pytest.mark.parametrize("isn", [7000, 2**32 - 500])
def test_each_dsack_clears_one_resend(isn):
    once = resent_twice(isn=isn).ack(921, 3000, sack=(0, 1000))
    picked(once.sender(), needless_retransmissions=1, loss_episodes=1, timeouts=1)
    twice = once.ack(922, 3000, sack=(0, 1000))
    picked(twice.sender(), needless_retransmissions=2, loss_episodes=0, needless_episodes=1)


def test_a_dsack_captured_twice_counts_once():
    frames = resent_twice().ack(921, 3000, sack=(0, 1000)).ack(921, 3000, window=9).framed()
    copy = frames[-2].copy()
    copy.time += Decimal("0.0001")
    picked(analysed([*frames, copy]).summary["flows"][0], needless_retransmissions=1)


@pytest.mark.parametrize(("lag_ms", "needless"), [(0.1, 1), (5, 2)])
def test_without_ip_numbers_only_time_tells_a_second_dsack_from_a_copy(lag_ms, needless):
    talk = resent_twice(numbered=False).ack(921, 3000, sack=(0, 1000)).ack(921, 3000, window=9)
    talk.ack(921 + lag_ms, 3000, sack=(0, 1000))
    picked(talk.sender(), needless_retransmissions=needless)


def test_a_resend_of_acknowledged_data_is_needless_and_no_episode():
    talk = Talk().open().send(10, 0).ack(20, 1000).send(310, 0).ack(320, 1000, sack=(0, 1000))
    picked(talk.sender(), needless_retransmissions=1, loss_episodes=0, needless_episodes=0)


def test_a_dsack_above_the_ack_lies_inside_the_second_block():
    talk = Talk().open().burst(10, 0, 5).ack(20, 0, sack=(2000, 5000)).burst(21, 0, 2)
    talk.ack(22, 0, sack=(1000, 5000)).ack(31, 0, sack=(1000, 2000, 1000, 5000)).ack(32, 5000)
    (loss,) = talk.analysed().summary["losses"]
    picked(loss, retransmitted_packets=2, needless_retransmissions=1, needless=False)


def test_neither_a_plain_sack_nor_a_dsack_of_other_data_clears_a_resend():
    talk = with_one_loss().ack(32, 10000, sack=(5000, 6000))
    picked(talk.sender(), needless_retransmissions=0, loss_episodes=1)
    assert Talk().send(0, 0).send(300, 0).sender()["needless_retransmissions"] is None


@pytest.mark.parametrize(("views", "packets"), [("whole", 1), ("whole split", 2)])
def test_an_offloaded_resend_is_needless_once_all_of_it_is_reported(views, packets):
    talk = Offloaded(views.split()).open().frame(10, 0, 3000).frame(310, 0, 2000).ack(311, 3000)
    picked(talk.ack(320, 3000, sack=(0, 1000)).sender(), needless_episodes=0)
    flow = talk.ack(321, 3000, sack=(1000, 2000)).sender()
    picked(flow, retransmitted_packets=packets, needless_retransmissions=packets, loss_episodes=0)
