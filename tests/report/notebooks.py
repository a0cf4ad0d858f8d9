"""Running a notebook as Jupyter would."""

import os

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    return [output.data for output in outputs if "data" in output]
