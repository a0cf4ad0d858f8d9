# Build it first, in the folder examples:
#   cargo build --release --manifest-path quinn-perf/Cargo.toml
#   install -D quinn-perf/target/release/quinn-perf programs/quinn/quinn-perf
description: QUIC, as one stream of quinn's
protocol: quic
needs: {openssl: openssl}
algorithms: [cubic, reno, bbr]
server: |
  openssl req -x509 -newkey ed25519 -nodes -subj /CN=lab -keyout key.pem -out certificate.pem
  exec ./quinn-perf receive {host}:{port} key.pem certificate.pem
client: ./quinn-perf send {host}:{port} {algorithm} {size} {payload} {qlog}/sender.sqlog
qlog_rtt_unit: s
total: received ([0-9]+) bytes
