"""What a host cannot do of a run's tuning, found by a rehearsal that changes nothing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from labctl.bundle import hardware
from labctl.plan.lacking import compared_in_vain
from labctl.remote.host import Remote
from labctl.shell import command, set_offloads
from labctl.spec.tuning import Tuning

# These take the place of a trial's functions that change or write anything.
_REHEARSAL = r"""
skip() { echo "lacks $key${part:+.${part/-/_}} $*"; }
fail() { echo "refuses $key $*" && exit; }
may_change() { return 1; }
choose_program_cpus() {
  local cpus
  command -v taskset >/dev/null || fail "program_cpus needs taskset; install util-linux"
  choose_cpus "the programs' CPUs" "$@"
}
set_offloads() {
  local features=$(ethtool -k "$1") device=$1
  shift
  while [ $# -gt 0 ]; do
    [[ $features != *$'\n'"$2: $([ "$3" = on ] && echo off || echo on) [fixed]"* ]] ||
      echo "refuses $key $device cannot turn $1 $3; remove it from 'offloads'"
    shift 3
  done
}
need_qdisc() {
  ! zgrep -qsx "# CONFIG_NET_SCH_${1^^} is not set" /proc/config.gz "/boot/config-$(uname -r)" ||
    fail "its kernel has no $1; remove '$key', or boot one with CONFIG_NET_SCH_${1^^}"
}
"""


class Shortfall(NamedTuple):
    text: str
    """Without the host's name."""
    stops_the_run: bool
    """False where trials can go on without the setting, and say so in their notes."""


def tuning_findings(
    remote: Remote, interface: str, tunings: Iterable[Tuning], ipv6: bool = False
) -> Iterator[Shortfall]:
    """Each once. `interface` is a name, not a MAC address. It takes one request at most."""
    tunings = list(tunings)
    steps = dict.fromkeys(step for each in tunings for step in _steps(each, interface, ipv6))
    if not steps:
        return
    script = "".join(library.read_text() for library in hardware.LIBRARIES) + _REHEARSAL
    script += "".join(f"(key={key}; {line})\n" for key, line in steps)
    # Without the tools, which is a fault of its own, every setting would seem to be lacking.
    answer = remote.ask(f"hash ethtool ip 2>/dev/null || exit 0\n{script}true")
    said = [line.split(" ", 2) for line in dict.fromkeys(answer.splitlines())]
    lacking = [words[1:] for words in said if words[0] == "lacks"]
    in_vain = compared_in_vain(tunings, {key for key, _ in lacking})
    for key, text in lacking:
        if key in in_vain:
            yield Shortfall(f"cannot set {text}, which the cells compare; give one value", True)
        else:
            yield Shortfall(f"cannot set {text}; trials go on without that", False)
    yield from (Shortfall(words[2], True) for words in said if words[0] == "refuses")


def _steps(tuning: Tuning, interface: str, ipv6: bool) -> Iterator[tuple[str, str]]:
    yield from hardware.of_link(tuning, interface, ipv6).items()
    yield from hardware.of_interrupts(tuning, interface).items()
    yield from hardware.of_host(tuning, interface).items()
    if tuning.offloads:
        yield "offloads", set_offloads(interface, tuning.offloads)
    if tuning.queue:
        yield "qdisc" if tuning.qdisc else "pacing", command("need_qdisc", tuning.queue)
