//! The recent frames of old data, kept until their copies and their DSACKs can have come.

use std::collections::BTreeMap;

use super::copies::UNMARKED_NS;
use super::rtt::Sent;
use super::segment::Segment;
use crate::ranges::Ranges;

const MOST_KEPT: usize = 1 << 20;
/// That may overlap one frame or one DSACK block. It bounds the work for a packet.
const MOST_SEARCHED: usize = 256;
const LEAST_KEPT_NS: i64 = 2_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// It repeats captured bytes.
    Repeat,
    /// It repairs a loss from before the capture point.
    Repair,
    Reordering,
}

pub struct Resend {
    pub sent: Sent,
    pub cause: Cause,
    /// The index of its loss episode.
    pub episode: Option<usize>,
    /// How far the sender had got by then.
    pub highest_sent: i64,
    /// Of each of its segments, if it was also captured in those; otherwise its whole length.
    piece_bytes: i64,
    /// How much of it DSACKs have reported, and up to where.
    needless_bytes: i64,
    reported_to: i64,
    /// The latest of those DSACKs: its timestamp and IP number, and its time.
    reported_by: Option<((u32, u16), i64)>,
}

impl Resend {
    pub fn new(sent: Sent, cause: Cause, episode: Option<usize>, highest_sent: i64) -> Self {
        let (piece_bytes, reported_to) = (sent.length.into(), sent.start());
        let (needless_bytes, reported_by) = (0, None);
        Self {
            sent,
            cause,
            episode,
            highest_sent,
            piece_bytes,
            needless_bytes,
            reported_to,
            reported_by,
        }
    }

    /// Notes that it went out in pieces of this size. Returns how many more packets that makes.
    pub fn split(&mut self, piece_bytes: i64) -> u64 {
        let before = self.packets();
        if before == 1 && self.needless_bytes == 0 {
            self.piece_bytes = self.piece_bytes.min(piece_bytes);
        }
        self.packets() - before
    }

    fn packets(&self) -> u64 {
        u64::from(self.sent.length).div_ceil(self.piece_bytes as u64)
    }

    pub fn is_needless(&self) -> bool {
        self.needless_bytes == i64::from(self.sent.length)
    }

    fn needless_packets(&self) -> u64 {
        if self.is_needless() {
            self.packets()
        } else {
            (self.needless_bytes / self.piece_bytes) as u64
        }
    }

    /// Whether this very ACK has been counted, from an earlier capture of it.
    fn was_reported_by(&self, ack: &Segment, up_to: i64) -> bool {
        self.reported_by.is_some_and(|(marks, time)| {
            marks == (ack.stamp(), ack.ip_id)
                && self.reported_to >= up_to.min(self.sent.end)
                && (marks != (0, 0) || ack.time - time < UNMARKED_NS)
        })
    }
}

#[derive(Default)]
pub struct Resends {
    /// By their end, then by their number in the file.
    recent: BTreeMap<(i64, u64), Resend>,
    longest: i64,
}

impl Resends {
    pub fn add(&mut self, number: u64, resend: Resend, acked: i64, rtt_ns: i64) {
        let kept_ns = rtt_ns.saturating_mul(4).saturating_add(LEAST_KEPT_NS);
        while let Some((_, Resend { sent, .. })) = self.recent.first_key_value() {
            let is_stale = sent.end <= acked && resend.sent.time - sent.time > kept_ns;
            if !is_stale && self.recent.len() < MOST_KEPT {
                break;
            }
            self.recent.pop_first();
        }
        self.longest = self.longest.max(resend.sent.length.into());
        self.recent.insert((resend.sent.end, number), resend);
    }

    /// Those that share bytes with `start..end`, the latest first.
    pub fn overlapping(&mut self, start: i64, end: i64) -> Vec<&mut Resend> {
        let near = self.recent.range_mut((start + 1, 0)..(end.max(start + 1) + self.longest, 0));
        let mut found: Vec<_> =
            near.take(MOST_SEARCHED).filter(|(_, resend)| resend.sent.start() < end).collect();
        found.sort_unstable_by_key(|((_, number), _)| std::cmp::Reverse(*number));
        found.into_iter().map(|(_, resend)| resend).collect()
    }

    /// A DSACK says that `start..end` arrived once too often, which makes one resend of each of
    /// those bytes needless: the latest. `each` gets them, with their newly needless packets.
    pub fn report(
        &mut self,
        ack: &Segment,
        (start, end): (i64, i64),
        mut each: impl FnMut(&Resend, u64),
    ) {
        let mut resends = self.overlapping(start, end);
        resends.retain(|resend| resend.cause != Cause::Reordering);
        if resends.iter().any(|resend| resend.was_reported_by(ack, end)) {
            return;
        }
        let mut explained = Ranges::default();
        for resend in resends {
            let (from, to) = (start.max(resend.reported_to), end.min(resend.sent.end));
            let (bytes, before) = (explained.insert(from, to), resend.needless_packets());
            if bytes > 0 {
                resend.needless_bytes += bytes;
                resend.reported_to = to;
                resend.reported_by = Some(((ack.stamp(), ack.ip_id), ack.time));
                each(resend, resend.needless_packets() - before);
            }
        }
    }
}
