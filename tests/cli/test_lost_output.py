"""A reader that leaves loses nothing. A full disk is named, and keeps no part of a file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from captures import MSS, Talk
from scapy.utils import wrpcap
from support import ROOT, SMALL, write

LABCTL = [sys.executable, "-m", "labctl"]
LOG = ROOT / "tests/iperf_logs/iperf3-client.json"


def unread(*words):
    """With standard output and error in a pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        return subprocess.run([*LABCTL, *words], stdout=pipe, stderr=pipe).returncode


@pytest.mark.lab
def test_a_run_that_nobody_reads_ends_with_its_report():
    assert unread("run", write(SMALL), "--out", "out") == 0
    assert Path("out/report.html").stat().st_size


def test_other_commands_finish_too_and_keep_their_status():
    assert unread("import", LOG, "--out", "out") == 0
    assert Path("out/report.html").stat().st_size
    assert (unread("init", "lab"), len(list(Path("lab").glob("*/*")))) == (0, 4)
    assert unread("report", "nowhere") == 2


def test_output_that_cannot_be_written_is_an_error_once_the_work_is_done():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*LABCTL, "init"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: No space left on device: standard output\n",
    )
    assert Path("experiments/first.yaml").exists()


def on_full_disk(words, room_kb=0, before=":"):
    """Returns the status, the errors, and the files that the command left in disk/, with sizes."""
    script = f"""
        mkdir disk && mount -t tmpfs -o size=4m none disk && {before}
        head -c {room_kb}K /dev/zero >disk/room; cat /dev/zero >disk/filling 2>/dev/null
        rm disk/room; find disk -type f | sort >before
        "$@" >/dev/null; status=$?
        find disk -type f ! -name .lock ! -name .written | sort | comm -13 before - |
            xargs -r stat -c '%s %n'
        exit $status"""
    command = ["unshare", "--map-root-user", "--mount", "bash", "-c", script, "-", *LABCTL, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    left = {name: int(size) for size, name in map(str.split, done.stdout.splitlines())}
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr, left


@pytest.mark.parametrize(
    ("words", "room_kb", "named"),
    [
        ("init disk/lab", 8, "disk/lab/experiments/schema.json"),
        (f"import {LOG} --out disk/out", 0, "disk/out"),
        ("analyze c.pcap --plot disk/p.png", 4, "disk/p.png"),
        ("analyze c.pcap --series disk/s.parquet", 0, "disk/s.parquet"),
        ("compare example example --plot disk/c.pdf", 0, "disk/c.pdf"),
        ("report disk/example", 0, "disk/example/flows.csv"),
    ],
)
def test_a_full_disk_is_named_and_nothing_is_left(example, words, room_kb, named):
    talk = Talk()
    talk.open()
    talk.burst(11, 0, 20)
    talk.ack(21, 20 * MSS)
    wrpcap("c.pcap", talk.framed())
    status, said, left = on_full_disk(words.split(), room_kb, before="cp -r example disk")
    assert (status > 0, named in said, "No space left" in said, left) == (True, True, True, {}), (
        said
    )


def test_a_report_that_half_fits_leaves_only_whole_files(example):
    status, said, left = on_full_disk(["report", "disk/example"], 80, "cp -r example disk")
    assert (status, "disk/example/exports/" in said, "make room" in said) == (1, True, True), said
    assert [name for name, size in left.items() if not size or "partial" in name] == []


@pytest.mark.lab
def test_a_run_that_fills_its_disk_names_it_and_keeps_no_cut_trial():
    words = ["run", write(SMALL), "--set", "capture=none", "--out", "disk/out"]
    status, said, left = on_full_disk(words, 150)
    assert (status, "disk/out/trials" in said) == (1, True), said
    assert [n for n, size in left.items() if not size or "partial" in n or "trials/" in n] == []
