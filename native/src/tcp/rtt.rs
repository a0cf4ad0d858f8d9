//! Round trips on both sides of the capture point.

use std::collections::VecDeque;

use super::segment::Segment;

/// 3 GB of 1500-byte packets: more than TCP can have in flight.
const MOST_SEGMENTS: usize = 1 << 21;
const MOST_BEFORE_AN_ACK: usize = 256;
const MOST_IN_A_FRAME: usize = 1024;

#[derive(Clone, Copy)]
pub struct Sent {
    pub end: i64,
    pub time: i64,
    pub length: u32,
    /// How far into it the capture has shown it a second time.
    pub copied_bytes: u32,
    pub stamp: u32,
    pub ip_id: u16,
    pub hop_limit: u8,
    /// Karn's rule: its ACK may answer another transmission.
    pub ambiguous: bool,
}

impl Sent {
    #[inline]
    pub fn of(segment: &Segment, end: i64, ambiguous: bool) -> Self {
        let Segment { time, ip_id, hop_limit, .. } = *segment;
        let (length, stamp) = (segment.length as u32, segment.stamp());
        Self { end, time, length, copied_bytes: 0, stamp, ip_id, hop_limit, ambiguous }
    }

    pub fn start(&self) -> i64 {
        self.end - i64::from(self.length)
    }
}

#[derive(Default)]
pub struct Rtt {
    unacknowledged: VecDeque<Sent>,
    /// When the SYN left, while it is unanswered and was sent only once.
    pub syn_time: Option<i64>,
    handshake_ns: Option<i64>,
    pub samples: u64,
    pub sum_ns: f64,
    pub range_ns: Option<(i64, i64)>,
    pub smoothed_ns: i64,
    /// One of the receiver's timestamps, and when it passed towards the sender.
    awaited_echo: Option<(u32, i64)>,
    last_stamp: u32,
    /// The quickest echo: the round trip between the capture point and the sender.
    echo_ns: Option<i64>,
}

impl Rtt {
    #[inline]
    pub fn sent(&mut self, segment: &Segment, end: i64, has_acks: bool) {
        if self.unacknowledged.len() >= if has_acks { MOST_SEGMENTS } else { MOST_BEFORE_AN_ACK } {
            self.unacknowledged.pop_front();
        }
        self.unacknowledged.push_back(Sent::of(segment, end, false));
    }

    /// Marks all that it covers, and returns the first of those as it was.
    pub fn resent(&mut self, segment: &Segment, start: i64) -> Option<Sent> {
        let (end, first) = (start + segment.length, self.holding(start).map(|sent| *sent));
        let from = self.unacknowledged.partition_point(|sent| sent.end <= start);
        for sent in self.unacknowledged.range_mut(from..).take(MOST_IN_A_FRAME) {
            sent.ambiguous = true;
            if sent.end == end {
                // `Resends` follows its copies.
                *sent = Sent { copied_bytes: u32::MAX, ..Sent::of(segment, end, true) };
            }
            if sent.end >= end {
                break;
            }
        }
        first
    }

    /// The unacknowledged segment that holds this byte, or else the next.
    pub fn holding(&mut self, position: i64) -> Option<&mut Sent> {
        let index = self.unacknowledged.partition_point(|sent| sent.end <= position);
        self.unacknowledged.get_mut(index)
    }

    pub fn syn_answered(&mut self, time: i64) {
        if let Some(sent) = self.syn_time.take() {
            (self.handshake_ns, self.smoothed_ns) = (Some(time - sent), time - sent);
        }
    }

    /// A sample from the newest segment that the ACK covers, unless it covers a resent one.
    #[inline]
    pub fn acked(&mut self, position: i64, time: i64, newest_was_sacked: bool) -> Option<i64> {
        let (mut newest, mut ambiguous) = (None, newest_was_sacked);
        while let Some(sent) = self.unacknowledged.front().filter(|sent| sent.end <= position) {
            (newest, ambiguous) = (Some(sent.time), ambiguous || sent.ambiguous);
            self.unacknowledged.pop_front();
        }
        let sample = time - newest.filter(|_| !ambiguous)?;
        let (least, most) = self.range_ns.unwrap_or((sample, sample));
        self.range_ns = Some((least.min(sample), most.max(sample)));
        self.smoothed_ns += (sample - self.smoothed_ns) / if self.samples == 0 { 1 } else { 8 };
        self.sum_ns += sample as f64;
        self.samples += 1;
        Some(sample)
    }

    pub fn least_ns(&self) -> Option<i64> {
        self.handshake_ns.into_iter().chain(self.range_ns.map(|(least, _)| least)).min()
    }

    /// Between the capture point and the sender.
    pub fn upstream_ns(&self, peer: &Self) -> Option<i64> {
        peer.least_ns().into_iter().chain(self.echo_ns).min()
    }

    /// From the sender to the receiver and back, as far as that is known.
    pub fn whole_ns(&self, peer: &Self) -> Option<i64> {
        self.least_ns().map(|ns| ns.saturating_add(self.upstream_ns(peer).unwrap_or(0)))
    }

    #[inline]
    pub fn await_echo(&mut self, from_receiver: &Segment) {
        let stamp = from_receiver.stamp();
        if std::mem::replace(&mut self.last_stamp, stamp) != stamp {
            self.awaited_echo.get_or_insert((stamp, from_receiver.time));
        }
    }

    #[inline]
    pub fn note_echo(&mut self, from_sender: &Segment) {
        let (Some((stamp, time)), Some((_, echo))) = (self.awaited_echo, from_sender.timestamps)
        else {
            return;
        };
        if echo == stamp {
            self.echo_ns = Some(self.echo_ns.unwrap_or(i64::MAX).min(from_sender.time - time));
        }
        if echo.wrapping_sub(stamp) as i32 >= 0 {
            self.awaited_echo = None;
        }
    }
}
