//! Any bytes, as a file: no panic, no overflow, and every packet is accounted for.
#![no_main]

use labctl_native::{analyse, Recording};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let recording = Recording { buckets: Some(2), ..Recording::default() };
    if let Ok(found) = analyse([Ok(data)], &recording, || true) {
        let summary = found.summary;
        let skipped: u64 = summary.skipped.values().sum();
        assert_eq!(summary.packets, summary.tcp_packets + summary.sctp_packets + skipped);
        for flow in summary.flows {
            assert!(flow.unique_bytes <= flow.payload_bytes);
            assert!(flow.max_sack_adjusted_bytes <= flow.max_outstanding_bytes);
        }
    }
});
