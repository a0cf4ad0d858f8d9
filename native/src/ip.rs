//! IPv4 and IPv6. Lengths come from the headers, never from how much was captured.

use std::fmt;
use std::net::Ipv6Addr;

use etherparse::err::{ipv4, ipv6};
use etherparse::{IpNumber, Ipv4HeaderSlice, Ipv6FragmentHeaderSlice, Ipv6HeaderSlice};

use crate::bytes;
use crate::link::Datagram;
use crate::skip::Skip;

/// IPv4's are mapped into IPv6's, so that any two compare as numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address([u64; 2]);

impl From<Ipv6Addr> for Address {
    fn from(address: Ipv6Addr) -> Self {
        Self([(address.to_bits() >> 64) as u64, address.to_bits() as u64])
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [high, low] = self.0.map(u128::from);
        Ipv6Addr::from_bits((high << 64) | low).to_canonical().fmt(f)
    }
}

pub struct Packet<'a> {
    pub source: Address,
    pub destination: Address,
    pub protocol: IpNumber,
    /// IPv4's identification; 0 for IPv6.
    pub id: u16,
    pub hop_limit: u8,
    /// Its two bits.
    pub ecn: u8,
    /// As far as it was captured.
    pub payload: &'a [u8],
    pub payload_bytes: u32,
    /// The header gave no length, as with segmentation offload.
    pub unsized_header: bool,
}

#[inline(always)]
pub fn decode(datagram: Datagram) -> Result<Packet, Skip> {
    match bytes::<1>(datagram.data, 0)?[0] >> 4 {
        4 => version_4(&datagram),
        6 => version_6(&datagram),
        _ => Err(Skip::Malformed),
    }
}

#[inline(always)]
fn version_4<'a>(datagram: &Datagram<'a>) -> Result<Packet<'a>, Skip> {
    let header = Ipv4HeaderSlice::from_slice(datagram.data).map_err(|error| match error {
        ipv4::HeaderSliceError::Len(_) => Skip::CutShort,
        ipv4::HeaderSliceError::Content(_) => Skip::Malformed,
    })?;
    if header.fragments_offset().value() > 0 {
        return Err(later_fragment_of(header.protocol()));
    }
    let (first, fixed) = (header.protocol(), header.slice().len());
    let (protocol, at) = past_extensions(datagram.data, first, fixed, header.more_fragments())?;
    let (payload, payload_bytes) = payload(datagram, header.total_len().into(), at)?;
    Ok(Packet {
        source: header.source_addr().to_ipv6_mapped().into(),
        destination: header.destination_addr().to_ipv6_mapped().into(),
        protocol,
        id: header.identification(),
        hop_limit: header.ttl(),
        ecn: header.ecn().value(),
        payload,
        payload_bytes,
        unsized_header: header.total_len() == 0,
    })
}

#[inline(always)]
fn version_6<'a>(datagram: &Datagram<'a>) -> Result<Packet<'a>, Skip> {
    let header = Ipv6HeaderSlice::from_slice(datagram.data).map_err(|error| match error {
        ipv6::HeaderSliceError::Len(_) => Skip::CutShort,
        ipv6::HeaderSliceError::Content(_) => Skip::Malformed,
    })?;
    let (fixed, stated) = (header.slice().len(), u32::from(header.payload_length()));
    let (protocol, at) = past_extensions(datagram.data, header.next_header(), fixed, false)?;
    let total = if stated == 0 { 0 } else { stated + fixed as u32 };
    let (payload, payload_bytes) = payload(datagram, total, at)?;
    Ok(Packet {
        source: header.source_addr().into(),
        destination: header.destination_addr().into(),
        protocol,
        id: 0,
        hop_limit: header.hop_limit(),
        ecn: header.traffic_class() & 3,
        payload,
        payload_bytes,
        unsized_header: stated == 0,
    })
}

/// A tunnel's first fragment passes, as the packet inside it states its own length.
#[inline(always)]
fn past_extensions(
    data: &[u8],
    mut protocol: IpNumber,
    mut at: usize,
    mut is_fragment: bool,
) -> Result<(IpNumber, usize), Skip> {
    loop {
        let unit = match protocol {
            IpNumber::IPV6_HEADER_HOP_BY_HOP
            | IpNumber::IPV6_ROUTE_HEADER
            | IpNumber::IPV6_DESTINATION_OPTIONS => 8,
            IpNumber::AUTHENTICATION_HEADER => 4,
            IpNumber::IPV6_FRAGMENTATION_HEADER => {
                let header = Ipv6FragmentHeaderSlice::from_slice(data.get(at..).unwrap_or(&[]))
                    .map_err(|_| Skip::CutShort)?;
                if header.fragment_offset().value() > 0 {
                    return Err(later_fragment_of(header.next_header()));
                }
                is_fragment |= header.more_fragments();
                0
            }
            IpNumber::TCP | IpNumber::SCTP if is_fragment => return Err(Skip::Fragment),
            _ => return Ok((protocol, at)),
        };
        let [next, length] = bytes(data, at)?;
        (protocol, at) = (IpNumber(next), at + 8 + unit * usize::from(length));
    }
}

fn later_fragment_of(protocol: IpNumber) -> Skip {
    match protocol {
        IpNumber::TCP | IpNumber::SCTP => Skip::Fragment,
        IpNumber::GRE | IpNumber::IPV4 | IpNumber::IPV6 => Skip::RestOfTunnelPacket,
        other => Skip::Protocol(other.0),
    }
}

#[inline(always)]
fn payload<'a>(datagram: &Datagram<'a>, stated: u32, at: usize) -> Result<(&'a [u8], u32), Skip> {
    let total = if stated == 0 { datagram.wire_bytes } else { stated }.min(datagram.most_bytes);
    let length = total.checked_sub(at as u32).ok_or(Skip::Malformed)?;
    let captured = datagram.data.get(at..).ok_or(Skip::CutShort)?;
    Ok((&captured[..captured.len().min(length as usize)], length))
}
