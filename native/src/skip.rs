//! Why a packet was not analysed.

use std::fmt;

use crate::tunnel::DEEPEST;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    LinkType(u16),
    NotIp,
    Protocol(u8),
    Fragment,
    /// Its first fragment has the headers, and is read.
    RestOfTunnelPacket,
    TooDeep,
    CutShort,
    Malformed,
    AfterTrial,
}

impl Skip {
    pub fn may_hide_data(self) -> bool {
        !matches!(
            self,
            Self::NotIp | Self::Protocol(_) | Self::RestOfTunnelPacket | Self::AfterTrial
        ) || self.is_tunnel()
    }

    fn is_tunnel(self) -> bool {
        matches!(self, Self::Protocol(47 | 50))
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::LinkType(kind) => write!(f, "link type {kind}"),
            Self::NotIp => write!(f, "not IP"),
            Self::Protocol(1 | 58) => write!(f, "ICMP"),
            Self::Protocol(17) => write!(f, "UDP"),
            Self::Protocol(number) if self.is_tunnel() => {
                write!(f, "tunnel (IP protocol {number})")
            }
            Self::Protocol(number) => write!(f, "IP protocol {number}"),
            Self::Fragment => write!(f, "IP fragment"),
            Self::RestOfTunnelPacket => write!(f, "later fragment of a tunnel's packet"),
            Self::TooDeep => write!(f, "over {DEEPEST} tunnels deep"),
            Self::CutShort => write!(f, "headers cut short"),
            Self::Malformed => write!(f, "malformed headers"),
            Self::AfterTrial => write!(f, "after the trial's end"),
        }
    }
}
