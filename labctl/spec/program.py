"""A file in programs/, which makes any pair of commands a traffic tool."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from labctl.spec import document
from labctl.spec.document import Origin, Table
from labctl.spec.fields import LOWER_CASE, Duration, Name, matching, short_form, within
from labctl.spec.validation import Model, origin_of, suggest, validate

PLACEHOLDERS = (
    *("address", "algorithm", "client_address", "host", "ip", "payload", "port", "qlog"),
    *("rate", "seconds", "size", "streams"),
)
# ${name} is the shell's.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_][\w-]*)\}")
_MOST_COMMAND_BYTES = 20_000


def _command(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; give the command")
    if "\0" in text or len(text.encode(errors="replace")) > _MOST_COMMAND_BYTES:
        raise ValueError(
            f"write plain text, within the limit of {_MOST_COMMAND_BYTES:,} bytes; "
            "a long script can go in the program's folder"
        )
    if "\u00a0" in text:
        raise ValueError("has no-break spaces, as pasted text often does; type them as plain ones")
    for name in _PLACEHOLDER.findall(text):
        if name not in PLACEHOLDERS:
            raise ValueError(
                f"there is no placeholder {{{name}}}; {suggest(name, PLACEHOLDERS)}. "
                f"For the braces themselves, write {{ {name} }}"
            )
    return text.strip()


def _pattern(text: str) -> str:
    try:
        groups = re.compile(text).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}; correct it") from None
    if groups != 1:
        raise ValueError("put one pair of brackets around the number, as in 'got ([0-9]+) bytes'")
    return text


Command = Annotated[str, AfterValidator(_command)]
Executable = Annotated[
    str, matching(r"[\w/][\w./+-]{0,200}", "a command's name, or its absolute path")
]
# To apt, a name that ends in '-' means that the package is to be removed.
PackageName = Annotated[
    str, matching(r"[A-Za-z0-9]([A-Za-z0-9._+-]{0,100}[A-Za-z0-9+])?", "one package's name")
]


class Package(Model):
    """None where that family of distributions has none."""

    apt: PackageName | None = None
    """The package that has the command on Debian and Ubuntu."""
    dnf: PackageName | None = None
    """The package that has the command on RHEL and its relatives."""


class Program(Model):
    description: str = ""
    """One line about the program, which `labctl list` shows."""
    protocol: Annotated[Literal["tcp", "udp", "quic"], LOWER_CASE] = "tcp"
    """The protocol that the program sends. A flow that names the program need not repeat it."""
    needs: dict[
        Executable,
        Annotated[Package, short_form(lambda name: {"apt": name, "dnf": name} if name else {})],
    ] = {}
    """The commands that both hosts must have, each with its package, as in `{socat: socat}`. Leave
    the package empty for a command that you install yourself."""
    algorithms: Annotated[list[Name], short_form(lambda name: [name])] = []
    """The program's own congestion controls, with the default first. A TCP program has none,
    because it uses those of the kernel."""
    server: Command
    """The Bash command of the server. labctl starts it before the trial, and it must listen on
    `{port}` within 30 s."""
    client: Command
    """The Bash command of the client, which connects to `{port}`. labctl starts it at the flow's
    `start`."""
    sender: Annotated[Literal["client", "server"], LOWER_CASE] = "client"
    """Which of the two commands sends the data. That command runs on the flow's `from` host."""
    count: Annotated[Literal["socket", "output", "total", "wire"], LOWER_CASE] | None = None
    """How labctl counts the bytes for goodput: at the receiving socket, in what the receiver
    prints, by the pattern in `total`, or on the wire. By default `socket` for TCP, `wire` for UDP
    and `total` for QUIC."""
    total: Annotated[str, Field(max_length=1000), AfterValidator(_pattern)] | None = None
    """A regular expression that finds the number of bytes received in the program's output, as in
    `received ([0-9]+) bytes`."""
    qlog_rtt_unit: Literal["ms", "s"] = "ms"
    """The unit of the round-trip times in the program's qlog. The standard says milliseconds, but
    some stacks write seconds."""
    longest_pause: Annotated[Duration, within("0.1s", "24h")] | None = None
    """How long the program may deliver nothing at the end of the flow before labctl decides that it
    hangs. By default 2 s, or half of a shorter flow, and at least ten round trips."""

    @property
    def counted_by(self) -> str:
        return self.count or {"tcp": "socket", "udp": "wire", "quic": "total"}[self.protocol]

    @property
    def placeholders(self) -> set[str]:
        return set(_PLACEHOLDER.findall(f"{self.server}\n{self.client}"))

    @property
    def writes_qlog(self) -> bool:
        """Whether its sender does."""
        return "qlog" in _PLACEHOLDER.findall(getattr(self, self.sender))


def filled(command: str, values: Mapping[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), command)


def parse_program(content: bytes, source: str) -> Program:
    origin = Origin(source, 1)
    table = document.parse(content, origin)
    if not isinstance(table, Table):
        raise origin.error("expected lines of the form 'key: value', with 'server' and 'client'")
    program = validate(Program, table)
    for key, is_wrong, problem in _contradictions(program):
        if is_wrong:
            raise origin_of(table, [key]).error(problem)
    return program


def _contradictions(program: Program) -> list[tuple[str, object, str]]:
    is_tcp, count, used = program.protocol == "tcp", program.counted_by, program.placeholders
    return [
        *(
            (
                key,
                "{port}" not in getattr(program, key),
                "add {port}, since labctl gives each flow its port and counts its packets by that",
            )
            for key in ("server", "client")
        ),
        (
            "count",
            count == "socket" and not is_tcp,
            "only TCP's sockets count bytes; write 'output' or 'total'",
        ),
        (
            "count",
            count == "wire" and program.protocol != "udp",
            "the wire also carries what is sent twice, which is not goodput; write "
            f"'{'socket' if is_tcp else 'output'}' or 'total'",
        ),
        (
            "count" if program.count else "protocol",
            count == "total" and not program.total,
            "say how its bytes are counted: add 'total' with a pattern that finds them in what it "
            "prints, or write 'count: output' if the receiver prints the data",
        ),
        (
            "total",
            count == "output" and program.total,
            "with 'count: output', the data that it prints is its own figure; remove this",
        ),
        (
            "algorithms",
            program.algorithms and is_tcp,
            "TCP's algorithms are the kernel's; remove this, and pass {algorithm} to the sender",
        ),
        (
            "algorithms",
            program.algorithms[1:] and "algorithm" not in used,
            "no command is told which to use; add {algorithm} to the sender's",
        ),
        (
            program.sender,
            "algorithm" in used and not is_tcp and not program.algorithms,
            "list what {algorithm} may be, as in 'algorithms: [cubic, bbr]'",
        ),
        (
            program.sender,
            "rate" in used and program.protocol != "udp",
            "{rate} is for 'protocol: udp'; write the rate itself here",
        ),
    ]
