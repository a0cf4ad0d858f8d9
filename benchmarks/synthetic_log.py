"""Print a SYNTHETIC log of transfers for `labctl workload`. No network ever carried them.

    python benchmarks/synthetic_log.py [TRANSFERS] > synthetic.csv

Its shape is loosely the DisCom WAN's: most files near 50 MB, and most bytes in a few large ones.
"""

import argparse
import random
from datetime import datetime, timedelta

DAYS = 31
LARGE_SHARE = 0.04


def main(count: int) -> None:
    draw, first_day = random.Random(1), datetime(2004, 8, 1)
    jobs = [draw.randrange(DAYS) * 86400 + draw.gauss(13, 3) % 24 * 3600 for _ in range(70)]
    print("# Synthetic: made by benchmarks/synthetic_log.py\ntime,bytes,duration")
    for start_s in sorted(draw.choice(jobs) + draw.expovariate(1 / 2400) for _ in range(count)):
        typical = 4e9 if draw.random() < LARGE_SHARE else 40e6
        size = round(typical * draw.lognormvariate(0, 0.9))
        duration_s = (0.3 + size * 8 / 700e6) * draw.lognormvariate(0, 0.25)
        print(f"{first_day + timedelta(seconds=round(start_s))},{size},{duration_s:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("transfers", type=int, nargs="?", default=5000, help="default: 5000")
    main(parser.parse_args().transfers)
