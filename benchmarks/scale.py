"""Planning, resuming and loading 10,000 trials, and whether a trial's cost grows.

The stored trials are copies of two of tests/stored/example. 10,000 of them take 4 GB.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from labctl.display.progress import Bar, bar
from labctl.plan.plan import Plan, make_plan
from labctl.plan.trial import Trial
from labctl.results.cached import Analysis
from labctl.runner import folders
from labctl.runner.loop import Loop
from labctl.runner.schedule import Schedule
from labctl.spec.experiment import load_experiment
from labctl.spec.inventory import load_inventory
from labctl.store.cache import CacheEntry
from labctl.store.run_folder import RunFolder
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.virtual.site import VirtualSite

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
import killed  # noqa: E402

EXAMPLE = RunFolder.open(ROOT / "tests/stored/example")
EXPERIMENT = str(EXAMPLE.path / "experiment.yaml")
TIMED_TRIALS = 50
FEWEST_TRIALS = TIMED_TRIALS + 10  # timing the start of a run stores nearly so many


def shape(cells: int, repeat: object) -> list[str]:
    return [
        "matrix.algorithm=[reno]",
        f"matrix.queue={{from: 1, to: {cells}, step: 1}}",
        "tuning.txqueuelen=$queue",
        f"repeat={repeat}",
    ]


def timed(name: str, overrides: list[str], *options: object, until: str = "^$") -> None:
    words = [word for override in overrides for word in ("--set", override)]
    command = killed.command(until, 1, 0, "run", EXPERIMENT, "-i", "virtual", *words, *options)
    measure(name, command, 0 if until == "^$" else -9)


def measure(name: str, command: list[str], exit_code: int = 0) -> None:
    began = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code, command
    wall_s, cpu_s = time.monotonic() - began, used.ru_utime + used.ru_stime
    print(f"{name}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB")


def replay(trial: Trial, folder: TrialFolder) -> None:
    """The example's first two repetitions in turn, so that a cell never gets precise."""
    source = EXAMPLE.trial(1 + 3 * (trial.repetition % 2))
    subprocess.run(["cp", "-rT", source.path, folder.path], check=True)
    folder.write_manifest(source.read_manifest().model_copy(update={"trial": trial}))


def fill(plan: Plan, folder: RunFolder, trials: int) -> None:
    """With the cache that a run would have left, but without analysing every copy."""
    like = [Analysis.of(folder.trial(number)) for number in (2, 1)]
    for number in range(len(folder.trials()) + 1, trials + 1):
        replay(plan.trial(plan.cells[0], number), folder.trial(number))
        analysis = like[number % 2]
        row = {**analysis.result.row, "trial": number, "repetition": number}
        result = replace(analysis.result, number=number, row=row)
        replace(analysis, result=result).keep(CacheEntry(folder.trial(number)))


class Replay(VirtualSite):
    """A site and an executor that boot nothing, and so leave only the controller's own cost."""

    def __init__(self) -> None:
        super().__init__(load_inventory("virtual"))
        self.clock: list[float] = []

    @contextmanager
    def session(self, plan: Plan, bar: Bar) -> Iterator[None]:
        yield

    def slots(self) -> int:
        return 1

    def enter(self, *block: object) -> None:
        pass

    def perform(self, trial: Trial, folder: TrialFolder) -> None:
        self.clock.append(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
        if len(self.clock) > TIMED_TRIALS + 3:
            raise KeyboardInterrupt
        replay(trial, folder)

    def cancel(self) -> None:
        pass


def cost_a_trial(name: str, plan: Plan, folder: RunFolder) -> None:
    site = Replay()
    with bar() as shown, suppress(KeyboardInterrupt):
        run = Loop(plan, site, Schedule.parse([], None, datetime.now()), 1, shown, site)
        run.adopt(folder)
        run.execute(lambda: folder)
    assert all(result.status == "ok" for result in run.results.values())
    print(f"{name}: {(site.clock[-1] - site.clock[3]) / TIMED_TRIALS * 1e3:.1f} ms of CPU")


def main(out: Path, trials: int) -> None:
    for cells in (1, trials):
        timed(f"planning {cells} x {trials // cells}", shape(cells, trials // cells), "--dry-run")

    # The costliest kind: each trial is a round of its own, after which precision is judged anew.
    most = trials + 2 * TIMED_TRIALS
    overrides = shape(1, f"{{min: 2, max: {most}, precision: 0.000001%}}")
    inventory = load_inventory("virtual")
    plan = make_plan(load_experiment(EXPERIMENT, overrides), inventory, 1, Replay().review)
    folder = folders.create(plan, inventory, out)
    cost_a_trial("a trial at the start", plan, folder)
    fill(plan, folder, trials)
    resume, first_trial = ("--out", out, "--resume"), r"\.partial/manifest"
    timed(f"resuming {trials}, to the next trial's start", overrides, *resume, until=first_trial)
    measure("labctl.load", [sys.executable, "-c", f"import labctl; labctl.load({str(out)!r})"])
    with folder.writing():
        cost_a_trial(f"a trial after {trials}", plan, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int, nargs="?", default=10_000, help="default: 10000")
    arguments = parser.parse_args()
    if arguments.trials < FEWEST_TRIALS:
        parser.error(f"give {FEWEST_TRIALS} trials or more")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "out"), arguments.trials)
