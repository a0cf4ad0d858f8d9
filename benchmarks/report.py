"""What the report and `labctl.load` cost as a run grows.

It repeats a run's trials until there are 120, then 1,200. Captures count as after `labctl run`: by
what was derived from them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from labctl.store.run_folder import RunFolder
from labctl.store.seal import seal
from labctl.store.trial_folder import TrialFolder

ROOT = Path(__file__).resolve().parent.parent


def grow(source: Path, out: Path, trials: int) -> None:
    def link(file: str, copy: str) -> None:
        # A link changes its file's ctime, which would void the source's cache.
        os.link(file, copy) if file.startswith(str(out)) else shutil.copy(file, copy)

    originals = sorted(source.glob("trials/[0-9]*"))
    record = json.loads((source / "run.json").read_text())
    record |= {"planned_trials": trials, "repeats": []}
    out.mkdir()
    (out / "run.json").write_text(json.dumps(record))
    shutil.copy(source / "experiment.yaml", out)
    identity = RunFolder.open(out).record.identity
    repetitions: dict[int, int] = {}
    for number in range(1, trials + 1):
        again, place = divmod(number - 1, len(originals))
        like = out / f"trials/{place + 1:06}" if again else originals[place]
        folder = out / f"trials/{number:06}"
        unwanted = ["manifest.json", "*.pcap", *["derived"] * bool(again)]
        shutil.copytree(like, folder, ignore=shutil.ignore_patterns(*unwanted), copy_function=link)
        manifest = json.loads((like / "manifest.json").read_text())
        trial = manifest["trial"]
        repetitions[trial["cell"]] = repetitions.get(trial["cell"], 0) + 1
        trial |= {"number": number, "repetition": repetitions[trial["cell"]]}
        trial["capture"] &= not again
        (folder / "manifest.json").write_text(json.dumps(manifest))
        # Unsealed, a copy would count as damaged: its seed is not that of its new number.
        seal(TrialFolder(folder), identity)


def timed(name: str, *arguments: object) -> None:
    began = time.monotonic()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, arguments
    wall_s, cpu_s = time.monotonic() - began, used.ru_utime + used.ru_stime
    print(f"{name}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "run",
        type=Path,
        nargs="?",
        default=ROOT / "tests/stored/example",
        help="default: the example",
    )
    parser.add_argument("trials", type=int, nargs="*", default=[120, 1200], help="other sizes")
    arguments = parser.parse_args()
    if not (arguments.run / "run.json").exists():
        parser.error(f"{arguments.run} is not a results folder")
    for trials in arguments.trials:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "run")
            grow(arguments.run.resolve(), out, trials)
            timed(f"report of {trials} trials, with no cache", "-m", "labctl", "report", out)
            print(f"  report.html: {(out / 'report.html').stat().st_size / 1e6:.2f} MB")
            timed("  load, cached", "-c", "import labctl, sys; labctl.load(sys.argv[1])", out)


if __name__ == "__main__":
    main()
