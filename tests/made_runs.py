"""Runs with chosen goodputs, made by rewriting a trial of tests/stored/example."""

import json
import shutil
from pathlib import Path

from support import EXAMPLE

from labctl.spec import units

FAILED, INVALID = "failed", "invalid"


def made_run(name, cells, *, experiment="mine.yaml", published=None, planned=None, edit=None):
    """`cells` maps 'axis=label;axis=label' to each repetition's Mbit/s, FAILED or INVALID."""
    path, axes, number = Path(name), {}, 0
    for index, (where, repetitions) in enumerate(cells.items()):
        labels = dict(pair.split("=") for pair in where.split(";") if pair)
        for axis, label in labels.items():
            axes.setdefault(axis, {})[label] = None
        for repetition, mbits in enumerate(repetitions, 1):
            number += 1
            folder = path / f"trials/{number:06}"
            skipped = shutil.ignore_patterns("*.sh", "*.py", "*.pid")
            shutil.copytree(EXAMPLE / "trials/000001", folder, ignore=skipped)
            manifest = json.loads((folder / "manifest.json").read_text())
            values = {axis: _value(label) for axis, label in labels.items()}
            manifest["trial"] |= {"number": number, "cell": index, "repetition": repetition}
            manifest["trial"] |= {"labels": labels, "values": values}
            if edit:
                edit(manifest["trial"]["setup"], folder)
            (folder / "manifest.json").write_text(json.dumps(manifest))
            qdiscs = folder / "hosts/emulator/raw/qdiscs"
            qdiscs.write_text(qdiscs.read_text().replace("Sent ", "Sent 9"))  # enough for any rate
            _set_goodput(folder / "hosts/server/raw/sockets.csv", mbits)
    record = json.loads((EXAMPLE / "run.json").read_text())
    record |= {"title": name, "experiment": experiment, "planned_trials": planned or number}
    record |= {"axes": {axis: list(labels) for axis, labels in axes.items()}}
    (path / "run.json").write_text(json.dumps(record | {"rows": list(axes), "columns": []}))
    stored = (EXAMPLE / "experiment.yaml").read_text()
    (path / "experiment.yaml").write_text(stored + f"published: {published}\n" * bool(published))
    return path


def _value(label):
    found = units.quantity(label)
    return float(found.value) if found else label


def _set_goodput(sockets, mbits):
    if mbits == FAILED:
        sockets.unlink()
        return
    per_second = (2000 if mbits == INVALID else mbits) * 1e6 / 8  # above the line rate
    header, *rows = sockets.read_text().splitlines()
    rows = [
        ",".join([str(n), str(n), *row.split(",")[2:-1], str(round(per_second * n))])
        for n, row in enumerate(rows, 1)
    ]
    sockets.write_text("\n".join([header, *rows, ""]))
