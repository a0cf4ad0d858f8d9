"""Tell from a flow's records whether its program died, hung or spun."""

import signal
from contextlib import suppress

from labctl.errors import TrialError
from labctl.traffic.job import Job
from labctl.traffic.programs.record import Record, end_s, last_words

_CLOCKS_DIFFER_S = 0.03
_PAUSE_S, _PAUSE_ROUND_TRIPS = 2.0, 10
_SPINNING_SHARE = 0.1  # of one CPU; far from all of it, since the host may be busy
_SHELLS_SIGNALS = 128


def failure(job: Job, problem: str, *ends: Record) -> TrialError:
    said = (f"its {end.fate.role} on {end.host} {last_words(end.file)}" for end in ends)
    return TrialError(f"flow {job.flow.index}: {job.flow.tool} {problem}; {'; '.join(said)}")


def require_alive(job: Job, sender: Record, receiver: Record) -> None:
    """Of a flow that did not complete. With a size, only the sender may end of its own accord."""
    early = [
        end
        for end in (sender, receiver)
        if end.fate.ended_s is not None
        and end.fate.ended_s < end_s(job) - _CLOCKS_DIFFER_S
        and (end.fate.status or not job.flow.size_bytes or end is receiver)
    ]
    if not early:
        return
    # One end's death often ends the other, but in a more orderly way.
    first = min(early, key=lambda end: (not end.fate.status, end.fate.ended_s))
    verb = "died" if first.fate.status else "ended early"
    when = f"at {max(0, first.fate.ended_s or 0):.2f} s of {end_s(job):g}"
    problem = f"{verb}: its {first.fate.role} {_how(first.fate.status or 0)} {when}"
    raise failure(job, problem, first, receiver if first is sender else sender)


def require_progress(job: Job, sender: Record, receiver: Record, counts: list[int]) -> None:
    """`counts` has the bytes that had been delivered at each of the receiver's samples."""
    flow = job.flow
    reached = receiver.samples[counts.index(counts[-1])].time_s if counts[-1] else flow.start_s
    silent_s = receiver.samples[-1].time_s - reached
    usual_s = max(min(_PAUSE_S, (end_s(job) - flow.start_s) / 2), _PAUSE_ROUND_TRIPS * job.rtt_s)
    # If TCP is waiting for an ACK, or packets vanish on the way, the silence is the path's doing.
    vanish = _has_packets_after(sender, reached) and not _has_packets_after(receiver, reached)
    is_paths_doing = sender.samples[-1].unacked or vanish
    if counts[-1] and (silent_s < (receiver.fate.longest_pause_s or usual_s) or is_paths_doing):
        return
    silence = f"nothing arrived after {reached:.2f} s" if counts[-1] else "nothing arrived"
    for end, other in ((sender, receiver), (receiver, sender)):
        if end.fate.is_busy and end.fate.cpu_s > _SPINNING_SHARE * silent_s:
            problem = f"spins: {silence}, while its {end.fate.role} kept a CPU busy"
            raise failure(job, problem, end, other)
    if flow.size_bytes and counts[-1] >= flow.size_bytes:
        cure = "its receiver must end once it has the file"
    elif counts[-1]:
        cure = "if it or the path may pause so long, raise 'longest_pause' in its file"
    elif receiver.fate.payload_bytes and receiver.fate.count == "output":
        cure = "with 'count: output', its receiver must print the data"
    else:
        cure = "check its commands, its 'sender', and firewalls"
    raise failure(job, f"hangs: {silence} ({cure})", sender, receiver)


def _has_packets_after(end: Record, time_s: float) -> bool:
    later = [each for each in end.samples if each.time_s > time_s - _CLOCKS_DIFFER_S]
    return bool(later) and later[-1].payload_bytes > later[0].payload_bytes


def _how(status: int) -> str:
    with suppress(ValueError):
        number = -status if status < 0 else status - _SHELLS_SIGNALS
        return f"was killed by {signal.Signals(number).name}"
    return f"exited with status {status}"
