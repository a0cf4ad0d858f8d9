"""How near `labctl tune` comes to the best of an exhaustive sweep, and how long it takes.

    python benchmarks/tune.py FOLDER [PATH]... [--settings N]

The sweep has tune's path and timing, and settings of its own. Its three leaders are run four times
more, since the highest of many single trials is partly luck.
"""

import argparse
import itertools
import subprocess
import sys
import time
from pathlib import Path

from ruamel.yaml import YAML

import labctl

PATHS = {
    "window": {"rate": "500Mbit", "rtt": "100ms"},
    "loss": {"rate": "200Mbit", "rtt": "80ms", "loss": "0.1%"},
    "shallow": {"rate": "1Gbit", "rtt": "30ms", "access": "10Gbit", "buffer": "100kB"},
    "small": {"rate": "10Mbit", "rtt": "2ms"},  # only to try this script
}
MEASURED_PATHS = ["window", "loss", "shallow"]
RATES_MBIT = {"window": 500, "loss": 200, "shallow": 1000, "small": 10}
MEASURE = "steady_goodput_bps"


def cases(rate_mbit: int) -> dict:
    found = {}
    axes = (("cubic", "bbr", "htcp"), (0, 16, 64), (1, 2, 4, 8, 16), (0, 0.97, 0.9))
    for algorithm, mebibytes, streams, pace in itertools.product(*axes):
        sizes = {f"net.ipv4.tcp_{side}mem": f"4096 131072 {mebibytes << 20}" for side in "rw"}
        tuning = {"sysctl": sizes if mebibytes else {}}
        tuning |= {"pacing": f"{rate_mbit * pace / streams:g}Mbit"} if pace else {}
        flow = {"from": "a", "to": "b", "algorithm": algorithm, "streams": streams}
        name = f"{algorithm}, {mebibytes or 'usual'} MiB, {streams} streams, pace {pace or 'none'}"
        found[name] = {"tuning": tuning, "flows": [flow]}
    return found


def means(folder: Path, like: dict, chosen: dict, repeat: int):
    experiment = {key: like[key] for key in ("path", "duration", "warmup", "interval")}
    experiment |= {"matrix": {"case": chosen}, "tuning": "$case.tuning", "flows": "$case.flows"}
    experiment |= {"repeat": repeat}
    trials = labctl.run(experiment, folder, "virtual", seed=repeat, resume=True).trials
    return trials[trials.status == "ok"].groupby("case")[MEASURE].mean().sort_values() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "paths",
        nargs="*",
        default=MEASURED_PATHS,
        metavar="PATH",
        help=f"any of {', '.join(PATHS)}",
    )
    parser.add_argument("--settings", type=int, metavar="N", help="sweep only the first N of 135")
    arguments = parser.parse_args()
    if unknown := set(arguments.paths) - set(PATHS):
        parser.error(f"{min(unknown)} is not one of {', '.join(PATHS)}")
    for name in arguments.paths:
        folder = arguments.folder / name
        options = [word for key, value in PATHS[name].items() for word in (f"--{key}", value)]
        command = [sys.executable, "-m", "labctl", "tune", *options, "--seed", "1", "--resume"]
        began = time.monotonic()
        subprocess.run([*command, "--out", folder / "tune"], check=True)
        took_s = time.monotonic() - began
        best = folder / "tune/best.yaml"
        replayed = labctl.run(best, folder / "replay", "virtual", seed=2, resume=True)
        replay = replayed.trials[MEASURE].mean() / 1e6
        like = YAML(typ="safe").load(best)
        every = dict(itertools.islice(cases(RATES_MBIT[name]).items(), arguments.settings))
        swept = means(folder / "sweep", like, every, repeat=1)
        leaders = means(folder / "leaders", like, {n: every[n] for n in swept.index[-3:]}, repeat=4)
        print(
            f"== {name}: tune took {took_s:.0f} s, and its choice gives {replay:.1f} Mbit/s with "
            f"new seeds. The best of {len(swept)} gives {leaders.iloc[-1]:.1f} "
            f"({leaders.index[-1]}), so tune is {replay / leaders.iloc[-1] - 1:+.1%} from it. "
            f"The highest single trial had {swept.iloc[-1]:.1f}.",
            flush=True,
        )


if __name__ == "__main__":
    main()
