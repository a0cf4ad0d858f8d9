//! One direction of a connection: its data, and the other direction's ACKs of it.

use super::copies::{Context, Copies};
use super::handshake::{mss, window_shift, Syn};
use super::limits::{Limit, Limits};
use super::recovery::Recovery;
use super::resends::{Cause, Resend, Resends};
use super::rtt::{Rtt, Sent};
use super::segment::Segment;
use crate::gauge::{Event, Gauge};
use crate::ranges::Ranges;
use crate::unwrapped;

const CONGESTION_EXPERIENCED: u8 = 3;
const LARGEST_JUMBO_SEGMENT: i64 = 9216;
/// Further than a closed connection's stragglers can be.
const FOREIGN_DISTANCE: i64 = 1 << 26;
const SOONEST_KEEP_ALIVE_NS: i64 = 1_000_000_000;
const LONGEST_REORDERING_NS: i64 = 3_000_000;

#[derive(Default)]
pub struct Counts {
    pub packets: u64,
    pub data_packets: u64,
    pub payload_bytes: i64,
    pub retransmitted_packets: u64,
    pub retransmitted_bytes: i64,
    pub upstream_retransmissions: u64,
    pub needless_retransmissions: u64,
    pub reordered_packets: u64,
    pub offloaded_packets: u64,
    pub keep_alives: u64,
    pub zero_windows: u64,
    pub cut_sack_packets: u64,
    pub reset_bytes: i64,
    pub ecn_capable_packets: u64,
    pub ecn_marked_packets: u64,
    pub ecn_reductions: u64,
}

impl Counts {
    fn add(&mut self, cause: Cause, packets: u64) {
        match cause {
            Cause::Repeat => self.retransmitted_packets += packets,
            Cause::Repair => self.upstream_retransmissions += packets,
            Cause::Reordering => self.reordered_packets += packets,
        }
    }
}

#[derive(Default)]
pub struct Direction {
    pub counts: Counts,
    pub gauge: Gauge,
    pub rtt: Rtt,
    pub recovery: Recovery,
    pub limits: Limits,
    pub copies: Copies,
    resends: Resends,
    pub captured: Ranges,
    /// The first new data after an ACK of captured data. Earlier gaps may predate the capture.
    pub whole_from: Option<i64>,
    /// Its sequence numbers have a reference, from a packet of either direction.
    pub is_placed: bool,
    pub is_established: bool,
    pub was_reset: bool,
    pub syn: Option<Syn>,
    /// Of the windows that this direction advertises.
    window_shift: Option<u8>,
    pub fin: Option<i64>,
    pub times: (i64, i64),
    /// The MSS that it sends by, and what that leaves for payload.
    mss: Option<u16>,
    allowed_segment: Option<i64>,
    largest_segment: i64,
    /// The latest new data: its length and time, and whether it emptied the sender's buffer.
    last_data: (i64, i64, bool),
    /// Not a SYN's, which is unscaled.
    last_raw_window: Option<u16>,
    pub max_window: Option<i64>,
    pub scale_unknown: bool,
    /// Then the flags of ECN are a counter, which is not read.
    pub has_accurate_ecn: bool,
}

impl Direction {
    #[inline]
    pub fn carry(&mut self, segment: &Segment, peer: &mut Self) {
        self.times =
            (if self.counts.packets == 0 { segment.time } else { self.times.0 }, segment.time);
        self.counts.packets += 1;
        self.counts.data_packets += u64::from(segment.length > 0);
        self.counts.payload_bytes += segment.length;
        if self.copies.repeats_last(segment, peer.copies.count > 0, || self.rtt.whole_ns(&peer.rtt))
        {
            self.copies.count += 1;
            return;
        }
        if segment.rst() {
            self.was_reset = true;
            // Its numbers are often arbitrary, and any text in it is no part of the stream.
            self.counts.reset_bytes += segment.length;
            return;
        } else if segment.syn() {
            self.open(segment);
            self.window_shift = window_shift(self.syn, peer.syn);
            peer.window_shift = window_shift(peer.syn, self.syn);
            (self.mss, peer.mss) = (mss(self.syn, peer.syn), mss(peer.syn, self.syn));
        } else {
            self.is_established = true;
        }
        self.count_marks(segment, peer);
        let start = self.position(segment.seq.wrapping_add(segment.syn().into()));
        if segment.length > 0 {
            let options = if segment.syn() { 0 } else { segment.option_bytes };
            self.allowed_segment = self.mss.map(|mss| i64::from(mss) - options);
            self.send(segment, start, &peer.rtt);
        }
        if segment.fin() {
            self.fin = Some(start + segment.length);
        }
        if segment.acks() {
            self.rtt.note_echo(segment);
            if !peer.learns_nothing_from(segment) {
                peer.acknowledge(segment, self.window_shift);
            }
        }
    }

