"""What --resume accepts and refuses. No guest is booted."""

import json
import re
import resource
import shutil
import subprocess
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest
from support import SMALL, plan_of, sets, write

from labctl.errors import InputError, LabctlError
from labctl.runner import folders
from labctl.runner.identity import require_same
from labctl.runner.ledger import Ledger
from labctl.spec.inventory import load_inventory
from labctl.store.csv_table import CsvTable
from labctl.store.disk import never_full
from labctl.store.run_folder import RunFolder


@pytest.fixture(scope="module")
def virtual():
    return load_inventory("virtual")


def resume(virtual, stored, asked, text=SMALL):
    run = folders.create(plan_of(text, *stored), virtual, Path("out"))
    require_same(RunFolder.open(run.path), plan_of(text, *asked), virtual)


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ("2", "2", True),
        ("2", "5", True),
        ("2", "1", False),
        ("2", "{min: 2, max: 9, precision: 2%}", True),
        ("2", "{min: 1, max: 9, precision: 2%}", False),
        ("{min: 2, max: 9, precision: 2%}", "{min: 3, max: 20, precision: 1%}", True),
        ("{min: 2, max: 9, precision: 2%}", "{min: 2, max: 9, precision: 5%}", False),
        ("{min: 2, max: 9, precision: 2%}", "9", True),
        ("{min: 2, max: 9, precision: 2%}", "8", False),
    ],
)
def test_repeat_may_rise_but_not_fall(virtual, old, new, allowed):
    if allowed:
        resume(virtual, [f"repeat={old}"], [f"repeat={new}"])
    else:
        with pytest.raises(InputError, match="may rise but not fall"):
            resume(virtual, [f"repeat={old}"], [f"repeat={new}"])


@pytest.mark.parametrize("change", ["duration=3s", "capture=all", "matrix.r=[1ms, 2ms, 3ms]"])
def test_more_repetitions_excuse_no_other_change(virtual, change):
    axis = ["matrix.r=[1ms, 2ms]", "path.rtt=$r"]
    with pytest.raises(InputError, match="another experiment"):
        resume(virtual, axis, [*axis, "repeat=2", change])


def test_an_edited_patch_is_refused_and_a_moved_one_is_not(virtual, monkeypatch):
    write("algorithm: reno\npatches: [mine.patch]", "a/kernels/mine.yaml")
    write("one", "a/kernels/mine.patch")
    shutil.copytree("a", "b")
    monkeypatch.chdir("a")
    run = folders.create(plan_of(SMALL, "flows.0.algorithm=mine"), virtual, Path("out"))
    monkeypatch.chdir("../b")
    require_same(run, plan_of(SMALL, "flows.0.algorithm=mine"), virtual)
    write("two", "kernels/mine.patch")
    with pytest.raises(InputError, match="another kernel recipe 'mine'"):
        require_same(run, plan_of(SMALL, "flows.0.algorithm=mine"), virtual)


@pytest.mark.parametrize(("repeat", "exit_code"), [(1, 2), (2, 0), (3, 0)])
def test_a_run_of_the_first_release_resumes(cli, example, repeat, exit_code):
    words = [*sets(f"repeat={repeat}"), "--out", example, "--resume", "--dry-run"]
    before = (example / "run.json").read_bytes()
    assert cli("run", example / "experiment.yaml", *words).exit_code == exit_code
    assert (example / "run.json").read_bytes() == before


def test_one_writer_a_folder_even_while_it_extends_the_run(cli, example, virtual):
    def second_writer():
        result = cli("run", example / "experiment.yaml", "--out", example, "--resume")
        return result.exit_code, "another labctl is writing" in result.stderr

    with RunFolder.open(example).writing() as run:
        (example / "trials/.000007.partial").mkdir()
        assert second_writer() == (2, True)
        with run.amended(run.record, (example / "experiment.yaml").read_text()):
            assert second_writer() == (2, True)
    assert (example / "trials/.000007.partial").exists()


def test_a_users_own_files_are_never_taken_for_a_half_made_run(cli):
    mine = write(SMALL, "out/experiment.yaml")
    Path("out/trials").mkdir()
    result = cli("run", mine, "--out", "out", "--resume")
    assert (result.exit_code, mine.read_text()) == (2, SMALL)


