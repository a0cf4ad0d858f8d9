"""Keep an executor busy, store each trial as it ends, and retry failures of the set-up."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from labctl.display.progress import Bar
from labctl.measure.tables import DerivedTables
from labctl.measure.trial_result import TrialResult
from labctl.plan.trial import Trial
from labctl.results.cached import Analysis
from labctl.runner.executor import Executor
from labctl.runner.ledger import Ledger
from labctl.runner.progress import RunProgress
from labctl.store.cache import CacheEntry
from labctl.store.run_folder import RunFolder

_MOST_THREADS = 4096


@dataclass(frozen=True)
class _Attempt:
    trial: Trial
    result: TrialResult
    is_final: bool
    broke_down: bool
    """A host may have rebooted, so what the testbed knew of it may be out of date."""


@dataclass
class Pool:
    executor: Executor
    folder: RunFolder
    ledger: Ledger
    progress: RunProgress
    bar: Bar
    retries: int

    def __post_init__(self) -> None:
        self.tables = DerivedTables(self.folder)
        self._retried: Counter[int] = Counter()

    def run(self, waiting: deque[Trial], may_start: Callable[[Trial], bool]) -> bool:
        """Until none is left, one may not start, or the testbed breaks down: then returns False."""
        running: set[Future[_Attempt]] = set()
        intact = True
        with ThreadPoolExecutor(_MOST_THREADS) as threads:
            try:
                while True:
                    free = self.executor.slots() - len(running)
                    while intact and free > 0 and waiting and may_start(waiting[0]):
                        running.add(threads.submit(self._attempt, waiting.popleft()))
                        free -= 1
                    if not running:
                        return intact
                    # With a timeout, since a cluster may grow meanwhile.
                    done, running = wait(running, timeout=2, return_when=FIRST_COMPLETED)
                    for attempt in (future.result() for future in done):
                        self._announce(attempt)
                        intact = intact and not attempt.broke_down
                        if not attempt.is_final:
                            self._retried[attempt.trial.number] += 1
                            waiting.appendleft(attempt.trial)
            except BaseException:
                self.executor.cancel()
                raise

    def _attempt(self, trial: Trial) -> _Attempt:
        with self.folder.new_trial(trial.number, self._retried[trial.number] < self.retries) as new:
            analysis = self.executor.perform(trial, new)
        kept = self.folder.trial(trial.number)
        is_final = kept.path.exists()
        if not is_final:
            kept = self.folder.last_attempt(trial.number)
        entry = CacheEntry(kept)
        analysis = analysis or Analysis.of(kept)
        result = analysis.result
        if is_final:
            analysis.keep(entry)
            self.ledger.add(result)  # here, so that one which ends during a Ctrl-C is counted
        rebooted = any(fault.check == "kernel" for fault in result.faults)
        return _Attempt(trial, result, is_final, rebooted or kept.failed_in_set_up())

    def _announce(self, attempt: _Attempt) -> None:
        result = attempt.result
        if not attempt.is_final:
            self.bar.say(f"trial {result.number} will be tried again: {result.reason}")
            return
        self.tables.append(result)
        if result.status != "ok":
            self.bar.say(f"trial {result.number} {result.status}: {result.reason}")
        self.progress.finished(result.number)
