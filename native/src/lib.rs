//! Reads a capture once, and measures each direction of its TCP and SCTP connections.

mod file;
#[cfg(feature = "python")]
mod file_states;
mod gauge;
mod ip;
mod link;
#[cfg(feature = "python")]
mod python;
mod ranges;
mod sctp;
mod series;
mod skip;
mod tcp;
mod tunnel;

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::mpsc::{sync_channel, Receiver, SyncSender};
use std::{mem, panic, thread};

use etherparse::IpNumber;

pub use file::{decompressed, start_ns, Error};
pub use series::{Recording, Row, Schedule, COLUMNS};
use skip::Skip;
use tcp::Segment;
use tunnel::{Places, NO_TUNNEL};

/// Each connection costs about 4 kB, here and in Python.
const MOST_CONNECTIONS: usize = 250_000;
const PACKETS_BETWEEN_POLLS: u64 = 1 << 18;
const SEGMENTS_A_BATCH: usize = 512;
const BATCHES_WAITING: usize = 16;
/// Several CPUs or interfaces stamp packets slightly out of order.
const CLOCK_TOLERANCE_NS: i64 = 1_000_000;

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    pub packets: u64,
    pub tcp_packets: u64,
    pub sctp_packets: u64,
    pub skipped: BTreeMap<String, u64>,
    /// Skipped packets that may have been TCP or SCTP.
    pub unread_packets: u64,
    pub start_ns: i64,
    pub duration_s: f64,
    pub backward_packets: u64,
    pub parts: Vec<Part>,
    pub flows: Vec<tcp::Flow>,
    pub losses: Vec<tcp::Loss>,
    pub sctp: Vec<sctp::Flow>,
}

/// One of the files that were read as one.
#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, PartialEq)]
pub struct Part {
    pub packets: u64,
    /// Its first and its latest time, since the first packet of all.
    pub span_s: Option<(f64, f64)>,
    pub facts: file::Facts,
}

#[derive(Debug)]
pub struct Analysis {
    pub summary: Summary,
    pub tcp_series: Vec<(usize, Vec<Row>)>,
    pub sctp_series: Vec<(usize, Vec<Row>)>,
}

/// The inputs follow each other in time. One thread reads and decodes while another tracks TCP. `go_on` is asked now and then, so that
/// a caller can interrupt.
pub fn analyse(
    inputs: impl IntoIterator<Item = io::Result<impl Read>>,
    recording: &Recording,
    go_on: impl FnMut() -> bool,
) -> Result<Analysis, Error> {
    let (segments, batches) = sync_channel(BATCHES_WAITING);
    let mut sctp = sctp::Tracker::new(recording);
    let mut places = Places::default();
    let (read, tracked) = thread::scope(|scope| {
        let tracker = scope.spawn(|| track(batches, recording));
        let schedule = recording.schedule.as_ref();
        (read(inputs, schedule, segments, &mut sctp, &mut places, go_on), tracker.join())
    });
    let tcp = tracked.unwrap_or_else(|cause| panic::resume_unwind(cause))?;
    let (mut summary, tcp_series, sctp_series);
    summary = read?;
    (summary.flows, summary.losses, tcp_series) = tcp.finish(&places);
    (summary.sctp, sctp_series) = sctp.finish(&places);
    Ok(Analysis { summary, tcp_series, sctp_series })
}

fn track(
    batches: Receiver<Vec<Segment>>,
    recording: &Recording,
) -> Result<tcp::Tracker<'_>, Error> {
    let mut tcp = tcp::Tracker::new(recording);
    for mut batch in batches {
        batch.iter_mut().for_each(|segment| tcp.add(segment));
        if tcp.connections() > MOST_CONNECTIONS {
            return Err(Error::TooManyConnections(MOST_CONNECTIONS));
        }
    }
    Ok(tcp)
}

