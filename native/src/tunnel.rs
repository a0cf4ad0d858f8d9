//! Takes tunnels off a packet: VXLAN, Geneve, GRE, ERSPAN and IP in IP.

use std::fmt;

use etherparse::IpNumber;

use crate::file::Frame;
use crate::ip::{self, Address, Packet};
use crate::link::{self, ETHERNET, IPV4, IPV6, MPLS};
use crate::skip::Skip;
use crate::{be16, be32, bytes};

pub const DEEPEST: usize = 4;
const UDP_HEADER_BYTES: usize = 8;
const VXLAN_PORT: u16 = 4789;
/// Linux's default, which is older than the standard.
const LINUX_VXLAN_PORT: u16 = 8472;
const VXLAN_GPE_PORT: u16 = 4790;
const GENEVE_PORT: u16 = 6081;
const ERSPAN_I_OR_II: u16 = 0x88be;
const ERSPAN_III: u16 = 0x22eb;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Vxlan { network: u32 },
    Geneve { network: u32 },
    Gre { key: Option<u32> },
    Erspan { session: Option<u16> },
    IpInIp,
}

/// The same in both of its directions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tunnel {
    kind: Kind,
    ends: [Address; 2],
}

/// A tunnel's header: the EtherType of what it carries, and where that starts in the IP payload.
struct Header {
    kind: Kind,
    carries: u16,
    at: usize,
}

/// The TCP or SCTP packet in it, if any. `tunnels` gets those around that, from the outside in.
#[inline(never)] // it would slow the packets that are in no tunnel
pub fn innermost<'a>(frame: &Frame<'a>, tunnels: &mut Vec<Tunnel>) -> Result<Packet<'a>, Skip> {
    tunnels.clear();
    let mut datagram = link::unwrap(frame)?;
    loop {
        let packet = ip::decode(datagram)?;
        if matches!(packet.protocol, IpNumber::TCP | IpNumber::SCTP) {
            return Ok(packet);
        }
        let Header { kind, carries, at } = header(&packet)?;
        if tunnels.len() == DEEPEST {
            return Err(Skip::TooDeep);
        }
        let (from, to) = (packet.source, packet.destination);
        tunnels.push(Tunnel { kind, ends: [from.min(to), from.max(to)] });
        datagram = link::descend(packet.payload, packet.payload_bytes, carries, at)?;
    }
}

fn header(packet: &Packet) -> Result<Header, Skip> {
    match packet.protocol {
        IpNumber::UDP => in_udp(packet.payload).ok_or(Skip::Protocol(IpNumber::UDP.0)),
        IpNumber::GRE => gre(packet.payload),
        IpNumber::IPV4 | IpNumber::IPV6 => Ok(Header { kind: Kind::IpInIp, carries: IPV4, at: 0 }),
        other => Err(Skip::Protocol(other.0)),
    }
}

/// None if it is other UDP, which may use these ports too.
fn in_udp(data: &[u8]) -> Option<Header> {
    let port = be16(data, 2).ok()?;
    let [flags, _, _, next] = bytes(data, UDP_HEADER_BYTES).ok()?;
    let (network, at) = (be32(data, UDP_HEADER_BYTES + 4).ok()? >> 8, UDP_HEADER_BYTES + 8);
    let (has_network, names_next) = (flags & 0x08 != 0, flags & 0x04 != 0);
    match port {
        VXLAN_PORT | LINUX_VXLAN_PORT | VXLAN_GPE_PORT if has_network => {
            let carries = match (names_next, next) {
                (false, _) | (true, 3) => ETHERNET,
                (true, 1) => IPV4,
                (true, 2) => IPV6,
                (true, 5) => MPLS,
                _ => return None,
            };
            Some(Header { kind: Kind::Vxlan { network }, carries, at })
        }
        GENEVE_PORT if flags >> 6 == 0 => {
            let carries = be16(data, UDP_HEADER_BYTES + 2).ok()?;
            let option_bytes = 4 * usize::from(flags & 0x3f);
            Some(Header { kind: Kind::Geneve { network }, carries, at: at + option_bytes })
        }
        _ => None,
    }
}

fn gre(data: &[u8]) -> Result<Header, Skip> {
    let (flags, carries) = (be16(data, 0)?, be16(data, 2)?);
    let [has_checksum, has_route, has_key, has_number] =
        [0x8000, 0x4000, 0x2000, 0x1000].map(|bit| flags & bit != 0);
    let version = flags & 7;
    if has_route || version != 0 {
        return Err(Skip::Protocol(IpNumber::GRE.0));
    }
    let key_at = 4 + 4 * usize::from(has_checksum);
    let key = has_key.then(|| be32(data, key_at)).transpose()?;
    let at = key_at + 4 * usize::from(has_key) + 4 * usize::from(has_number);
    let erspan = || be16(data, at + 2).map(|word| Kind::Erspan { session: Some(word & 0x3ff) });
    Ok(match carries {
        ERSPAN_I_OR_II if has_number => Header { kind: erspan()?, carries: ETHERNET, at: at + 8 },
        ERSPAN_I_OR_II => Header { kind: Kind::Erspan { session: None }, carries: ETHERNET, at },
        ERSPAN_III => {
            let word = be16(data, at + 10)?;
            let (is_ip, has_subheader) = ((word >> 10) & 0x1f == 2, word & 1 != 0);
            let at = at + 12 + 8 * usize::from(has_subheader);
            Header { kind: erspan()?, carries: if is_ip { IPV4 } else { ETHERNET }, at }
        }
        _ => Header { kind: Kind::Gre { key }, carries, at },
    })
}

impl fmt::Display for Tunnel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Vxlan { network } => write!(f, "VXLAN {network}"),
            Kind::Geneve { network } => write!(f, "Geneve {network}"),
            Kind::Gre { key: Some(key) } => write!(f, "GRE {key}"),
            Kind::Gre { key: None } => write!(f, "GRE"),
            Kind::Erspan { session: Some(session) } => write!(f, "ERSPAN {session}"),
            Kind::Erspan { session: None } => write!(f, "ERSPAN"),
            Kind::IpInIp => write!(f, "IP in IP"),
        }?;
        write!(f, " between {} and {}", self.ends[0], self.ends[1])
    }
}

/// Stands for a nest of tunnels.
pub type Place = u32;
pub const NO_TUNNEL: Place = 0;

#[derive(Default)]
pub struct Places {
    numbers: foldhash::HashMap<Vec<Tunnel>, Place>,
    names: Vec<String>,
}

impl Places {
    pub fn number(&mut self, tunnels: &[Tunnel]) -> Place {
        if tunnels.is_empty() {
            return NO_TUNNEL;
        }
        if let Some(&known) = self.numbers.get(tunnels) {
            return known;
        }
        let names: Vec<_> = tunnels.iter().rev().map(Tunnel::to_string).collect();
        self.names.push(names.join(", inside "));
        self.numbers.insert(tunnels.to_vec(), self.names.len() as Place);
        self.names.len() as Place
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, place: Place) -> Option<String> {
        (place != NO_TUNNEL).then(|| self.names[place as usize - 1].clone())
    }
}
