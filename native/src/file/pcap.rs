//! The classic format: one header, then packets.

use pcap_parser::{
    parse_pcap_frame, parse_pcap_frame_be, parse_pcap_frame_modified, parse_pcap_header, PcapHeader,
};

use super::{Facts, Format, Frame, Record, Stop};

#[derive(Default)]
pub struct File(Option<PcapHeader>);

impl Format for File {
    #[inline(always)]
    fn record<'a>(&mut self, data: &'a [u8]) -> Record<'a> {
        let Some(header) = &self.0 else {
            let (rest, header) = parse_pcap_header(data)?;
            self.0 = Some(header);
            return Ok((rest, None));
        };
        let (rest, packet) = if header.is_bigendian() {
            parse_pcap_frame_be(data)?
        } else if header.is_modified_format() {
            parse_pcap_frame_modified(data)?
        } else {
            parse_pcap_frame(data)?
        };
        // Zeros, as a crash leaves; or the header of another file, joined on with cat.
        if packet.caplen == 0 && packet.origlen == 0 {
            return Err(Stop::Damaged);
        }
        let tick_ns = if header.is_nanosecond_precision() { 1 } else { 1000 };
        let frame = Frame {
            time_ns: i64::from(packet.ts_sec) * 1_000_000_000 + i64::from(packet.ts_usec) * tick_ns,
            link_type: header.network.0 as u16, // the upper bits describe the checksum
            data: packet.data,
            wire_bytes: packet.origlen,
        };
        Ok((rest, Some(frame)))
    }

    fn facts(self) -> Facts {
        Facts::default()
    }
}
