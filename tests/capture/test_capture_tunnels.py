"""The same connection inside every tunnel, and in several at once."""

import struct
import subprocess

import pytest
from captures import ETHERNET, FILES, analysed, picked, with_one_loss
from scapy.layers.inet import IP, UDP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrFragment, fragment6
from scapy.layers.l2 import GRE, Dot1Q
from scapy.layers.sctp import SCTP, SCTPChunkData
from scapy.layers.vxlan import VXLAN

import labctl

OUTER = {4: IP(src="198.19.0.1", dst="198.19.0.2"), 6: IPv6(src="2001:2::a", dst="2001:2::b")}
BETWEEN = {4: "between 198.19.0.1 and 198.19.0.2", 6: "between 2001:2::a and 2001:2::b"}


def udp(port):
    return UDP(sport=50000, dport=port)


def vxlan(packet, network=7, port=4789):
    return udp(port) / VXLAN(flags=8, vni=network) / ETHERNET / packet


def geneve(packet, options=b""):
    header = struct.pack(">BBHI", len(options) // 4, 0, 0x6558, 7 << 8)
    return udp(6081) / (header + options + bytes(ETHERNET / packet))


def erspan_2(packet):
    header = struct.pack(">HHI", 0x1000, 7, 0)
    return GRE(proto=0x88BE, seqnum_present=1) / (header + bytes(ETHERNET / Dot1Q() / packet))


def erspan_3(content, flags=0):
    header = struct.pack(">HHIHH", 0x2000, 7, 0, 0, flags)
    return GRE(proto=0x22EB, seqnum_present=1) / (header + content)


TUNNELS = {
    "vxlan": ("VXLAN 7", vxlan),
    "vxlan on Linux's port": ("VXLAN 7", lambda p: vxlan(p, port=8472)),
    "vxlan-gpe": (
        "VXLAN 7",
        lambda p: udp(4790) / (struct.pack(">BxxBI", 12, p.version // 3, 7 << 8) + bytes(p)),
    ),
    "geneve": ("Geneve 7", geneve),
    "geneve with options": ("Geneve 7", lambda p: geneve(p, b"\1\2\3\1" + bytes(4))),
    "gre": ("GRE", lambda p: GRE() / p),
    "gre with every field": (
        "GRE 7",
        lambda p: GRE(chksum_present=1, key_present=1, seqnum_present=1, key=7) / p,
    ),
    "gretap": ("GRE", lambda p: GRE(proto=0x6558) / ETHERNET / p),
    "erspan I": ("ERSPAN", lambda p: GRE(proto=0x88BE) / bytes(ETHERNET / p)),
    "erspan II": ("ERSPAN 7", erspan_2),
    "erspan III": ("ERSPAN 7", lambda p: erspan_3(bytes(ETHERNET / p))),
    "erspan III, subheader": ("ERSPAN 7", lambda p: erspan_3(bytes(8) + bytes(ETHERNET / p), 1)),
    "erspan III, bare IP": ("ERSPAN 7", lambda p: erspan_3(bytes(p), 2 << 10)),
    "ip in ip": ("IP in IP", lambda p: p),
}


def tunnelled(wrap, outer=OUTER[4], **talk):
    frames = []
    for packet in with_one_loss(**talk).packets:
        frames.append(ETHERNET / outer / wrap(packet))
        frames[-1].time = packet.time
    return frames


def merged(*captures):
    return sorted((frame for frames in captures for frame in frames), key=lambda frame: frame.time)


def assert_whole(flow):
    picked(flow, unique_bytes=10000, acked_bytes=10000, retransmitted_packets=1, loss_episodes=1)


@pytest.mark.parametrize(("outer", "inner"), [(4, 6), (6, 4)])
@pytest.mark.parametrize("kind", TUNNELS)
def test_a_tunnel_changes_no_figure(kind, outer, inner):
    name, wrap = TUNNELS[kind]
    wanted = with_one_loss(version=inner).analysed().summary
    for flow in wanted["flows"]:
        flow["tunnel"] = f"{name} {BETWEEN[outer]}"
    assert analysed(tunnelled(wrap, OUTER[outer], version=inner)).summary == wanted


def test_tshark_finds_the_same_segment_in_each_of_those():
    # tshark takes all that ERSPAN III carries for Ethernet.
    kinds = [kind for kind in TUNNELS if "bare IP" not in kind]
    analysed([tunnelled(TUNNELS[kind][1])[3] for kind in kinds])
    command = ["tshark", "-nr", "built.pcap", "-d", "udp.port==8472,vxlan", "-Tfields", "-etcp.len"]
    assert subprocess.check_output(command, text=True).split() == ["1000"] * len(kinds)


@pytest.mark.parametrize(
    ("name", "packets", "size", "resent"), [("vxlan", 194, 177_546, 25), ("gre", 200, 191_352, 29)]
)
def test_real_tunnels(cli, name, packets, size, resent):
    capture = labctl.analyze(FILES / f"{name}.pcap.gz")
    picked(capture.summary, tcp_packets=packets, warnings=[])
    picked(capture.summary["flows"][0], payload_bytes=size, retransmitted_packets=resent)
    assert f"tunnel       {name.upper()}" in cli("analyze", capture.path).stdout


def test_tunnels_nest_four_deep():
    def nested(depth):
        def wrap(packet):
            for _ in range(depth - 1):
                packet = OUTER[6] / IPv6ExtHdrDestOpt() / GRE() / packet
            return vxlan(packet)

        return analysed(tunnelled(wrap)).summary

    flow = nested(4)["flows"][0]
    assert_whole(flow)
    assert flow["tunnel"] == f"GRE {BETWEEN[6]}, inside " * 3 + f"VXLAN 7 {BETWEEN[4]}"
    picked(nested(5), flows=[], skipped={"over 4 tunnels deep": 23}, unread_packets=23)


@pytest.mark.parametrize(
    "other",
    [
        tunnelled(lambda packet: vxlan(packet, network=8)),
        tunnelled(vxlan, IP(src="198.19.0.1", dst="198.19.0.3")),
        with_one_loss().framed(),
    ],
    ids=["another network", "another host", "no tunnel"],
)
def test_the_same_addresses_elsewhere_are_other_flows(other):
    capture = analysed(merged(tunnelled(vxlan), other))
    first, second = (flow for flow in capture.summary["flows"] if flow["data_packets"])
    for flow in (first, second):
        assert_whole(flow)
        picked(flow, occurrence=1, duplicate_packets=0, warnings=["same-addresses"])
    assert first["tunnel"] != second["tunnel"]
    assert "do not add them up" in capture.warnings[0]


def test_each_direction_may_have_a_tunnel_of_its_own():
    def keyed(there, back):
        return lambda p: GRE(key_present=1, key=there if p.dport == 5001 else back) / p

    frames = merged(tunnelled(keyed(1, 2)), tunnelled(keyed(3, 4), isn=2**31))
    flows = analysed(frames).summary["flows"]
    assert [flow["tunnel"][:5] for flow in flows] == ["GRE 1", "GRE 3", "GRE 2", "GRE 4"]
    assert_whole(flows[0])
    assert_whole(flows[1])


@pytest.mark.parametrize("version", [4, 6])
def test_a_tunnel_packet_in_fragments_is_read_from_its_first(version):
    outer = OUTER[4] if version == 4 else OUTER[6] / IPv6ExtHdrFragment()
    frames = []
    for whole in tunnelled(erspan_2, outer):
        for piece in (fragment if version == 4 else fragment6)(whole, 800):
            piece.time = whole.time
            frames.append(piece)
    found = analysed(frames).summary
    assert_whole(found["flows"][0])
    picked(found, skipped={"later fragment of a tunnel's packet": 11}, warnings=[])


def test_a_mirror_that_truncates_loses_no_bytes():
    frames = tunnelled(lambda packet: erspan_3(bytes(ETHERNET / packet)[:96]))
    assert_whole(analysed(frames).summary["flows"][0])


def test_sctp_in_a_tunnel():
    packet = IP(src="198.18.0.1", dst="198.18.1.1") / SCTP() / SCTPChunkData(data=bytes(100))
    (flow,) = analysed([ETHERNET / OUTER[4] / vxlan(packet)]).summary["sctp"]
    picked(flow, unique_bytes=100, tunnel=f"VXLAN 7 {BETWEEN[4]}")


def test_what_cannot_be_opened_is_counted():
    packet = with_one_loss().packets[3]
    inside = [udp(4789) / bytes(99), GRE(version=1) / packet, GRE(proto=0x22EB) / bytes(5)]
    found = analysed([ETHERNET / OUTER[4] / each for each in inside]).summary
    assert found["skipped"] == {"UDP": 1, "tunnel (IP protocol 47)": 1, "headers cut short": 1}
    assert found["unread_packets"] == 2
