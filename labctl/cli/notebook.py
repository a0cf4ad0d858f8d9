"""labctl notebook"""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from labctl.errors import InputError, LabctlError

_INSTALL = [sys.executable, "-m", "pip", "install", "jupyterlab>=4"]


@click.command("notebook", context_settings={"ignore_unknown_options": True})
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("jupyter_options", metavar="[JUPYTER_OPTIONS]...", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open a run's notebook in JupyterLab.

    Any further options, such as --no-browser or --port 9000, go to JupyterLab. If that is
    not installed, labctl offers to install it.
    """
    from labctl.report.notebook import NOTEBOOK, write_notebook
    from labctl.store.run_folder import RunFolder

    write_notebook(RunFolder.open(folder))
    if not find_spec("jupyterlab"):
        _install()
    os.chdir(folder)
    jupyter = [sys.executable, "-m", "jupyterlab", NOTEBOOK, *jupyter_options]
    os.execv(sys.executable, jupyter)


def _install() -> None:
    if not (sys.stdin.isatty() and click.confirm("Install JupyterLab with pip?", default=True)):
        raise InputError(f"JupyterLab is not installed; run: {shlex.join(_INSTALL)}")
    if subprocess.run(_INSTALL, check=False).returncode:
        raise LabctlError("pip could not install JupyterLab; its message is above")
