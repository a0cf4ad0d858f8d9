import subprocess
import sys
import zipfile

import pytest
from support import ROOT, rows, sets

pytestmark = [pytest.mark.lab, pytest.mark.install]


def call(*words):
    return subprocess.run(
        list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def test_the_main_job_runs_from_a_wheel_and_from_a_git_url(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "target"))  # one build serves both
    call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    (wheel,) = tmp_path.glob("dist/labctl-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("METADATA"))
        assert "labctl/_shipped/programs/ngtcp2.yaml" in archive.namelist()
        metadata = archive.read(name).decode()
    assert all(f"Provides-Extra: {extra}" in metadata for extra in ("notebook", "dask"))

    call(sys.executable, "-m", "venv", "env")
    short = sets("duration=1s", "repeat=1", "matrix.algorithm=[hstcp]", "matrix.streams=[2]")
    for out, source in (("wheel", wheel), ("git", f"git+{ROOT.as_uri()}")):
        call("env/bin/pip", "install", "--quiet", "--no-compile", source)
        assert "Mbit/s" in call("env/bin/labctl", "run", "table14.yaml", *short, "--out", out)
        assert [row["status"] for row in rows(f"{out}/trials.csv")] == ["ok", "ok"]
        call("env/bin/pip", "uninstall", "--quiet", "--yes", "labctl")
