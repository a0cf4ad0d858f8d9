"""Trials over real sshd, with real iperf and tcpdump."""

import csv
import json
import shutil
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import pytest
from real_time import BUSY_MACHINE, assert_delayed, assert_shaped, assert_told, notes_of, told_ms
from support import ON_RIG, sets, write

import labctl

pytestmark = pytest.mark.namespaces

# The trial ends as soon as the file has arrived, however long that takes.
ONE_FILE = ("flows.0.size=100kB", "duration=1min")


def test_the_matrix_runs_with_rate_delay_tuning_and_captures(run, is_idle):
    flows = "[{from: client1, to: server, streams: 2}, {from: client2, to: server, tool: iperf3}]"
    sweep = ("matrix.rtt=[0ms, 40ms]", "path.rtt=$rtt", "path.mtu=1500")
    settings = ["duration=4s"] if is_idle else ["duration=2s", BUSY_MACHINE]
    results = run(*settings, *sweep, f"flows={flows}", "capture=first")
    assert list(results.trials.testbed) == ["ssh", "ssh"]
    for trial, rtt_s in ((1, 0), (2, 0.04)):
        assert_shaped(results, 50e6, payload=1448, trial=trial)
        assert_told(told_ms(results, trial), results, rtt_s, trial)
    assert_delayed(results, 0.04, trial=2)
    if is_idle:
        assert results.trials.goodput_bps[0] == pytest.approx(50e6 * 1448 / 1538, rel=0.05)
        assert list(results.flows.idle_rtt_s) == pytest.approx([0, 0, 0.04, 0.04], abs=0.0015)
    raw = Path("out/trials/000002/hosts/client1/raw")
    # The headers of each packet that was delivered, unless tcpdump owned to dropping it.
    packets = results.flows.received_bytes[2] / 1448 - results.trials.capture_drops[1]
    assert (raw / "capture.pcap").stat().st_size > max(packets, 1) * 66
    assert "4096\t87380\t999999" in (raw / "sysctls").read_text()
    assert "limit 77p" in (raw / "qdiscs").read_text()
    outcome = json.loads(Path("out/trials/000002/outcome.json").read_text())
    assert all(abs(c["offset_ns"]) <= c["error_ns"] + 2000 for c in outcome["clocks"].values())


def test_sudo_works_and_a_receiver_without_root_records_what_it_skipped(run, rig):
    users = {"server": {"ansible_user": "guest"}}
    inventory = rig.variant(users, ansible_user="admin", labctl_cpus="0")
    results = run("path.mtu=1500", inventory=inventory, report=True)
    (trial,) = results.trials.itertuples()
    assert_shaped(results, 50e6, payload=1448)
    assert notes_of(results)[0].startswith(
        "skipped on server: net.ipv4.tcp_rmem = 4096 87380 999999 (it is"
    )
    assert "tcp_metrics flush" in trial.notes
    assert "client1" not in trial.notes
    assert "skipped on server" in run.result.stdout


def test_an_mtu_lasts_for_its_block_and_others_get_the_hosts_own(run):
    cells = "matrix.tuned={jumbo: {mtu: 4000}, plain: {}, larger: {mtu: 6000}}"
    results = run(cells, "tuning=$tuned", "repeat=2")
    started = {}
    for trial in results.trials.itertuples():
        folder = Path(f"out/trials/{trial.trial:06}")
        rows = csv.DictReader((folder / "hosts/client1/raw/sockets.csv").read_text().splitlines())
        (mtu,) = {row["path_mtu"] for row in rows}
        assert mtu == {"jumbo": "4000", "plain": "1500", "larger": "6000"}[trial.tuned]
        started[(folder / "hosts/client1/raw/t0").read_text()] = mtu
    assert len(list(groupby(started[time] for time in sorted(started)))) == 3


def test_doctor_tries_the_queues_that_an_experiment_needs(cli, rig):
    """This kernel may have netem or not, so the expectation is found by trying."""
    attempt = ["unshare", "--net", "tc", "qdisc", "add", "dev", "lo", "root", "netem"]
    has_netem = subprocess.run(attempt, capture_output=True, check=False).returncode == 0
    said = cli("doctor", write(ON_RIG), "--set", "small_queues=false", "-i", rig.inventory).stdout
    assert ("client1: its kernel lacks sch_netem; install" in said) != has_netem
    assert "sch_pfifo" not in said


def test_a_path_that_is_not_as_asked_is_invalid(run, rig):
    known = {"default": {"emulator": "none", "known": {"rate": "1Mbit"}}}
    rig.on("emulator", "tc qdisc add dev tap-west root tbf rate 20mbit burst 20k limit 100k")
    try:
        results = run("path={rtt: 30ms}", inventory=rig.variant(labctl_paths=known), exit_code=1)
    finally:
        rig.on("emulator", "tc qdisc del dev tap-west root")
    (trial,) = results.trials.itertuples()
    assert trial.status == "invalid"
    assert "not 30.00 ms" in trial.reason
    assert notes_of(results) == ["unverified: the path's rate", "not checked: capacity"]


