"""A recording judged: its status, its figures, and what a reader must know of them."""

from dataclasses import dataclass
from typing import Any

from labctl.importing.logs.direction import Direction, measure
from labctl.importing.logs.recording import Recording

_MISMATCH = 0.1


@dataclass(frozen=True)
class LoggedTest:
    recording: Recording
    directions: list[Direction]
    """The client's sending first; none if the test failed."""
    status: str
    reason: str
    notes: list[str]

    @property
    def direction(self) -> str | None:
        if len(self.directions) != 1:
            return "both" if self.directions else None
        if not self.recording.direction_known:
            return None
        return "reverse" if self.directions[0].figure.reverse else "forward"

    def as_json(self) -> dict[str, Any]:
        recording = self.recording
        first, second = [*self.directions, None, None][:2]
        figures = _figures(first)
        if not first:
            figures["streams"] = max(recording.streams.values(), default=0)
        return {
            "protocol": recording.protocol,
            **figures,
            **{f"reverse_{key}": value for key, value in _figures(second).items() if second},
            "side_known": bool(first) and recording.side_known,
            "direction": self.direction,
            "status": self.status,
            "error": self.reason if self.status == "failed" else recording.error,
            "reason": self.reason,
            "notes": self.notes,
            "tool": recording.tool,
            "client": recording.client,
            "server": recording.server,
            "algorithm": recording.algorithm,
        }


def judge(recording: Recording) -> LoggedTest:
    ways = sorted({reading.reverse for reading in recording.readings})
    measured = [measure(recording, reverse) for reverse in ways]
    directions = [direction for direction in measured if direction]
    if not directions:
        lack = "no data arrived, or too little to show in the log's unit"
        reason = recording.error or (lack if ways else "the log has no figures for it")
        return LoggedTest(recording, [], "failed", reason, recording.notes)
    doubts = [
        recording.error,
        "the document is cut off or damaged" if recording.cut_off else None,
        *(direction.doubt for direction in directions),
        "no data arrived in the other direction" if None in measured else None,
    ]
    notes = [note for direction in directions for note in _notes(recording, direction)]
    reason = next(filter(None, doubts), "")
    status = "invalid" if reason else "ok"
    return LoggedTest(
        recording, directions, status, reason, [*dict.fromkeys(notes + recording.notes)]
    )


def _notes(recording: Recording, direction: Direction) -> list[str]:
    figure, notes = direction.figure, list(direction.notes)
    if not recording.side_known:
        notes.append("the log does not show which end wrote it; say so with --side")
    elif figure.side == "sender" and recording.protocol == "udp":
        lost = f"{direction.loss:.0%} of it was lost" if direction.loss else "less may have arrived"
        notes.append(f"this is the rate that was sent: {lost}")
    if not recording.direction_known:
        notes.append("the log does not show whether the client or the server was sending")
    if figure.side == "receiver" and direction.sent and not figure.coarse:
        deliverable = direction.sent.size_bytes * (1 - (direction.loss or 0) + _MISMATCH)
        if figure.size_bytes > deliverable:
            notes.append("the receiver claims more bytes than were sent and not lost")
    if figure.coarse:
        notes.append("the log's unit leaves few digits, so the rate may be over 1% out")
    return notes


def _figures(direction: Direction | None) -> dict[str, Any]:
    figure, sent = (direction.figure, direction.sent) if direction else (None, None)
    return {
        "bits_per_second": figure and figure.rate_bps,
        "side": figure and figure.side,
        "streams": direction and direction.streams,
        "seconds": figure and round(figure.seconds, 6),
        "bytes": figure and round(figure.size_bytes),
        "sender_bits_per_second": sent and sent.rate_bps,
        "retransmissions": direction and direction.retransmissions,
        "loss": direction and direction.loss,
        "jitter_s": figure.jitter_s if figure and figure.side == "receiver" else None,
    }
