"""Who carries out trials: this machine, or a cluster."""

import time
from typing import Protocol

from labctl.bundle.compile import write_bundle
from labctl.display.progress import Bar
from labctl.measure.trial import keep_contributions
from labctl.plan.blocks import Block
from labctl.plan.estimate import disk_bytes
from labctl.plan.plan import Plan
from labctl.plan.trial import Trial
from labctl.results.cached import Analysis
from labctl.store import disk
from labctl.store.run_folder import timestamp
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.protocol import Testbed
from labctl.testbed.site import Site


class Executor(Protocol):
    def slots(self) -> int:
        """How many trials it takes at once, for now."""

    def enter(self, block: Block) -> None:
        """Get ready for the block's trials; again, after a breakdown."""

    def perform(self, trial: Trial, folder: TrialFolder) -> Analysis | None:
        """Fill the empty folder, in a thread of its own. Returns its analysis if that was made."""

    def cancel(self) -> None:
        """Make every `perform` raise soon."""


class LocalExecutor:
    def __init__(self, plan: Plan, site: Site, jobs: int, bar: Bar) -> None:
        self._plan, self._site, self._jobs, self._bar = plan, site, jobs, bar

    def slots(self) -> int:
        return self._jobs

    def enter(self, block: Block) -> None:
        self._testbed = self._site.enter(self._plan, block, self._bar)

    def perform(self, trial: Trial, folder: TrialFolder) -> None:
        carry_out(trial, self._testbed, folder)

    def cancel(self) -> None:
        self._testbed.cancel()


def carry_out(trial: Trial, testbed: Testbed, folder: TrialFolder, worker: str = "") -> None:
    disk.require_room(folder.path.parent, disk_bytes(trial))
    started, clock = timestamp(), time.monotonic()
    with disk.never_full(folder.path):
        manifest = write_bundle(folder, trial, testbed.topology(trial.setup), testbed.name)
        outcome = testbed.run(folder, manifest)
        wall_s = round(time.monotonic() - clock, 3)
        folder.write_outcome(
            outcome.model_copy(update={"started": started, "wall_s": wall_s, "worker": worker})
        )
        if manifest.added_parts:
            keep_contributions(folder, manifest)
        if trial.capture:
            from labctl.capture.stored import keep_derived  # pandas is slow to import

            keep_derived(folder)
