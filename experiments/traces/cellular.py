"""Writes cellular.csv: a minute of a mobile link that was never measured."""

import math
import random
from pathlib import Path

HEADING = """\
# Synthetic, from cellular.py. The rate's logarithm wanders about 12 Mbit/s with a memory of 2 s.
# Twice, nothing passes for 0.3 s, as in a handover.
time_s,rate_mbit
"""
STEP_S, MEMORY_S, MEDIAN_MBIT, SPREAD = 0.1, 2.0, 12.0, 0.6
HANDOVERS = {*range(200, 203), *range(450, 453)}

draw, level, rows = random.Random(1), 0.0, []
kept = math.exp(-STEP_S / MEMORY_S)
for step in range(600):
    level = kept * level + draw.gauss(0, SPREAD * math.sqrt(1 - kept**2))
    rate = 0 if step in HANDOVERS else MEDIAN_MBIT * math.exp(level)
    rows.append(f"{step * STEP_S:.1f},{rate:.1f}\n")
Path(__file__).with_suffix(".csv").write_text(HEADING + "".join(rows))
