"""labctl's own generator, whose program is in generator/: its commands and its output."""

from dataclasses import dataclass
from pathlib import Path

from labctl.errors import TrialError
from labctl.instruments import sample_sockets
from labctl.plan.flows import message_bytes
from labctl.plan.opening import handshake_gap_s
from labctl.plan.trial import Setup, Transfer, Trial
from labctl.spec.topology import Topology
from labctl.traffic import generator

PROGRAM = "python3"
FOLDER = Path(generator.__file__).parent
READY = "ready"

Facts = dict[str, str]


@dataclass(frozen=True)
class Output:
    samples: list[Facts]
    end: Facts


def launch(trial: Trial, topology: Topology, flow: Transfer, host: str) -> list[str]:
    """The command for `host`'s end of the flow."""
    setup = trial.setup
    sends, paths = host == flow.sender, [topology.paths[place] for place in flow.via]
    job = {
        "protocol": flow.protocol,
        "local": ",".join(path.hosts[host].address for path in paths),
        "peer": paths[0].hosts[flow.receiver if sends else flow.sender].address,
        "port": flow.port,
        "opens": trial.opens_s[flow.index],
        "gap": handshake_gap_s(setup.links[flow.via[0]]),
        "start": flow.start_s,
        "duration": setup.duration_s,
        "interval": setup.interval_s,
        "ticks": "-".join(map(str, _ticks(setup, flow))),
        "streams": flow.streams,
        "message": message_bytes(flow, setup.links[flow.via[0]]),
        "size": flow.size_bytes,
        "count": flow.count,
        "window": flow.grantable_window_bytes,
        "algorithm": flow.kernel_algorithm,
        "rates": flow.pace and f"{flow.pace.low_bps},{flow.pace.high_bps}",
        "period": flow.pace and flow.pace.period_s,
        "watch": 1 if setup.events else None,
    }
    words = (f"{key}={value}" for key, value in job.items() if value is not None)
    return [PROGRAM, "-BESm", FOLDER.name, "send" if sends else "receive", *words]


def read_output(file: Path) -> Output:
    """Raises TrialError if the generator did not reach its end."""
    text = file.read_text()
    lines = [line.split() for line in text.splitlines()]
    if len(lines) < 2 or lines[-1][:1] != ["end"] or not text.endswith("\n"):
        said = Path(f"{file}.err").read_text(errors="replace").removeprefix(READY).strip()
        raise TrialError(said.rpartition("\n")[2] or "its output is cut short")
    *samples, end = (dict(word.split("=", 1) for word in line[1:]) for line in lines)
    return Output(samples, end)


def _ticks(setup: Setup, flow: Transfer) -> tuple[int, int]:
    last = sample_sockets.tick_count(setup.duration_s, setup.interval_s)
    return min(int(flow.start_s / setup.interval_s + 1e-6) + 1, last), last
