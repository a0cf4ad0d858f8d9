//! A TCP header. etherparse refuses one whose options the snap length has cut, so it is read here.

use crate::ip::{Address, Packet};
use crate::skip::Skip;
use crate::tunnel::Place;
use crate::{be16, be32};

const FIXED_BYTES: usize = 20;
const END: u8 = 0;
const NO_OPERATION: u8 = 1;
const MSS: u8 = 2;
const WINDOW_SCALE: u8 = 3;
const SACK: u8 = 5;
const TIMESTAMPS: u8 = 8;

pub type End = (Address, u16);

#[derive(Default)]
pub struct Segment {
    pub time: i64,
    /// In the file, from 1.
    pub number: u64,
    /// Its source, then its destination.
    pub ends: [End; 2],
    pub place: Place,
    pub seq: u32,
    pub ack: u32,
    pub flags: u8,
    pub window: u16,
    pub length: i64,
    pub ip_id: u16,
    pub hop_limit: u8,
    pub ecn: u8,
    /// The flag that only Accurate ECN sets.
    pub accurate_ecn: bool,
    pub unsized_header: bool,
    pub options_cut: bool,
    pub option_bytes: i64,
    pub mss: Option<u16>,
    pub scale: Option<u8>,
    /// The sender's own, and the echo.
    pub timestamps: Option<(u32, u32)>,
    sack: [(u32, u32); 4],
    sack_count: u8,
}

impl Segment {
    /// Adds it to the batch, and fills it in there: moving it just after is slow.
    #[inline(always)]
    pub fn parse_into(
        batch: &mut Vec<Self>,
        packet: &Packet,
        time: i64,
        number: u64,
        place: Place,
    ) -> Result<(), Skip> {
        if (packet.payload_bytes as usize) < FIXED_BYTES {
            return Err(Skip::Malformed);
        }
        let head: &[u8; 16] = packet.payload.first_chunk().ok_or(Skip::CutShort)?;
        let header_bytes = usize::from(head[12] >> 4) * 4;
        if header_bytes < FIXED_BYTES || header_bytes > packet.payload_bytes as usize {
            return Err(Skip::Malformed);
        }
        batch.push(Self {
            time,
            number,
            place,
            ends: [(packet.source, be16(head, 0)?), (packet.destination, be16(head, 2)?)],
            seq: be32(head, 4)?,
            ack: be32(head, 8)?,
            flags: head[13],
            window: be16(head, 14)?,
            length: i64::from(packet.payload_bytes) - header_bytes as i64,
            ip_id: packet.id,
            hop_limit: packet.hop_limit,
            ecn: packet.ecn,
            accurate_ecn: head[12] & 1 != 0,
            unsized_header: packet.unsized_header,
            options_cut: packet.payload.len() < header_bytes && header_bytes > FIXED_BYTES,
            option_bytes: (header_bytes - FIXED_BYTES) as i64,
            ..Self::default()
        });
        let captured = header_bytes.min(packet.payload.len());
        if let Some(segment) = batch.last_mut() {
            segment.read_options(packet.payload.get(FIXED_BYTES..captured).unwrap_or(&[]));
        }
        Ok(())
    }

    #[inline(always)]
    fn read_options(&mut self, mut options: &[u8]) {
        loop {
            let (kind, length) = match *options {
                // Nearly every segment has just this.
                [NO_OPERATION, NO_OPERATION, TIMESTAMPS, 10, a, b, c, d, e, f, g, h, ..] => {
                    let [own, echo] = [[a, b, c, d], [e, f, g, h]].map(u32::from_be_bytes);
                    (self.timestamps, options) = (Some((own, echo)), &options[12..]);
                    continue;
                }
                [NO_OPERATION, ..] => (NO_OPERATION, 1),
                [kind, length @ 2..=u8::MAX, ..] if kind != END => (kind, usize::from(length)),
                _ => return,
            };
            let (option, rest) = options.split_at(length.min(options.len()));
            match kind {
                MSS => self.mss = be16(option, 2).ok(),
                WINDOW_SCALE => self.scale = option.get(2).map(|&shift| shift.min(14)),
                SACK => self.read_sack(&option[2..]),
                TIMESTAMPS => self.timestamps = be32(option, 2).ok().zip(be32(option, 6).ok()),
                _ => {}
            }
            options = rest;
        }
    }

    fn read_sack(&mut self, blocks: &[u8]) {
        self.sack_count = 0;
        for (kept, block) in self.sack.iter_mut().zip(blocks.chunks_exact(8)) {
            *kept = be32(block, 0).ok().zip(be32(block, 4).ok()).unwrap_or_default();
            self.sack_count += 1;
        }
    }

    pub fn sack_blocks(&self) -> &[(u32, u32)] {
        &self.sack[..self.sack_count.into()]
    }

    /// What arrived twice: a first block below the ACK or inside the second block (RFC 2883).
    #[inline]
    pub fn dsack(&self) -> Option<(u32, u32)> {
        let is_at_most = |a: u32, b: u32| b.wrapping_sub(a) as i32 >= 0;
        let (&(left, right), others) = self.sack_blocks().split_first()?;
        let is_inside =
            |&(low, high): &(u32, u32)| is_at_most(low, left) && is_at_most(right, high);
        (is_at_most(right, self.ack) || others.first().is_some_and(is_inside))
            .then_some((left, right))
    }

    /// Longer options than timestamps on an ACK are SACK blocks.
    pub fn hides_sack(&self) -> bool {
        self.options_cut && !self.syn() && self.option_bytes > 12 && self.sack_count == 0
    }

    pub fn stamp(&self) -> u32 {
        self.timestamps.map_or(0, |(own, _)| own)
    }

    pub fn fin(&self) -> bool {
        self.flags & 1 != 0
    }

    pub fn syn(&self) -> bool {
        self.flags & 2 != 0
    }

    pub fn rst(&self) -> bool {
        self.flags & 4 != 0
    }

    pub fn push(&self) -> bool {
        self.flags & 8 != 0
    }

    pub fn acks(&self) -> bool {
        self.flags & 16 != 0
    }

    /// On a SYN, this flag and the next ask for ECN instead.
    pub fn echoes_mark(&self) -> bool {
        self.flags & 64 != 0 && !self.syn()
    }

    pub fn reduced_window(&self) -> bool {
        self.flags & 128 != 0 && !self.syn()
    }
}
