"""What the supervisor is asked to do, as its command line says."""

import math


class Order:
    def __init__(self, words: "list[str]") -> None:
        given = dict(word.split("=", 1) for word in words)
        self.name = given["name"]
        """Of its raw files."""
        self.command, self.files = given["command"], given.get("files")
        self.role, self.count = given["role"], given["count"]
        self.is_server, self.sends = self.role == "server", given["end"] == "sender"
        self.is_tcp, self.is_ipv6 = given["transport"] == "tcp", given["ip"] == "6"
        self.port, self.interface = int(given["port"]), given["interface"]
        self.mtu, self.rate_bps = int(given["mtu"]), int(given["rate"])
        self.start_s, self.end_s = float(given["start"]), float(given["stop"])
        self.interval_s, self.linger_s = float(given["interval"]), float(given["linger"])
        self.size = int(given.get("size", 0))
        self.counts_output = self.count == "output" and not self.sends
        self.total, self.follows_qlog = given.get("total"), "qlog" in given
        self.qlog_rtt_unit_s = 1 if given.get("qlog") == "s" else 0.001
        self.longest_pause_s = float(given["pause"]) if "pause" in given else None

    @property
    def facts(self) -> "dict[str, object]":
        """What it takes to read the samples, which so need no other file."""
        return {
            "role": self.role,
            "count": self.count,
            "has_total": bool(self.total),
            "has_qlog": self.follows_qlog,
            "longest_pause_s": self.longest_pause_s,
        }

    @property
    def ticks_s(self) -> "list[float]":
        """When to sample: at the trial's own ticks, and at the flow's end."""
        first = int(self.start_s / self.interval_s + 1e-6) + 1
        last = math.ceil(self.end_s / self.interval_s - 1e-6)
        return [tick * self.interval_s for tick in range(first, last)] + [self.end_s]
