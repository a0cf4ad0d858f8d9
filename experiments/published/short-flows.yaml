source: Pete Heist, ccafct (github.com/heistp/ccafct), the sample output in its README
notes:
  - Each figure is one run of 900 flows, whose draws alone move a geometric mean by some percent.
  - >-
    ccafct times an HTTP download on a new connection, from before its handshake to its last byte.
    labctl times an upload until it is confirmed, which takes as many round trips.
  - >-
    ccafct's downloads share Go's pool of connections, which hands one that has just finished to a
    download that is still connecting. That favours long round trips, where its times are as low as
    slow start allows on an empty link. labctl's flows always connect anew.
  - >-
    ccafct's hosts are network namespaces with offloads on. Its htb counts 1,514 bytes a packet
    where labctl counts 1,538, so its link is 1.6% faster. Only its rival has ECN.
setup:
  testbed: network namespaces, with htb and netem
  kernel: not given; it has TCP Prague
  path: {rate: 50Mbit}
tables:
  - name: Completion time, geometric mean
    metric: completion_geomean_s
    flow: 0
    unit: ms
    across: &rtts {rtt: [10ms, 20ms, 40ms, 80ms, 160ms]}
    cells:
      - {at: {rival: none}, values: [176.2, 243.0, 369.2, 599.9, 976.6]}
      - {at: {rival: cubic}, values: [339.3, 376.6, 475.7, 906.7, 1127.7]}
  - name: Harm
    measured: (with the rival - alone) / with the rival, of the geometric mean
    metric: harm_completion
    flow: 0
    across: *rtts
    cells:
      - {at: {rival: cubic}, values: [0.481, 0.355, 0.224, 0.338, 0.134]}
  - name: Completion time, median
    metric: completion_p50_s
    flow: 0
    unit: ms
    across: *rtts
    cells:
      - {at: {rival: none}, values: [154.3, 211.5, 317.8, 554.5, 976.4]}
      - {at: {rival: cubic}, values: [314.9, 351.7, 423.9, 846.9, 1043.2]}
  - name: Completion time, 95th percentile
    metric: completion_p95_s
    flow: 0
    unit: ms
    across: *rtts
    cells:
      - {at: {rival: none}, values: [1061.3, 1155.3, 1634.7, 2135.6, 3465.1]}
      - {at: {rival: cubic}, values: [2002.7, 1986.0, 2179.9, 3709.4, 4207.8]}
