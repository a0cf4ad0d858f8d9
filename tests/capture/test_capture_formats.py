"""The same connection in every container and link layer, and files that are broken."""

import bz2
import gzip
import json
import lzma
import os
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from captures import ETHERNET, FILES, Talk, analysed, picked, with_one_loss
from hypothesis import given, settings
from hypothesis import strategies as st
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import IP, UDP, fragment
from scapy.layers.inet6 import IPv6ExtHdrDestOpt, IPv6ExtHdrHopByHop
from scapy.layers.l2 import ARP, CookedLinux, CookedLinuxV2, Dot1AD, Dot1Q
from scapy.layers.ppp import PPP, PPPoE

import labctl

FRAMES = with_one_loss().framed()
RECORDS = [(int(frame.time * 10**6), bytes(frame)) for frame in FRAMES]


def pcap(records=RECORDS, order="<", nano=False, link=1, snap=65535):
    magic = 0xA1B23C4D if nano else 0xA1B2C3D4
    parts = [struct.pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, snap, link)]
    for micros, data in records:
        stamp = (micros // 10**6, micros % 10**6 * (1000 if nano else 1))
        parts += [struct.pack(f"{order}IIII", *stamp, len(data[:snap]), len(data)), data[:snap]]
    return b"".join(parts)


def block(order, kind, body):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def pcapng(records=RECORDS, order="<", resolution=6, offset_s=0, link=1, kind=6):
    ticks_a_second = 2 ** (resolution - 128) if resolution > 127 else 10**resolution
    options = struct.pack(f"{order}HHB3xHHq", 9, 1, resolution, 14, 8, offset_s)
    parts = [
        block(order, 0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(order, 1, struct.pack(f"{order}HHI", link, 0, 0) + options),
    ]
    for micros, data in records:
        ticks = -(-(micros - offset_s * 10**6) * ticks_a_second // 10**6)
        head = struct.pack(f"{order}5I", 0, ticks >> 32, ticks % 2**32, len(data), len(data))
        parts.append(block(order, kind, head + data))
    return b"".join(parts)


def two_interfaces():
    """Frames take turns on Ethernet in nanoseconds and on Linux's "any" in microseconds."""
    comment = struct.pack("<HH4sI", 1, 4, b"note", 0)
    names = block("<", 4, struct.pack("<HH4B4sI", 1, 8, 198, 18, 0, 1, b"one\0", 0))
    parts = [pcapng([], resolution=9), block("<", 1, struct.pack("<HHI", 113, 0, 0)), names]
    for index, pair in enumerate(zip(RECORDS, relinked(CookedLinux()), strict=True)):
        interface = index % 2
        micros, data = pair[interface]
        ticks = micros if interface else micros * 1000
        head = struct.pack("<5I", interface, ticks >> 32, ticks % 2**32, len(data), len(data))
        parts.append(block("<", 6, head + data + bytes(-len(data) % 4) + comment))
    return b"".join(parts)


def etherpeek():
    """Version 6, which editcap reads but cannot write. Its times are in milliseconds."""
    packets = b"".join(
        struct.pack(">HH2xI16x", len(data), 0, (micros - RECORDS[0][0]) // 1000) + data
        for micros, data in RECORDS
    )
    return struct.pack(">BxIII36x", 6, 50 + len(packets), len(RECORDS), 3 * 10**9) + packets


def summary_of(data):
    Path("capture").write_bytes(data)
    return labctl.analyze("capture").summary


def relinked(header, version=4):
    packets = with_one_loss(version=version).packets
    wrap = (
        (lambda p: header + bytes(p)) if isinstance(header, bytes) else lambda p: bytes(header / p)
    )
    return [(int(packet.time * 10**6), wrap(packet)) for packet in packets]


CONTAINERS = {
    "big-endian": pcap(order=">"),
    "nanoseconds": pcap(nano=True),
    "big-endian nanoseconds": pcap(order=">", nano=True),
    "headers only": pcap(snap=68),
    "padded, with checksums": pcap([(t, d + bytes(10)) for t, d in RECORDS], link=0x24000001),
    "gzip": gzip.compress(pcap()),
    "two gzip members": gzip.compress(pcap()[:999]) + gzip.compress(pcap()[999:]),
    "bzip2": bz2.compress(pcap()),
    "two bzip2 streams": bz2.compress(pcap()[:999]) + bz2.compress(pcap()[999:]),
    "xz": lzma.compress(pcapng(), preset=7),
    "two xz streams": lzma.compress(pcap()[:24]) + lzma.compress(pcap()[24:]),
    "pcapng": pcapng(),
    "pcapng in gzip": gzip.compress(pcapng(resolution=9)),
    "pcapng, big-endian, with an offset": pcapng(order=">", resolution=12, offset_s=999_999),
    "pcapng, binary ticks": pcapng(resolution=128 + 32),
    "pcapng, obsolete blocks": pcapng(kind=2),
    "pcapng, two interfaces with names and comments": two_interfaces(),
    "pcapng, mixed sections": pcapng(RECORDS[:5], ">", 3) + pcapng(relinked(b"")[5:], link=101),
}
LINKS = {
    "vlan": (1, ETHERNET / Dot1Q()),
    "qinq": (1, ETHERNET / Dot1AD() / Dot1Q()),
    "mpls": (1, ETHERNET / MPLS(s=0) / MPLS()),
    "pppoe": (1, ETHERNET / Dot1Q() / PPPoE() / PPP()),
    "pppoe in qinq": (1, ETHERNET / Dot1Q() / Dot1Q() / PPPoE() / PPP()),
    "cooked": (113, CookedLinux()),
    "cooked v2": (276, CookedLinuxV2()),
    "raw": (101, b""),
    "loopback": (0, b"\x02\0\0\0"),
    "macOS loopback": (0, b"\x1e\0\0\0"),
    "big-endian loopback": (108, b"\0\0\0\x18"),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    assert summary_of(CONTAINERS[name]) == summary_of(pcap())


@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("name", LINKS)
def test_links(name, version):
    kind, header = LINKS[name]
    plain = summary_of(pcap(relinked(ETHERNET, version)))
    assert summary_of(pcap(relinked(header, version), link=kind)) == plain
    assert plain["flows"][0]["unique_bytes"] == 10000


@pytest.mark.parametrize(
    "format_", ["snoop", "ngsniffer", "ngwsniffer_1_1", "ngwsniffer_2_0", "netmon2", "modpcap"]
)
def test_other_formats(format_):
    wanted = summary_of(pcap())["flows"][0]
    subprocess.run(["editcap", "-F", format_, "capture", "./-other"], check=True)
    found = labctl.analyze("-other").summary["flows"][0]
    picked(found, **{key: wanted[key] for key in ("packets", "max_outstanding_bytes")})


def test_another_format_in_gzip():
    flow = summary_of(gzip.compress(etherpeek()))["flows"][0]
    picked(flow, packets=13, unique_bytes=10000, retransmitted_packets=1, min_rtt_s=0.010)


def test_an_offloaded_frame_without_an_ip_length():
    (frame,) = Talk().send(0, 0, 30000).framed()
    frame[IP].len = 0
    flow = summary_of(pcap([(0, bytes(frame))], snap=96))["flows"][0]
    picked(flow, payload_bytes=30000, offloaded_packets=1)


def test_ipv6_extension_headers():
    (frame,) = Talk(version=6).send(0, 0).framed()
    segment = frame.payload.payload
    frame.payload.remove_payload()
    capture = analysed([frame / IPv6ExtHdrHopByHop() / IPv6ExtHdrDestOpt() / segment])
    assert list(capture.flows.payload_bytes) == [1000]


def test_every_packet_is_analysed_or_counted():
    others = [ETHERNET / ARP(), ETHERNET / IP(src="198.18.0.1", dst="198.18.0.2") / UDP()]
    others += [bytes(FRAMES[3])[:40], *fragment(FRAMES[3], 800)]
    found = summary_of(pcap(RECORDS + [(RECORDS[-1][0], bytes(each)) for each in others]))
    assert found["skipped"] == {"not IP": 1, "UDP": 1, "headers cut short": 1, "IP fragment": 2}
    assert found["packets"] == found["tcp_packets"] + 5
    assert found["warnings"] == ["3 skipped packets may be TCP or SCTP, so counts may be too low"]


@pytest.mark.parametrize(("early_micros", "backward"), [(900, 0), (1100, 1)])
def test_a_clock_that_steps_back_by_over_a_millisecond_is_warned_of(early_micros, backward):
    found = summary_of(pcap([*RECORDS[:-1], (RECORDS[-2][0] - early_micros, RECORDS[-1][1])]))
    assert found["backward_packets"] == backward
    assert ["reordercap" in warning for warning in found["warnings"]] == [True] * backward


def test_drops_that_pcapng_records():
    statistics = block(">", 5, struct.pack(">3IHHQ", 0, 0, 0, 5, 8, 42))
    assert "dropped 42 packets" in summary_of(pcapng(order=">") + statistics)["warnings"][0]


@given(
    st.sampled_from(["big-endian", "two gzip members", "two xz streams", "pcapng, mixed sections"]),
    st.lists(st.integers(1, 3000), min_size=1, max_size=8),
)
@settings(max_examples=25)
def test_chunk_boundaries_change_nothing(name, sizes):
    # A pipe in packet mode hands over each write by itself.
    reading, writing = os.pipe2(os.O_DIRECT)

    def feed(data):
        with os.fdopen(writing, "wb", buffering=0) as pipe:
            pipe.write(data[:1])
            pipe.write(data[1:4])  # such a pipe drops what a short read leaves
            at = 4
            while at < len(data):
                for size in sizes:
                    at += pipe.write(data[at : at + size])

    threading.Thread(target=feed, args=[CONTAINERS[name]]).start()
    with os.fdopen(reading, "rb"):
        assert labctl.analyze(f"/dev/fd/{reading}").summary == summary_of(pcap())


def test_a_record_larger_than_the_first_buffer():
    padded = [(time, data + bytes(300_000)) for time, data in RECORDS]
    assert summary_of(pcapng(padded)) == summary_of(pcap())


@pytest.mark.parametrize("data", [pcap(), pcapng(), gzip.compress(pcap(), 0)], ids="abc")
def test_a_file_cut_off_gives_what_it_holds(cli, data):
    Path("cut").write_bytes(data[:-30])
    result = cli("analyze", "cut", "--json")
    assert (result.exit_code, json.loads(result.stdout)["packets"]) == (0, len(RECORDS) - 1)
    assert "cut off" in result.stderr


@pytest.mark.parametrize(
    "data", [pcap() + pcap(), pcap() + bytes(999), pcapng() + bytes(99)], ids="abc"
)
def test_damage_ends_the_reading_and_is_a_failure(cli, data):
    Path("damaged").write_bytes(data)
    result = cli("analyze", "damaged", "--json")
    assert (result.exit_code, json.loads(result.stdout)["packets"]) == (1, len(RECORDS))
    assert "damaged after packet" in result.stderr


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"trial,goodput\n1,2\n" * 50, "not a capture"),
        (gzip.compress(b"some text\n" * 99), "not a capture"),
        (bz2.compress(b"some text\n" * 99), "not a capture"),
        (lzma.compress(b"some text\n" * 99), "not a capture"),
        (pcap()[:10], "cut off in its header"),
        (pcap(link=147), "link type is 147"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_capture_gets_an_error(cli, data, message):
    Path("other").write_bytes(data)
    result = cli("analyze", "other")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_a_compressed_file_that_is_cut_off_or_damaged_says_so(compress):
    padded = [(time, data + bytes(60_000)) for time, data in RECORDS[:5]]  # fills a buffer
    first, rest = compress(pcap(padded)), compress(pcap(RECORDS[5:])[24:])
    cut = summary_of(first + rest[:20])
    assert (cut["packets"], cut["file"]["cut_off"]) == (5, True)
    assert summary_of(first + rest[:4] + bytes(99))["file"]["damaged"]


def test_a_real_capture_in_bzip2():
    flow = labctl.analyze(FILES / "capture.pcap.bz2").summary["flows"][0]
    picked(flow, unique_bytes=1_000_000, retransmitted_packets=32)


def test_packets_without_a_flow_are_warned_of(cli):
    analysed([ETHERNET / IP(src="198.18.0.1", dst="198.18.0.2") / UDP()] * 3)
    result = cli("analyze", "built.pcap")
    assert result.exit_code == 0
    assert "no TCP or SCTP flow was found, as every packet was skipped (UDP: 3)" in result.stderr


def test_a_capture_without_packets_has_no_flows():
    picked(summary_of(pcap([])), packets=0, flows=[], warnings=[])


@given(
    st.sampled_from([pcap(snap=80), pcapng([(time, data[:80]) for time, data in RECORDS])]),
    st.lists(st.tuples(st.integers(24, 1700), st.integers(0, 255)), max_size=12),
)
@settings(max_examples=300)
def test_no_change_of_bytes_gives_another_error_or_loses_a_packet(data, changes):
    changed = bytearray(data)
    for at, value in changes:
        changed[at] = value
    with suppress(labctl.InputError):
        found = summary_of(changed)
        counted = found["tcp_packets"] + found["sctp_packets"] + sum(found["skipped"].values())
        assert counted == found["packets"]
        json.dumps(found, allow_nan=False)
