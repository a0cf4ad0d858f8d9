"""A fixture that runs a test with GNU's coreutils, and again with uutils, as Ubuntu 26.04 has."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

UUTILS = Path("/usr/lib/cargo/bin/coreutils")


@pytest.fixture(params=["gnu", "uutils"])
def coreutils(request, monkeypatch, tmp_path_factory):
    if request.param == "uutils":
        if not UUTILS.is_dir():
            pytest.skip("it needs the package rust-coreutils")
        gnu_stdbuf = shutil.which("stdbuf")
        monkeypatch.setenv("PATH", str(UUTILS), prepend=os.pathsep)
        # Debian 13's package has a link of that name, but was built without the program.
        if subprocess.run(["stdbuf", "-oL", "true"], capture_output=True, check=False).returncode:
            folder = tmp_path_factory.mktemp("gnu")
            (folder / "stdbuf").symlink_to(gnu_stdbuf)
            monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
