description: QUIC, as one HTTP/3 download between ngtcp2's example programs
protocol: quic
needs:
  gtlsserver: {apt: ngtcp2-server}
  gtlsclient: {apt: ngtcp2-client}
  openssl: openssl
algorithms: [cubic, reno, bbr, bbr2]
sender: server
count: output
# Ed25519's keys and signatures have one length, so every handshake has the same packets.
server: |
  openssl req -x509 -newkey ed25519 -nodes -subj /CN=lab -set_serial 1 \
    -keyout key.pem -out certificate.pem 2>openssl.log || { cat openssl.log; exit 1; }
  exec gtlsserver --quiet --cc={algorithm} --qlog-dir={qlog} --max-dyn-length=1000000G \
    --no-pmtud --max-udp-payload-size={payload} --timeout=24h --handshake-timeout=24h \
    {address} {port} key.pem certificate.pem
# The windows are so large that congestion control, and not flow control, sets the rate.
client: |
  ln -s /dev/fd/1 {size}
  exec gtlsclient --quiet --exit-on-all-streams-close --download=. --no-pmtud \
    --max-data=1G --max-stream-data-bidi-local=1G --max-window=0 --max-stream-window=0 \
    --timeout=24h --handshake-timeout=24h {address} {port} https://lab/{size}
