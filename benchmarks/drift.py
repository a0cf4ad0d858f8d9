"""How often the rule for drift warns, on seeded series whose truth is known.

Each series is 48 intervals of goodput around 1. Each figure is the share of the cells that got a
warning, with one repetition and with three.
"""

import argparse
import math
import random
from collections.abc import Callable
from functools import partial
from statistics import fmean

from labctl.results.drift import find_drift

INTERVALS, BLOCKS = 48, 16
TIMES = [(step + 0.5) / INTERVALS for step in range(INTERVALS)]

Shape = Callable[[float], float]
"""Goodput at a time from 0 to 1."""
Kind = Callable[[random.Random], tuple[Shape, float, float]]
"""Draws a cell: the shape that its repetitions share, their noise, and its memory."""


def sawtooth(fewest: float, most: float, chance: random.Random) -> tuple[Shape, float, float]:
    """Reno's halving, in step in every repetition, which is the hardest case."""
    teeth, phase = chance.uniform(fewest, most), chance.random()
    return lambda time: (1 + (time * teeth + phase) % 1) / 1.5, 0.02, 0


def sine(chance: random.Random) -> tuple[Shape, float, float]:
    waves, phase = chance.uniform(2, 10), chance.random()
    return lambda time: 1 + 0.3 * math.sin(math.tau * (time * waves + phase)), 0.02, 0


def rising_sawtooth(chance: random.Random) -> tuple[Shape, float, float]:
    teeth, noise, memory = sawtooth(4, 20, chance)
    return lambda time: teeth(time) * (0.75 + 0.5 * time), noise, memory


def outage(chance: random.Random) -> tuple[Shape, float, float]:
    start = chance.uniform(0, 0.96)
    return lambda time: 0 if start < time < start + 0.04 else 1, 0.02, 0


STEADY: dict[str, Kind] = {
    "noise of 5%": lambda _: (lambda time: 1, 0.05, 0),
    "noise of 30%": lambda _: (lambda time: 1, 0.3, 0),
    "noise of 20%, correlated 0.5": lambda _: (lambda time: 1, 0.2, 0.5),
    "noise of 20%, correlated 0.9": lambda _: (lambda time: 1, 0.2, 0.9),
    "a sawtooth of 2 to 4 teeth": partial(sawtooth, 2, 4),
    "a sawtooth of 4 to 40 teeth": partial(sawtooth, 4, 40),
    "a sine of 2 to 10 waves": sine,
    "one outage of 2 intervals": outage,
}
DRIFTING: dict[str, Kind] = {
    "a rise of 15%, noise of 5%": lambda _: (lambda time: 0.925 + 0.15 * time, 0.05, 0),
    "a fall of 30%, noise of 10%": lambda _: (lambda time: 1.15 - 0.3 * time, 0.1, 0),
    "a rise of 30%, noise of 30%": lambda _: (lambda time: 0.85 + 0.3 * time, 0.3, 0),
    "a rise of 50% under a sawtooth": rising_sawtooth,
    "a climb in the first fifth, noise of 5%": lambda _: (lambda time: min(5 * time, 1), 0.05, 0),
    "a step of 30% at two thirds, noise of 5%": (
        lambda _: (lambda time: 1 if time < 2 / 3 else 1.3, 0.05, 0)
    ),
    "a rise of 50% in the second half, noise of 5%": (
        lambda _: (lambda time: max(1, 0.5 + time), 0.05, 0)
    ),
}


def blocks(chance: random.Random, shape: Shape, noise: float, memory: float) -> list[float]:
    series, error = [], chance.gauss(0, noise)
    for time in TIMES:
        error = memory * error + math.sqrt(1 - memory**2) * chance.gauss(0, noise)
        series.append(max(shape(time) + error, 0))
    width = INTERVALS // BLOCKS
    return [fmean(series[start : start + width]) for start in range(0, INTERVALS, width)]


def warned(kind: Kind, repeat: int, cells: int) -> float:
    chance, warnings = random.Random(1), 0
    for _ in range(cells):
        cell = kind(chance)
        trials = [blocks(chance, *cell) for _ in range(repeat)]
        warnings += find_drift("goodput_bps", trials) is not None
    return warnings / cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", type=int, nargs="?", default=1000, help="default: 1000")
    cells = parser.parse_args().cells
    for title, kinds in (("Steady", STEADY), ("Drifting", DRIFTING)):
        print(title)
        for name, kind in kinds.items():
            print(f"  {name:48}", *(f"{warned(kind, repeat, cells):7.1%}" for repeat in (1, 3)))


if __name__ == "__main__":
    main()
