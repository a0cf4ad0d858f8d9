source: P. Heist, L4S tests, scenario 1, measured in 2020 (github.com/heistp/l4s-tests, BSD-2-Clause)
notes:
  - Each figure is of one run, over its last minute. The shares are worked out from the goodputs.
setup:
  testbed: network namespaces, with htb and netem
  duration: 180s
tables:
  - name: Share of the distant flow
    metric: share
    flow: 0
    across: {rtts: [10-10, 20-10, 20-20, 80-20, 80-80, 160-10]}
    cells:
      - {at: {queue: pfifo}, values: [0.468, 0.398, 0.494, 0.470, 0.509, 0.363]}
      - {at: {queue: fq_codel}, values: [0.499, 0.496, 0.500, 0.475, 0.495, 0.457]}
  - name: Goodput of the distant flow
    metric: steady_goodput_bps
    flow: 0
    unit: Mbit/s
    across: {rtts: [10-10, 20-10, 20-20, 80-20, 80-80, 160-10]}
    cells:
      - {at: {queue: pfifo}, values: [22.22, 18.89, 23.46, 22.32, 24.14, 17.22]}
      - {at: {queue: fq_codel}, values: [23.46, 23.30, 23.58, 22.24, 22.91, 21.32]}
  - name: Goodput of the near flow
    metric: steady_goodput_bps
    flow: 1
    unit: Mbit/s
    across: {rtts: [10-10, 20-10, 20-20, 80-20, 80-80, 160-10]}
    cells:
      - {at: {queue: pfifo}, values: [25.26, 28.60, 24.07, 25.14, 23.27, 30.27]}
      - {at: {queue: fq_codel}, values: [23.56, 23.72, 23.59, 24.54, 23.35, 25.36]}
