"""The logs that iperf 1.7, 2 and 3 write: each format is read to `Recording`s, then judged."""
