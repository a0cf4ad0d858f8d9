"""The cache of analysed trials is never stale, and never needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from labctl.results import cached
from labctl.store.cache import CacheEntry
from labctl.store.run_folder import RunFolder


def analysed(folder, keep=False):
    (analysis,) = cached.analysed([folder], keep)
    return analysis


@pytest.fixture
def trial(example):
    shutil.rmtree(example / ".cache", ignore_errors=True)
    folder = RunFolder.open(example).trial(1)
    analysed(folder, keep=True)
    return folder


def test_a_hit_equals_the_analysis_and_does_not_repeat_it(trial, monkeypatch):
    result, intervals, _ = cached.analyse(trial)
    monkeypatch.delattr(cached, "analyse")
    hit = analysed(trial)
    assert repr(hit.result) == repr(result)
    assert hit.intervals() == intervals


def test_an_edit_that_keeps_size_and_date_is_noticed(trial):
    path = trial.raw("client1") / "sockets.csv"
    before = path.stat()
    path.write_text(path.read_text().replace(",reno,", ",yeah,"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert analysed(trial).result.reason.startswith("algorithm: flow 0 ran yeah")


def test_files_that_come_and_go_are_noticed(trial):
    (trial.raw("server") / "skipped").write_text("a step\n")
    assert "a step" in analysed(trial, keep=True).result.row["notes"]
    (trial.raw("server") / "sockets.csv").unlink()
    assert analysed(trial).result.status == "failed"


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b"", lambda b: b.replace(b'"ok"', b'"no"')]
)
def test_a_damaged_entry_is_ignored(trial, example, damage):
    entry = example / ".cache/000001"
    entry.write_bytes(damage(entry.read_bytes()))
    assert analysed(trial).result == cached.analyse(trial).result


def test_it_may_be_deleted_or_unwritable_and_reading_writes_nothing(trial, example):
    shutil.rmtree(example / ".cache")
    assert analysed(trial).result == cached.analyse(trial).result
    assert not (example / ".cache").exists()
    (example / ".cache").touch()
    assert analysed(trial, keep=True).result == cached.analyse(trial).result


def test_changed_code_analyses_anew(trial, example):
    shutil.copytree(ROOT / "labctl", "other/labctl", symlinks=True)
    with Path("other/labctl/measure/trial.py").open("a") as file:
        file.write("\ndef analyse(folder):\n    raise SystemExit(42)\n")
    script = (
        "import sys, pathlib, labctl.results.cached as c;"
        "list(c.analysed([c.TrialFolder(pathlib.Path(sys.argv[1]))]))"
    )
    assert subprocess.run([sys.executable, "-c", script, trial.path], cwd="other").returncode == 42


def test_a_trial_without_a_manifest_as_an_imported_one_is_never_cached(trial):
    (trial.path / "manifest.json").unlink()
    CacheEntry(trial).write(b"figures")
    assert CacheEntry(trial).read() is None