    #[inline]
    fn count_marks(&mut self, segment: &Segment, peer: &mut Self) {
        // A SYN only offers it, and a SYN-ACK accepts it by the other flags too.
        let accepts = segment.syn() && segment.acks() && segment.flags & 128 != 0;
        if (segment.accurate_ecn && !segment.syn()) || accepts {
            (self.has_accurate_ecn, peer.has_accurate_ecn) = (true, true);
        }
        if segment.length > 0 {
            self.counts.ecn_capable_packets += u64::from(segment.ecn != 0);
            self.counts.ecn_marked_packets += u64::from(segment.ecn == CONGESTION_EXPERIENCED);
        }
        if !self.has_accurate_ecn {
            self.counts.ecn_reductions += u64::from(segment.reduced_window());
            peer.gauge.echoed_marks += u64::from(segment.echoes_mark());
        }
    }

    /// Whether its numbers cannot be this direction's, which has closed.
    pub fn is_foreign(&self, segment: &Segment) -> bool {
        let start = unwrapped(segment.seq, self.gauge.sent);
        let beyond_fin = self.fin.is_some_and(|fin| segment.length > 0 && start > fin + 1);
        self.is_placed && (beyond_fin || (start - self.gauge.sent).abs() > FOREIGN_DISTANCE)
    }

    /// Whether it acknowledges a byte near this direction's.
    pub fn is_acked_by(&self, segment: &Segment) -> bool {
        let distance = unwrapped(segment.ack, self.gauge.sent) - self.gauge.sent;
        self.is_placed && segment.acks() && distance.abs() <= FOREIGN_DISTANCE
    }

    /// Offloaded frames do not show it, if no handshake was captured.
    pub fn knows_segment_bytes(&self) -> bool {
        self.mss.is_some() || self.counts.offloaded_packets == 0
    }

    pub fn segment_bytes(&self) -> i64 {
        self.allowed_segment.unwrap_or(i64::MAX).min(self.largest_segment).max(1)
    }

    fn open(&mut self, segment: &Segment) {
        self.rtt.syn_time = self.syn.is_none().then_some(segment.time);
        self.syn = Some(Syn::of(segment));
        self.is_placed &=
            self.gauge.origin as u32 == segment.seq.wrapping_add(1) || self.captured.total() > 0;
    }

    #[inline]
    fn position(&mut self, number: u32) -> i64 {
        if !std::mem::replace(&mut self.is_placed, true) {
            [self.gauge.origin, self.gauge.sent, self.gauge.acked] = [number.into(); 3];
        }
        unwrapped(number, self.gauge.sent.max(self.gauge.acked))
    }

    #[inline]
    fn send(&mut self, segment: &Segment, start: i64, peer_rtt: &Rtt) {
        let end = start + segment.length;
        let is_copy = start < self.gauge.sent && self.is_copy(segment, start, peer_rtt);
        self.copies.count += u64::from(is_copy);
        if end <= self.gauge.sent && is_copy {
            self.captured.insert(start, end); // a whole frame may hold segments that were missed
            return;
        }
        if end <= self.gauge.sent && self.is_keep_alive(segment, end) {
            return;
        }
        if self.captured.total() == 0 && self.syn.is_none() {
            self.gauge.origin = start; // what went before the capture is not missing from it
        }
        let repeated = segment.length - self.captured.insert(start, end);
        let most = self.allowed_segment.map_or(LARGEST_JUMBO_SEGMENT, |m| m + segment.option_bytes);
        self.counts.offloaded_packets += u64::from(segment.unsized_header || segment.length > most);
        self.largest_segment = self.largest_segment.max(segment.length);
        let is_old =
            repeated > 0 || (end <= self.gauge.sent && self.captured.total() > segment.length);
        let is_resent = is_old && !is_copy && self.old_data(segment, start, repeated, peer_rtt);
        if end > self.gauge.sent {
            if self.gauge.acked > self.gauge.origin {
                self.whole_from.get_or_insert(start);
            }
            self.gauge.sent = end;
            self.rtt.sent(segment, end, self.gauge.has_acks);
            let is_partial = segment.push() && segment.length % self.segment_bytes() != 0;
            self.last_data = (segment.length, segment.time, is_partial);
            self.recovery.sent(segment, &self.gauge, self.is_window_full());
        }
        self.gauge.observe(segment.time, Event::Sent { resent_from: is_resent.then_some(start) });
        self.limits.enter(self.limit(), segment.time, true);
    }

