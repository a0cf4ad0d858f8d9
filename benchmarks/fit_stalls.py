"""Fit the length of typical stalls, and how fast longer ones get rarer, to six cells of FABRIC.

    python benchmarks/fit_stalls.py DIR [--jobs N] [--duration TIME] [--repeat N]

Runs 48 trials of 60 s into DIR (or goes on with them), on a grid of 2 lengths by 2 exponents.
Single trials are noisy, so the best point is read from a plane through all of a cell's trials,
log goodput against log length and exponent.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import labctl
from labctl.compare.published import find_published, read_published
from labctl.plan import stalls

RATES = {"500Mbit": "507.93Mbit", "1000Mbit": "1015.9Mbit"}
RTTS_MS = (10, 50, 150)
LENGTHS_MS, EXPONENTS = (1.0, 2.0), (1.5, 2.5)
RESAMPLES = 1000


def published_bps() -> dict[tuple[str, float], float]:
    table = read_published(find_published("fabric"))[0].tables[0]
    figures = {(entry.at["rate"], entry.at["rtt"]): entry.value for _, entry in table.entries()}
    return {(rate, ms / 1e3): figures[rate, f"{ms}ms"] for rate in RATES for ms in RTTS_MS}


def run_grid(out: Path, exponent: float, jobs: int, duration: str, repeat: int) -> pd.DataFrame:
    stalls.EXPONENT = exponent  # no key sets it
    matrix = {
        "buffer": ["100KiB"],
        "algorithm": ["cubic"],
        "rate": RATES,
        "rtt": [f"{ms}ms" for ms in RTTS_MS],
        "stalls": [f"{ms}ms" for ms in LENGTHS_MS],
    }
    settings = {"matrix": matrix, "stalls": "$stalls", "report": {}}
    settings |= {"duration": duration, "repeat": repeat}
    folder, seed = out / f"exponent-{exponent}", round(exponent * 10)
    results = labctl.run("fabric", folder, "virtual", settings, seed, jobs, resume=folder.exists())
    return results.trials.query("status == 'ok'").assign(exponent=exponent)


def terms(points: pd.DataFrame) -> np.ndarray:
    return np.column_stack([np.ones(len(points)), np.log(points.stalls), points.exponent])


def plane(trials: pd.DataFrame, random: np.random.Generator | None) -> np.ndarray:
    """With `random`, the plane of a run that might have been, by resampling the residuals."""
    at, measured = terms(trials), np.log(trials.goodput_bps)
    slopes = np.linalg.lstsq(at, measured, rcond=None)[0]
    if random is None:
        return slopes
    residuals = (measured - at @ slopes) * np.sqrt(len(at) / (len(at) - len(slopes)))
    return np.linalg.lstsq(at, at @ slopes + random.choice(residuals, len(at)), rcond=None)[0]


def best_point(cells: list[tuple[pd.DataFrame, float]], random=None) -> pd.Series:
    """Within the grid, the point with the least sum of squared errors in log goodput."""
    lengths_s = np.arange(LENGTHS_MS[0], LENGTHS_MS[1] + 0.01, 0.1) / 1e3
    exponents = np.arange(EXPONENTS[0], EXPONENTS[1] + 0.01, 0.1)
    grid = pd.MultiIndex.from_product([lengths_s, exponents], names=["stalls", "exponent"])
    points = grid.to_frame(index=False)
    misfit = sum((terms(points) @ plane(own, random) - np.log(bps)) ** 2 for own, bps in cells)
    return points.loc[np.argmin(misfit)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--duration", default="60s", help="of each trial; default: 60s")
    parser.add_argument("--repeat", type=int, default=2, help="trials at each point; default: 2")
    arguments = parser.parse_args()
    size = arguments.jobs, arguments.duration, arguments.repeat
    trials = pd.concat(run_grid(arguments.out, each, *size) for each in EXPONENTS)
    wanted = published_bps()
    cells = [(own, wanted[cell]) for cell, own in trials.groupby(["rate", "rtt"])]
    best, random = best_point(cells), np.random.default_rng(1)
    others = pd.DataFrame([best_point(cells, random) for _ in range(RESAMPLES)])
    for name, scale, unit in (("stalls", 1e3, " ms"), ("exponent", 1, "")):
        low, high = others[name].quantile([0.025, 0.975]) * scale
        print(f"{name}: {best[name] * scale:.1f}{unit} (95% of fits: {low:.1f} to {high:.1f})")


if __name__ == "__main__":
    main()
