//! The frames of a pcap or pcapng file, compressed or not, through one small buffer.

mod pcap;
mod pcapng;

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use liblzma::read::XzDecoder;
use pcap_parser::nom;

const FIRST_BUFFER_BYTES: usize = 1 << 17; // stays in the CPU's cache
const LONGEST_RECORD_BYTES: usize = 1 << 24;

#[derive(Debug)]
pub enum Error {
    OtherFormat,
    LinkType(u16),
    TooManyConnections(usize),
    Interrupted,
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::Interrupted => Self::Interrupted,
            _ => Self::Io(error),
        }
    }
}

pub struct Frame<'a> {
    pub time_ns: i64,
    pub link_type: u16,
    pub data: &'a [u8],
    pub wire_bytes: u32,
}

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, Default, PartialEq)]
pub struct Facts {
    pub cut_off: bool,
    pub damaged: bool,
    /// As the capturing program counted them; only pcapng records that.
    pub dropped_packets: u64,
    pub untimed_packets: u64,
}

enum Stop {
    NeedsMore,
    Damaged,
}

impl<E> From<nom::Err<E>> for Stop {
    fn from(error: nom::Err<E>) -> Self {
        if error.is_incomplete() {
            Self::NeedsMore
        } else {
            Self::Damaged
        }
    }
}

/// What follows a record, and its frame if it is one.
type Record<'a> = Result<(&'a [u8], Option<Frame<'a>>), Stop>;

trait Format: Default {
    fn record<'a>(&mut self, data: &'a [u8]) -> Record<'a>;
    fn facts(self) -> Facts;
}

/// The time of the first frame, if there is one.
pub fn start_ns(input: impl Read) -> Result<Option<i64>, Error> {
    let mut start = None;
    let outcome = read(input, |frame| {
        start = Some(frame.time_ns);
        Err(Error::Interrupted)
    });
    match outcome {
        Err(error) if start.is_none() => Err(error),
        _ => Ok(start),
    }
}

pub fn decompressed<'a>(input: impl Read + 'a) -> Result<Box<dyn Read + 'a>, Error> {
    let mut input = BufReader::new(input);
    input.fill_buf()?; // niffler would call any failure a short file
    match niffler::sniff(Box::new(input)) {
        // niffler's own would stop, in silence, after the first of several streams.
        Ok((input, niffler::Format::Xz)) => Ok(Box::new(XzDecoder::new_multi_decoder(input)) as _),
        other => other.and_then(|(input, _)| Ok(niffler::get_reader(input)?.0)),
    }
    .map_err(|_| Error::OtherFormat)
}

pub fn read(
    input: impl Read,
    each: impl FnMut(&Frame) -> Result<(), Error>,
) -> Result<Facts, Error> {
    let mut plain = decompressed(input)?;
    let head = magic(&mut plain)?;
    match &head {
        b"\n\r\r\n" => records::<pcapng::Section>(head.chain(plain), each),
        _ => records::<pcap::File>(head.chain(plain), each),
    }
}

fn magic(input: &mut impl Read) -> Result<[u8; 4], Error> {
    let mut head = [0; 4];
    input.read_exact(&mut head).map_err(|error| match error.raw_os_error() {
        Some(_) => Error::Io(error),
        None => Error::OtherFormat,
    })?;
    Ok(head)
}

fn records<F: Format>(
    mut input: impl Read,
    mut each: impl FnMut(&Frame) -> Result<(), Error>,
) -> Result<Facts, Error> {
    let mut format = F::default();
    let mut buffer = vec![0; FIRST_BUFFER_BYTES];
    let (mut held, mut has_header) = (0, false);
    let (cut_off, damaged) = 'file: loop {
        match input.read(&mut buffer[held..]) {
            Ok(0) => break (held > 0, false),
            Ok(count) => held += count,
            Err(error) if error.raw_os_error().is_some() => return Err(error.into()),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => break (true, false),
            Err(_) => break (false, true),
        }
        let mut rest = &buffer[..held];
        loop {
            match format.record(rest) {
                Ok((after, frame)) => {
                    (rest, has_header) = (after, true);
                    frame.map_or(Ok(()), |frame| each(&frame))?;
                }
                Err(Stop::NeedsMore) if rest.len() < LONGEST_RECORD_BYTES => break,
                Err(_) => break 'file (false, true),
            }
        }
        let used = held - rest.len();
        buffer.copy_within(used..held, 0);
        held -= used;
        if held == buffer.len() {
            buffer.resize(2 * held, 0);
        }
    };
    if !has_header {
        return Err(Error::OtherFormat);
    }
    Ok(Facts { cut_off, damaged, ..format.facts() })
}
