"""Who carries out trials: this machine, or a cluster."""

import time
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from labctl.bundle.compile import write_bundle
from labctl.display.progress import Bar
from labctl.errors import InputError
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
from labctl.testbed.virtual.site import VirtualSite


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
        if trial.capture:
            from labctl.capture.stored import keep_derived  # pandas is slow to import

            keep_derived(folder)


def require_usable(scheduler: str | None, site: Site) -> None:
    if scheduler is not None and not isinstance(site, VirtualSite):
        raise InputError(
            "--scheduler is for the virtual lab: on real hosts, trials on one path would compete, "
            "so they run one at a time; remove it, or add -i virtual"
        )


def executor_for(
    scheduler: str | None, plan: Plan, site: Site, jobs: int | None, bar: Bar
) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(LocalExecutor(plan, site, site.jobs(plan, jobs), bar))
    assert isinstance(site, VirtualSite)
    try:
        from labctl.runner.dask.cluster import connected
    except ModuleNotFoundError as error:
        raise InputError(
            f"--scheduler needs Dask ({error}); run: pip install 'dask[distributed]'"
        ) from None
    return connected(scheduler, plan, site, jobs, bar)
