//! Tells a frame that was captured twice from one that was sent twice.

use super::rtt::Sent;
use super::segment::Segment;

/// How soon an equal frame is a copy: if a router has passed it on; if its sender numbers its
/// packets, or it is a SYN; and otherwise.
const ROUTED_NS: i64 = 150_000_000;
const NUMBERED_NS: i64 = 10_000_000;
pub const UNMARKED_NS: i64 = 500_000;
/// A resend by a timer has a new timestamp, so a frame with the old one may have waited in a queue
/// between two interfaces. Longer, once the capture is known to hold copies.
const STAMPED_NS: i64 = 150_000_000;
const QUEUED_NS: i64 = 2_000_000_000;
const DEFAULT_MSS: i64 = 536;

/// What the connection knows of a frame of old data.
pub struct Context {
    pub start: i64,
    pub segment_bytes: i64,
    /// By the handshake.
    pub allowed_segment: Option<i64>,
    pub round_trip_ns: Option<i64>,
    /// The receiver has given the sender a reason to resend it.
    pub is_asked_for: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Fingerprint {
    numbers: (u32, u32),
    length: i64,
    stamp: u32,
    first_sack: (u32, u32),
    window: u16,
    ip_id: u16,
    flags: u8,
}

#[derive(Default)]
pub struct Copies {
    last: Fingerprint,
    last_time: i64,
    last_hop_limit: u8,
    /// The sender numbers its IP packets, so that an equal number means the same packet.
    ids_vary: bool,
    /// By how much the copy of the SYN followed it.
    syn_lag_ns: i64,
    /// Of the segments, once a frame was seen both whole and in those.
    piece_bytes: Option<i64>,
    pub count: u64,
}

impl Copies {
    /// Whether it repeats the direction's previous frame.
    #[inline]
    pub fn repeats_last(
        &mut self,
        segment: &Segment,
        peer_has_copies: bool,
        round_trip_ns: impl Fn() -> Option<i64>,
    ) -> bool {
        let print = Fingerprint {
            numbers: (segment.seq, segment.ack),
            length: segment.length,
            stamp: segment.stamp(),
            first_sack: segment.sack_blocks().first().copied().unwrap_or_default(),
            window: segment.window,
            ip_id: segment.ip_id,
            flags: segment.flags,
        };
        let (last, lag_ns, hop_limit) =
            (self.last, segment.time - self.last_time, self.last_hop_limit);
        (self.last, self.last_time, self.last_hop_limit) = (print, segment.time, segment.hop_limit);
        if last != print {
            // Linux sends a SYN-ACK with 0, whatever follows.
            self.ids_vary |= last.ip_id != print.ip_id && last.ip_id != 0 && print.ip_id != 0;
            return false;
        }
        if segment.syn() && lag_ns < NUMBERED_NS {
            self.syn_lag_ns = lag_ns;
            return true;
        }
        // Without numbers, equal ACKs are TCP's own duplicates, unless other frames came twice.
        let is_telling = segment.length > 0 || self.count > 0 || peer_has_copies;
        let soon_ns =
            round_trip_ns().map_or(UNMARKED_NS, too_soon_to_resend).max(2 * self.syn_lag_ns);
        self.is_marked(segment, hop_limit, lag_ns) || (is_telling && lag_ns < soon_ns)
    }

    /// Whether it shows an earlier frame again, as on a router's or a bridge's second interface.
    /// With offload, one of the two may be a segment of the other.
    pub fn repeats(&mut self, segment: &Segment, earlier: &mut Sent, context: &Context) -> bool {
        let (offset, length) = (context.start - earlier.start(), i64::from(earlier.length));
        let is_piece = offset >= 0 && offset + segment.length <= length;
        let is_whole = offset <= 0 && offset + segment.length >= length;
        if !(is_piece || is_whole) || earlier.stamp != segment.stamp() {
            return false;
        }
        // Only a frame of several segments is split. A sender may resend a smaller one in any shape.
        let one_segment = self.piece_bytes.or(context.allowed_segment).unwrap_or(DEFAULT_MSS);
        if segment.length != length && segment.length.max(length) <= one_segment {
            return false;
        }
        let is_copy = self.is_same_sending(segment, earlier, context);
        if is_copy {
            earlier.copied_bytes = (offset + segment.length).min(length) as u32;
            if segment.length != length && offset + segment.length != length {
                self.piece_bytes = Some(segment.length.min(length)); // the last may be short
            }
        }
        is_copy
    }

    pub fn piece_bytes(&self) -> Option<i64> {
        self.piece_bytes
    }

    fn is_same_sending(&self, segment: &Segment, earlier: &Sent, context: &Context) -> bool {
        let (offset, length) = (context.start - earlier.start(), i64::from(earlier.length));
        let (lag_ns, is_reshaped) = (segment.time - earlier.time, segment.length != length);
        let is_too_soon = lag_ns < context.round_trip_ns.map_or(0, too_soon_to_resend);
        // Segments have their frame's IP number, or count on from it.
        let steps = i64::from(segment.ip_id.wrapping_sub(earlier.ip_id) as i16);
        let sizes =
            [Some(segment.length.min(length)), Some(context.segment_bytes), self.piece_bytes];
        if steps != 0 && !sizes.into_iter().flatten().any(|size| steps * size == offset) {
            return is_reshaped && is_too_soon;
        }
        if is_too_soon || self.is_marked(segment, earlier.hop_limit, lag_ns) {
            return true;
        }
        let is_numbered = self.ids_vary && segment.ip_id != 0;
        // In a capture that shows frames both whole and split, every byte sent comes twice.
        let is_awaited = self.piece_bytes.is_some() && offset >= earlier.copied_bytes.into();
        let latest_ns = match segment.timestamps {
            Some(_) if self.count > 0 => QUEUED_NS,
            Some(_) => STAMPED_NS,
            None if is_reshaped => UNMARKED_NS,
            None => 0,
        };
        lag_ns < latest_ns && (is_numbered || !context.is_asked_for || is_awaited)
    }

    /// Whether its IP header tells it from a retransmission. Some stacks resend a packet with
    /// its old number, so that holds only for a while.
    fn is_marked(&self, segment: &Segment, earlier_hop_limit: u8, lag_ns: i64) -> bool {
        (segment.hop_limit == earlier_hop_limit.wrapping_sub(1) && lag_ns < ROUTED_NS)
            || (self.ids_vary && segment.ip_id != 0 && lag_ns < NUMBERED_NS)
    }
}

fn too_soon_to_resend(round_trip_ns: i64) -> i64 {
    (round_trip_ns / 2).clamp(1, UNMARKED_NS)
}
