"""Standard input, and several files as one."""

import bz2
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest
from captures import FILES, Talk, with_one_loss
from scapy.utils import wrpcap

import labctl

WHOLE = FILES / "capture.pcap.bz2"


@pytest.fixture
def rotated():
    """Thirteen files, named as tcpdump -C would, in the order of a shell's *."""
    Path("whole").write_bytes(bz2.decompress(WHOLE.read_bytes()))
    subprocess.run(["editcap", "-F", "pcap", "-c", "100", "whole", "cut"], check=True)
    parts = enumerate(sorted(Path().glob("cut*")))
    return sorted(path.rename(f"x{index or ''}") for index, path in parts)


def piped(content, *words):
    command = [sys.executable, "-m", "labctl", "analyze", "-", *words]
    return subprocess.run(command, input=content, capture_output=True)


def test_standard_input():
    Path("-").write_text("a file of this name is not meant")
    done = piped(WHOLE.read_bytes(), "--json", "--plot", "a.svg", "--from", "0.1s")
    assert json.loads(done.stdout) == labctl.analyze(WHOLE).summary
    assert "standard input" in Path("a.svg").read_text()


def test_standard_input_without_a_capture():
    done = piped(b"some text\n" * 9)
    assert done.returncode == 2
    assert b"standard input: it is empty, or a pipe that carries no pcap" in done.stderr


def test_rotated_files_are_one_capture_in_any_order_and_format(cli, rotated):
    Path("x3").write_bytes(lzma.compress(Path("x3").read_bytes()))
    subprocess.run(["editcap", "-F", "snoop", Path("x4").rename("y"), "x4"], check=True)
    whole, joined = labctl.analyze(WHOLE), labctl.analyze(rotated[::-1])
    assert json.loads(cli("analyze", *rotated, "--json").stdout) == whole.summary == joined.summary
    assert joined.full_series().equals(whole.full_series())
    assert joined.plot(start_s=0.1).get_suptitle() == "x and 12 more"


def test_a_flawed_file_is_named_and_the_rest_are_read(cli, rotated):
    Path("x2").write_bytes(Path("x2").read_bytes()[:-9])
    Path("x5").write_bytes(Path("x5").read_bytes() + bytes(99))
    Path("x13").touch()
    result = cli("analyze", *rotated, "x13", "--json")
    assert (result.exit_code, json.loads(result.stdout)["packets"]) == (1, 1200)
    for said in ("x2 is cut off", "x5 is damaged after packet 100", "x13 is cut off"):
        assert said in result.stderr


def test_a_missing_file_shows_as_drops(rotated):
    rotated.remove(Path("x6"))
    assert "drops" in labctl.analyze(rotated).summary["flows"][0]["warnings"]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("whole", "does not continue it"),
        ("x1", "x1 is named twice"),
        ("absent", "cannot read absent: No such file"),
        (__file__, "test_capture_sources.py: it is not a capture"),
    ],
    ids=["overlap", "twice", "absent", "text"],
)
def test_a_file_that_does_not_belong_is_refused(cli, rotated, other, message):
    result = cli("analyze", *rotated, other)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_packets_around_a_loss_span_compressed_files():
    frames = with_one_loss().framed()
    wrpcap("a", frames[:-2])
    wrpcap("b", frames[-2:])
    Path("b").write_bytes(bz2.compress(Path("b").read_bytes()))
    packets = labctl.analyze(["a", "b"]).packets_around(0, count=1)
    assert list(packets) == [21, 22, 23]
    assert int(packets[22].tcp.seq) == Talk().number(2000)