fn read(
    inputs: impl IntoIterator<Item = io::Result<impl Read>>,
    schedule: Option<&Schedule>,
    segments: SyncSender<Vec<Segment>>,
    sctp: &mut sctp::Tracker,
    places: &mut Places,
    mut go_on: impl FnMut() -> bool,
) -> Result<Summary, Error> {
    let mut zero_ns = schedule.map(|schedule| schedule.zero_ns);
    let end_ns = schedule.map_or(i64::MAX, |schedule| schedule.duration_ns);
    let mut summary = Summary::default();
    let mut skipped = BTreeMap::<Skip, u64>::new();
    let (mut latest, mut batch, mut tunnels) = (i64::MIN / 2, Vec::new(), Vec::new());
    let hand_over = |batch| segments.send(batch).map_err(|_| Error::Interrupted);
    let mut take = |frame: &file::Frame| {
        summary.packets += 1;
        let time = frame.time_ns - *zero_ns.get_or_insert(frame.time_ns);
        if time > end_ns {
            *skipped.entry(Skip::AfterTrial).or_default() += 1;
            return Ok(time);
        }
        summary.backward_packets += u64::from(time < latest - CLOCK_TOLERANCE_NS);
        latest = latest.max(time);
        let number = summary.packets;
        let outcome = link::unwrap(frame).and_then(ip::decode).and_then(|outer| {
            if outer.protocol == IpNumber::TCP {
                return Segment::parse_into(&mut batch, &outer, time, number, NO_TUNNEL);
            }
            let inner = tunnel::innermost(frame, &mut tunnels)?;
            if inner.protocol == IpNumber::TCP {
                Segment::parse_into(&mut batch, &inner, time, number, places.number(&tunnels))?;
            } else {
                sctp.add(&inner, time, places.number(&tunnels))?;
                summary.sctp_packets += 1;
            }
            Ok(())
        });
        if let Err(reason) = outcome {
            *skipped.entry(reason).or_default() += 1;
        }
        if batch.len() == SEGMENTS_A_BATCH {
            summary.tcp_packets += batch.len() as u64;
            hand_over(mem::replace(&mut batch, Vec::with_capacity(SEGMENTS_A_BATCH)))?;
        }
        if sctp.directions().max(places.count()) > 2 * MOST_CONNECTIONS {
            return Err(Error::TooManyConnections(MOST_CONNECTIONS));
        }
        if summary.packets % PACKETS_BETWEEN_POLLS == 0 && !go_on() {
            return Err(Error::Interrupted);
        }
        Ok(time)
    };
    let parts = inputs.into_iter().map(|input| read_part(input?, &mut take));
    summary.parts = parts.collect::<Result<_, _>>()?;
    summary.tcp_packets += batch.len() as u64;
    hand_over(batch)?;
    for (reason, count) in skipped {
        match reason {
            Skip::LinkType(kind) if count == summary.packets => return Err(Error::LinkType(kind)),
            _ => summary.unread_packets += count * u64::from(reason.may_hide_data()),
        }
        *summary.skipped.entry(reason.to_string()).or_default() += count;
    }
    let (start_ns, duration_s) = (zero_ns.unwrap_or(0), gauge::seconds(latest.max(0)));
    Ok(Summary { start_ns, duration_s, ..summary })
}

/// `take` returns each frame's time.
fn read_part(
    input: impl Read,
    mut take: impl FnMut(&file::Frame) -> Result<i64, Error>,
) -> Result<Part, Error> {
    let (mut packets, mut first, mut latest) = (0, None, i64::MIN);
    let facts = file::read(input, |frame| {
        let time = take(frame)?;
        (packets, first, latest) = (packets + 1, first.or(Some(time)), latest.max(time));
        Ok(())
    })?;
    let span_s = first.map(|first| (gauge::seconds(first), gauge::seconds(latest)));
    Ok(Part { packets, span_s, facts })
}

fn be16(data: &[u8], at: usize) -> Result<u16, Skip> {
    Ok(u16::from_be_bytes(bytes(data, at)?))
}

fn be32(data: &[u8], at: usize) -> Result<u32, Skip> {
    Ok(u32::from_be_bytes(bytes(data, at)?))
}

fn bytes<const N: usize>(data: &[u8], at: usize) -> Result<[u8; N], Skip> {
    data.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or(Skip::CutShort)
}

/// The 64-bit number that is nearest to `near` and ends in these 32 bits.
fn unwrapped(number: u32, near: i64) -> i64 {
    near + i64::from(number.wrapping_sub(near as u32) as i32)
}
