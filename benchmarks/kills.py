"""Kill `labctl run` at seeded moments, resume it, and count what was lost.

The namespaces rig needs root, and installs OpenSSH, socat and sudo if they are missing.
"""

import argparse
import csv
import hashlib
import itertools
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from real_hosts import rig

import labctl

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
import killed

EXPERIMENTS = {
    "virtual": """\
duration: 1s
matrix: {loss: [1%, 2%]}
path: {rate: 10Mbit, rtt: 10ms, loss: $loss}
flows: [{from: client1, to: server}]
""",
    "namespaces": """\
duration: 1s
matrix: {rate: [10Mbit, 20Mbit]}
path: {rate: $rate}
tuning: {mtu: 4000, txqueuelen: 77, qdisc: pfifo}
flows: [{from: client1, to: server, algorithm: cubic}]
waive: [timing, cpu]
""",
}
REPEAT, KILLS_BEFORE_EXTENDING, KILLS_A_RUN = 3, 5, 17
# By stage: its weight, its operations, how many of them it has, and the longest delay, as a
# share of a trial's wall time.
STAGES = {
    "starting": (2, r"experiment\.yaml", 1, 0.5),
    "writing run.json": (2, r"/out/\.(run\.json|experiment)", 7, 0),
    "writing a bundle": (1, r"\.partial/hosts", 30, 0),
    "starting a trial": (2, r"\.partial/(testbed/console|manifest)", 1, 0.01),
    "in a trial": (8, r"\.partial/manifest", 1, 1),
    "storing a trial": (2, r"\.partial/outcome", 1, 0.01),
    "renaming a trial": (1, r"os\.rename .*/trials/", 1, 0),
    "just after a trial": (2, r"/out/(flows\.csv|trials\.csv|\.cache/.*'x)'", 4, 0),
}
CREATING = (0, r"(mkdir|rename|open) .*/out(/\.|/trials|')", 10, 0)


class Campaign:
    def __init__(self, scratch: Path, testbed: str, inventory: str) -> None:
        self.scratch, self.inventory = scratch, inventory
        self.experiment = scratch / "experiment.yaml"
        self.experiment.write_text(EXPERIMENTS[testbed])
        self.kills: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()

    def run(self, out: Path, repeat: int, moment: tuple = ("^$", 1, 0)) -> bool:
        """Returns whether it was killed."""
        words = [self.experiment, "-i", self.inventory, "--set", f"repeat={repeat}", "--seed", 1]
        command = killed.command(*moment, "run", *words, "--jobs", 1, "--out", out, "--resume")
        environment = os.environ | {"TMPDIR": str(self.scratch)}
        with tempfile.TemporaryFile() as log:
            code = subprocess.call(command, env=environment, stdout=log, stderr=log)
            if code not in (0, -signal.SIGKILL):
                log.seek(0)
                self.fault("resumes that failed", 1, log.read().decode())
        return code == -signal.SIGKILL

    def disturbed(self, out: Path, draw: random.Random, most_kills: int) -> None:
        finished: dict[Path, str] = {}
        for count in range(most_kills):
            stage = draw.choices(list(STAGES), [each[0] for each in STAGES.values()])[0]
            is_new = count < 2 and not (out / "run.json").exists()
            stage = "creating the folder" if is_new else stage
            _, pattern, operations, share = STAGES.get(stage, CREATING)
            moment = (pattern, draw.randint(1, operations), draw.uniform(0, share) * self.trial_s())
            if self.run(out, REPEAT - (count < KILLS_BEFORE_EXTENDING), moment):
                self.kills[stage] += 1
            print(self.kills.total(), stage, moment[1:], file=sys.stderr)
            finished = self.inspect(out, finished)
        self.run(out, REPEAT)
        self.inspect(out, finished)
        numbers = [int(row["trial"]) for row in table(out) if row["status"] == "ok"]
        self.fault("runs without each trial once", numbers != list(range(1, 2 * REPEAT + 1)))

    def trial_s(self) -> float:
        outcomes = self.scratch.glob("**/trials/[0-9]*/outcome.json")
        return statistics.median([json.loads(o.read_text())["wall_s"] for o in outcomes] or [3])

    def inspect(self, out: Path, before: dict[Path, str]) -> dict[Path, str]:
        deadline = time.monotonic() + 5
        while (left := killed.processes_in(self.scratch)) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.fault("processes that outlived a kill", len(left), *map(describe, left))
        for process in left:
            os.kill(process, signal.SIGKILL)
        now = {trial: digest(trial) for trial in out.glob("trials/[0-9]*")}
        self.fault("finished trials lost or changed", len(before.items() - now.items()))
        numbers = [row["trial"] for row in table(out)]
        self.fault("trials counted twice", len(numbers) - len(set(numbers)))
        self.fault("trials whose set-up failed", len(list(out.glob("attempts/*"))))
        return now

    def fault(self, name: str, count: int, *details: str) -> None:
        self.faults[name] += count
        if count:
            print(name, *details, sep="\n", file=sys.stderr)


def describe(process: int) -> str:
    return " ".join(Path(f"/proc/{process}/stat").read_text().split()[:6])


def digest(trial: Path) -> str:
    files = sorted(path for path in trial.rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def table(out: Path) -> list[dict[str, str]]:
    path = out / "trials.csv"
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def main(scratch: Path, testbed: str, inventory: str, kills: int, seed: int) -> None:
    campaign, draw = Campaign(scratch, testbed, inventory), random.Random(seed)
    if testbed == "virtual":
        campaign.run(scratch / "calm", REPEAT)
    for number in itertools.count(1):
        out = scratch / str(number) / "out"
        campaign.disturbed(out, draw, min(KILLS_A_RUN, kills - campaign.kills.total()))
        if testbed == "virtual":
            calm, got = labctl.load(scratch / "calm"), labctl.load(out)
            same = table(out) == table(calm.path) and got.intervals.equals(calm.intervals)
            campaign.fault("runs that differ from an undisturbed one", not same)
        else:
            held = list(Path(inventory).parent.glob("hosts.d/*/*/lease"))
            campaign.fault("hosts left leased or unrestored", len(held))
        if campaign.kills.total() >= kills or campaign.faults["resumes that failed"]:
            break
    print(f"{testbed}: {campaign.kills.total()} kills in {number} runs of {2 * REPEAT} trials")
    campaign.faults["resumes that failed"] += 0
    for name, count in (*campaign.kills.most_common(), *campaign.faults.items()):
        print(f"{count:4}  {name}")
    sys.exit(campaign.faults.total() > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("testbed", choices=list(EXPERIMENTS))
    parser.add_argument("kills", type=int, nargs="?", default=50, help="default: 50")
    parser.add_argument("seed", type=int, nargs="?", default=1, help="default: 1")
    arguments = parser.parse_args()
    hosts = nullcontext("virtual") if arguments.testbed == "virtual" else rig(1)
    with tempfile.TemporaryDirectory() as folder, hosts as inventory:
        main(Path(folder), arguments.testbed, inventory, arguments.kills, arguments.seed)
