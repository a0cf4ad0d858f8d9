"""A bottleneck whose rate follows a trace.

    htb: the trace's peak rate -> prio: filler first, then the experiment's queue

In each millisecond, filler takes what the trace does not offer. A shaper that was given a new rate
so often would be wrong, since Linux refills its bucket at a change and does not wake it.
"""

from pathlib import Path

from labctl.emulators import play_trace
from labctl.emulators.stage import NEVER_FULL, UNSEEN_FRAMING, Stage, in_one_tc, prio
from labctl.errors import TrialError, last_line
from labctl.plan.expected import ExpectedStage
from labctl.plan.trace import STEP_S, Trace
from labctl.shell import command
from labctl.spec.topology import Emulation

MODULES = ("sch_htb", "sch_prio")
QUEUE_PARENT = "3:2"
MOST_LATE_S = 0.05
_PLAYER = Path(play_trace.__file__)


def shaper(path: Emulation, trace: Trace) -> Stage:
    """Its rate is in its class, and so is not among what is read back."""
    meant = ExpectedStage(
        devices=[path.bottleneck], kind="htb", burst_bytes=_bucket_bytes(path, trace)
    )
    return Stage(meant, ["default", "1"])


def prepare(path: Emulation, trace: Trace) -> list[str]:
    device, source, burst = path.bottleneck, _source(path), _bucket_bytes(path, trace)
    rate = f"rate {trace.peak_bps}bit overhead {UNSEEN_FRAMING}"
    bucket = f"burst {burst} cburst {burst} quantum 60000"
    return [
        # Filler comes from a device of its own, since so large an MTU would mislead the queue.
        f"add_link {source} ifb",
        f"ip link set dev {source} mtu {play_trace.LARGEST_FILLER}",
        in_one_tc(
            [
                f"class add dev {device} parent 2: classid 2:1 htb {rate} {bucket}",
                f"qdisc add dev {device} parent 2:1 handle 3: {prio(2, usual=2)}",
                f"qdisc add dev {device} parent 3:1 pfifo limit {NEVER_FULL}",
                f"qdisc add dev {source} clsact",
                f"filter add dev {source} egress protocol {play_trace.ETHERTYPE} u32 match u32 0 0 "
                f"action mirred egress redirect dev {device}",
            ]
        ),
    ]


def files(path: Emulation, trace: Trace) -> dict[str, bytes]:
    return {_PLAYER.name: _PLAYER.read_bytes(), _name(path): trace.steps.encode()}


def arm(path: Emulation, trace: Trace, duration_s: float, lifetime_s: int) -> list[str]:
    name = _name(path)
    player = ("python3", "-I", "-S", _PLAYER.name, _source(path), name, duration_s)
    bucket = () if path.is_punctual else (path.bottleneck, _bucket_bytes(path, trace))
    return [
        command("start", name, lifetime_s, *player, *bucket),
        command("await", name, "has_said", name, play_trace.READY),
    ]


def collect(path: Emulation) -> list[str]:
    return [command("stop", _name(path))]


def late_s(raw: Path, path: Emulation) -> float:
    """The most by which a step was late. Raises TrialError if the trace was not played through."""
    if not (said := (raw / _name(path)).read_text()):
        complaint = (raw / f"{_name(path)}.err").read_text(errors="replace")
        cause = last_line(complaint.removeprefix(play_trace.READY))
        raise TrialError(f"the trace did not play to the trial's end. {cause}".strip())
    return float(said.removeprefix("late_s="))


def _bucket_bytes(path: Emulation, trace: Trace) -> int:
    """Time that the link loses to a late timer would all be taken from the experiment's packets."""
    return round(trace.peak_bps / 8 * (STEP_S if path.is_punctual else MOST_LATE_S))


def _source(path: Emulation) -> str:
    return f"{path.bottleneck}-fill"


def _name(path: Emulation) -> str:
    return f"trace-{path.bottleneck}"
