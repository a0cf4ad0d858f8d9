"""tc's JSON and its text, of the same qdiscs, read alike."""

import shutil

import pytest
from lab_runs import measure, raw
from support import write

from labctl.emulators import qdiscs
from labctl.errors import TrialError

pytestmark = pytest.mark.lab

EXPERIMENT = """\
duration: 2s
path: {rate: 10Mbit, rtt: 20ms, loss: 1%, buffer: 20 packets}
matrix: {queue: [drop-tail, fq_codel]}
events: [{at: 1s, rate: 7Mbit}]
flows: [{from: a, to: b, protocol: udp, rate: 12Mbit}]
"""


def test_both_formats_give_the_same_figures(tmp_path):
    results = measure(write(EXPERIMENT), "path.queue=$queue")
    for trial in results.trials.trial:
        folder = raw(results, trial, "emulator")
        from_json = qdiscs.read(folder / "qdiscs.json")
        from_text = qdiscs.read(shutil.copy(folder / "qdiscs", tmp_path / "text"))
        for ours, theirs in zip(from_json, from_text, strict=True):
            assert ours[:4] == theirs[:4]
            assert ours[5:] == pytest.approx(theirs[5:], rel=0.001)  # the text is rounded
        assert 7e6 in [each.rate_bps for each in from_json]
        assert max(each.loss for each in from_json) == pytest.approx(0.01)
        assert max(each.dropped_packets for each in from_json) > 100


def test_a_cut_listing_is_named():
    with pytest.raises(TrialError, match=r"event0\.json is not a whole listing"):
        qdiscs.read(write('[{"kind":"netem","han', "event0.json"))
