"""Progress on standard error: a bar on a terminal, and a few plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

_LOG_EVERY_S = 20


def clock_time(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Bar:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=1)
        self._logged_at = -float("inf")

    def show(self, text: str, share: float) -> None:
        self._progress.update(self._task, description=text, completed=share)
        due = share >= 1 or time.monotonic() - self._logged_at > _LOG_EVERY_S
        if due and self._progress.disable:
            self._logged_at = time.monotonic()
            self.say(f"[{share:4.0%}] {text}")

    def say(self, text: str) -> None:
        self._progress.console.print(text, markup=False, highlight=False, emoji=False)


@contextmanager
def bar() -> Iterator[Bar]:
    console = Console(stderr=True, soft_wrap=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    if progress.disable:
        yield Bar(progress)
    else:
        with progress:
            yield Bar(progress)


class RunProgress:
    """Counts trials, and scales the estimate of what is left by how the rest has gone."""

    def __init__(self, shown: Bar, jobs: int) -> None:
        self._bar, self._jobs, self._began = shown, jobs, time.monotonic()
        self._trials = self._trials_done = 0
        self._cost = self._cost_done = 0.0

    def expect(self, trials: int, cost_s: float) -> None:
        self._trials += trials
        self._cost += cost_s
        self._show()

    def finished(self, cost_s: float, problem: str) -> None:
        self._trials_done += 1
        self._cost_done += cost_s
        if problem:
            self._bar.say(problem)
        self._show()

    def _show(self) -> None:
        text = f"{self._trials_done} of {self._trials} trials"
        if self._trials_done == self._trials:
            self._bar.show(text, 1)
            return
        pace = 1 / self._jobs
        if self._trials_done >= self._jobs:
            pace = (time.monotonic() - self._began) / self._cost_done
        left = clock_time((self._cost - self._cost_done) * pace)
        self._bar.show(f"{text}, about {left} left", self._cost_done / self._cost)
