//! Takes the link layers off a frame.

use crate::file::Frame;
use crate::skip::Skip;
use crate::{be16, be32, bytes};

pub const IPV4: u16 = 0x0800;
pub const IPV6: u16 = 0x86dd;
pub const MPLS: u16 = 0x8847;
/// A whole Ethernet frame, as tunnels carry.
pub const ETHERNET: u16 = 0x6558;
const LONGEST_802_3_FRAME: u16 = 1500;
const SNAP: [u8; 3] = [0xaa, 0xaa, 3];

/// An IP packet, as far as it was captured.
pub struct Datagram<'a> {
    pub data: &'a [u8],
    /// By the frame's length, which may include padding.
    pub wire_bytes: u32,
    /// By a link header, if one gives a length.
    pub most_bytes: u32,
}

#[inline(always)]
pub fn unwrap<'a>(frame: &Frame<'a>) -> Result<Datagram<'a>, Skip> {
    let (kind, at) = first_layer(frame.link_type, frame.data)?;
    descend(frame.data, frame.wire_bytes, kind, at)
}

/// From a header of this EtherType, at this place in the data, down to IP.
#[inline(always)]
pub fn descend(
    data: &[u8],
    wire_bytes: u32,
    mut kind: u16,
    mut at: usize,
) -> Result<Datagram<'_>, Skip> {
    let mut most_bytes = u32::MAX;
    loop {
        (kind, at) = match kind {
            IPV4 | IPV6 => break,
            ETHERNET => (be16(data, at + 12)?, at + 14),
            0x8100 | 0x88a8 | 0x9100 | 0x9200 => (be16(data, at + 2)?, at + 4), // VLAN, QinQ
            MPLS | 0x8848 if be32(data, at)? & 0x100 == 0 => (MPLS, at + 4),
            MPLS | 0x8848 => match bytes::<1>(data, at + 4)?[0] >> 4 {
                4 | 6 => (IPV4, at + 4),
                0 => (be16(data, at + 20)?, at + 22), // a control word, then Ethernet
                _ => return Err(Skip::NotIp),
            },
            0x8864 => {
                let (inner, after) = ppp(data, at + 6)?;
                let length = u32::from(be16(data, at + 4)?);
                most_bytes = length.saturating_sub((after - at - 6) as u32);
                (inner, after)
            }
            ..=LONGEST_802_3_FRAME if bytes(data, at) == Ok(SNAP) => (be16(data, at + 6)?, at + 8),
            _ => return Err(Skip::NotIp),
        };
    }
    let wire_bytes = wire_bytes.max(data.len() as u32).saturating_sub(at as u32);
    Ok(Datagram { data: data.get(at..).ok_or(Skip::CutShort)?, wire_bytes, most_bytes })
}

/// The EtherType of what follows the first header, and where that starts. IP of either version
/// may be called IPv4: its own header tells.
#[inline(always)]
fn first_layer(link_type: u16, data: &[u8]) -> Result<(u16, usize), Skip> {
    Ok(match link_type {
        1 => (be16(data, 12)?, 14),
        113 => (be16(data, 14)?, 16), // Linux cooked
        276 => (be16(data, 0)?, 20),  // Linux cooked v2
        12 | 14 | 101 | 228 | 229 => (IPV4, 0),
        // BSD loopback: an address family in either byte order, with IPv6's differing by system.
        0 | 108 => match be32(data, 0).map(|family| family.min(family.swap_bytes()))? {
            2 | 10 | 23 | 24 | 28 | 30 => (IPV4, 4),
            _ => return Err(Skip::NotIp),
        },
        9 | 50 if data.starts_with(&[0xff, 3]) => ppp(data, 2)?,
        9 => ppp(data, 0)?,
        50 | 104 => (be16(data, 2)?, 4), // Cisco HDLC
        10 => (0, 13),                   // FDDI, then SNAP
        other => return Err(Skip::LinkType(other)),
    })
}

fn ppp(data: &[u8], at: usize) -> Result<(u16, usize), Skip> {
    match bytes(data, at)? {
        [0, 0x21 | 0x57] => Ok((IPV4, at + 2)),
        [0x21 | 0x57, _] => Ok((IPV4, at + 1)),
        [2, 0x81] => Ok((MPLS, at + 2)),
        _ => Err(Skip::NotIp),
    }
}
