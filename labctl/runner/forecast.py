"""What a plan will take, in words."""

from rich.filesize import decimal

from labctl.display.progress import clock_time
from labctl.display.text import plural
from labctl.plan.estimate import disk_bytes, traffic_s
from labctl.plan.plan import Plan
from labctl.plan.trial import Setup
from labctl.testbed.site import Site


def cells(plan: Plan) -> list[str]:
    lines = []
    for cell in plan.cells:
        least, most = cell.repeat.min, cell.repeat.max
        labels = "  ".join(f"{axis}={label}" for axis, label in cell.labels.items())
        count = f"{least} to {most}" if most > least else least
        lines.append(f"  {count} x {_length(cell.setup)}  {labels}".rstrip())
    return lines


def _length(setup: Setup) -> str:
    if not setup.ends_by_size:
        return f"{setup.duration_s:g} s"
    return f"about {round(traffic_s(setup), 2):g} s (deadline {setup.duration_s:g} s)"


def totals(plan: Plan, site: Site, jobs: int) -> str:
    count, wall_s, size = 0, 0.0, 0.0
    for cell in plan.cells:
        # Repetitions differ only in whether they are captured.
        first = 1 if cell.capture == "first" else cell.repeat.min
        for repetition, alike in ((1, first), (2, cell.repeat.min - first)):
            if alike:
                trial = plan.trial(cell, repetition)
                count += alike
                wall_s += alike * site.wall_time_s(trial)
                size += alike * disk_bytes(trial)
    most = sum(cell.repeat.max for cell in plan.cells)
    jobs = min(jobs, count)
    return (
        f"{count} {plural('trial', count)}"
        f"{f' (up to {most}, for precision)' if most > count else ''}, {jobs} at a time: "
        f"about {clock_time(wall_s / jobs)}, "
        f"and up to {decimal(round(size))} of disk."
    )
