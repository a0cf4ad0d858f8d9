//! A direction's figures. docs/captures.md defines them.

use super::direction::Direction;
use super::limits::Limit;
use super::{End, Loss};
use crate::gauge::seconds;

#[cfg_attr(feature = "python", derive(pyo3::IntoPyObject))]
#[derive(Debug, PartialEq)]
pub struct Flow {
    pub flow: usize,
    pub src: String,
    pub sport: u16,
    pub dst: String,
    pub dport: u16,
    pub tunnel: Option<String>,
    pub occurrence: u64,
    pub start_s: f64,
    pub end_s: f64,
    pub handshake: bool,
    pub packets: u64,
    pub data_packets: u64,
    pub payload_bytes: i64,
    pub unique_bytes: i64,
    pub acked_bytes: Option<i64>,
    pub missing_bytes: i64,
    pub segment_bytes: Option<i64>,
    pub active_s: f64,
    pub throughput_bps: Option<f64>,
    pub retransmitted_packets: u64,
    pub retransmitted_bytes: i64,
    pub upstream_retransmissions: u64,
    pub needless_retransmissions: Option<u64>,
    pub reordered_packets: u64,
    pub duplicate_packets: u64,
    pub offloaded_packets: u64,
    pub cut_sack_packets: u64,
    pub keep_alives: u64,
    pub loss_episodes: Option<usize>,
    pub timeouts: Option<usize>,
    pub needless_episodes: Option<usize>,
    pub max_outstanding_bytes: Option<i64>,
    pub average_outstanding_bytes: Option<f64>,
    pub weighted_average_outstanding_bytes: Option<f64>,
    pub max_sack_adjusted_bytes: Option<i64>,
    pub max_window_bytes: Option<i64>,
    pub zero_windows: u64,
    pub rtt_samples: u64,
    pub min_rtt_s: Option<f64>,
    pub mean_rtt_s: Option<f64>,
    pub max_rtt_s: Option<f64>,
    pub upstream_rtt_s: Option<f64>,
    pub receive_window_limited: Option<f64>,
    pub congestion_window_limited: Option<f64>,
    pub recovery_limited: Option<f64>,
    pub sender_limited: Option<f64>,
    pub ecn_capable_packets: u64,
    pub ecn_marked_packets: u64,
    pub ecn_echoes: Option<u64>,
    pub ecn_reductions: Option<u64>,
}

impl Flow {
    pub(super) fn of(
        own: &mut Direction,
        flow: usize,
        [source, destination]: [End; 2],
        tunnel: Option<String>,
        occurrence: u64,
        upstream_ns: Option<i64>,
        episodes: &[Loss],
    ) -> Self {
        let (unique_bytes, segment_bytes) =
            (own.captured.total() + own.counts.reset_bytes, own.segment_bytes());
        let (is_sized, sees_losses) =
            (own.knows_segment_bytes(), own.gauge.has_acks || own.counts.data_packets == 0);
        let (needless, losses): (Vec<&Loss>, _) = episodes.iter().partition(|loss| loss.needless);
        let missing_bytes = missing_bytes(own);
        let (counts, gauge, rtt) = (&own.counts, &own.gauge, &own.rtt);
        let (outstanding, active_s) = (gauge.figures(), seconds(gauge.active_ns()));
        let acked_bytes = gauge.has_acks.then(|| gauge.acked_bytes());
        let spent_ns = own.limits.spent_ns;
        let total_ns = Some(spent_ns.iter().sum::<i64>()).filter(|&ns| ns > 0 && gauge.has_acks);
        let share = |limit: Limit| total_ns.map(|all| spent_ns[limit as usize] as f64 / all as f64);
        Self {
            flow,
            src: source.0.to_string(),
            sport: source.1,
            dst: destination.0.to_string(),
            dport: destination.1,
            tunnel,
            occurrence,
            start_s: seconds(own.times.0),
            end_s: seconds(own.times.1),
            handshake: own.syn.is_some(),
            packets: counts.packets,
            data_packets: counts.data_packets,
            payload_bytes: counts.payload_bytes,
            unique_bytes,
            acked_bytes,
            missing_bytes,
            segment_bytes: (unique_bytes > 0 && is_sized).then_some(segment_bytes),
            active_s,
            throughput_bps: (active_s > 0.0)
                .then(|| acked_bytes.unwrap_or(unique_bytes) as f64 * 8.0 / active_s),
            retransmitted_packets: counts.retransmitted_packets,
            retransmitted_bytes: counts.retransmitted_bytes,
            upstream_retransmissions: counts.upstream_retransmissions,
            needless_retransmissions: sees_losses.then_some(counts.needless_retransmissions),
            reordered_packets: counts.reordered_packets,
            duplicate_packets: own.copies.count,
            offloaded_packets: counts.offloaded_packets,
            cut_sack_packets: counts.cut_sack_packets,
            keep_alives: counts.keep_alives,
            loss_episodes: sees_losses.then_some(losses.len()),
            timeouts: sees_losses.then(|| losses.iter().filter(|loss| loss.is_timeout()).count()),
            needless_episodes: sees_losses.then_some(needless.len()),
            max_outstanding_bytes: outstanding.max_bytes,
            average_outstanding_bytes: outstanding.average_bytes,
            weighted_average_outstanding_bytes: outstanding.weighted_average_bytes,
            max_sack_adjusted_bytes: outstanding.max_sack_adjusted_bytes,
            max_window_bytes: own.max_window.filter(|_| !own.scale_unknown),
            zero_windows: counts.zero_windows,
            rtt_samples: rtt.samples,
            min_rtt_s: rtt.range_ns.map(|(least, _)| seconds(least)),
            mean_rtt_s: rtt.range_ns.map(|_| rtt.sum_ns / 1e9 / rtt.samples as f64),
            max_rtt_s: rtt.range_ns.map(|(_, most)| seconds(most)),
            upstream_rtt_s: upstream_ns.map(seconds),
            receive_window_limited: share(Limit::ReceiveWindow).filter(|_| !own.scale_unknown),
            congestion_window_limited: share(Limit::CongestionWindow)
                .filter(|_| !own.scale_unknown),
            recovery_limited: share(Limit::Recovery),
            sender_limited: share(Limit::Sender).filter(|_| is_sized),
            ecn_capable_packets: counts.ecn_capable_packets,
            ecn_marked_packets: counts.ecn_marked_packets,
            ecn_echoes: (sees_losses && !own.has_accurate_ecn).then_some(gauge.echoed_marks),
            ecn_reductions: (!own.has_accurate_ecn).then_some(counts.ecn_reductions),
        }
    }
}

/// Bytes that the receiver acknowledged and the capture lacks. It uses up `captured`.
fn missing_bytes(own: &mut Direction) -> i64 {
    let acked = own.gauge.acked;
    let origin = match (own.syn, own.whole_from, own.captured.total()) {
        (Some(_), ..) => own.gauge.origin,
        (None, _, 0) => own.gauge.origin + 1, // a keep-alive's number is one too low
        (None, from, _) => from.unwrap_or(own.gauge.sent),
    };
    // One beyond the data is the FIN, whether or not that was captured.
    let is_fin = acked == own.gauge.sent + 1;
    let end = own.fin.map_or(acked - i64::from(is_fin), |fin| fin.min(acked));
    own.captured.remove_below(origin);
    (end - origin - own.captured.remove_below(end)).max(0)
}
