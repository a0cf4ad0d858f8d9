"""Virtual trials on a Dask cluster."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, cast

from labctl.display.progress import Bar
from labctl.errors import InputError
from labctl.plan.plan import Plan
from labctl.runner.executor import Executor
from labctl.testbed.site import Site

if TYPE_CHECKING:
    from labctl.testbed.virtual.site import VirtualSite


def require_usable(site: Site) -> None:
    if not site.runs_anywhere:
        raise InputError(
            "--scheduler is for the virtual lab: on real hosts, trials on one path would compete, "
            "so they run one at a time; remove it, or add -i virtual"
        )


def connect(
    scheduler: str, plan: Plan, site: Site, jobs: int | None, bar: Bar
) -> AbstractContextManager[Executor]:
    try:
        from labctl.runner.dask.cluster import connected
    except ModuleNotFoundError as error:
        raise InputError(
            f"--scheduler needs Dask ({error}); run: pip install 'dask[distributed]'"
        ) from None
    return connected(scheduler, plan, cast("VirtualSite", site), jobs, bar)