    /// Whether it is a second capture of an earlier frame.
    #[inline(never)]
    fn is_copy(&mut self, segment: &Segment, start: i64, peer_rtt: &Rtt) -> bool {
        let (end, gauge) = (start + segment.length, &self.gauge);
        let is_recovering = self.recovery.is_open() || self.recovery.has_signs_of_loss();
        let is_sacked_beyond = |byte| gauge.sacked.end().is_some_and(|highest| highest > byte);
        let context = Context {
            start,
            segment_bytes: self.segment_bytes(),
            allowed_segment: self.allowed_segment,
            round_trip_ns: self.rtt.whole_ns(peer_rtt),
            is_asked_for: is_sacked_beyond(start) || (is_recovering && start <= gauge.acked),
        };
        let mut resends = self.resends.overlapping(start, end).into_iter();
        let original = resends.find_map(|resend| {
            // Only the arrival of later data shows a resend to be lost in its turn.
            let context =
                Context { is_asked_for: is_sacked_beyond(resend.highest_sent), ..context };
            self.copies.repeats(segment, &mut resend.sent, &context).then_some(resend)
        });
        if let Some(resend) = original {
            // Where the capture shows a resend's segments, those count, as they do in the kernel.
            let piece_bytes = self.copies.piece_bytes().unwrap_or(context.segment_bytes);
            if segment.length < resend.sent.length.into() {
                let more = resend.split(piece_bytes);
                self.counts.add(resend.cause, more);
                if let Some(loss) = self.recovery.loss(resend.episode) {
                    loss.retransmitted_packets += more;
                }
            }
            return true;
        }
        [start, end - 1].into_iter().any(|byte| {
            self.rtt.holding(byte).is_some_and(|sent| self.copies.repeats(segment, sent, &context))
        })
    }

    /// Counts it, if it is one.
    fn is_keep_alive(&mut self, segment: &Segment, end: i64) -> bool {
        let (last_length, last_time, _) = self.last_data;
        let is_keep_alive = segment.length == 1
            && (self.gauge.sent, self.gauge.acked) == (end, end)
            && (last_length != 1 || segment.time - last_time >= SOONEST_KEEP_ALIVE_NS);
        self.counts.keep_alives += u64::from(is_keep_alive);
        // By the definition, one that repeats a captured byte is a retransmitted packet.
        let repeats = is_keep_alive && self.captured.total() > 0;
        self.counts.retransmitted_packets += u64::from(repeats);
        self.counts.retransmitted_bytes += i64::from(repeats);
        is_keep_alive
    }

    /// Counts data from below the highest byte. Returns whether it was resent, not just late.
    #[inline(never)]
    fn old_data(&mut self, segment: &Segment, start: i64, repeated: i64, peer_rtt: &Rtt) -> bool {
        let upstream_ns = self.rtt.upstream_ns(peer_rtt);
        let next = self.rtt.resent(segment, start);
        let cause = if repeated > 0 {
            Cause::Repeat
        } else {
            // A repair takes the sender a round trip; what comes sooner was only overtaken.
            let round_trip = upstream_ns.and(self.rtt.whole_ns(peer_rtt));
            let is_repair = next.is_none_or(|next| {
                let stamped_later = segment.stamp().wrapping_sub(next.stamp) as i32;
                let is_slow =
                    segment.time - next.time >= round_trip.unwrap_or(LONGEST_REORDERING_NS);
                let is_signalled = round_trip.is_none() && self.recovery.has_signs_of_loss();
                stamped_later > 0 || (stamped_later == 0 && (is_slow || is_signalled))
            });
            if is_repair {
                Cause::Repair
            } else {
                Cause::Reordering
            }
        };
        self.counts.add(cause, 1);
        self.counts.retransmitted_bytes += repeated;
        let (end, is_resent) = (start + segment.length, cause != Cause::Reordering);
        let rtt_ns = self.rtt.smoothed_ns.saturating_add(upstream_ns.unwrap_or(0));
        let is_window_probe =
            repeated == 1 && (self.last_data.0 == 1 && self.counts.zero_windows > 0);
        let mut episode = None;
        if is_resent && self.gauge.has_acks && end > self.gauge.acked && !is_window_probe {
            self.recovery.resent(segment, start, &self.gauge, rtt_ns.min(i64::MAX / 2));
            episode = self.recovery.episode();
        }
        let resend = Resend::new(Sent::of(segment, end, true), cause, episode, self.gauge.sent);
        self.resends.add(segment.number, resend, self.gauge.acked, rtt_ns);
        is_resent
    }

