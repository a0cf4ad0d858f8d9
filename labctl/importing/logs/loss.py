"""UDP's loss, checked against the receiver's intervals and against both ends' bytes."""

from labctl.importing.logs import sums
from labctl.importing.logs.recording import LoggedReading, Recording
from labctl.importing.logs.totals import View

_MOST_IN_FLIGHT = 0.1
"""The share of the bytes that may still be queued when the receiver stops counting."""
_STRAY_DATAGRAMS = 2


def loss_of(recording: Recording, receiver: View, sender: View, notes: list[str]) -> float | None:
    counts = _counts(recording, receiver, sender, notes)
    printed = _share(counts) if counts else None
    sent, arrived = sender.counted, receiver.counted or receiver.intervals_of(sender.total)
    if recording.protocol == "udp" and sent and sent.rate_bps and arrived:
        # One end's clock runs on while the path drains, so the truth lies between these two.
        least, most = sorted(
            max(0, 1 - share)
            for share in (arrived.size_bytes / sent.size_bytes, arrived.rate_bps / sent.rate_bps)
        )
        if counts:
            slack = (sent.rounding_bytes + arrived.rounding_bytes) / sent.size_bytes
            slack += _STRAY_DATAGRAMS / (counts.datagrams or 1)
            if receiver.intervals or not _miscounted(recording, counts, sent, arrived, slack):
                slack += _MOST_IN_FLIGHT
            if least - slack <= _share(counts) <= min(1, most + slack):
                return printed
        iperfs = "as iperf gives none" if printed is None else f"not iperf's {printed:.1%}"
        notes.append(f"the loss is from the bytes sent and received, {iperfs}")
        return least
    # A client may count what was lost in the omitted seconds, but not what was sent in them.
    if printed and (printed > 1 or (recording.omitted and not arrived and not receiver.intervals)):
        notes.append(f"iperf's loss of {printed:.1%} is left out, as the log does not bear it out")
        return None
    return printed


def _counts(
    recording: Recording, receiver: View, sender: View, notes: list[str]
) -> LoggedReading | None:
    """The row that holds the receiver's count of lost datagrams."""
    total, old = receiver.total, sender.total
    # iperf3's sender row says 0 lost, whatever happened; its unlabelled one has the real loss.
    if not (total and total.datagrams):
        total = old if old and old.datagrams and (old.lost or old.jitter_s) else None
    seen = receiver.added_up
    if not seen or not seen.datagrams or any(each.lost is None for each in receiver.intervals):
        return total
    if not total or (not receiver.counted and receiver.intervals_of(total)):
        return seen
    # iperf 2's intervals do not add up: they count late datagrams as lost, and 2.0.14's some twice.
    whole = recording.tool == "iperf3" and sums.same_period(seen, total)
    if whole and abs(_share(total) - _share(seen)) > _STRAY_DATAGRAMS / seen.datagrams:
        notes.append(f"the loss is from the receiver's intervals, not iperf's {_share(total):.1%}")
        return seen
    return total


def _miscounted(
    recording: Recording,
    counts: LoggedReading,
    sent: LoggedReading,
    arrived: LoggedReading,
    slack: float,
) -> bool:
    """The datagrams that are said to have arrived do not make up the bytes that did."""
    if not sent.datagrams:
        return False
    stated = recording.settings.get("blocks", "")
    datagram_bytes = float(stated) if stated.isdecimal() else sent.size_bytes / sent.datagrams
    claimed = ((counts.datagrams or 0) - (counts.lost or 0)) * datagram_bytes
    return abs(claimed - arrived.size_bytes) > slack * sent.size_bytes


def _share(counts: LoggedReading) -> float:
    return max(0, counts.lost or 0) / (counts.datagrams or 1)
