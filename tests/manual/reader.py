"""Follows a page as its reader would: one folder, one shell and one Python session."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import click
from matplotlib import pyplot
from support import ROOT

from labctl.errors import LabctlError
from manual.command_lines import check_shell
from manual.pages import blocks_of
from manual.settings_files import check_settings

LANGUAGES = ("c", "csv", "ini", "json", "latex", "python", "sh", "text", "toml", "yaml")
_FROM_THE_CLONE = ("results/example", "examples", "benchmarks", "notebooks")
_LONGEST_BLOCK_S = 600


def problems_of(page):
    """Tries every example of the page in the current folder, and says what went wrong."""
    blocks, problems, folders = blocks_of(page), [], {}

    @contextmanager
    def trying(block):
        try:
            yield
        except (AssertionError, LabctlError, click.ClickException) as error:
            problems.append(f"{page.name}:{block.line}: {error}")
        except Exception:  # noqa: BLE001 - an example may raise anything
            problems.append(f"{page.name}:{block.line}: {traceback.format_exc()}")

    for block in blocks:
        with trying(block):
            _check_form(block)
    _furnish()
    with ExitStack() as stack:
        session = _Session(stack)
        for block in blocks:
            folders[block] = Path.cwd()
            with trying(block):
                if block.file_name:
                    _save(block)
                elif block.is_run:
                    session.run(block)
        # Last, since a recipe may come before the C file that it names.
        for block in blocks:
            if block.language in ("yaml", "ini"):
                with trying(block):
                    os.chdir(folders[block])
                    check_settings(block)
    return problems


def _check_form(block):
    assert block.language is not None, "an indented block; fence it, and name its language"
    assert block.language in LANGUAGES, f"name the block's language, one of {LANGUAGES}"
    if block.language == "sh":
        check_shell(block.text)
    elif block.language == "python":
        compile(block.text, "example", "exec")
    elif block.language == "json" and not block.is_excused:
        json.loads(block.text)


def _furnish():
    built = shutil.ignore_patterns("__pycache__", "target")
    for folder in _FROM_THE_CLONE:
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, folder, ignore=built)


def _save(block):
    path = Path(block.file_name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text, encoding="utf-8")


class _Session:
    """What one block does with `cd` and `export` holds for the next, as it does for a reader."""

    def __init__(self, stack):
        self.stack, self.names = stack, {"__name__": "__main__"}
        self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        stack.enter_context(mock.patch.dict(os.environ, PATH=programs, MPLBACKEND="agg"))
        stack.callback(os.chdir, Path.cwd())
        stack.callback(pyplot.close, "all")

    def run(self, block):
        if block.language == "python":
            pyplot.switch_backend("agg")
            exec(compile(block.text, f"block at line {block.line}", "exec"), self.names)
            return
        status, output = self._bash(block.text)
        assert status == block.exit_status, f"exited with {status}:\n{output[-3000:]}"
        # A pipe hides the status of all its commands but the last.
        has_error = re.search(r"^(Error: |Traceback )", output, re.M)
        assert status or not has_error, f"printed an error:\n{output[-3000:]}"

    def _bash(self, text):
        log, state = self.scratch / "output", self.scratch / "environment"
        with log.open("w") as output:
            shell = subprocess.Popen(
                ["bash", "-ec", f"trap 'env -0 >\"{state}\"' EXIT\n{text}"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.stack.callback(_end_group, shell.pid)
        status = shell.wait(_LONGEST_BLOCK_S)
        os.environ.clear()
        os.environ.update(pair.split("=", 1) for pair in state.read_text().split("\0") if pair)
        os.chdir(os.environ["PWD"])
        return status, log.read_text(errors="replace")


def _end_group(leader):
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
