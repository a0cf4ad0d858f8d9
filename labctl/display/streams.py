"""Printing must never stop the work: a reader may leave, and a log's disk may fill."""

import os
from typing import IO


def discard(stream: IO[str]) -> None:
    """From now on, what is written to it goes nowhere; so does what waits in its buffer."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)
