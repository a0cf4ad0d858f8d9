"""A stored trial, given the records that real NICs would have left."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lab_runs import measure
from support import SMALL, reseal, rows, write

import labctl
from labctl.measure.trial import analyse
from labctl.store.trial_folder import TrialFolder

pytestmark = pytest.mark.lab

RECORD = """\
interface: eth0
port: eth0
speed: {speed}
rx_length_errors: {length}
rx_crc_errors: {crc}
rx_missed_errors: {missed}
     {counter}: {pauses}
driver: ice
version: 6.1.0
firmware-version: 4.20 0x80017785 1.3346.0
Pause parameters for eth0:
Autonegotiate:\ton
RX:\t\ton
TX:\t\ton
RX negotiated: {heeds}
TX negotiated: on
"""
SOUND = {"speed": 10000, "length": 0, "crc": 0, "missed": 0, "pauses": 7, "heeds": "on"}
RECEIVED = "{errors} {drops} 0 0 0 {multicast}"  # columns of /proc/net/dev
SOUND |= {"errors": 0, "drops": 0, "multicast": 0, "unsent": 0}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nics")
    return measure(write(SMALL, folder / "small.yaml"), out=folder / "out").path


@pytest.fixture
def judged(stored):
    copy = shutil.copytree(stored, Path("copy").resolve())

    def judge(host="server", counter="link_xoff_rx.nic", setup=None, values=None, **after):
        trial = TrialFolder(copy / "trials/000001")
        raw = trial.raw(host)
        (raw / "nics-before").write_text(RECORD.format(**SOUND, counter=counter))
        (raw / "nics-after").write_text(RECORD.format(**SOUND | after, counter=counter))
        usage = (raw / "usage-end").read_text()
        received = RECEIVED.format(**SOUND | after)
        usage = re.sub(r"(eth0: *\d+ +\d+)( +\d+){6}", rf"\1 {received}", usage)
        unsent = (SOUND | after)["unsent"]
        usage = re.sub(r"(eth0: *\d+(?: +\d+){10}) +\d+", rf"\1 {unsent}", usage)
        (raw / "usage-end").write_text(usage)
        manifest = json.loads((trial.path / "manifest.json").read_text())
        for key, changes in (setup or {}).items():
            manifest["trial"]["setup"][key] |= changes
        manifest["trial"]["values"] = values or {}
        (trial.path / "manifest.json").write_text(json.dumps(manifest))
        reseal(copy)
        return analyse(trial)[0].row

    return judge


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({}, ""),
        ({"speed": 10}, "speed: eth0 on server ran at 10 Mbit/s, below the path's rate of 20"),
        (
            {"host": "client", "speed": 1000, "setup": {"link": {"access_bps": 10**10}}},
            "speed: eth0 on client ran at 1,000 Mbit/s, below the path's access of 10,000",
        ),
        ({"pauses": 12}, "pause: eth0 on server received 5 PAUSE frames"),
        ({"pauses": 8, "counter": "tx_pause_ctrl_phy"}, "pause: eth0 on server sent 1 PAUSE"),
        ({"pauses": 12, "heeds": "off"}, ""),
        ({"errors": 3, "length": 3}, ""),
        ({"errors": 3, "length": 2}, "nic: eth0 on server had 3 errors"),
        ({"errors": 1, "length": 3, "crc": 1}, "nic: eth0 on server had 1 errors"),
        ({"errors": 900, "length": 900}, "nic: eth0 on server had 900 errors"),
        ({"drops": 300, "multicast": 100}, "drops: eth0 on server dropped 300 packets"),
        ({"drops": 300}, "drops: eth0 on server dropped 300 packets, most in receiving"),
        ({"unsent": 300}, "drops: eth0 on server dropped 300 packets, most in sending"),
        ({"drops": 300, "multicast": 900, "missed": 300}, "drops: eth0 on server dropped 300"),
    ],
)
def test_a_nic_is_judged(judged, record, reason):
    row = judged(**record)
    assert row["status"] == ("invalid" if reason else "ok")
    assert row["reason"].startswith(reason)


@pytest.mark.parametrize("unsent", [0, 3])
def test_a_longer_queue_is_called_useless_only_if_the_card_dropped_nothing(judged, unsent):
    setup = {"tuning": {"txqueuelen": 10}}
    row = judged("client", setup=setup, values={"length": 10}, unsent=unsent)
    assert ("a longer txqueuelen would do the same" in row["notes"]) == (unsent == 0)


def test_a_trunks_multicast_is_only_noted(judged):
    row = judged(drops=300, multicast=300)
    assert row["status"] == "ok"
    assert "300 frames that eth0 on server dropped were taken for a switch's" in row["notes"]


def test_pause_frames_that_the_profile_asks_for_are_only_noted(judged):
    row = judged(pauses=12, setup={"tuning": {"pause": {"rx": True, "tx": True}}})
    assert (row["status"], "eth0 on server had PAUSE frames" in row["notes"]) == ("ok", True)


def test_what_a_driver_does_not_tell_is_not_taken_for_sound(judged):
    row = judged(speed=-1, counter="pauses_by_another_name")
    assert (row["status"], "not checked: speed, pause" in row["notes"]) == ("ok", True)


def test_an_older_trial_on_real_nics_keeps_its_status_and_says_what_it_lacks(example):
    trial = TrialFolder(example / "trials/000001")
    links = trial.raw("client1") / "links"
    links.write_text(links.read_text().replace("veth ", "").replace("segs 1 ", "segs 65535 "))
    reseal(example)
    row = analyse(trial)[0].row
    assert row["status"] == "ok"
    assert "run it again: with an earlier labctl, client1's queue counted bundles" in row["notes"]
    assert re.search("not checked: .*speed, pause", row["notes"])


def test_the_tables_have_the_nic(judged, cli):
    judged(pauses=12)
    table = labctl.load("copy").interfaces
    (nic,) = table.query("trial == 1 and host == 'server'").itertuples()
    assert (nic.driver, nic.firmware) == ("ice", "4.20 0x80017785 1.3346.0")
    assert (nic.speed_bps, nic.heeds_pause, nic.pauses_received) == (10**10, True, 5)
    cli("report", "copy")
    assert len(rows("copy/interfaces.csv")) == len(table)
