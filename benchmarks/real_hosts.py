"""What the SSH testbed costs, on the namespaces rig.

Run it as root, on an idle machine. The rig installs OpenSSH, socat and sudo if they are missing.
"""

import argparse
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
    if os.geteuid():
        sys.exit("The namespaces rig needs root. Run this benchmark with sudo.")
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


def main(scratch: Path, duration_s: int, repeat: int, host_counts: list[int]) -> None:
    with rig(2) as inventory:
        for capture in ("none", "all"):
            settings = {"duration": duration_s, "repeat": repeat, "capture": capture}
            out = run(inventory, scratch / capture, 2, **settings)
            show(f"Mbit/s, capture {capture}", list(labctl.load(out).trials.goodput_bps / 1e6))
            beyond_s = [each["wall_s"] - duration_s for each in outcomes(out)]
            show("  seconds beyond the duration", beyond_s)
    # The namespaces share a clock, so their first data can be compared.
    results = labctl.load(out)
    captures = (results.trial(number).captures.values() for number in results.trials.trial)
    starts = [list(map(first_data_ns, each)) for each in captures]
    show("  start skew, ms", [(max(times) - min(times)) / 1e6 for times in starts])

    tuning = {"txqueuelen": 500, "qdisc": "pfifo", "sysctl": {"net.ipv4.tcp_sack": 0}}
    for hosts in host_counts:
        with rig(hosts - 2) as inventory:
            out = run(
                inventory, scratch / str(hosts), hosts - 2, duration=1, repeat=repeat, tuning=tuning
            )
        show(f"prepare on {hosts} hosts, s", [o["phase_wall_s"]["prepare"] for o in outcomes(out)])
        show("  the whole trial, s", [each["wall_s"] for each in outcomes(out)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=int, default=5, metavar="SECONDS", help="default: 5")
    parser.add_argument("--repeat", type=int, default=5, help="default: 5")
    parser.add_argument(
        "--hosts", type=int, nargs="+", default=[4, 32], help="to prepare at once; default: 4 32"
    )
    arguments = parser.parse_args()
    if min(arguments.hosts) < 3:
        parser.error("--hosts must be 3 or more: a sender, the emulator and the receiver")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), arguments.duration, arguments.repeat, arguments.hosts)
