//! Sorts TCP segments into connections.

mod copies;
mod direction;
mod flow;
mod handshake;
mod limits;
mod recovery;
mod resends;
mod rtt;
mod segment;

use crate::series::{Recording, Row};
use crate::tunnel::{Place, Places};
use direction::Direction;
pub use flow::Flow;
pub use recovery::Loss;
use segment::End;
pub use segment::Segment;

/// Of the same ends, in different tunnels. It bounds the work for a packet.
const MOST_AWAITING_AN_ANSWER: usize = 8;

struct Connection {
    /// Of the first packet: its source, then its destination. `directions` go by their source.
    ends: [End; 2],
    /// Of each direction. The second is taken to be the first, until an answer comes elsewhere.
    places: [Place; 2],
    directions: [Direction; 2],
    time: i64,
    /// Until this time it is only being set up.
    start: i64,
}

pub struct Tracker<'a> {
    recording: &'a Recording,
    connections: Vec<Connection>,
    /// The latest connection between two ends, under both of their orders. Each tunnel is a network
    /// of its own, whose addresses others may use too.
    latest: foldhash::HashMap<([End; 2], Place), usize>,
    /// The latest connections that these ends would answer, in any tunnel.
    answerable: foldhash::HashMap<[End; 2], Vec<usize>>,
    last_used: usize,
    /// Connections and sides, in order of first packet.
    flows: Vec<(usize, usize)>,
}

impl<'a> Tracker<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let (connections, latest, answerable, flows) = Default::default();
        Self { recording, connections, latest, answerable, last_used: 0, flows }
    }

    pub fn connections(&self) -> usize {
        self.connections.len()
    }

    #[inline]
    pub fn add(&mut self, segment: &mut Segment) {
        let time = segment.time;
        let (index, side) = match self.find(segment) {
            Some((index, side)) if !self.connections[index].is_superseded(side, segment) => {
                (index, side)
            }
            _ => self.answered(segment).map_or_else(|| (self.open(segment), 0), |index| (index, 1)),
        };
        self.last_used = index;
        let connection = &mut self.connections[index];
        connection.time = connection.time.max(time);
        segment.time = connection.time;
        let [first, second] = &mut connection.directions;
        let (own, peer) = if side == 0 { (first, second) } else { (second, first) };
        if own.counts.packets == 0 {
            own.gauge.series = self.recording.series_for(self.flows.len(), connection.start);
            self.flows.push((index, side));
        }
        own.carry(segment, peer);
        if segment.time < connection.start {
            own.gauge.forget_activity();
            own.limits = Default::default();
        }
    }

    #[inline]
    fn find(&self, segment: &Segment) -> Option<(usize, usize)> {
        let within = |index: usize| Some((index, self.connections.get(index)?.side_of(segment)?));
        within(self.last_used).or_else(|| within(*self.latest.get(&(segment.ends, segment.place))?))
    }

    /// A connection whose answers come by another tunnel, as with a key or a mirror for each way.
    fn answered(&mut self, segment: &Segment) -> Option<usize> {
        let index = *self.answerable.get(&segment.ends)?.iter().rev().find(|&&index| {
            let Connection { directions: [first, second], places, .. } = &self.connections[index];
            places[0] != segment.place && second.counts.packets == 0 && first.is_acked_by(segment)
        })?;
        self.connections[index].places[1] = segment.place;
        self.latest.insert((segment.ends, segment.place), index);
        Some(index)
    }

    fn open(&mut self, segment: &Segment) -> usize {
        let Segment { ends, place, time, .. } = *segment;
        let (index, back) = (self.connections.len(), [ends[1], ends[0]]);
        self.latest.extend([((ends, place), index), ((back, place), index)]);
        let answerable = self.answerable.entry(back).or_default();
        if answerable.len() == MOST_AWAITING_AN_ANSWER {
            answerable.remove(0);
        }
        answerable.push(index);
        let (directions, start) = (Default::default(), self.recording.start_ns(ends[1].1));
        self.connections.push(Connection { ends, places: [place; 2], directions, time, start });
        index
    }

    #[allow(clippy::type_complexity)]
    pub fn finish(mut self, places: &Places) -> (Vec<Flow>, Vec<Loss>, Vec<(usize, Vec<Row>)>) {
        let (mut flows, mut losses, mut series) = (Vec::new(), Vec::new(), Vec::new());
        let mut occurrences = foldhash::HashMap::<([End; 2], Place), u64>::default();
        for (number, &(index, side)) in self.flows.iter().enumerate() {
            let connection = &mut self.connections[index];
            let ends = [connection.ends[side], connection.ends[1 - side]];
            let place = connection.places[side];
            let occurrence = occurrences.entry((ends, place)).or_default();
            *occurrence += 1;
            let upstream_ns =
                connection.directions[side].rtt.upstream_ns(&connection.directions[1 - side].rtt);
            let own = &mut connection.directions[side];
            let episodes = own.recovery.finish(number);
            flows.push(Flow::of(
                own,
                number,
                ends,
                places.name(place),
                *occurrence,
                upstream_ns,
                &episodes,
            ));
            losses.extend(episodes);
            series.push((number, own.gauge.take_rows()));
        }
        (flows, losses, series)
    }
}

impl Connection {
    #[inline]
    fn side_of(&self, segment: &Segment) -> Option<usize> {
        let [from, to] = &segment.ends;
        (0..2).find(|&side| {
            (&self.ends[side], &self.ends[1 - side], self.places[side]) == (from, to, segment.place)
        })
    }

    /// Whether the segment belongs to a later connection between the same ports.
    #[inline]
    fn is_superseded(&self, side: usize, segment: &Segment) -> bool {
        let (own, peer) = (&self.directions[side], &self.directions[1 - side]);
        let closed = own.fin.is_some() || own.was_reset || peer.was_reset;
        if !segment.syn() {
            return closed && !segment.rst() && own.is_foreign(segment);
        }
        let established = own.is_established || peer.is_established;
        if !own.is_placed {
            return established && !segment.acks();
        }
        let same_start = own.gauge.origin as u32 == segment.seq.wrapping_add(1);
        // A server may answer a repeated SYN with another number.
        if same_start {
            established && closed && !segment.acks()
        } else {
            established || !segment.acks()
        }
    }
}
