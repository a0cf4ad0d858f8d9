"""An extra, for a checkout that has other people's logs beside it. No other test needs them."""

import json

import pytest
from support import ROOT
from test_iperf_logs import read
from test_iperf_logs_damaged import check_damaged, own_logs

CORPUS = ROOT.parent / "shared" / "corpus" / "iperf"
if not CORPUS.is_dir():
    pytest.skip("the public logs are not beside the checkout", allow_module_level=True)
EXPECTED = json.loads((CORPUS / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_the_public_logs_give_their_known_figures(name):
    expected = EXPECTED[name]
    tests = read((CORPUS / name).read_bytes())
    for test, right in zip(tests, expected.get("tests", [expected]), strict=True):
        assert test["error"] == right.get("error")
        for key in ("protocol", "side", "streams", "reverse_streams"):
            assert test.get(key) == right.get(key)
        for key in ("bits_per_second", "reverse_bits_per_second"):
            assert test.get(key) == (right.get(key) and pytest.approx(right[key], rel=1e-6))


def test_damaged_public_logs_give_no_traceback_and_no_rate_of_0():
    public = [(CORPUS / name).read_bytes() for name in EXPECTED]
    check_damaged(public, mixed_with=public + own_logs())
