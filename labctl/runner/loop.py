"""Take a plan through a testbed, keeping each trial as it ends."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import datetime, timezone

from labctl.analysis.tables import DerivedTables, TrialResult, analyse
from labctl.bundle.compile import write_bundle
from labctl.plan.plan import Plan
from labctl.plan.trial import Trial
from labctl.runner.progress import RunProgress
from labctl.store.run_folder import RunFolder
from labctl.store.trial_folder import Outcome
from labctl.testbed.protocol import Testbed


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


class Run:
    def __init__(self, plan: Plan, testbed: Testbed, folder: RunFolder, jobs: int) -> None:
        self._plan, self._testbed, self._folder, self._jobs = plan, testbed, folder, jobs
        self._tables = DerivedTables(folder)
        self.results: dict[int, TrialResult] = {}

    def execute(self, progress: RunProgress) -> None:
        """However this ends, no trial is left running, and the tables hold all that finished."""
        self._tables.replace([])
        try:
            trials = self._plan.trials()
            while trials:
                progress.expect(len(trials), sum(map(self._testbed.wall_time_s, trials)))
                self._run_all(iter(trials), progress.finished)
                trials = self._further_repetitions()
        finally:
            self._tables.replace(self.results.values())

    def _run_all(self, waiting: Iterator[Trial], finished: Callable[[float, str], None]) -> None:
        running: dict[Future[TrialResult], Trial] = {}
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                while True:
                    for trial in itertools.islice(waiting, self._jobs - len(running)):
                        running[pool.submit(self._run_one, trial)] = trial
                    if not running:
                        return
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        result, trial = future.result(), running.pop(future)
                        self._tables.append(result)
                        problem = f"trial {trial.number} {result.status}: {result.reason}"
                        cost = self._testbed.wall_time_s(trial)
                        finished(cost, problem if result.status != "ok" else "")
            except BaseException:
                self._testbed.cancel()
                raise

    def _run_one(self, trial: Trial) -> TrialResult:
        started, clock, testbed = now(), time.monotonic(), self._testbed
        with self._folder.new_trial(trial.number) as folder:
            manifest = write_bundle(folder, trial, testbed.topology(trial.setup), testbed.name)
            failure = testbed.run(folder, manifest)
            wall_s = round(time.monotonic() - clock, 3)
            folder.write_outcome(Outcome(started=started, wall_s=wall_s, failure=failure))
        result, _ = analyse(self._folder.trial(trial.number))
        self.results[trial.number] = result
        return result

    def _further_repetitions(self) -> list[Trial]:
        """One more of each cell that is not yet precise enough; in rounds, whatever --jobs is."""
        by_cell = defaultdict(list)
        for _, result in sorted(self.results.items()):
            by_cell[result.cell].append(result)
        unfinished = [c for c in self._plan.cells if len(by_cell[c.index]) < c.repeat.max]
        if not unfinished:
            return []
        from labctl.analysis.precision import relative_half_width  # SciPy is slow to import

        trials = []
        for cell in unfinished:
            done = by_cell[cell.index]
            valid = [result.goodput_bps or 0 for result in done if result.status == "ok"]
            if valid and relative_half_width(valid) > (cell.repeat.precision or 0):
                trials.append(self._plan.trial(cell, len(done) + 1))
        return self._plan.shuffled(trials)
