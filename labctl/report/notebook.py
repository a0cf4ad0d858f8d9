"""review.ipynb: a start for a reader's own analysis of the folder that it lies in."""

import json

from labctl.display.sheet import markdown_text
from labctl.store.durable import write_atomically
from labctl.store.run_folder import RunFolder

NOTEBOOK = "review.ipynb"
_SETUP = """\
import pandas as pd

import labctl

pd.set_option("display.html.use_mathjax", False)  # a $ in a label is a dollar sign
results = labctl.load(".")
results"""
_CELLS = (
    (
        "## Cells\n\nMeans of valid trials with 95% intervals, and gains over the baseline. "
        'Any other measure works too, as in `summary("rtt_p95_s")`.',
        "results.summary()",
    ),
    (
        '## Figures\n\n`results.plot("timelines").savefig("timelines.pdf")` keeps one. '
        "With `narrow=True`, it fits one column of a paper.",
        "for figure in results.figures().values():\n    display(figure)",
    ),
    (
        "## Trials that are left out\n\n`results.flows` and `results.intervals` join on `trial`.",
        'results.trials.loc[results.trials.status != "ok", ["trial", "status", "reason"]]',
    ),
    (
        "## One valid trial\n\nIt has `.flows`, `.intervals` and, by sender, `.captures`. "
        '`trial.plot("cwnd")` draws just its congestion window.',
        'valid = results.trials[results.trials.status == "ok"]\n'
        'for number in valid.sort_values(["repetition", "trial"]).trial[:1]:\n'
        "    trial = results.trial(number)\n"
        "    display(trial.plot())\n"
        "    for sender in trial.captures:\n"
        '        display(trial.plot("outstanding", sender))',
    ),
)
_NOT_YET_RUN: dict[str, object] = {"execution_count": None, "outputs": []}


def write_notebook(run: RunFolder) -> None:
    """Only if there is none, since it is the user's to edit."""
    if not (run.path / NOTEBOOK).exists():
        write_atomically(run.path / NOTEBOOK, notebook(run.record.title))


def notebook(title: str) -> str:
    opening = (
        f'# <span class="tex2jax_ignore mathjax_ignore">{markdown_text(title)}</span>\n\n'
        "This notebook is yours to edit: labctl never replaces it. Run all cells to read the "
        "trials that have finished."
    )
    cells = []
    for number, (text, code) in enumerate([(opening, _SETUP), *_CELLS]):
        cells.append(_cell("markdown", f"text-{number}", text))
        cells.append(_cell("code", f"code-{number}", code) | _NOT_YET_RUN)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    whole = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _cell(kind: str, name: str, source: str) -> dict[str, object]:
    return {"cell_type": kind, "id": name, "metadata": {}, "source": source.splitlines(True)}
