"""How often the rule for drift is right about parts of long trials in the lab.

It reads runs of drift-alone.yaml and drift-pairs.yaml, which `labctl run FILE --out RUN` makes.
Each part is judged as if it were a whole trial. It is truly unsettled if the cell's goodput in it
is over 10% from that of the last 80 s, or the first flow's share over 0.05.
"""

import argparse
from collections import Counter
from statistics import fmean

import labctl
from labctl.errors import InputError
from labctl.measure.course import Course, courses_of
from labctl.measure.series import Series
from labctl.measure.sharing import groups_of
from labctl.results.drift import drifts_of
from labctl.results.study import StudiedCell, Study

PARTS, SETTLED = ((5, 40), (40, 80), (80, 120), (120, 160)), (80, 160)


def courses(cell: StudiedCell, start_s: float, end_s: float) -> list[list[Course]]:
    assert cell.manifest
    part = cell.manifest.trial.setup.model_copy(update={"warmup_s": start_s, "duration_s": end_s})
    found = []
    for trial in cell.valid:
        intervals = trial.run.trials[trial.number].intervals()
        flows = {flow.index: Series(flow.index, intervals) for flow in part.flows}
        found.append(courses_of(part, flows, groups_of(part, flows)))
    return found


def is_far(trials: list[list[Course]], settled: list[list[Course]]) -> bool:
    place = 1 if len(trials[0]) > 1 else 0  # the first flow's share, or else the goodput
    now, last = (fmean(fmean(each[place].blocks) for each in side) for side in (trials, settled))
    return abs(now - last) > (0.05 if place else 0.1 * last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN")
    try:
        studies = [Study(labctl.load(run)) for run in parser.parse_args().runs]
    except InputError as error:
        parser.error(str(error))
    judged: Counter[tuple[str, str]] = Counter()
    warned: Counter[tuple[str, str]] = Counter()
    for cell in (cell for study in studies for cell in study.cells):
        for part in PARTS:
            trials = courses(cell, *part)
            truth = "unsettled" if is_far(trials, courses(cell, *SETTLED)) else "settled"
            for unit, some in (("cells", trials), *(("trials", [each]) for each in trials)):
                judged[truth, unit] += 1
                warned[truth, unit] += any(drifts_of(some).values())
    for key in sorted(judged):
        print(*key, f"with a warning: {warned[key]} of {judged[key]}")


if __name__ == "__main__":
    main()