def test_a_copy_of_a_trial_is_not_counted_twice(cli, example):
    shutil.copytree(example / "trials/000001", example / "trials/000001 copy")
    result = cli("run", example / "experiment.yaml", "--out", example, "--resume")
    assert (result.exit_code, "holds trial 1" in result.stderr) == (2, True)
    assert json.loads((example / "run.json").read_text())["planned_trials"] == 6


def test_a_gap_among_further_repetitions_is_filled_first():
    class Done:
        labels, status = {}, "ok"

        def __init__(self, number):
            self.number = self.goodput_bps = self.repetition = number

    plan = plan_of(SMALL, "repeat={min: 2, max: 5, precision: 1%}")
    ledger, rounds = Ledger(plan), []
    for number in (1, 2, 4):
        ledger.add(Done(number))
    for due in ledger.rounds(plan.cells):
        rounds.append([trial.number for trial in due])
        ledger.add(Done(due[0].number))
    assert rounds == [[3], [5]]


@contextmanager
def small_files(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_file_that_a_size_limit_cut_is_noticed(tmp_path):
    with small_files(1000), pytest.raises(LabctlError, match="ulimit -f"), never_full(tmp_path):
        subprocess.call("head -c 2000 /dev/zero >cut", shell=True, stderr=subprocess.DEVNULL)


def test_a_row_that_does_not_fit_leaves_no_half_number():
    table = CsvTable(Path("t.csv"), ["goodput"])
    table.replace([{"goodput": 1}])
    with small_files(15), pytest.raises(OSError, match="too large"):
        table.append([{"goodput": 123456789}])
    assert table.path.read_text().split() == ["goodput", "1"]


def test_a_seed_changed_with_set_is_refused(cli, example):
    words = [*sets("seed=7"), "--out", example, "--resume", "--dry-run"]
    result = cli("run", example / "experiment.yaml", *words)
    assert (result.exit_code, "another seed (1)" in result.stderr) == (2, True)


def test_a_reboot_is_a_failure_of_the_set_up_and_failed_traffic_is_not(example):
    trial = RunFolder.open(example).trial(1)
    (trial.raw("client1") / "go.status").unlink()
    assert not trial.failed_in_set_up()
    after = trial.raw("client1") / "carrier-after"
    after.write_text(f"another-{after.read_text()}")
    assert trial.failed_in_set_up()


def test_a_run_keeps_its_own_seed_over_the_files(cli, example):
    text = (example / "experiment.yaml").read_text()
    edited = write(re.sub(r"(?m)^seed: .*", "seed: 7", text))
    result = cli("run", edited, "--out", example, "--resume", "--dry-run")
    assert result.exit_code == 0
    assert "keeps its seed, 1, and not the file's, 7" in result.stderr


HOSTS = """\
all:
  vars:
    labctl_interface: test0
    labctl_paths:
      default:
        emulator: netem
        host: box
        sender_ports: west
        receiver_ports: east
        ends: {server: {interface: test1, address: 198.18.2.2/24}}
  hosts:
    client: {ansible_host: gate.invalid, ansible_port: 2201, labctl_address: 198.18.0.1/24}
    server: {labctl_address: 198.18.0.2/24, labctl_address6: "2001:2::2/64"}
    box: {ansible_host: box.invalid}
    builder: {ansible_host: builder.invalid}
"""


def real(text=HOSTS):
    return load_inventory(str(write(text, "hosts.yaml")))


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ("2201", "2202", False),
        ("box.invalid", "other.invalid", False),
        ("box.invalid", "box.invalid, ansible_port: 2203", False),
        ("box.invalid", "box.invalid, ansible_port: 22, ansible_user: lab", True),
        ("builder.invalid", "other.invalid", True),
        ("test1,", "test1, routes: [{to: 198.18.3.0/24, via: 198.18.2.254}],", True),
    ],
)
def test_a_run_goes_on_only_with_the_same_machines(old, new, allowed):
    plan = plan_of(SMALL)
    run = folders.create(plan, real(), Path("out"))
    with nullcontext() if allowed else pytest.raises(InputError, match="another inventory"):
        require_same(run, plan, real(HOSTS.replace(old, new)))


def test_a_run_that_recorded_no_ports_goes_on():
    plan, inventory = plan_of(SMALL), real()
    folders.create(plan, inventory, Path("out"))
    record = json.loads(Path("out/run.json").read_text())
    record["inventory_digest"] = "cbfe557b8f8970395c4af6a3f26e23cd639c8d34038f901fba601f273ac3a9f8"
    write(json.dumps(record), "out/run.json")
    require_same(RunFolder.open(Path("out")), plan, inventory)
