"""The errors that reach a user as a message, never as a traceback."""


class LabctlError(Exception):
    """The work was started, and failed."""

    exit_code = 1


class InputError(LabctlError):
    """A file or an argument is wrong; nothing was touched."""

    exit_code = 2


class TrialError(ValueError):
    """A trial gave no figures. The message is its `reason`."""


class CancelledError(Exception):
    """The trial was cut short on request, and is not to be kept."""


def last_line(output: str) -> str:
    """Where a program usually says what went wrong."""
    return output.strip().rpartition("\n")[2]
