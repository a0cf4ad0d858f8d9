//! A flow's state after each of its packets: all of it, or thinned to the rows that hold extremes.

use std::collections::{HashMap, HashSet};

use crate::gauge::seconds;

pub const COLUMNS: [&str; 12] = [
    "time_s",
    "outstanding_bytes",
    "sack_adjusted_bytes",
    "window_bytes",
    "rtt_s",
    "resent_byte",
    "average_bytes",
    "weighted_average_bytes",
    "sent_bytes",
    "acked_bytes",
    "needless_byte",
    "ecn_echoes",
];
const TIME: usize = 0;
const RESENT: usize = 5;
const NEEDLESS: usize = 10;
const WITH_EXTREMES: std::ops::Range<usize> = 1..6;
const EXTREMES: usize = 2 * (WITH_EXTREMES.end - WITH_EXTREMES.start);
/// Unless flows are chosen, only this many get a thinned series, which bounds its memory.
const MOST_THINNED_FLOWS: usize = 512;
const NARROWEST_BUCKET_S: f64 = 1e-6;

/// NaN stands for no value.
pub type Row = [f64; COLUMNS.len()];

#[derive(Default)]
pub struct Recording {
    /// None keeps every row; 0 keeps nothing.
    pub buckets: Option<usize>,
    pub range_s: Option<(f64, f64)>,
    pub flows: Option<Vec<usize>>,
    pub schedule: Option<Schedule>,
}

/// Of a trial, whose connections open early and then wait.
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Schedule {
    /// Times count from this, and not from the first packet.
    pub zero_ns: i64,
    /// Later packets are skipped: the tools send on for a while.
    pub duration_ns: i64,
    /// By destination port. What a TCP connection sends sooner is its tool's set-up.
    pub starts_ns: HashMap<u16, i64>,
}

impl Recording {
    pub fn start_ns(&self, port: u16) -> i64 {
        self.schedule.as_ref().and_then(|all| all.starts_ns.get(&port)).map_or(i64::MIN, |&ns| ns)
    }

    pub fn series_for(&self, flow: usize, start_ns: i64) -> Option<Box<Series>> {
        let wanted = match &self.flows {
            Some(flows) => flows.contains(&flow),
            None => self.buckets.is_none() || flow < MOST_THINNED_FLOWS,
        };
        let (from_s, to_s) = self.range_s.unwrap_or((f64::MIN, f64::MAX));
        let range_s = (from_s.max(seconds(start_ns)), to_s);
        (wanted && self.buckets != Some(0))
            .then(|| Box::new(Series::new(self.buckets, range_s, NARROWEST_BUCKET_S)))
    }
}

/// Those of one flow's rows that a recording with this many buckets would have kept.
#[cfg(feature = "python")]
pub fn thinned(rows: impl Iterator<Item = Row>, buckets: usize) -> Vec<Row> {
    let mut series = Series::new(Some(buckets), (f64::MIN, f64::MAX), NARROWEST_BUCKET_S);
    rows.for_each(|row| series.push(&row));
    series.finish()
}

pub struct Series {
    buckets: Option<usize>,
    range_s: (f64, f64),
    rows: Vec<Row>,
    width_s: f64,
    closed_buckets: usize,
    open: Option<Box<Bucket>>,
    /// The times and first bytes of resends, which a DSACK can only mark a round trip later.
    needless: HashSet<[u64; 2]>,
}

/// Rows with their order of arrival.
struct Bucket {
    end_s: f64,
    last: (usize, Row),
    /// The least and the negated greatest value of each column, and their rows.
    least: [f64; EXTREMES],
    extremes: [(usize, Row); EXTREMES],
}

impl Series {
    fn new(buckets: Option<usize>, range_s: (f64, f64), width_s: f64) -> Self {
        let (rows, needless) = Default::default();
        Self { buckets, range_s, rows, width_s, closed_buckets: 0, open: None, needless }
    }

    #[inline]
    pub fn push(&mut self, row: &Row) {
        if !(self.range_s.0..=self.range_s.1).contains(&row[TIME]) {
            return;
        }
        let Some(buckets) = self.buckets else { return self.rows.push(*row) };
        if self.open.as_ref().is_none_or(|bucket| row[TIME] >= bucket.end_s) {
            if self.closed_buckets >= 2 * buckets {
                self.widen(row[TIME], buckets);
            }
            self.begin_bucket(row);
        }
        self.note(row);
    }

    pub fn mark_needless(&mut self, time_s: f64, resent_byte: f64) {
        self.needless.insert([time_s, resent_byte].map(f64::to_bits));
    }

    pub fn finish(mut self) -> Vec<Row> {
        self.close_bucket();
        for row in self.rows.iter_mut().filter(|row| !row[RESENT].is_nan()) {
            if self.needless.contains(&[row[TIME], row[RESENT]].map(f64::to_bits)) {
                row[NEEDLESS] = row[RESENT];
            }
        }
        self.rows
    }

    #[inline]
    fn note(&mut self, row: &Row) {
        let Some(bucket) = &mut self.open else { return };
        bucket.last = (bucket.last.0 + 1, *row);
        for (index, column) in WITH_EXTREMES.enumerate() {
            for (slot, value) in [(2 * index, row[column]), (2 * index + 1, -row[column])] {
                if value < bucket.least[slot] {
                    (bucket.least[slot], bucket.extremes[slot]) = (value, bucket.last);
                }
            }
        }
    }

    fn begin_bucket(&mut self, row: &Row) {
        self.close_bucket();
        self.open = Some(Box::new(Bucket {
            end_s: ((row[TIME] / self.width_s).floor() + 1.0) * self.width_s,
            last: (0, *row),
            least: [f64::INFINITY; EXTREMES],
            extremes: [(1, *row); EXTREMES],
        }));
    }

    fn close_bucket(&mut self) {
        let Some(bucket) = self.open.take() else { return };
        let mut kept: Vec<_> = bucket.extremes.iter().chain([&bucket.last]).collect();
        kept.sort_unstable_by_key(|(order, _)| order);
        kept.dedup_by_key(|(order, _)| order);
        self.rows.extend(kept.into_iter().map(|(_, row)| row));
        self.closed_buckets += 1;
    }

    /// Thins what is kept again. Widths double, so that old buckets fall within new ones.
    fn widen(&mut self, now_s: f64, buckets: usize) {
        self.close_bucket();
        let rows = std::mem::take(&mut self.rows);
        self.closed_buckets = 0;
        self.width_s *= 2.0;
        while self.width_s * (2 * buckets) as f64 <= now_s - rows[0][TIME] {
            self.width_s *= 2.0;
        }
        for row in &rows {
            if self.open.as_ref().is_none_or(|bucket| row[TIME] >= bucket.end_s) {
                self.begin_bucket(row);
            }
            self.note(row);
        }
    }
}
