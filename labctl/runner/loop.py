"""Take a plan through a site, block by block, keeping each trial as it ends."""

import shutil
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import datetime

from labctl.analysis.tables import DerivedTables, TrialResult, analyse
from labctl.bundle.compile import write_bundle
from labctl.errors import LabctlError
from labctl.plan.blocks import Block
from labctl.plan.estimate import disk_bytes
from labctl.plan.plan import Plan, PlannedCell
from labctl.plan.trial import Trial
from labctl.runner.progress import Bar, RunProgress
from labctl.runner.schedule import Schedule
from labctl.runner.site import Site
from labctl.store.run_folder import RunFolder, timestamp
from labctl.testbed.protocol import Testbed


class Run:
    def __init__(self, plan: Plan, site: Site, schedule: Schedule, jobs: int, bar: Bar) -> None:
        self._plan, self._site, self._schedule = plan, site, schedule
        self._jobs, self._bar = jobs, bar
        self._progress = RunProgress(bar, jobs)
        self.folder: RunFolder | None = None
        self.results: dict[int, TrialResult] = {}

    def adopt(self, folder: RunFolder) -> None:
        """Go on from the trials that a folder already has."""
        self.folder = folder
        results = (analyse(trial)[0] for trial in folder.trials())
        self.results = {result.number: result for result in results}

    def execute(self, create_folder: Callable[[], RunFolder]) -> bool:
        """Returns whether the run is complete. The folder is made once the checks have passed.

        However this ends, no trial is left running, and the tables hold all that finished.
        """
        try:
            while due := self._due(self._plan.cells):
                self._progress.expect(self._costs(due))
                if not self._await_window(max(self._costs(due).values())):
                    return False
                with self._site.session(self._plan, self._bar):
                    self.folder = self.folder or create_folder()
                    DerivedTables(self.folder).replace(self.results.values())
                    cells = [self._plan.cells[index] for index in sorted({t.cell for t in due})]
                    for block in self._site.blocks(self._plan, cells):
                        if not self._run_block(block, self.folder):
                            break
            return True
        finally:
            if self.folder:
                DerivedTables(self.folder).replace(self.results.values())

    def imprecise_cells(self) -> int:
        by_cell = self._by_cell()
        return sum(_imprecise(cell, by_cell[cell.index]) for cell in self._plan.cells)

    def _costs(self, trials: list[Trial]) -> dict[int, float]:
        return {trial.number: self._site.wall_time_s(trial) for trial in trials}

    def _await_window(self, seconds: float) -> bool:
        start = self._schedule.next_start(datetime.now(), seconds)
        if start and start > datetime.now():
            self._bar.say(f"Waiting until {start:%a %Y-%m-%d %H:%M}; the hosts are free meanwhile.")
            while start > datetime.now():
                time.sleep(1)
        return start is not None

    def _fits_now(self, trial: Trial) -> bool:
        now = datetime.now()
        return self._schedule.next_start(now, self._site.wall_time_s(trial)) == now

    def _run_block(self, block: Block, folder: RunFolder) -> bool:
        """Returns False if the window closed first."""
        testbed = None
        while due := self._due(block.cells):
            if not self._fits_now(due[0]):
                return False
            testbed = testbed or self._site.enter(self._plan, block, self._bar)
            self._progress.expect(self._costs(due))
            self._run_all(deque(due), testbed, folder)
        return True

    def _run_all(self, waiting: deque[Trial], testbed: Testbed, folder: RunFolder) -> None:
        running: set[Future[TrialResult]] = set()
        tables = DerivedTables(folder)
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                while True:
                    while waiting and len(running) < self._jobs and self._fits_now(waiting[0]):
                        running.add(pool.submit(self._run_one, waiting.popleft(), testbed, folder))
                    if not running:
                        return
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    for result in (future.result() for future in done):
                        tables.append(result)
                        if result.status != "ok":
                            self._bar.say(f"trial {result.number} {result.status}: {result.reason}")
                        self._progress.finished(result.number)
            except BaseException:
                testbed.cancel()
                raise

    def _run_one(self, trial: Trial, testbed: Testbed, run: RunFolder) -> TrialResult:
        if shutil.disk_usage(run.path).free < 2 * disk_bytes(trial):
            raise LabctlError(f"the disk of {run.path} is nearly full; make room, then --resume")
        started, clock = timestamp(), time.monotonic()
        with run.new_trial(trial.number) as folder:
            manifest = write_bundle(folder, trial, testbed.topology(trial.setup), testbed.name)
            outcome = testbed.run(folder, manifest)
            times = {"started": started, "wall_s": round(time.monotonic() - clock, 3)}
            folder.write_outcome(outcome.model_copy(update=times))
        result, _ = analyse(run.trial(trial.number))
        self.results[trial.number] = result
        return result

    def _due(self, cells: list[PlannedCell]) -> list[Trial]:
        """Every certain trial not yet done; after those, one more of each imprecise cell.

        In rounds, so that the number of repetitions does not depend on --jobs.
        """
        if certain := [t for t in self._plan.trials(cells) if t.number not in self.results]:
            return certain
        by_cell = self._by_cell()
        return self._plan.shuffled(
            self._plan.trial(cell, len(by_cell[cell.index]) + 1)
            for cell in cells
            if len(by_cell[cell.index]) < cell.repeat.max and _imprecise(cell, by_cell[cell.index])
        )

    def _by_cell(self) -> dict[int, list[TrialResult]]:
        by_cell = defaultdict(list)
        for _, result in sorted(self.results.items()):
            by_cell[result.cell].append(result)
        return by_cell


def _imprecise(cell: PlannedCell, done: list[TrialResult]) -> bool:
    valid = [result.goodput_bps or 0 for result in done if result.status == "ok"]
    if not (valid and cell.repeat.precision):
        return False
    from labctl.analysis.precision import relative_half_width  # SciPy is slow to import

    return relative_half_width(valid) > cell.repeat.precision
