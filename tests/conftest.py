import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import settings
from support import EXAMPLE

from labctl.cli.main import main
from labctl.parts import registry

QUICK_FOLDERS = {"capture", "emulators", "importing", "measure", "parts", "plan", "results", "spec"}

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LABCTL_INVENTORY", raising=False)
    yield
    registry.look_again()  # so that no test inherits another's plug-ins


@pytest.fixture
def cli():
    """Runs the command line in this process. Any exception but an exit fails the test."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    cache = tmp_path / "a cache {{ 1 + 1 }} $HOME"
    monkeypatch.setenv("LABCTL_CACHE", str(cache))
    return cache


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "example")


@pytest.fixture(scope="session")
def lab_kernel():
    provision = [sys.executable, "-m", "labctl", "provision", "--kernel", "hstcp", "-i", "virtual"]
    subprocess.run(provision, check=True)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    for on_request in ("quinn", "releases", "idle"):
        if on_request not in config.option.markexpr:
            items[:] = [item for item in items if not item.get_closest_marker(on_request)]
    for item in items:
        if item.get_closest_marker("lab"):
            item.fixturenames.insert(0, "lab_kernel")
        if _is_quick(item):
            item.add_marker("quick")


def _is_quick(item):
    markers = {marker.name for marker in item.iter_markers()}
    boots = "lab_kernel" in item.fixturenames or markers & {"namespaces", "vms", "install"}
    return item.path.parent.name in QUICK_FOLDERS and not boots
