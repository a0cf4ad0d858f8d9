"""All that a plug-in imports. docs/extending.md says what it may use of each."""

from labctl.errors import TrialError
from labctl.measure.measurement import Measurement
from labctl.measure.timeline import Timeline
from labctl.parts.check import Check, Fault
from labctl.parts.emulator import Emulator
from labctl.parts.metric import Metric
from labctl.parts.queue import Queue
from labctl.shell import command
from labctl.traffic.job import Job
from labctl.traffic.socket_tool import SocketTool

__all__ = [
    "Check",
    "Emulator",
    "Fault",
    "Job",
    "Measurement",
    "Metric",
    "Queue",
    "SocketTool",
    "Timeline",
    "TrialError",
    "command",
]
