"""One direction of a test: the best figure that its log holds, and who measured it."""

from dataclasses import dataclass

from labctl.importing.logs import sums
from labctl.importing.logs.loss import loss_of
from labctl.importing.logs.recording import LoggedReading, Recording
from labctl.importing.logs.totals import View


@dataclass(frozen=True)
class Direction:
    figure: LoggedReading
    streams: int | None
    sent: LoggedReading | None
    """The sender's total."""
    loss: float | None
    intervals: list[LoggedReading]
    """Of all streams together, from one side."""
    doubt: str | None
    """Why the figure is not that of a whole test."""
    notes: list[str]
    retransmissions: int | None = None


def measure(recording: Recording, reverse: bool) -> Direction | None:
    """None if no data arrived."""
    readings = [reading for reading in recording.readings if reading.reverse == reverse]
    if recording.protocol != "tcp":  # the others have zeros there, or other counts
        readings = [r._replace(retransmissions=None, cwnd_bytes=None, rtt_s=None) for r in readings]
    named = len({each.stream for each in readings if each.stream})
    streams = recording.streams.get(reverse) or named
    receiver = View(recording, readings, "receiver", streams)
    sender = View(recording, readings, "sender", streams)
    if receiver.total and not receiver.counted and recording.exchanged:
        return None
    doubt = _doubt(recording, receiver, sender)
    resent = sender.counted.retransmissions if sender.counted else None
    receiver.drop_if_copy_of(sender)
    sender.drop_if_copy_of(receiver)
    view, figure = _best(receiver, sender)
    if figure is None or not figure.size_bytes or not figure.rate_bps:
        return None
    notes = view.notes
    if view is receiver and sender.refuted:
        notes += sender.notes
    if view is sender and not receiver.total and any(each.total for each in receiver.readings):
        notes.append("the receiver reported on only some of the streams")
    if empty := [r for r in view.readings if r.total and r.stream and not r.size_bytes]:
        lack = f"{len(empty)} of {streams} streams carried no data"
        # A TCP stream that stayed open to the end was starved by the others, which is a result.
        if recording.protocol != "udp" and all(r.seconds > figure.seconds / 2 for r in empty):
            notes.append(lack)
        else:
            doubt = doubt or lack
    return Direction(
        figure=figure,
        streams=streams or None,
        sent=sender.counted,
        loss=loss_of(recording, receiver, sender, notes),
        intervals=receiver.intervals or sender.intervals,
        doubt=doubt,
        notes=notes,
        retransmissions=resent,
    )


def _doubt(recording: Recording, receiver: View, sender: View) -> str | None:
    if not (receiver.total or sender.total):
        return "the log lacks the test's total, so this is the rate of the part that it has"
    if recording.at_server or recording.exchanged or not (receiver.total and sender.total):
        return None
    # With no banner, a sender's 0 is likeliest an old server's, which always prints it.
    if not receiver.counted or (not sender.counted and recording.server):
        return "the test was interrupted, and the other end's figures never came"
    return None


def _best(receiver: View, sender: View) -> tuple[View, LoggedReading | None]:
    ended = receiver.total or sender.total
    if not receiver.counted and (seen := receiver.intervals_of(ended)):
        receiver.notes.append("added up from the receiver's intervals, as it printed no total")
        return receiver, seen
    for view in (receiver, sender):
        if view.counted:
            return view, view.counted
    view = receiver if receiver.added_up or not sender.readings else sender
    if ended:
        view.notes.append("added up from the intervals that the log has, as its total is 0")
    return view, sums.total_so_far(view.readings) or view.added_up
