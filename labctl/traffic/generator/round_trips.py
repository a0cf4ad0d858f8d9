"""A sender's round trips, at many more times than the ticks."""

from .end import End

ENOUGH, GOLDEN_RATIO = 400, 0.6180339887498949


class RoundTrips:
    """One look in each gap, at a place that keeps step with no period.

    A flow that lasts longer than foreseen loses every other look, and doubles its gap.
    """

    def __init__(self, end: End) -> None:
        self.end, self.gap, self.turn = end, end.job.look_gap, 0
        self.looks = []  # type: list[tuple[float, int]]

    def look_until(self, time_s: float) -> None:
        end = self.end
        while self.gap and not end.over.is_set():
            due = end.job.start + (self.turn + self.turn**2 * GOLDEN_RATIO % 1) * self.gap
            if due >= time_s:
                return
            end.wait_until(due)
            with end.lock:
                self.looks.append((due, end.round_trip_us(self.turn)))
            self.turn += 1
            if self.turn == 2 * ENOUGH:
                self.looks, self.gap, self.turn = self.looks[::2], 2 * self.gap, ENOUGH
