"""What one end measured, with its total checked against its own bytes and intervals."""

from labctl.importing.logs import sums
from labctl.importing.logs.recording import ROUNDING, LoggedReading, Recording, Side

_NEARLY_ALL = 0.95
_RATE_MISMATCH = 0.05
_COARSEST_TIME_S = 0.05
_IPERF2_WRITE_BYTES = 128 * 1024


class View:
    """What one side saw of one direction."""

    def __init__(
        self, recording: Recording, readings: list[LoggedReading], side: Side, streams: int
    ) -> None:
        self.readings = [each for each in readings if each.side == side]
        self.notes: list[str] = []
        self.intervals = sums.series_of(self.readings, streams)
        self.added_up = sums.over_time(self.intervals)
        self.total = sums.total_of(self.readings, streams, self.notes)
        self.counted: LoggedReading | None = None
        """The total as checked. None for 0, which an end prints for what it was never told."""
        self.refuted = False
        """Its intervals contradict its total."""
        if self.total and self.total.size_bytes:
            # iperf 2 prints no interval for a stream's last moments, however much it then moves.
            unseen = _IPERF2_WRITE_BYTES * max(streams, 1) if recording.tool == "iperf2" else 0
            self.counted = self._with_true_rate(self._with_true_bytes(self.total, unseen))

    def intervals_of(self, total: LoggedReading | None) -> LoggedReading | None:
        """The intervals added up, if they cover nearly all of that total's time."""
        seen = self.added_up
        return seen if seen and total and seen.seconds >= _NEARLY_ALL * total.seconds else None

    def drop_if_copy_of(self, other: "View") -> None:
        """A total that has no intervals to check falls with the other end's, if they are equal."""
        if not (other.refuted and other.total and self.counted) or self.intervals:
            return
        if abs(self.counted.size_bytes - other.total.size_bytes) <= _slack(other.total) / 2:
            self.counted = None
            other.notes.append("the other end's total has the same fault, and is left out")

    def _with_true_bytes(self, total: LoggedReading, unseen_bytes: int) -> LoggedReading:
        seen = self.intervals_of(total)
        if not seen or not seen.size_bytes or seen.start_s != total.start_s:
            return total
        # What twice the fastest interval's rate would move in the time that only one of them has.
        fastest_bps = max(each.rate_bps for each in self.intervals)
        slack = 2 * fastest_bps * abs(total.seconds - seen.seconds) / 8
        slack += _slack(total) + seen.rounding_bytes
        if -slack <= total.size_bytes - seen.size_bytes <= slack + unseen_bytes:
            return total
        self.refuted = True
        self.notes.append(
            f"the {total.side}'s rate is from its intervals, which contradict its total of "
            f"{total.rate_bps / 1e6:.4g} Mbit/s"
        )
        if all(each.rate_is_finer for each in self.intervals):
            bits = sum(each.rate_bps * each.seconds for each in self.intervals)
            return seen._replace(rate_bps=bits / seen.seconds)
        return seen

    def _with_true_rate(self, total: LoggedReading) -> LoggedReading:
        implied_bytes = total.rate_bps * total.seconds / 8
        slack = total.size_bytes * _RATE_MISMATCH + total.rate_bps * _COARSEST_TIME_S / 8
        if total.coarse or not total.seconds or abs(implied_bytes - total.size_bytes) <= slack:
            return total
        self.notes.append(
            f"the {total.side}'s rate is from its bytes and time, which contradict the "
            f"{total.rate_bps / 1e6:.4g} Mbit/s printed beside them"
        )
        return sums.rated_by_bytes(total)


def _slack(total: LoggedReading) -> float:
    return total.size_bytes * ROUNDING + total.rounding_bytes
