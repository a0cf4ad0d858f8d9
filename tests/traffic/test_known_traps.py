"""Ways in which iperf, ping, ss and tc have misled other testbeds."""

import csv
import re
import socket
import subprocess
import sys
import time

import pytest
from support import SMALL, plan_of, write

from labctl.bundle.compile import LIBRARY, write_bundle
from labctl.instruments import sample_sockets
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.virtual.network import topology
from labctl.traffic.iperf3 import Iperf3


@pytest.fixture
def script(tmp_path):
    def script(host, phase, *overrides):
        plan = plan_of(SMALL, *overrides)
        trial, folder = plan.trial(plan.cells[0], 1), TrialFolder(tmp_path)
        write_bundle(folder, trial, topology(trial.setup), "virtual")
        return (folder.host(host) / f"{phase}.sh").read_text()

    return script


def library(commands):
    words = ["bash", "-c", f'export LC_ALL=C.UTF-8; . "$0"; {commands}', LIBRARY]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_a_document_that_iperf3_prints_twice_counts_once():
    document = '{"end": {"sum_received": {"bits_per_second": 5e6}}}\n'
    assert Iperf3().own_rate(write(document * 2, "server"), streams=1) == 5e6


def test_a_busy_iperf3_server_is_a_complaint_and_no_rate():
    output = write('{"start": {}, "end": {}, "error": "the server is busy"}', "client")
    assert (Iperf3().own_rate(output, 1), Iperf3().complaint(output)) == (
        None,
        "the server is busy",
    )


def test_each_trial_gets_a_new_server_with_a_deadline_and_waits_until_it_listens(script):
    arm = script("server", "arm", "flows.0.tool=iperf3")
    assert re.search(
        r"start flow0-server \d+ .* iperf3 -s --one-off.*\nawait flow0-server listening", arm
    )


def test_tools_run_in_the_c_locale():
    assert library("printenv LC_ALL").stdout == "C\n"


def test_a_missing_module_is_named_with_its_package():
    said = library("modprobe() { return 1; }; load_algorithm nosuch").stderr
    assert "cannot load tcp_nosuch; install kernel-modules-extra" in said


def test_the_delay_holds_all_that_is_in_flight_and_a_shapers_burst_grows_with_its_rate(script):
    prepare = script("emulator", "prepare", "path={rate: 100Gbit, rtt: 1s, queue: fq_codel}")
    assert int(re.search(r"netem limit (\d+) delay", prepare)[1]) > 100e9 * 0.5 / 8 / 1538
    assert int(re.search(r"burst (\d+)", prepare)[1]) == 100e9 / 8 * 100e-6


@pytest.mark.parametrize(
    ("family", "address"), [(socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")]
)
def test_sockets_are_read_from_the_kernel_and_told_apart_by_address(family, address):
    try:
        listener = socket.create_server((address, 0), family=family)
    except OSError:
        pytest.skip("this machine lacks that loopback address")
    port, version = listener.getsockname()[1], 6 if family == socket.AF_INET6 else 4
    with listener, socket.create_connection((address, port)) as client, listener.accept()[0] as end:
        client.sendall(b"12345")
        end.recv(5)
        words = [sample_sockets.__file__, time.time_ns(), 0.01, 0.01, version, port]
        printed = subprocess.check_output([sys.executable, "-I", *map(str, words)], text=True)
    ours = [row for row in csv.DictReader(printed.splitlines()) if row["local_port"] == str(port)]
    assert [(row["peer"], row["bytes_received"]) for row in ours] == [(address, "5")]
