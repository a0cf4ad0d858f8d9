//! One direction of an association. Its chunks are laid end to end by TSN, to count in bytes.

use std::collections::{BTreeMap, VecDeque};

use super::{Path, Ports};
use crate::gauge::{seconds, Event, Gauge};
use crate::ranges::Ranges;
use crate::series::Series;
use crate::tunnel::{Place, Places};
use crate::unwrapped;

const LATEST_COPY_NS: i64 = 100_000;
const MOST_UNACKNOWLEDGED_CHUNKS: usize = 1 << 21;

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, PartialEq)]
pub struct Flow {
    pub flow: usize,
    pub src: String,
    pub sport: u16,
    pub dst: String,
    pub dport: u16,
    pub tunnel: Option<String>,
    pub start_s: f64,
    pub end_s: f64,
    pub packets: u64,
    pub duplicate_packets: u64,
    pub cut_packets: u64,
    pub data_chunks: u64,
    pub missing_chunks: i64,
    pub retransmitted_chunks: u64,
    pub payload_bytes: i64,
    pub unique_bytes: i64,
    pub active_s: f64,
    pub throughput_bps: Option<f64>,
    pub max_outstanding_bytes: Option<i64>,
    pub average_outstanding_bytes: Option<f64>,
    pub weighted_average_outstanding_bytes: Option<f64>,
    pub max_sack_adjusted_bytes: Option<i64>,
    pub bytes_by_stream: BTreeMap<u16, i64>,
    pub bytes_by_path: BTreeMap<String, i64>,
}

pub struct Direction {
    pub peer: Option<usize>,
    /// Of its first packet.
    pub place: Option<Place>,
    pub gauge: Gauge,
    pub cut_packets: u64,
    packets: u64,
    times: (i64, i64),
    duplicate_packets: u64,
    /// The latest packet: when, where, and its first bytes, which hold its checksum and a TSN.
    last: Option<(i64, Path, [u8; 20])>,
    ports: Ports,
    first_path: Path,
    data_chunks: u64,
    retransmitted_chunks: u64,
    /// The lowest and the highest.
    tsns: Option<(i64, i64)>,
    captured: Ranges,
    /// Each TSN, and the position at which its bytes end.
    unacknowledged: VecDeque<(i64, i64)>,
    by_stream: BTreeMap<u16, i64>,
    by_path: BTreeMap<Path, i64>,
}

impl Direction {
    pub fn new(ports: Ports, first_path: Path, series: Option<Box<Series>>) -> Self {
        let mut gauge = Gauge::default();
        gauge.series = series;
        Self {
            peer: None,
            place: None,
            gauge,
            packets: 0,
            times: (0, 0),
            duplicate_packets: 0,
            last: None,
            cut_packets: 0,
            ports,
            first_path,
            data_chunks: 0,
            retransmitted_chunks: 0,
            tsns: None,
            captured: Ranges::default(),
            unacknowledged: VecDeque::new(),
            by_stream: BTreeMap::new(),
            by_path: BTreeMap::new(),
        }
    }

    pub fn count_packet(&mut self, time: i64) {
        self.times = (if self.packets == 0 { time } else { self.times.0 }, time);
        self.packets += 1;
    }

    /// Counts a packet that was captured twice.
    pub fn is_copy(&mut self, time: i64, packet: &[u8], path: Path) -> bool {
        let Some(&head) = packet.first_chunk() else { return false };
        let is_copy = self.last.replace((time, path, head)).is_some_and(|(then, on, first)| {
            (on, first) == (path, head) && time - then < LATEST_COPY_NS && head[12] == super::DATA
        });
        self.duplicate_packets += u64::from(is_copy);
        is_copy
    }

    pub fn send(&mut self, time: i64, tsn: u32, stream: u16, size: i64, path: Path) {
        let (lowest, highest) = self.tsns.unwrap_or((tsn.into(), i64::from(tsn) - 1));
        let tsn = unwrapped(tsn, highest);
        self.tsns = Some((lowest.min(tsn), highest.max(tsn)));
        self.data_chunks += 1;
        *self.by_path.entry(path).or_default() += size;
        let is_new = self.captured.insert(tsn, tsn + 1) > 0;
        if is_new {
            *self.by_stream.entry(stream).or_default() += size;
            self.gauge.sent += size;
            // One that comes late is acknowledged with the highest, at the latest.
            if self.unacknowledged.len() == MOST_UNACKNOWLEDGED_CHUNKS {
                self.unacknowledged.pop_front();
            }
            self.unacknowledged.push_back((tsn.max(highest), self.gauge.sent));
        } else {
            self.retransmitted_chunks += 1;
        }
        let resent_from = (!is_new).then(|| self.end_of(tsn - 1));
        self.gauge.observe(time, Event::Sent { resent_from });
    }

    pub fn acknowledge(
        &mut self,
        time: i64,
        cumulative: u32,
        room: Option<u32>,
        gaps: impl Iterator<Item = (u16, u16)>,
    ) {
        self.gauge.has_acks = true;
        let Some((_, highest)) = self.tsns else { return };
        let cumulative = unwrapped(cumulative, highest);
        while let Some(&(_, end)) =
            self.unacknowledged.front().filter(|(tsn, _)| *tsn <= cumulative)
        {
            self.gauge.acked = end;
            self.unacknowledged.pop_front();
        }
        self.gauge.sacked.remove_below(self.gauge.acked);
        for (first, last) in gaps {
            let start = self.end_of(cumulative + i64::from(first) - 1);
            self.gauge.sacked.insert(start, self.end_of(cumulative + i64::from(last)));
        }
        self.gauge.window = room.map(i64::from).or(self.gauge.window);
        self.gauge.observe(time, Event::Acked { rtt_ns: None });
    }

    fn end_of(&self, tsn: i64) -> i64 {
        match self.unacknowledged.partition_point(|&(held, _)| held <= tsn) {
            0 => self.gauge.acked,
            count => self.unacknowledged[count - 1].1,
        }
    }

    pub fn flow(self, flow: usize, places: &Places) -> Flow {
        let (outstanding, active_s) = (self.gauge.figures(), seconds(self.gauge.active_ns()));
        let delivered = if self.gauge.has_acks { self.gauge.acked } else { self.gauge.sent };
        let span = self.tsns.map_or(0, |(lowest, highest)| highest - lowest + 1);
        let name = |((source, destination), size)| (format!("{source} > {destination}"), size);
        Flow {
            flow,
            src: self.first_path.0.to_string(),
            sport: self.ports.0,
            dst: self.first_path.1.to_string(),
            dport: self.ports.1,
            tunnel: self.place.and_then(|place| places.name(place)),
            start_s: seconds(self.times.0),
            end_s: seconds(self.times.1),
            packets: self.packets,
            duplicate_packets: self.duplicate_packets,
            cut_packets: self.cut_packets,
            data_chunks: self.data_chunks,
            missing_chunks: span - self.captured.total(),
            retransmitted_chunks: self.retransmitted_chunks,
            payload_bytes: self.by_path.values().sum(),
            unique_bytes: self.gauge.sent,
            active_s,
            throughput_bps: (active_s > 0.0).then(|| delivered as f64 * 8.0 / active_s),
            max_outstanding_bytes: outstanding.max_bytes,
            average_outstanding_bytes: outstanding.average_bytes,
            weighted_average_outstanding_bytes: outstanding.weighted_average_bytes,
            max_sack_adjusted_bytes: outstanding.max_sack_adjusted_bytes,
            bytes_by_stream: self.by_stream,
            bytes_by_path: self.by_path.into_iter().map(name).collect(),
        }
    }
}
