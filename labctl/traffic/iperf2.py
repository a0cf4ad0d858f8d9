"""iperf 2."""

from pathlib import Path

from labctl.shell import command, option
from labctl.traffic.job import Job, server_file
from labctl.traffic.socket_tool import SocketTool

# Version 2.1 keeps -t in 32-bit microseconds, so a longer time can wrap to a short one. This one
# wraps to a negative time, which is ignored with a warning; the script's deadline then ends it.
_LONGEST_S, _NEVER_S = 2000, 200_000
_HARMLESS = ("set_itimer value invalid", "Waiting for server threads")
# -l: large reads and writes mean few system calls.
_COMMON: list[str | int] = ["-y", "C", "-l", 2**20]


class Iperf2(SocketTool):
    name = "iperf2"
    aliases = ("iperf",)
    program = "iperf"
    takes = ("algorithm", "window", "streams")
    longest_wait_s = 3000  # it refuses to wait an hour
    lab_s_per_s = 0.001
    linger_s = 0.5  # it drains its send buffer before it reports

    def server(self, job: Job) -> list[str | float]:
        window = option("-w", job.flow.grantable_window_bytes)
        listen = [self.program, *_family(job.target), "-s", "-B", job.target]
        # Without -C, it would drop a stream whose first packet is long in coming, and wait for the
        # start by the sender's clock. With -C and no -t, it would stop listening after 10 s.
        return [*listen, "-p", job.flow.port, *window, *_COMMON, "-C", "-t", _NEVER_S]

    def client(self, job: Job) -> str:
        flow = job.flow
        sending = command(
            *(self.program, *_family(job.target), "-c", job.target, "-B", job.source),
            *("-p", flow.port, "-P", flow.streams),
            *("-t", f"{job.seconds + job.margin_s:.2f}" if job.seconds < _LONGEST_S else _NEVER_S),
            *option("-w", flow.grantable_window_bytes),
            *option("-Z", flow.kernel_algorithm),
            *_COMMON,
        )
        return f'{sending} --txstart-time "${{moment:?}}"'

    def stop(self, job: Job) -> str:
        # At once when it has reported each stream, since it would linger for a second.
        return command("stop", server_file(job.flow), job.flow.streams)

    def own_rate(self, server_output: Path, streams: int, waited_s: float = 0) -> float | None:
        """As in its [SUM] line, which it often omits: all bytes, over the longest stream's time."""
        rows = [line.split(",") for line in server_output.read_text().splitlines()]
        totals = [
            (int(row[7]) * 8, int(row[8]))
            for row in rows
            if len(row) == 9 and row[5] != "-1" and row[7].isdecimal() and row[8].isdecimal()
        ]
        longest_s = max((bits / rate for bits, rate in totals if rate), default=0) - waited_s
        if len(totals) != streams or longest_s <= 0:
            return None
        return sum(bits for bits, _ in totals) / longest_s

    def complaint(self, output: Path) -> str:
        lines = Path(f"{output}.err").read_text(errors="replace").splitlines()
        return "; ".join(
            dict.fromkeys(line for line in lines if line and not line.startswith(_HARMLESS))
        )


def _family(address: str) -> list[str]:
    return ["-V"] if ":" in address else []


PARTS = [Iperf2()]
