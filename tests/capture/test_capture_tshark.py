"""Real transfers of our own, against figures counted from tshark's reading of each header."""

import bz2
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from captures import FILES, picked

import labctl

FIELDS = ["ip.src", "tcp.srcport", "ip.dst", "tcp.dstport", "tcp.seq", "tcp.ack", "tcp.len"]


def segments(path):
    """Numbers count from each SYN. In a tunnel, a field's last value is the inner packet's."""
    command = ["tshark", "-n", "-r", path, "-Y", "tcp", "-T", "fields", "-E", "occurrence=l"]
    command += ["-o", "tcp.relative_sequence_numbers:TRUE", *(f"-e{field}" for field in FIELDS)]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for line in output.splitlines():
        src, sport, dst, dport, *numbers = line.split("\t")
        yield (src, int(sport)), (dst, int(dport)), *map(int, numbers)


def counted_by_sender(path):
    figures, seen = defaultdict(lambda: defaultdict(int)), defaultdict(set)
    sent, acked = defaultdict(lambda: 1), defaultdict(lambda: 1)
    for sender, receiver, start, ack, length in segments(path):
        flow, positions = figures[sender], range(start, start + length)
        flow["packets"] += 1
        flow["data_packets"] += length > 0
        flow["payload_bytes"] += length
        flow["retransmitted_packets"] += not seen[sender].isdisjoint(positions)
        seen[sender].update(positions)
        flow["unique_bytes"] = len(seen[sender])
        acked[receiver] = max(acked[receiver], ack)
        if length:
            sent[sender] = max(sent[sender], start + length)
            outstanding = sent[sender] - acked[sender]
            flow["max_outstanding_bytes"] = max(flow["max_outstanding_bytes"], outstanding)
    return figures


@pytest.mark.parametrize(
    "name",
    ["capture.pcap.bz2", "spurious-retransmission-dsack.pcap", "gre.pcap.gz", "vxlan.pcap.gz"],
)
def test_every_flow_has_the_figures_that_its_headers_add_up_to(name):
    content = (FILES / name).read_bytes()
    Path("copy").write_bytes(bz2.decompress(content) if name.endswith(".bz2") else content)
    counted = counted_by_sender("copy")
    flows = labctl.analyze(FILES / name).summary["flows"]
    assert [(flow["src"], flow["sport"]) for flow in flows] == list(counted) != []
    for flow, wanted in zip(flows, counted.values(), strict=True):
        picked(flow, **wanted)
