"""ECN in captures."""

import subprocess

import pytest
from captures import MSS, Talk
from lab_runs import measure, raw
from support import write

import labctl

COUNTS = ("ecn_capable_packets", "ecn_marked_packets", "ecn_echoes", "ecn_reductions")


def marked_talk(version, answer):
    talk = Talk(version=version).open().burst(20, 0, 3).ack(30, MSS).ack(31, 3 * MSS)
    talk.send(32, 3 * MSS, flags="AC").ack(42, 4 * MSS)
    syn, syn_ack, _, *data, _, echo, last, _ = talk.packets
    syn["TCP"].flags, syn_ack["TCP"].flags, echo["TCP"].flags = "SEC", answer, "AE"
    for packet, bits in zip([*data, last], (2, 3, 1, 0), strict=True):
        setattr(packet, "tos" if version == 4 else "tc", 0xB8 | bits)
    return talk.sender()


@pytest.mark.parametrize("version", [4, 6])
def test_marks_echoes_and_reductions_are_counted_and_the_handshakes_flags_are_not(version):
    flow = marked_talk(version, answer="SAE")
    assert [flow[name] for name in COUNTS] == [3, 1, 1, 1]


def test_the_flags_of_accurate_ecn_are_not_taken_for_echoes():
    flow = marked_talk(4, answer="SAC")
    assert [flow[name] for name in COUNTS] == [3, 1, None, None]


@pytest.mark.lab
def test_a_trials_echoes_are_those_that_tshark_finds_and_are_drawn():
    experiment = """\
duration: 4s
path: {rate: 10Mbit, rtt: 20ms, queue: fq_codel}
flows: [{from: a, to: b, algorithm: reno, ecn: true}]
capture: all
"""
    file = raw(measure(write(experiment)), 1, "a") / "capture.pcap"
    capture = labctl.analyze(file)
    flow = capture.summary["flows"][0]
    for name, flag in (("ecn_echoes", "ece"), ("ecn_reductions", "cwr")):
        wanted = f"tcp.flags.{flag} == 1 && tcp.flags.syn == 0"
        listed = subprocess.check_output(["tshark", "-r", file, "-Y", wanted], text=True)
        assert flow[name] == len(listed.splitlines()) > 3
    legend = capture.plot().axes[0].get_legend_handles_labels()[1]
    assert f"ECN echoes ({flow['ecn_echoes']} ACKs)" in legend
