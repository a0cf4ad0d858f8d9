import shutil
import subprocess
from pathlib import Path

import pytest
from coreutils import coreutils  # noqa: F401
from support import ROOT, plan_of

from labctl.bundle.compile import LIBRARY, write_bundle
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.virtual.network import topology


@pytest.fixture
def bundle(tmp_path):
    text = (ROOT / "experiments/table14.yaml").read_text()
    plan = plan_of(text, "flows.1.tool=iperf3", "path.loss=1e-7")
    trial, folder = plan.trial(plan.cells[-1], 1), TrialFolder(tmp_path)
    write_bundle(folder, trial, topology(trial.setup), "virtual")
    return folder


def library(script):
    """Runs lib.sh's functions, here only ever on plain files and on processes of its own."""
    shutil.copy(LIBRARY, ".")
    command = ["bash", "-c", f"mkdir -p raw; . ./lib.sh; {script}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_every_script_passes_shellcheck(bundle):
    scripts = [path for path in bundle.path.glob("hosts/*/*.sh") if path.name != "lib.sh"]
    assert len(scripts) == 4 * 6
    subprocess.run(["shellcheck", *scripts], check=True)


def test_both_ends_flush_routes_and_metrics(bundle):
    for host in ("client1", "server"):
        probe = (bundle.host(host) / "probe.sh").read_text()
        assert "route/flush" in probe
        assert "ip tcp_metrics flush all" in probe


def test_a_tiny_loss_reaches_tc_in_a_form_that_it_reads(bundle):
    assert " loss 0.0000100000%" in (bundle.host("emulator") / "prepare.sh").read_text()


def test_restore_puts_back_the_first_value_and_may_run_twice(tmp_path):
    setting = tmp_path / "a $(setting)"
    setting.write_text("1\t2\t3\n")
    assert library("set_value s 'a $(setting)' 4; set_value s 'a $(setting)' 5").returncode == 0
    assert setting.read_text() == "5\n"
    assert library("run_journal").returncode == 0
    assert setting.read_text() == "1 2 3\n"
    setting.write_text("later")
    assert library("run_journal").returncode == 0
    assert setting.read_text() == "later"


def test_what_cannot_be_undone_stays_in_the_journal(tmp_path):
    assert library("undo touch one; undo touch missing/two; run_journal").returncode == 1
    assert (tmp_path / "one").exists()
    (tmp_path / "missing").mkdir()
    assert library("run_journal").returncode == 0
    assert (tmp_path / "missing/two").exists()


def test_a_phase_that_is_killed_does_not_record_success(tmp_path):
    phase = ". ./lib.sh; begin prepare; touch begun; while :; do sleep 0.05; done"
    library(f"timeout 120 bash -c '{phase}' & it=$!; insist 60 test -e begun; kill $it; wait $it")
    assert (tmp_path / "raw/prepare.status").read_text() == "124\n"


def test_stop_spares_a_process_that_only_has_the_same_number(tmp_path):
    with subprocess.Popen(["sleep", "60"], cwd="/") as stranger:
        (tmp_path / "old.pid").write_text(f"{stranger.pid}\n")
        assert library("stop old").returncode == 0
        assert stranger.poll() is None
        stranger.kill()


@pytest.mark.parametrize(("trap", "said"), [("sleep 0.3; echo bye; exit", "bye\n"), ("", "")])
def test_stop_hears_a_program_out_and_leaves_none(tmp_path, coreutils, trap, said):  # noqa: F811
    loop = "echo $$ >own.pid; while :; do sleep 0.05; done"
    (tmp_path / "slow").write_text(f"trap \"trap '' TERM; {trap}\" TERM; {loop}")
    steps = "start it 300 stdbuf -o1M bash slow; await it test -s own.pid; stop it; cat raw/it"
    done = library(f"{steps}; gone() {{ ! running own; }}; insist 60 gone")
    assert (done.returncode, done.stdout) == (0, said)


def test_a_lasting_change_stays_until_a_trial_wants_another(tmp_path):
    setting = tmp_path / "mtu"
    setting.write_text("1500\n")

    def trial(digest, *lines):
        steps = ["LABCTL_KEPT=$PWD/kept", f"keep_if_same {digest}", *lines, "run_journal"]
        assert library("; ".join(steps)).returncode == 0
        return setting.read_text().strip(), setting.stat().st_mtime_ns

    first = trial("jumbo", "lasting set_value mtu $PWD/mtu 9000")
    assert first[0] == "9000"
    assert trial("jumbo", "lasting set_value mtu $PWD/mtu 9000") == first
    assert trial("plain")[0] == "1500"


def test_by_hand_a_lasting_change_is_undone_with_the_rest(tmp_path):
    (tmp_path / "mtu").write_text("1500\n")
    script = (
        "keep_if_same jumbo; lasting set_value mtu mtu 9000; cat mtu; run_journal >log; cat mtu"
    )
    assert library(script).stdout.split() == ["9000", "1500"]


def test_a_confined_program_writes_only_to_files_named_like_captures(tmp_path):
    program = "bash -c 'readlink /proc/$$/fd/{1,2} >&2'"
    assert library(f"start_confined a.pcap 5 {program}; wait; run_journal").returncode == 0
    errors = tmp_path / "raw/a.pcap.err"
    assert not errors.is_symlink()
    assert [Path(line).suffix for line in errors.read_text().splitlines()] == [".pcap"] * 2
