"""Times one virtual trial beside a bare script that runs the same flow on the same kernel.

Usage: trial_speed.py SCRIPT [ROUNDS]

SCRIPT is called as `SCRIPT KERNEL CC=scalable`, and prints a goodput. Both run 60 s of Scalable at
1 Gbit/s and 30 ms, with a 25-packet buffer, MTU 9000 and a 5M window, on one core.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import labctl
from labctl.provision.lab_kernel import KernelRequest
from labctl.results.cached import Analysis
from labctl.store.trial_folder import TrialFolder

EXPERIMENT = """\
duration: 60s
tuning: sandia-2004
path: {rate: 1Gbit, access: 10Gbit, rtt: 30ms, buffer: 25 packets, mtu: 9000}
flows: [{from: client, to: server, algorithm: scalable, window: 5M}]
"""


def timed(*command: str | Path) -> tuple[float, float, str]:
    """Wall seconds, CPU seconds, and what it printed."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2]), said


def main() -> None:
    script, rounds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 3
    kernel = KernelRequest.of([], None).cached() or sys.exit("run labctl provision first")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    bare, whole, trials = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        experiment = Path(scratch, "trial.yaml")
        experiment.write_text(EXPERIMENT)
        for seed in map(str, range(rounds)):
            wall, cpu, said = timed(script, kernel, "CC=scalable")
            bare.append((wall, cpu, float(re.findall(r"goodput ([0-9.]+)", said)[0])))
            out = Path(scratch, seed)
            run = ["run", experiment, "-i", "virtual", "--seed", seed, "--out", out]
            wall, cpu, _ = timed(sys.executable, "-m", "labctl", *run)
            whole.append((wall, cpu, labctl.load(out).trials.goodput_bps[0] / 1e6))
            folder, start = TrialFolder(out / "trials/000001"), time.perf_counter()
            assert Analysis.of(folder).result.status == "ok"
            trials.append(time.perf_counter() - start + folder.read_outcome().wall_s)
    print("| | Wall (s) | CPU (s) | Mbit/s |\n|---|---|---|---|")
    for name, rows in (("the bare script", bare), ("`labctl run`, with its report", whole)):
        print(f"| {name} | " + " | ".join(f"{median(c):.1f}" for c in zip(*rows, strict=True)), "|")
    print(f"| its trial, with its checks | {median(trials):.1f} | | |")
    ratios = sorted(row[0] / trial for row, trial in zip(bare, trials, strict=True))
    print(f"{median(ratios):.2f} times as fast; by round, {ratios[0]:.2f} to {ratios[-1]:.2f}")


if __name__ == "__main__":
    main()
