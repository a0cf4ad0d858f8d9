"""What the SSH testbed costs, on the namespaces rig. Run as root, on an idle machine."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import labctl

RIG = Path(__file__).resolve().parent.parent / "tools" / "rig"


@contextmanager
def rig(clients: int) -> Iterator[str]:
    environment = os.environ | {"LABCTL_RIG": f"/var/tmp/labctl-benchmark-{os.getpid()}"}
    up = [RIG, "up", "namespaces", str(clients)]
    try:
        yield subprocess.check_output(up, env=environment, text=True).splitlines()[-1]
    finally:
        subprocess.run([RIG, "down"], env=environment, check=True)


def run(inventory: str, out: Path, clients: int, **settings: object) -> Path:
    flows = [
        {"from": f"client{n + 1}", "to": "server", "algorithm": "cubic"} for n in range(clients)
    ]
    experiment = out.with_suffix(".yaml")
    experiment.write_text(json.dumps({"path": {"rate": "200Mbit"}, "flows": flows} | settings))
    command = [sys.executable, "-m", "labctl", "run", experiment, "-i", inventory, "--out", out]
    subprocess.run(command, stdout=sys.stderr, check=False)
    return out


def outcomes(run: Path) -> list[dict]:
    return [json.loads(path.read_text()) for path in sorted(run.glob("trials/*/outcome.json"))]


def first_data_ns(capture: labctl.Capture) -> int:
    return capture.summary["start_ns"] + round(capture.series.time_s.min() * 1e9)


def show(name: str, values: list[float]) -> None:
    print(f"{name}: median {statistics.median(values):.3f}, {min(values):.3f} to {max(values):.3f}")


def main(scratch: Path) -> None:
    with rig(2) as inventory:
        for capture in ("none", "all"):
            out = run(inventory, scratch / capture, 2, duration=5, repeat=5, capture=capture)
            show(f"Mbit/s, capture {capture}", list(labctl.load(out).trials.goodput_bps / 1e6))
            show("  seconds beyond the duration", [each["wall_s"] - 5 for each in outcomes(out)])
    # The namespaces share a clock, so their first data can be compared.
    results = labctl.load(out)
    captures = (results.trial(number).captures.values() for number in results.trials.trial)
    starts = [list(map(first_data_ns, each)) for each in captures]
    show("  start skew, ms", [(max(times) - min(times)) / 1e6 for times in starts])

    tuning = {"txqueuelen": 500, "qdisc": "pfifo", "sysctl": {"net.ipv4.tcp_sack": 0}}
    for hosts in (4, 32):
        with rig(hosts - 2) as inventory:
            out = run(
                inventory, scratch / str(hosts), hosts - 2, duration=1, repeat=5, tuning=tuning
            )
        show(f"prepare on {hosts} hosts, s", [o["phase_wall_s"]["prepare"] for o in outcomes(out)])
        show("  the whole trial, s", [each["wall_s"] for each in outcomes(out)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
