import csv
import time
from pathlib import Path

from labctl.plan.plan import make_plan
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory
from labctl.store.run_folder import RunFolder
from labctl.store.seal import seal
from labctl.testbed.virtual.lab import review

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "tests/stored/example"
"""A real run in results format 1, which every later release must open."""

SMALL = """\
duration: 2s
path: {rate: 20Mbit, rtt: 20ms}
flows:
  - {from: client, to: server}
"""

# A busy test machine starts late now and then, which is not what these tests are about.
ON_RIG = """\
duration: 1s
path: {rate: 50Mbit}
tuning: {mtu: 4000, txqueuelen: 77, qdisc: pfifo, sysctl: {net.ipv4.tcp_rmem: 4096 87380 999999}}
flows:
  - {from: client1, to: server, algorithm: cubic}
waive: [timing, cpu]
"""


def write(text, name="experiment.yaml"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def plan_of(text, *overrides, seed=1):
    return make_plan(
        load_experiment(str(write(text)), overrides), load_inventory("virtual"), seed, review
    )


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def reseal(run):
    """Make edited files pass for those that the trials were stored with."""
    stored = RunFolder.open(Path(run))
    for trial in stored.trials():
        seal(trial, stored.record.identity)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value
