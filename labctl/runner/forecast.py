"""What a plan will take, in words."""

from rich.filesize import decimal

from labctl.plan.estimate import disk_bytes
from labctl.plan.plan import Plan
from labctl.runner.progress import clock_time
from labctl.runner.site import Site


def cells(plan: Plan) -> list[str]:
    lines = []
    for cell in plan.cells:
        least, most = cell.repeat.min, cell.repeat.max
        labels = "  ".join(f"{axis}={label}" for axis, label in cell.labels.items())
        count = f"{least} to {most}" if most > least else least
        lines.append(f"  {count} x {cell.setup.duration_s:g} s  {labels}".rstrip())
    return lines


def totals(plan: Plan, site: Site, jobs: int) -> str:
    trials = plan.trials()
    most = sum(cell.repeat.max for cell in plan.cells)
    jobs = min(jobs, len(trials))
    return (
        f"{len(trials)} trial{'s' * (len(trials) > 1)}"
        f"{f' (up to {most}, for precision)' if most > len(trials) else ''}, {jobs} at a time: "
        f"about {clock_time(sum(map(site.wall_time_s, trials)) / jobs)}, "
        f"and up to {decimal(round(sum(map(disk_bytes, trials))))} of disk."
    )
