"""Fit the switch's buffer and a random loss rate to Table 7 of SAND2004-4207, and to nothing else.

    python benchmarks/fit_table7.py DIR [--jobs N] [--duration TIME]

Runs 26 trials of 60 s into DIR (or goes on with them), on a grid of 2 buffers by 3 loss rates.
Single trials are noisy, so the best point is read from a plane through all of an algorithm's
trials, log goodput against log buffer and log loss, and never from the luckiest trial.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import labctl

# The report's means at 30 ms. Without delay neither parameter has any effect.
PUBLISHED_MBPS = {"reno": 619.3, "hstcp": 759.7, "scalable": 908.6}
# Random loss spreads Reno most, so it gets most of the trials.
ALGORITHMS = (
    "{reno: {name: reno, repeat: 3}, hstcp: {name: hstcp, repeat: 1},"
    " scalable: {name: scalable, repeat: 1}}"
)
PACKET_BYTES = 9000
# A plane cannot reach lower: with 14 packets Scalable falls to 441 Mbit/s, half the report's.
BUFFER_PACKETS = (25, 45)
# Reno's response function, 1.22 MSS / (RTT sqrt p), gives 619 Mbit/s at p = 2.2e-5. Overflows
# supply some of those losses, so the random share lies a little lower.
LOSSES = (7e-6, 14e-6, 28e-6)
RESAMPLES = 1000


def run_grid(out: Path, jobs: int, duration: str) -> None:
    settings = {
        "title": "The grid for fitting Table 7",
        "duration": duration,
        "matrix.algorithm": ALGORITHMS,
        "matrix.rtt": "[30ms]",
        "matrix.buffer": str([packets * PACKET_BYTES for packets in BUFFER_PACKETS]),
        "matrix.loss": str(list(LOSSES)),
        "exclude": f"[{{algorithm: [hstcp, scalable], loss: {max(LOSSES)}}}]",
        "flows.0.algorithm": "$algorithm.name",
        "repeat": "$algorithm.repeat",
        "path.buffer": "$buffer",
        "path.loss": "$loss",
        "capture": "none",
        "report": "{rows: [algorithm, buffer], columns: [loss]}",
    }
    command = [sys.executable, "-m", "labctl", "run", "table7", "-i", "virtual", "--seed", "7"]
    command += ["--out", str(out), "--jobs", str(jobs), *["--resume"] * out.exists()]
    command += [word for pair in settings.items() for word in ("--set", "=".join(pair))]
    subprocess.run(command, check=True)


def terms(buffer_packets: np.ndarray, loss: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(loss)), np.log(buffer_packets), np.log(loss)])


def plane(trials: pd.DataFrame, random: np.random.Generator | None) -> np.ndarray:
    """With `random`, the plane of a run that might have been, by resampling the residuals."""
    at, measured = terms(trials.buffer / PACKET_BYTES, trials.loss), np.log(trials.goodput_bps)
    slopes = np.linalg.lstsq(at, measured, rcond=None)[0]
    if random is None:
        return slopes
    residuals = (measured - at @ slopes) * np.sqrt(len(at) / (len(at) - len(slopes)))
    return np.linalg.lstsq(at, at @ slopes + random.choice(residuals, len(at)), rcond=None)[0]


def best_point(trials: pd.DataFrame, random: np.random.Generator | None = None) -> pd.Series:
    """Within the grid, the buffer and loss with the least sum of squared relative errors."""
    buffers = range(min(BUFFER_PACKETS), max(BUFFER_PACKETS) + 1)
    losses = np.arange(round(min(LOSSES) * 1e6), round(max(LOSSES) * 1e6) + 1) / 1e6
    points = pd.MultiIndex.from_product([buffers, losses], names=["buffer", "loss"]).to_frame(False)
    at = terms(points.buffer, points.loss)
    for name in PUBLISHED_MBPS:
        points[name] = np.exp(at @ plane(trials[trials.algorithm == name], random)) / 1e6
    misfit = sum((points[name] / mbps - 1) ** 2 for name, mbps in PUBLISHED_MBPS.items())
    return points.loc[misfit.idxmin()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--duration", default="60s", help="of each trial; default: 60s")
    arguments = parser.parse_args()
    run_grid(arguments.out, arguments.jobs, arguments.duration)
    trials = labctl.load(arguments.out).trials
    best, random = best_point(trials), np.random.default_rng(1)
    others = pd.DataFrame([best_point(trials, random) for _ in range(RESAMPLES)])
    low, high = others.quantile(0.025), others.quantile(0.975)
    print(f"\nbuffer: {best.buffer * PACKET_BYTES / 1000:.0f}kB, {best.buffer:.0f} packets", end="")
    print(f" (95% of resampled fits: {low.buffer:.0f} to {high.buffer:.0f})")
    print(f"loss: {best.loss:.4%} ({low.loss:.4%} to {high.loss:.4%})")
    for name, mbps in PUBLISHED_MBPS.items():
        print(f"{name}: {best[name]:.1f} Mbit/s for {mbps}, {best[name] / mbps - 1:+.1%}")
    if best.buffer in BUFFER_PACKETS or best.loss in LOSSES[::2]:
        print("The best point is on the grid's edge; a better one may lie outside.")


if __name__ == "__main__":
    main()