    /// True of most packets of a bulk transfer, whose receiver sends no data.
    #[inline]
    fn learns_nothing_from(&self, segment: &Segment) -> bool {
        self.counts.data_packets == 0
            && self.last_raw_window == Some(segment.window)
            && (self.gauge.acked as u32, segment.window > 0) == (segment.ack, true)
    }

    #[inline]
    fn acknowledge(&mut self, segment: &Segment, shift: Option<u8>) {
        let position = self.position(segment.ack);
        let gauge = &mut self.gauge;
        if !std::mem::replace(&mut gauge.has_acks, true) && self.syn.is_none() {
            gauge.acked = gauge.acked.min(position);
        }
        self.rtt.syn_answered(segment.time);
        self.rtt.await_echo(segment);
        self.counts.cut_sack_packets += u64::from(segment.hides_sack());
        let (was_outstanding, advanced) = (gauge.outstanding() > 0, position > gauge.acked);
        let is_duplicate = position == gauge.acked
            && was_outstanding
            && segment.length == 0
            && (self.last_raw_window.is_none_or(|last| last == segment.window)
                || segment.option_bytes > 12);
        if position >= gauge.acked {
            let shift = if segment.syn() || segment.window == 0 { Some(0) } else { shift };
            gauge.window = shift.map(|shift| i64::from(segment.window) << shift);
            self.scale_unknown |= shift.is_none();
            self.max_window = self.max_window.max(gauge.window);
            self.counts.zero_windows += u64::from(segment.window == 0);
            self.last_raw_window = (!segment.syn()).then_some(segment.window);
        }
        let mut rtt_ns = None;
        if advanced {
            gauge.acked = position;
            let was_sacked = gauge.sacked.remove_below(position) > 0;
            rtt_ns = self.rtt.acked(position, segment.time, was_sacked);
        }
        for &(left, right) in segment.sack_blocks() {
            let [left, right] = [left, right].map(|edge| unwrapped(edge, gauge.acked));
            gauge.sacked.insert(left.max(gauge.acked), right.min(gauge.sent));
        }
        if let Some((left, right)) = segment.dsack() {
            let [start, end] = [left, right].map(|edge| unwrapped(edge, gauge.acked));
            self.resends.report(segment, (start, end), |resend, packets| {
                self.counts.needless_retransmissions += packets;
                if let Some(loss) = self.recovery.loss(resend.episode) {
                    loss.needless_retransmissions += packets;
                }
                if resend.is_needless() {
                    gauge.mark_needless(resend.sent.time, resend.sent.start());
                }
            });
        }
        self.recovery.acked(segment.time, gauge, advanced, is_duplicate);
        gauge.observe(segment.time, Event::Acked { rtt_ns });
        self.limits.enter(self.limit(), segment.time, advanced && was_outstanding);
    }

    /// Senders hold back a little, to send in whole frames.
    #[inline]
    fn is_window_full(&self) -> bool {
        let room = |window: i64| window - self.gauge.outstanding();
        self.gauge.window.is_some_and(|window| room(window) < self.segment_bytes().max(window / 32))
    }

    #[inline]
    fn limit(&self) -> Limit {
        if self.recovery.is_open() {
            Limit::Recovery
        } else if self.is_window_full() {
            Limit::ReceiveWindow
        } else if self.last_data.2 || self.gauge.outstanding() == 0 {
            Limit::Sender
        } else {
            Limit::CongestionWindow
        }
    }
}
