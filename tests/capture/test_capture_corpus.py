"""An extra, for a checkout that has other people's captures beside it. No other test needs them."""

import json

import pytest
from support import ROOT

CORPUS = ROOT.parent / "shared" / "corpus" / "captures"
if not CORPUS.is_dir():
    pytest.skip("the public captures are not beside the checkout", allow_module_level=True)
EXPECTED = json.loads((CORPUS / "expected.json").read_text())
ENDS = ("src", "sport", "dst", "dport")


@pytest.fixture
def analysed(cli):
    def analysed(name):
        result = cli("analyze", CORPUS / name, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return analysed


@pytest.mark.parametrize("name", EXPECTED)
def test_every_published_figure(analysed, name):
    found = analysed(name)
    for wanted in EXPECTED[name]["flows"]:
        alike = [flow for flow in found["flows"] if all(flow[key] == wanted[key] for key in ENDS)]
        flow = alike[wanted.get("occurrence", 1) - 1]
        assert {key: flow[key] for key in wanted} == wanted
    assert bool(found["flows"]) == bool(EXPECTED[name]["flows"])
    analysed_packets = sum(flow["packets"] for flow in found["flows"] + found["sctp"])
    assert analysed_packets + sum(found["skipped"].values()) == found["packets"]


def test_frames_captured_twice_are_no_retransmissions(analysed):
    flows = analysed("tcptrace-hardware_dups.dmp.gz")["flows"]
    sender = next(flow for flow in flows if flow["payload_bytes"])
    assert (sender["retransmitted_packets"], sender["loss_episodes"]) == (0, 0)
    assert sender["duplicate_packets"] >= sender["data_packets"] / 2


def test_sctp_is_accounted_for(analysed):
    assert analysed("zeek-sctp.pcap")["sctp_packets"] == 74
    assert analysed("tcpdump-forces3.pcap")["sctp_packets"] == 154
