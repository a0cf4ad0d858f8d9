import subprocess
import sys
from pathlib import Path

import pytest
from support import SMALL, write

import labctl

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "labctl", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "numpy", "scipy", "pydantic", "paramiko", "ansible"}


def test_the_public_names():
    names = ["Capture", "InputError", "LabctlError", "Results", "__version__", "analyze", "load"]
    assert labctl.__all__ == [*names, "run"]
    assert all(hasattr(labctl, name) for name in labctl.__all__)


def test_a_dry_run_tells_a_transfers_length_from_its_deadline(cli):
    Path("sized.yaml").write_text(
        "{duration: 20min, path: {rate: 1Gbit}, flows: [{from: a, to: b, size: 1GB}]}"
    )
    assert "1 x about 8.8 s (deadline 1200 s)" in cli("run", "sized.yaml", "--dry-run").stdout


def test_a_dry_run_estimates_and_builds_nothing(cli):
    result = cli("run", "table14.yaml", "--dry-run")
    assert result.exit_code == 0
    assert result.stdout.startswith("Inventory: the virtual lab")
    assert "5 x 60 s  algorithm=hstcp  rtt=30ms  streams=8" in result.stdout
    assert all(word in result.stdout for word in ("120 trials", " min", "GB of disk"))
    assert not list(Path().iterdir())


def test_init_makes_a_lab_folder_that_plans_and_keeps_it(cli, monkeypatch):
    assert cli("init", "my lab").exit_code == 0
    monkeypatch.chdir("my lab")
    planned = cli("run", "first.yaml", "--dry-run")
    assert "inventories/default.yaml" in planned.stdout.splitlines()[0]
    assert "12 trials" in planned.stdout
    mine = write(SMALL, "experiments/first.yaml")
    assert cli("init").exit_code == 2
    assert mine.read_text() == SMALL


def test_own_files_come_before_shipped_ones(cli):
    write("title: Mine\n" + SMALL, "experiments/table14.yaml")
    assert "1 trial," in cli("run", "table14.yaml", "--dry-run").stdout
    listing = cli("list").stdout
    assert "Mine [experiments/table14.yaml]" in listing
    for name in ("table7", "sandia-2003", "reno", "hstcp", "scalable", "bic", "htcp", "lp", "bbr"):
        assert f"\n  {name} " in listing


def test_the_inventory_option_wins_over_the_variable(cli, monkeypatch):
    for name in ("a.ini", "b.ini"):
        write("[all:vars]\nlabctl_testbed=virtual\n", name)
    monkeypatch.setenv("LABCTL_INVENTORY", "a.ini")
    assert "a.ini" in cli("run", "table7", "--dry-run").stdout.splitlines()[0]
    assert "b.ini" in cli("run", "table7", "--dry-run", "-i", "b.ini").stdout.splitlines()[0]