def test_a_long_path_is_not_0_ms_and_the_hosts_own_mtu_is_probed(run, rig):
    stuck = rig.default_path() | {"apply": ":", "reset": ":"}
    (rig.state / "delay").write_text("20 0\n")
    mtus = "ip link set test0 mtu {}"
    for host, script in (
        ("client1", mtus),
        ("server", mtus),
        ("emulator", "ip link set to-server mtu 2000"),
    ):
        rig.on(host, script.format(9000))
    try:
        inventory = rig.variant(labctl_paths={"default": stuck})
        settings, once = ("tuning={}", "path={rtt: 0ms}"), ["--retries", 0]
        probed = run(*settings, inventory=inventory, options=once, exit_code=1).trials.reason[0]
        shutil.rmtree("out")
        reason = run(*settings, "waive=[mtu]", inventory=inventory, exit_code=1).trials.reason[0]
    finally:
        (rig.state / "delay").write_text("0 0\n")
        rig.on("emulator", "ip link set to-server mtu 9000")
        for host in ("client1", "server"):
            rig.on(host, mtus.format(1500))
    assert "not 0.00 ms" in reason
    assert "a 9000-byte packet does not reach server" in probed
    assert "no data arrived" in reason


def test_a_route_past_the_emulator_is_invalid_and_doctor_names_it(run, rig, cli):
    rig.on("client1", "ip route add 198.18.0.3 via 198.19.0.3")
    rig.on("server", "ip route add 198.18.0.1 via 198.19.0.1")
    try:
        reason = run("tuning={}", "path.rate=1Mbit", exit_code=1).trials.reason[0]
        examined = cli("doctor", "-i", rig.inventory)
    finally:
        rig.on("client1", "ip route del 198.18.0.3")
        rig.on("server", "ip route del 198.18.0.1")
    assert "route: client1 reaches server through mgmt0, not test0" in reason
    assert "line-rate: " in reason
    assert examined.exit_code == 1
    assert "FAULT  client1 to server: the route goes through mgmt0" in examined.stdout
    assert "ok     client2 to server" in examined.stdout


def test_a_failing_emulator_fails_the_trial_and_its_secret_stays_out(run, rig, monkeypatch):
    password = write("open sesame", "vault-password")
    monkeypatch.setenv("ANSIBLE_VAULT_PASSWORD_FILE", str(password))
    vault = write("box_password: s3cr3t 'word", "group_vars/all.yaml")
    encrypt = [sys.executable, "-m", "ansible", "vault", "encrypt", vault]
    subprocess.run(encrypt, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    path = rig.default_path() | {"secrets": {"WORD": "{{ box_password }}"}}
    path["apply"] += 'cat /proc/[0-9]*/cmdline >raw/seen || :; echo "bad login: $WORD"; exit 3'
    results = run(inventory=rig.variant(labctl_paths={"default": path}), exit_code=1)
    assert results.trials.reason[0] == "prepare failed on emulator: bad login: ***"
    stored = [file.read_bytes() for file in Path("out").rglob("*") if file.is_file()]
    assert any(b"sshd" in content for content in stored)
    assert not any(b"s3cr3t" in content for content in [*stored, run.result.output.encode()])


def test_a_person_is_asked_once_for_each_setting(rig):
    by_hand = {"default": {"emulator": "manual", "sets": ["rtt"]}}
    text = ON_RIG.replace("{rate: 50Mbit}", "{rtt: $rtt}\nmatrix: {rtt: [30ms, 50ms]}\nrepeat: 2")
    command = [sys.executable, "-m", "labctl", "run", write(text), "--out", "out"]
    command += ["-i", rig.variant(labctl_paths=by_hand), *sets(*ONE_FILE, BUSY_MACHINE)]
    asked, pipe = [], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, text=True) as process:
        for line in process.stderr:
            if "Then press Enter" in line:
                one_way = line.partition("(")[2].partition(" ")[0] or "0"
                asked.append(one_way)
                (rig.state / "delay").write_text(f"{one_way} 0\n")
                print(file=process.stdin, flush=True)
    (rig.state / "delay").write_text("0 0\n")
    assert (process.returncode, len(asked), asked[0]) == (0, 3, "0")
    results = labctl.load("out")
    for trial in results.trials.itertuples():
        rtt_s = trial.path_rtt_s
        assert_told(asked[{0.03: 1, 0.05: 2}[rtt_s]], results, rtt_s, trial.trial)
        assert_delayed(results, rtt_s - 0.00001, trial.trial)  # a person is told a rounded figure


def test_an_emulator_driven_from_the_controller(run, rig, tmp_path):
    control = rig.state / "delay"
    path = {"emulator": "command", "host": "here", "sets": "rtt"}
    path["apply"] = f"echo $ONE_WAY_MS 0 | tee {tmp_path}/told >{control}"
    path["reset"] = f"echo 0 0 >{control}"
    here = {"here": {"ansible_connection": "local", "labctl_folder": str(tmp_path / "state")}}
    inventory = rig.variant(here, labctl_paths={"wan": path})
    results = run("path={rtt: 50ms}", *ONE_FILE, BUSY_MACHINE, inventory=inventory)
    assert_told(Path("told").read_text().split()[0], results, 0.05)
    assert_delayed(results, 0.05)


@pytest.mark.parametrize(
    ("override", "hosts", "message"),
    [
        ("flows.0.algorithm=nosuch", {}, "the kernel of client1 has no algorithm 'nosuch'"),
        ("hosts.client1.kernel=hstcp", {}, "the hstcp kernel on client1; add --reboot"),
        ("tuning.sysctl.net.ipv4.tcp_sak=0", {}, "did you mean net.ipv4.tcp_sack"),
        ("capture=all", {"client1": {"ansible_user": "guest"}}, "capturing needs root"),
        ("repeat=1", {"server": {"labctl_interface": "mgmt0"}}, "its management interface"),
    ],
)
def test_what_cannot_work_is_refused_untouched(run, rig, override, hosts, message):
    assert message in run(override, inventory=rig.variant(hosts), exit_code=2)
