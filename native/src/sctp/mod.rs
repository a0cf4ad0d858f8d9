//! Sorts SCTP packets into directions. Those go by verification tag, so that paths stay together.

mod direction;

use crate::ip::{Address, Packet};
use crate::series::{Recording, Row};
use crate::skip::Skip;
use crate::tunnel::{Place, Places};
use crate::{be16, be32, bytes};
use direction::Direction;
pub use direction::Flow;

const COMMON_HEADER_BYTES: usize = 12;
const DATA: u8 = 0;
const INIT: u8 = 1;
const INIT_ACK: u8 = 2;
const SACK: u8 = 3;
const ABORT: u8 = 6;
const SHUTDOWN: u8 = 7;
const SHUTDOWN_COMPLETE: u8 = 14;
const INTERLEAVED_DATA: u8 = 64;

type Ports = (u16, u16);
type Path = (Address, Address);

pub struct Tracker<'a> {
    recording: &'a Recording,
    directions: Vec<Direction>,
    by_tag: foldhash::HashMap<(Ports, u32), usize>,
    /// By the tag that an INIT chose for the packets that answer it.
    by_initiate_tag: foldhash::HashMap<(Ports, u32), usize>,
    by_path: foldhash::HashMap<(Ports, Path), usize>,
    time: i64,
}

impl<'a> Tracker<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let (directions, by_tag, by_initiate_tag, by_path) = Default::default();
        Self { recording, directions, by_tag, by_initiate_tag, by_path, time: i64::MIN }
    }

    pub fn directions(&self) -> usize {
        self.directions.len()
    }

    pub fn add(&mut self, packet: &Packet, time: i64, place: Place) -> Result<(), Skip> {
        let (data, path) = (packet.payload, (packet.source, packet.destination));
        let index = self.direction_of(data, path)?;
        self.directions[index].place.get_or_insert(place);
        self.time = self.time.max(time);
        self.directions[index].count_packet(self.time);
        if self.directions[index].is_copy(self.time, data, path) {
            return Ok(());
        }
        let mut at = COMMON_HEADER_BYTES;
        while at + 4 <= packet.payload_bytes as usize {
            match self.chunk(index, data.get(at..).unwrap_or(&[]), path) {
                Ok(length) => at += length.next_multiple_of(4),
                Err(_) => {
                    self.directions[index].cut_packets += 1;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Returns its length.
    fn chunk(&mut self, index: usize, chunk: &[u8], path: Path) -> Result<usize, Skip> {
        let (length, time) = (usize::from(be16(chunk, 2)?), self.time);
        let chunk = &chunk[..length.min(chunk.len())];
        let peer = self.directions[index].peer;
        match (bytes::<4>(chunk, 0)?[0], peer) {
            (kind @ (DATA | INTERLEAVED_DATA), _) => {
                let header = if kind == DATA { 16 } else { 20 };
                let size = length.checked_sub(header).ok_or(Skip::Malformed)? as i64;
                self.directions[index].send(time, be32(chunk, 4)?, be16(chunk, 8)?, size, path);
            }
            (SACK, Some(peer)) => {
                let gaps = chunk.get(16..).unwrap_or(&[]).chunks_exact(4);
                let gaps = gaps.take(be16(chunk, 12)?.into());
                let gaps = gaps.filter_map(|gap| be16(gap, 0).ok().zip(be16(gap, 2).ok()));
                self.directions[peer].acknowledge(time, be32(chunk, 4)?, be32(chunk, 8).ok(), gaps);
            }
            (SHUTDOWN, Some(peer)) => {
                self.directions[peer].acknowledge(time, be32(chunk, 4)?, None, [].into_iter());
            }
            _ => {}
        }
        Ok(length)
    }

    fn direction_of(&mut self, data: &[u8], path: Path) -> Result<usize, Skip> {
        let (ports, tag) = ((be16(data, 0)?, be16(data, 2)?), be32(data, 4)?);
        let (back, [kind, flags]) = ((ports.1, ports.0), bytes(data, COMMON_HEADER_BYTES)?);
        let initiate_tag = be32(data, COMMON_HEADER_BYTES + 4);
        let is_reflected = matches!(kind, ABORT | SHUTDOWN_COMPLETE) && flags & 1 != 0;
        let known = match kind {
            INIT => self.by_initiate_tag.get(&(ports, initiate_tag?)).copied(),
            _ if is_reflected => {
                self.by_tag.get(&(back, tag)).and_then(|&i| self.directions[i].peer)
            }
            _ => self.by_tag.get(&(ports, tag)).copied(),
        };
        let index = known.unwrap_or(self.directions.len());
        if known.is_none() {
            self.directions.push(Direction::new(
                ports,
                path,
                self.recording.series_for(index, i64::MIN),
            ));
            match kind {
                INIT => self.by_initiate_tag.insert((ports, initiate_tag?), index),
                _ => self.by_tag.insert((ports, tag), index),
            };
        }
        let initiator =
            self.by_initiate_tag.get(&(back, tag)).copied().filter(|_| kind == INIT_ACK);
        if let (Some(initiator), Ok(chosen)) = (initiator, initiate_tag) {
            self.by_tag.insert((back, chosen), initiator);
        }
        if self.directions[index].peer.is_none() && kind != INIT {
            self.by_path.insert((ports, path), index);
            let opposite = self.by_path.get(&(back, (path.1, path.0))).copied();
            let free = |&peer: &usize| peer != index && self.directions[peer].peer.is_none();
            if let Some(peer) = initiator.or(opposite).filter(free) {
                (self.directions[index].peer, self.directions[peer].peer) =
                    (Some(peer), Some(index));
            }
        }
        Ok(index)
    }

    pub fn finish(self, places: &Places) -> (Vec<Flow>, Vec<(usize, Vec<Row>)>) {
        let finish = |(number, mut direction): (usize, Direction)| {
            let rows = direction.gauge.take_rows();
            (direction.flow(number, places), (number, rows))
        };
        self.directions.into_iter().enumerate().map(finish).unzip()
    }
}
