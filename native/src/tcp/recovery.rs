//! Loss episodes, and how the window moves around them, round trip by round trip.

use super::segment::Segment;
use crate::gauge::{seconds, Gauge};

/// Just under Linux's shortest retransmission timeout.
const SHORTEST_TIMEOUT_NS: i64 = 190_000_000;
const MOST_GROWTH_ROUNDS: usize = 32;
const LEAST_GROWTH_ROUNDS: usize = 4;
const FAST: &str = "fast recovery";
const TIMEOUT: &str = "timeout";
const PROBE: &str = "tail probe";

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, Default, PartialEq)]
pub struct Loss {
    pub flow: usize,
    pub time_s: f64,
    pub packet: u64,
    pub kind: &'static str,
    pub retransmitted_packets: u64,
    pub needless_retransmissions: u64,
    /// DSACKs reported all of its retransmissions, so nothing was lost.
    pub needless: bool,
    pub window_before_bytes: Option<i64>,
    pub window_after_bytes: Option<i64>,
    pub recovery_s: Option<f64>,
    pub growth_bytes: Option<f64>,
    pub growth_window_bytes: Option<f64>,
}

impl Loss {
    pub fn is_timeout(&self) -> bool {
        self.kind == TIMEOUT
    }
}

#[derive(Default)]
pub struct Recovery {
    losses: Vec<Loss>,
    /// While an episode lasts: when it began, and the position whose ACK ends it.
    open: Option<(i64, i64)>,
    duplicate_acks: u32,
    last_ack_time: i64,
    /// When the first unacknowledged byte last became so, or was resent.
    timer_start: i64,
    /// Between a timeout and the next ACK, all that is sent is the new window.
    restarting: bool,
    /// A round trip ends when a byte beyond this is acknowledged.
    round_end: i64,
    peak: i64,
    previous_peak: i64,
    /// The peaks of the round trips since the last episode, while they are of use.
    peaks_since: Option<Vec<f64>>,
    window_was_full: bool,
}

impl Recovery {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// The index of the open episode.
    pub fn episode(&self) -> Option<usize> {
        self.open.map(|_| self.losses.len() - 1)
    }

    pub fn loss(&mut self, episode: Option<usize>) -> Option<&mut Loss> {
        self.losses.get_mut(episode?)
    }

    pub fn has_signs_of_loss(&self) -> bool {
        self.duplicate_acks >= 3
    }

    /// Call it after new data has moved the gauge.
    #[inline]
    pub fn sent(&mut self, segment: &Segment, gauge: &Gauge, fills_window: bool) {
        if gauge.outstanding() <= segment.length {
            self.timer_start = segment.time;
        }
        // Duplicate ACKs release data beyond the window, which only SACK accounts for.
        if self.duplicate_acks == 0 || gauge.sacked.total() > 0 {
            self.peak = self.peak.max(gauge.sack_adjusted());
        }
        self.window_was_full |= fills_window;
    }

    pub fn resent(&mut self, segment: &Segment, start: i64, gauge: &Gauge, rtt_ns: i64) {
        let kind = self.cause(segment, start, gauge, rtt_ns);
        if start <= gauge.acked {
            self.timer_start = segment.time;
        }
        if self.open.is_none() {
            self.settle_growth();
            self.open = Some((segment.time, gauge.sent));
            self.losses.push(Loss {
                time_s: seconds(segment.time),
                packet: segment.number,
                kind,
                window_before_bytes: Some(self.peak.max(self.previous_peak))
                    .filter(|&peak| peak > 0),
                ..Loss::default()
            });
        }
        let Some(loss) = self.losses.last_mut() else { return };
        loss.retransmitted_packets += 1;
        if kind == TIMEOUT {
            (loss.kind, loss.window_after_bytes, self.restarting) = (TIMEOUT, Some(0), true);
            self.open = self.open.map(|(began, _)| (began, gauge.sent));
        } else if loss.kind == PROBE {
            loss.kind = kind;
        }
        if self.restarting {
            loss.window_after_bytes = loss.window_after_bytes.map(|sent| sent + segment.length);
        }
    }

