"""Times `labctl analyze` beside tcptrace, as whole processes, on 1 and 10 million packets.

`labctl run benchmarks/capture.yaml --out DIR` makes a capture that is long enough. The benchmark
needs Debian's packages tcptrace and wireshark-common, and 2 GB of temporary space.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from _needs import require_programs

LABCTL = [sys.executable, "-m", "labctl", "analyze"]
COMMANDS = {
    "cat": ["cat"],
    "labctl analyze": LABCTL,
    "tcptrace -n -l -r -W": ["tcptrace", "-n", "-l", "-r", "-W"],
    "labctl analyze --plot": [*LABCTL, "--plot", "plot.png"],
    "tcptrace -n -N": ["tcptrace", "-n", "-N"],
}


def measure(command: list[str], folder: str) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("rounds", type=int, nargs="?", default=3, help="default: 3")
    parser.add_argument(
        "--packets", type=int, nargs="+", default=[10**6, 10**7], help="other sizes to time"
    )
    arguments = parser.parse_args()
    capture, rounds = arguments.capture.resolve(), arguments.rounds
    require_programs({"tcptrace": "tcptrace", "editcap": "wireshark-common"})
    if not capture.is_file():
        parser.error(f"{capture} is missing; `labctl run benchmarks/capture.yaml` makes a capture")
    print("| Packets | Command | Wall (s) | CPU (s) | Memory (MB) |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for count in arguments.packets:
            cut = ["editcap", "-F", "pcap", "-r", str(capture), "cut.pcap", f"1-{count}"]
            subprocess.run(cut, cwd=folder, check=True)
            said = subprocess.check_output([*LABCTL, "cut.pcap"], cwd=folder, text=True)
            if not said.startswith(f"{count:,} packets"):
                sys.exit(f"{capture} has under {count:,} packets")
            for name, words in COMMANDS.items():
                runs = 1 if "-N" in words else rounds  # that takes minutes
                times = [measure([*words, "cut.pcap"], folder) for _ in range(runs)]
                wall, cpu, peak = map(median, zip(*times, strict=True))
                print(f"| {count:,} | `{name}` | {wall:.2f} | {cpu:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
