"""How near `labctl search` comes to a known best, beside random choice.

    python benchmarks/search.py FOLDER [--seeds 20] [--space FILE] [--budget N]

It runs all of search-space.yaml once into FOLDER, and the cells near the top of each goal five
times more. Those five give each cell's true value. The searches then take their trials from the
store, in place of running them again: a cell's first is the sweep's, and later ones are drawn from
its repetitions. Random choice gets the same number of trials, and answers with its best one.
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import labctl
from labctl.results.runs import Tables, read_runs
from labctl.results.study import Study
from labctl.search.goal import Goal, Outcome
from labctl.search.grid import Axis, Grid
from labctl.search.stages import find
from labctl.search.tried import Tried

SPACE = Path(__file__).with_name("search-space.yaml")
GOALS = {
    f"the most goodput with {limit}": Goal.parse("goodput_bps", None, [limit])
    for limit in ("rtt_p95_s < 43ms", "rtt_p95_s < 45ms", "rtt_p95_s < 50ms")
}
NEAR, REPEATED = 0.97, 0.9


def study_of(space: Path, folder: Path, seed: int, **keys: object) -> Study:
    if not (folder / "report.html").exists():
        labctl.run(space, folder, "virtual", keys, seed, resume=True)
    return Study(Tables.of(read_runs(folder)))


def samples_of(study: Study, grid: Grid, goal: Goal) -> dict:
    def place(labels: dict[str, str]) -> tuple[int, ...]:
        return tuple(axis.labels.index(labels[axis.name]) for axis in grid.axes)

    return {place(cell.labels): list(map(goal.sample, cell.trials)) for cell in study.cells}


def scores_of(samples: dict, grid: Grid, goal: Goal) -> dict:
    outcomes = {cell: Outcome(goal, grid.labels(cell), own) for cell, own in samples.items()}
    return {cell: each.score if each.may_win else 0 for cell, each in outcomes.items()}


def searched(grid: Grid, goal: Goal, first: dict, later: dict, budget: int, seed: int):
    draws, uses = random.Random(seed), defaultdict(int)

    def one_trial(cell):
        uses[cell] += 1
        return first[cell][0] if uses[cell] == 1 else draws.choice(later[cell])

    def run(stage, cells, repeat):
        return {cell: [one_trial(cell) for _ in range(repeat)] for cell in cells}

    return find(Tried(grid, goal, run, budget), seed, at_once=2, shrinks=False).winner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20, help="searches for each goal; default: 20")
    parser.add_argument("--space", type=Path, default=SPACE, help="another experiment to search")
    parser.add_argument("--budget", type=int, help="of each search; default: a tenth of the cells")
    arguments = parser.parse_args()
    sweep = study_of(arguments.space, arguments.folder / "sweep", seed=1)
    grid = Grid([Axis.of(name, labels) for name, labels in sweep.axes.items()], lambda cell: True)
    budget, top = arguments.budget or grid.combinations // 10, {}
    for goal in GOALS.values():
        scores = scores_of(samples_of(sweep, grid, goal), grid, goal)
        top |= {c: grid.labels(c) for c in scores if scores[c] >= max(scores.values()) * REPEATED}
    leaders = list(top.values())
    again = study_of(arguments.space, arguments.folder / "again", seed=2, repeat=5, only=leaders)

    print(f"{grid.combinations} cells, {budget} trials, {arguments.seeds} seeds")
    for name, goal in GOALS.items():
        first = samples_of(sweep, grid, goal)
        later = first | samples_of(again, grid, goal)
        seen, truth = scores_of(first, grid, goal), scores_of(later, grid, goal)
        best = max(truth.values())
        near = sum(score >= best * NEAR for score in truth.values())
        print(f"{name}: the best has {best / 1e6:.2f} Mbit/s, and {near} cells are within 3%")
        seeds = range(1, arguments.seeds + 1)
        answers = {
            "search": [searched(grid, goal, first, later, budget, seed) for seed in seeds],
            "random": [
                max(random.Random(s).sample(list(seen), budget), key=seen.get) for s in seeds
            ],
        }
        for method, cells in answers.items():
            gaps = [100 * (1 - truth.get(cell, 0) / best) for cell in cells]
            within = sum(gap <= 100 * (1 - NEAR) for gap in gaps)
            print(
                f"  {method}: {within} within 3%; short by {fmean(gaps):.2f}% on average, "
                f"{median(gaps):.2f}% at the median, and {max(gaps):.2f}% at worst"
            )


if __name__ == "__main__":
    main()
