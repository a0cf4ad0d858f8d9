"""Runs with chosen rates, made by rewriting the counters of the example's first trial."""

import csv
import itertools
import json
import random
import shutil

from support import EXAMPLE, rows

SOURCE = EXAMPLE / "trials" / "000001"
SECONDS = 20


def make_run(path, axes, mbits, repeat=3, noise=0.01, algorithms=None, **record):
    """`mbits(**labels)` gives each flow's rate, or its rate in each second; None skips the cell.

    Together they must stay under the 640 Mbit/s that the example's emulator counted.
    """
    chance = random.Random(1)
    cells = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    cells = [labels for labels in cells if mbits(**labels) is not None]
    (path / "trials").mkdir(parents=True)
    shutil.copy(EXAMPLE / "experiment.yaml", path)
    stored = json.loads((EXAMPLE / "run.json").read_text())
    stored |= {"axes": axes, "rows": list(axes), "columns": [], "title": "Synthetic"}
    stored |= {"planned_trials": len(cells) * repeat, **record}
    (path / "run.json").write_text(json.dumps(stored))
    for index, labels in enumerate(cells * repeat):
        flows = [f if isinstance(f, list) else [f] * SECONDS for f in mbits(**labels)]
        factors = [chance.gauss(1, noise) for _ in flows]
        flows = [[rate * by for rate in flow] for flow, by in zip(flows, factors, strict=True)]
        repetition, cell = divmod(index, len(cells))
        trial = {"number": index + 1, "cell": cell, "repetition": repetition + 1}
        names = algorithms(**labels) if algorithms else ["reno"] * len(flows)
        folder = path / "trials" / f"{index + 1:06}"
        _write_trial(folder, trial | {"labels": labels, "values": labels}, flows, names)
    return path


def edit_setup(run, **changes):
    for path in run.glob("trials/*/manifest.json"):
        manifest = json.loads(path.read_text())
        manifest["trial"]["setup"] |= changes
        path.write_text(json.dumps(manifest))


def edit_flow(run, index, **changes):
    for path in run.glob("trials/*/manifest.json"):
        manifest = json.loads(path.read_text())
        manifest["trial"]["setup"]["flows"][index] |= changes
        path.write_text(json.dumps(manifest))


def spoil(run, number, status):
    """Make a trial 'failed', or 'invalid' by its check of timing."""
    file, text = {"failed": ("go.status", "1"), "invalid": ("flow0-client.late", "900000000")}[
        status
    ]
    (run / "trials" / f"{number:06}" / "hosts/client1/raw" / file).write_text(f"{text}\n")


def _write_trial(folder, trial, flows, algorithms):
    shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns("*.sh", "*.py", "testbed"))
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["trial"] |= trial
    setup = manifest["trial"]["setup"]
    setup["flows"] = [
        setup["flows"][0] | {"index": index, "algorithm": name}
        for index, name in enumerate(algorithms)
    ]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    for host, port in (("client1", "peer_port"), ("server", "local_port")):
        raw = folder / "hosts" / host / "raw"
        for file, index in itertools.product(list(raw.glob("flow0-*")), range(1, len(flows))):
            shutil.copy(file, raw / file.name.replace("flow0", f"flow{index}"))
        samples = []
        for second, row in enumerate(rows(raw / "sockets.csv"), 1):
            for index, rates in enumerate(flows):
                got = round(sum(rates[:second]) * 1e6 / 8) if host == "server" else 0
                samples.append(row | {port: 5601 + index, "bytes_received": got})
        with (raw / "sockets.csv").open("w") as file:
            writer = csv.DictWriter(file, samples[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(samples)
