"""`tool: socat` sends zeros through one TCP connection of socat's."""

from labctl.extend import Job, SocketTool, command

BLOCK_BYTES = 65536
TCP_CONGESTION = "6:13"  # the socket option's level and number


class Socat(SocketTool):
    name = program = "socat"
    version_option = "-V"
    takes = ("algorithm", "window")  # so labctl refuses `streams`, `size` and `message`

    def server(self, job: Job) -> list[str | float]:
        listen = f"{family(job)}-LISTEN:{job.flow.port},bind={host(job.target)},reuseaddr"
        if job.flow.window_bytes:
            listen += f",rcvbuf={job.flow.window_bytes}"
        return ["socat", "-u", "-b", BLOCK_BYTES, listen, "OPEN:/dev/null"]

    def client(self, job: Job) -> str:
        connect = f"{family(job)}:{host(job.target)}:{job.flow.port},bind={host(job.source)}"
        if job.flow.window_bytes:
            connect += f",sndbuf={job.flow.window_bytes}"
        if job.flow.kernel_algorithm:
            connect += f",setsockopt-string={TCP_CONGESTION}:{job.flow.kernel_algorithm}"
        socat = command("socat", "-u", "-b", BLOCK_BYTES, "STDIN", connect)
        # It connects at once, and has nothing to send until the flow's start.
        return job.script(f"(await_start; cat /dev/zero) | {socat}")


def family(job: Job) -> str:
    return "TCP6" if ":" in job.target else "TCP4"


def host(address: str) -> str:
    return f"[{address}]" if ":" in address else address


PARTS = [Socat()]
