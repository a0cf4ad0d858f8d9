"""A fixture that runs a test with GNU's coreutils, and again with uutils, as Ubuntu 26.04 has."""

import os
from pathlib import Path

import pytest

UUTILS = Path("/usr/lib/cargo/bin/coreutils")


@pytest.fixture(params=["gnu", "uutils"])
def coreutils(request, monkeypatch):
    if request.param == "uutils":
        if not UUTILS.is_dir():
            pytest.skip("it needs the package rust-coreutils")
        monkeypatch.setenv("PATH", str(UUTILS), prepend=os.pathsep)
