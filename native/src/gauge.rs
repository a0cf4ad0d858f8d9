//! Outstanding data, as TCP and SCTP share it: positions in a byte stream, and their statistics.

use crate::ranges::Ranges;
use crate::series::{Row, Series};

pub fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / 1e9
}

#[derive(Default)]
pub struct Gauge {
    /// The position of the first byte.
    pub origin: i64,
    /// One past the highest payload byte.
    pub sent: i64,
    pub acked: i64,
    pub has_acks: bool,
    pub sacked: Ranges,
    pub window: Option<i64>,
    /// ACKs that have said that a packet was marked.
    pub echoed_marks: u64,
    pub series: Option<Box<Series>>,
    /// From the first data to the last data or the last acknowledgement of any.
    active: Option<(i64, i64)>,
    /// The outstanding bytes since the end of `active`.
    level: i64,
    byte_nanoseconds: f64,
    sum_at_sends: f64,
    sends: u64,
    most: i64,
    most_sack_adjusted: i64,
}

pub enum Event {
    Sent { resent_from: Option<i64> },
    Acked { rtt_ns: Option<i64> },
}

/// None where the capture has no data, or no acknowledgements to measure it by.
#[derive(Default)]
pub struct Figures {
    pub max_bytes: Option<i64>,
    pub max_sack_adjusted_bytes: Option<i64>,
    pub average_bytes: Option<f64>,
    pub weighted_average_bytes: Option<f64>,
}

impl Gauge {
    #[inline]
    pub fn outstanding(&self) -> i64 {
        (self.sent - self.acked).max(0)
    }

    #[inline]
    pub fn sack_adjusted(&self) -> i64 {
        (self.outstanding() - self.sacked.total()).max(0)
    }

    pub fn active_ns(&self) -> i64 {
        self.active.map_or(0, |(first, last)| last - first)
    }

    pub fn acked_bytes(&self) -> i64 {
        (self.acked.min(self.sent) - self.origin).max(0)
    }

    /// What was sent so far counts in no time or average.
    pub fn forget_activity(&mut self) {
        (self.active, self.level, self.byte_nanoseconds) = (None, 0, 0.0);
        (self.sum_at_sends, self.sends) = (0.0, 0);
    }

    /// Call it after changing the positions. Time must not run backwards.
    #[inline]
    pub fn observe(&mut self, time: i64, event: Event) {
        let (outstanding, is_send) = (self.outstanding(), matches!(event, Event::Sent { .. }));
        if is_send {
            self.active.get_or_insert((time, time));
            self.sum_at_sends += outstanding as f64;
            self.sends += 1;
        }
        let Some((_, last)) = &mut self.active else { return };
        if is_send || self.level != outstanding {
            self.byte_nanoseconds += self.level as f64 * (time - *last) as f64;
            (*last, self.level) = (time, outstanding);
        }
        self.most = self.most.max(outstanding);
        self.most_sack_adjusted = self.most_sack_adjusted.max(self.sack_adjusted());
        if self.series.is_some() {
            let row = self.row(time, event);
            self.series.iter_mut().for_each(|series| series.push(&row));
        }
    }

    #[inline]
    fn row(&self, time: i64, event: Event) -> Row {
        let (rtt_s, resent_byte) = match event {
            Event::Sent { resent_from } => (None, resent_from.map(|at| (at - self.origin) as f64)),
            Event::Acked { rtt_ns } => (rtt_ns.map(seconds), None),
        };
        [
            seconds(time),
            self.outstanding() as f64,
            self.sack_adjusted() as f64,
            self.window.map_or(f64::NAN, |window| window as f64),
            rtt_s.unwrap_or(f64::NAN),
            resent_byte.unwrap_or(f64::NAN),
            self.sum_at_sends / self.sends as f64,
            self.byte_nanoseconds / self.active_ns() as f64,
            (self.sent - self.origin) as f64,
            self.acked_bytes() as f64,
            f64::NAN,
            self.echoed_marks as f64,
        ]
    }

    pub fn mark_needless(&mut self, time: i64, resent_from: i64) {
        if let Some(series) = &mut self.series {
            series.mark_needless(seconds(time), (resent_from - self.origin) as f64);
        }
    }

    pub fn figures(&self) -> Figures {
        match (self.sends, self.has_acks) {
            (0, _) => Figures {
                max_bytes: Some(0),
                max_sack_adjusted_bytes: Some(0),
                ..Figures::default()
            },
            (_, false) => Figures::default(),
            (sends, true) => Figures {
                max_bytes: Some(self.most),
                max_sack_adjusted_bytes: Some(self.most_sack_adjusted),
                average_bytes: Some(self.sum_at_sends / sends as f64),
                weighted_average_bytes: (self.active_ns() > 0)
                    .then(|| self.byte_nanoseconds / self.active_ns() as f64),
            },
        }
    }

    pub fn take_rows(&mut self) -> Vec<Row> {
        let mut rows = self.series.take().map_or(Vec::new(), |series| series.finish());
        if !self.has_acks {
            for row in &mut rows {
                [row[1], row[2], row[6], row[7], row[9]] = [f64::NAN; 5];
            }
        }
        rows
    }
}
