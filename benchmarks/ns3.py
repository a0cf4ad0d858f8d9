"""Times labctl's virtual lab beside ns-3, on one core: one CUBIC flow, 30 ms, 1 BDP, MTU 1500.

    python benchmarks/ns3.py [--rounds N] [--duration SECONDS] [RATE...]

It needs Debian's packages g++, libns3-dev and libgsl-dev. Both sides are whole processes, and take
turns. labctl runs with all its checks and writes its report. "One more trial" is what each further
repetition adds to that.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from _needs import stop_for

import labctl

RTT_S, FURTHER_TRIALS = 0.030, 10
LIBRARIES = ("core", "network", "internet", "point-to-point", "applications", "traffic-control")


class Case(NamedTuple):
    rate_bps: int
    duration_s: int

    @property
    def buffer_packets(self) -> int:
        return max(int(self.rate_bps * RTT_S / 8 / 1500), 64)


CASES = {"10Mbit": Case(10**7, 60), "100Mbit": Case(10**8, 60), "1Gbit": Case(10**9, 20)}
EXPERIMENT = """\
duration: {case.duration_s}s
tuning:
  sysctl: {{net.ipv4.tcp_rmem: 4096 131072 67108864, net.ipv4.tcp_wmem: 4096 65536 67108864}}
path: {{rate: {case.rate_bps}bit, rtt: {rtt_s}s, buffer: {case.buffer_packets} packets, mtu: 1500}}
flows: [{{from: client, to: server, algorithm: cubic}}]
"""


class Timed(NamedTuple):
    wall_s: float
    goodput_bps: float


def timed(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    said = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return time.perf_counter() - start, said.stdout


def build_peer(scratch: Path) -> Path:
    source, program = Path(__file__).with_name("ns3_flow.cc"), scratch / "ns3_flow"
    libraries = [f"-lns3-{name}" for name in LIBRARIES]
    build = ["g++", "-O2", "-std=c++17", source, "-o", program, *libraries]
    if not shutil.which("g++") or subprocess.run(build).returncode:
        stop_for("ns-3 and a C++ compiler", "g++", "libns3-dev", "libgsl-dev")
    return program


def run_peer(program: Path, case: Case) -> Timed:
    path = f"--rate={case.rate_bps}", f"--rtt={RTT_S}", f"--buffer={case.buffer_packets}"
    wall_s, said = timed(program, *path, f"--duration={case.duration_s}")
    return Timed(wall_s, float(said))


def run_labctl(scratch: Path, case: Case, seed: int, trials: int = 1) -> Timed:
    experiment, out = scratch / "flow.yaml", Path(tempfile.mkdtemp(dir=scratch), "out")
    experiment.write_text(EXPERIMENT.format(case=case, rtt_s=RTT_S))
    options = "-i", "virtual", "--seed", seed, "--set", f"repeat={trials}", "--out", out
    wall_s, _ = timed(Path(sys.executable).with_name("labctl"), "run", experiment, *options)
    return Timed(wall_s, labctl.load(out).trials.goodput_bps.mean())


def show(name: str, ours: list[Timed], theirs: list[Timed]) -> None:
    ratios = sorted(peer.wall_s / own.wall_s for own, peer in zip(ours, theirs, strict=True))
    walls = (f"{median(each.wall_s for each in side):.2f}" for side in (ours, theirs))
    rates = (f"{median(each.goodput_bps for each in side) / 1e6:.1f}" for side in (ours, theirs))
    ratio = f"{median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})"
    print(f"| {name} | {' | '.join(walls)} | {ratio} | {', '.join(rates)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "rates", nargs="*", default=list(CASES), metavar="RATE", help=f"any of {', '.join(CASES)}"
    )
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--duration", type=int, metavar="SECONDS", help="of each flow")
    arguments = parser.parse_args()
    if unknown := set(arguments.rates) - set(CASES):
        parser.error(f"{min(unknown)} is not one of {', '.join(CASES)}")
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer = build_peer(scratch)
        run_labctl(scratch, Case(10**7, 1), seed=0)  # builds whatever is missing
        print("| | labctl (s) | ns-3 (s) | Times as fast | Mbit/s of each |\n|---|--:|--:|--:|--:|")
        for name in arguments.rates:
            case, ours, further, theirs = CASES[name], [], [], []
            case = case._replace(duration_s=arguments.duration or case.duration_s)
            for seed in range(arguments.rounds):
                ours.append(run_labctl(scratch, case, seed))
                theirs.append(run_peer(peer, case))
                if name == "10Mbit":
                    many = run_labctl(scratch, case, seed, 1 + FURTHER_TRIALS)
                    each_s = (many.wall_s - ours[-1].wall_s) / FURTHER_TRIALS
                    further.append(many._replace(wall_s=each_s))
            show(f"{name}, {case.duration_s} s", ours, theirs)
            if further:
                show("one more such trial", further, theirs)


if __name__ == "__main__":
    main()