    fn cause(&self, segment: &Segment, start: i64, gauge: &Gauge, rtt_ns: i64) -> &'static str {
        if !self.is_open() && self.has_signs_of_loss() {
            return FAST;
        }
        let was_signalled = self.duplicate_acks > 0 || gauge.sacked.total() > 0 || self.is_open();
        let waited = segment.time - self.timer_start;
        let silence = waited.min(segment.time - self.last_ack_time);
        if start > gauge.acked {
            let is_last = start + segment.length >= gauge.sent;
            return if is_last && !was_signalled { PROBE } else { FAST };
        }
        let timed_out = if was_signalled {
            silence >= SHORTEST_TIMEOUT_NS.max(rtt_ns)
                || (self.is_open() && waited / 2 >= SHORTEST_TIMEOUT_NS + rtt_ns)
        } else {
            silence > rtt_ns
        };
        if timed_out {
            TIMEOUT
        } else {
            FAST
        }
    }

    /// Call it after the ACK has moved the gauge.
    #[inline]
    pub fn acked(&mut self, time: i64, gauge: &Gauge, advanced: bool, is_duplicate: bool) {
        (self.last_ack_time, self.restarting) = (time, false);
        self.duplicate_acks = self.duplicate_acks.saturating_add(is_duplicate.into());
        if !advanced {
            return;
        }
        (self.duplicate_acks, self.timer_start) = (0, time);
        match self.open {
            Some((began, end)) if gauge.acked >= end => {
                self.open = None;
                if let Some(loss) = self.losses.last_mut() {
                    loss.recovery_s = Some(seconds(time - began));
                    self.peaks_since = (loss.kind == FAST).then(Vec::new);
                }
                (self.peak, self.window_was_full) = (0, false);
            }
            None if gauge.acked > self.round_end => self.end_round(),
            _ => return,
        }
        self.round_end = gauge.sent;
        self.previous_peak = std::mem::take(&mut self.peak);
    }

    fn end_round(&mut self) {
        let Some(peaks) = &mut self.peaks_since else { return };
        if self.window_was_full || self.peak == 0 || peaks.len() == MOST_GROWTH_ROUNDS {
            self.settle_growth();
        } else {
            peaks.push(self.peak as f64);
        }
    }

    fn settle_growth(&mut self) {
        let (Some(mut peaks), Some(loss)) = (self.peaks_since.take(), self.losses.last_mut())
        else {
            return;
        };
        peaks.truncate(rising(&peaks).max(LEAST_GROWTH_ROUNDS));
        // The first round trip's peak already holds that round's growth.
        let early_growth = peaks.get(..LEAST_GROWTH_ROUNDS).map_or(0.0, slope).max(0.0);
        loss.window_after_bytes =
            peaks.first().map(|first| (first - early_growth.min(first / 2.0)).round() as i64);
        if peaks.len() >= LEAST_GROWTH_ROUNDS {
            loss.growth_bytes = Some(slope(&peaks));
            loss.growth_window_bytes = Some(peaks.iter().sum::<f64>() / peaks.len() as f64);
        }
    }

    pub fn finish(&mut self, flow: usize) -> Vec<Loss> {
        self.settle_growth();
        let complete = |loss: Loss| {
            let needless = loss.needless_retransmissions == loss.retransmitted_packets;
            Loss { flow, needless, ..loss }
        };
        self.losses.drain(..).map(complete).collect()
    }
}

/// How many come before nine tenths of their rise, after which a limit may have held them.
fn rising(peaks: &[f64]) -> usize {
    let (first, most) = (peaks.first().unwrap_or(&0.0), peaks.iter().copied().fold(0.0, f64::max));
    peaks.iter().take_while(|&&peak| peak <= first + 0.9 * (most - first)).count()
}

/// By least squares, for evenly spaced values.
fn slope(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let moment = |(index, value): (usize, &f64)| (index as f64 - (count - 1.0) / 2.0) * value;
    values.iter().enumerate().map(moment).sum::<f64>() * 12.0 / (count * (count * count - 1.0))
}
