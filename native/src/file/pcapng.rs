//! pcapng: sections, each with its own byte order, and interfaces with their own links and clocks.

use pcap_parser::traits::PcapNGPacketBlock;
use pcap_parser::{
    parse_block_be, parse_block_le, Block, InterfaceDescriptionBlock, OptionCode, PcapNGOption,
};

use super::{Facts, Format, Frame, Record, Stop};

const OBSOLETE_PACKET_BLOCK: u64 = 2;
const LATEST_NS: i128 = 1 << 62; // leaves room to subtract

struct Interface {
    link_type: u16,
    ticks_a_second: i128,
    /// Zero unless a tick is whole nanoseconds, which spares a division.
    tick_ns: i128,
    offset_ns: i128,
    dropped: u64,
}

#[derive(Default)]
pub struct Section {
    big_endian: bool,
    interfaces: Vec<Interface>,
    last_time_ns: i64,
    facts: Facts,
}

impl Format for Section {
    #[inline(always)]
    fn record<'a>(&mut self, data: &'a [u8]) -> Record<'a> {
        let parse = if self.big_endian { parse_block_be } else { parse_block_le };
        let (rest, block) = parse(data).map_err(|error| match data.get(4..8) {
            // The block is all here, so what it lacks will never come.
            Some(length) if self.number(length) <= data.len() as u64 && data[0] != b'\n' => {
                Stop::Damaged
            }
            _ => error.into(),
        })?;
        let frame = match block {
            Block::EnhancedPacket(packet) => {
                let ticks = (u64::from(packet.ts_high) << 32) | u64::from(packet.ts_low);
                let data = &packet.data[..packet.packet_data().len()];
                self.frame(packet.if_id as usize, Some(ticks), data, packet.origlen)?
            }
            Block::SimplePacket(packet) => {
                self.frame(0, None, &packet.data[..packet.packet_data().len()], packet.origlen)?
            }
            Block::Unknown(block) if self.number(&data[..4]) == OBSOLETE_PACKET_BLOCK => {
                let (head, body) = block.data.split_at_checked(20).ok_or(Stop::Damaged)?;
                let [high, low, kept, wire] =
                    [4, 8, 12, 16].map(|at| self.number(&head[at..][..4]));
                let body = body.get(..kept as usize).ok_or(Stop::Damaged)?;
                let interface = self.number(&head[..2]) as usize;
                self.frame(interface, Some((high << 32) | low), body, wire as u32)?
            }
            other => return self.describe(&other).map(|()| (rest, None)),
        };
        Ok((rest, Some(frame)))
    }

    fn facts(mut self) -> Facts {
        self.close();
        self.facts
    }
}

impl Section {
    fn describe(&mut self, block: &Block) -> Result<(), Stop> {
        match block {
            Block::SectionHeader(header) => {
                self.close();
                self.big_endian = header.big_endian();
            }
            Block::InterfaceDescription(block) => self.interfaces.push(self.interface(block)?),
            Block::InterfaceStatistics(block) => {
                let [interface, system] = [OptionCode::IsbIfDrop, OptionCode::IsbOsDrop]
                    .map(|code| self.option(&block.options, code));
                if let Some(counted) = self.interfaces.get_mut(block.if_id as usize) {
                    counted.dropped = interface.saturating_add(system);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self) {
        let dropped = self.interfaces.drain(..).map(|interface| interface.dropped);
        self.facts.dropped_packets = dropped.fold(self.facts.dropped_packets, u64::saturating_add);
    }

    // pcap-parser refuses binary resolutions, and reads every offset as little-endian.
    fn interface(&self, block: &InterfaceDescriptionBlock) -> Result<Interface, Stop> {
        let base: i128 = if block.if_tsresol & 0x80 == 0 { 10 } else { 2 };
        let ticks = base.checked_pow(u32::from(block.if_tsresol & 0x7f)).ok_or(Stop::Damaged)?;
        let offset_s = self.option(&block.options, OptionCode::IfTsoffset) as i64;
        Ok(Interface {
            link_type: block.linktype.0 as u16,
            ticks_a_second: ticks,
            tick_ns: if 1_000_000_000 % ticks == 0 { 1_000_000_000 / ticks } else { 0 },
            offset_ns: i128::from(offset_s) * 1_000_000_000,
            dropped: 0,
        })
    }

    #[inline(always)]
    fn frame<'a>(
        &mut self,
        interface: usize,
        ticks: Option<u64>,
        data: &'a [u8],
        wire_bytes: u32,
    ) -> Result<Frame<'a>, Stop> {
        let interface = self.interfaces.get(interface).ok_or(Stop::Damaged)?;
        if let Some(ticks) = ticks.map(i128::from) {
            let time_ns = match interface.tick_ns {
                0 => ticks * 1_000_000_000 / interface.ticks_a_second,
                tick_ns => ticks * tick_ns,
            };
            self.last_time_ns = (time_ns + interface.offset_ns).clamp(0, LATEST_NS) as i64;
        } else {
            self.facts.untimed_packets += 1;
        }
        Ok(Frame { time_ns: self.last_time_ns, link_type: interface.link_type, data, wire_bytes })
    }

    fn option(&self, options: &[PcapNGOption], code: OptionCode) -> u64 {
        let found = options.iter().find(|option| option.code == code);
        found.map_or(0, |option| self.number(option.value()))
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let shift_in = |number: u64, byte: &u8| (number << 8) | u64::from(*byte);
        if self.big_endian {
            bytes.iter().fold(0, shift_in)
        } else {
            bytes.iter().rev().fold(0, shift_in)
        }
    }
}
