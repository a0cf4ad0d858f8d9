"""The keys of an experiment file, with every `$axis` already replaced."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from labctl.parts.check import Check
from labctl.spec.event import EventSettings
from labctl.spec.fields import (
    LOWER_CASE,
    TEXT_OR_NUMBER,
    Delay,
    Duration,
    Form,
    HostName,
    Name,
    PathLabel,
    QueueLength,
    Share,
    matching,
    short_form,
    within,
)
from labctl.spec.flow import FlowSettings
from labctl.spec.part_names import NameOf
from labctl.spec.path import WrittenPath
from labctl.spec.tuning import Tuning
from labctl.spec.validation import Model

MAX_FLOWS = 64
MAX_PATHS = 4
MAX_EVENTS = 200
MAX_EXPECTATIONS = 100
MAX_SEED = 2**63 - 1

Side = Literal["near", "far"]

_PING_WORDS = {"true": "0.2s", "yes": "0.2s", "on": "0.2s", "false": None, "no": None, "off": None}
TYPICAL_STALLS = "1.4ms"
"""Those of virtual machines on the FABRIC testbed, as benchmarks/fit_stalls.py fits them."""
STALL_WORDS = dict.fromkeys(("typical", "true", "yes", "on"), TYPICAL_STALLS)
STALL_WORDS |= dict.fromkeys(("none", "false", "no", "off"), "0ms")


def _stall_length(seconds: float) -> float:
    if seconds and not 50e-6 <= seconds <= 20e-3:
        raise ValueError("out of range; write none, typical, or a time from 0.05ms to 20ms")
    return seconds


class HostSettings(Model):
    kernel: Name | None = None
    """The name of a recipe in `kernels/`. The host must run the kernel that this recipe builds."""
    txqueuelen: QueueLength | None = None
    """The length of this host's transmit queue, in packets. It replaces the value in the tuning
    profile."""
    extra_rtt: Delay | None = None
    """Extra round-trip time for every flow that this host sends or receives. It is added to the
    `rtt` of the path."""
    side: Annotated[Side, LOWER_CASE] | None = None
    """The side of the path that this host is on. You need it only where the flows and the inventory
    leave that open."""


class Repeat(Model):
    min: int = Field(ge=1)
    """The fewest repetitions of each cell."""
    max: int = Field(ge=1)
    """The most repetitions of each cell."""
    precision: Share | None = None
    """When to stop. With `2%`, labctl repeats a cell until the 95% Student interval of its mean
    goodput is within ±2% of the mean. Required if `max` is above `min`."""

    @model_validator(mode="after")
    def _can_be_followed(self) -> "Repeat":
        if self.max < self.min:
            raise ValueError("'max' is below 'min'; raise it")
        if self.max > self.min and not self.precision:
            raise ValueError("say when to stop, as in {min: 5, max: 30, precision: 2%}")
        return self


class Settings(Model):
    duration: Annotated[Duration, within("0.1s", "12h")]
    """How long labctl measures the traffic in each trial. For a flow with a `size`, this is the
    deadline."""
    path: WrittenPath
    """What must be true of the network between the senders and the receivers. You can also give the
    name of a path in the inventory. Write either `path` or `paths`."""
    paths: dict[PathLabel, WrittenPath] = Field({}, max_length=MAX_PATHS)
    """Several paths instead of one `path`, each under a label of your choice. A flow picks a path
    with `via`, and an event with `path`."""
    flows: list[FlowSettings] = Field(min_length=1, max_length=MAX_FLOWS)
    """The traffic. Each entry says which host sends to which, and how."""
    events: list[EventSettings] = Field([], max_length=MAX_EVENTS)
    """Things that happen at set times in a trial: a change of the path, or a forced packet drop."""
    ip: Annotated[
        Literal["4", "6"],
        short_form(lambda version: version.lower().removeprefix("ip").lstrip("v")),
    ] = "4"
    """The version of IP that the flows use."""
    ping: Annotated[
        Annotated[Duration, within("10ms", "1min")] | None,
        short_form(lambda word: _PING_WORDS.get(word.lower(), word)),
        Form("`true`, `false` or time"),
    ] = None
    """How often each sender pings its receivers, from the start of the trial. By default it does
    not. `true` means `200ms`, the shortest gap that an old `ping` allows without root."""
    small_queues: bool = True
    """`false` takes TCP Small Queues away, so that TCP can overfill the sender's own queue as it
    could before Linux 3.6."""
    stalls: Annotated[
        Delay,
        AfterValidator(_stall_length),
        short_form(lambda word: STALL_WORDS.get(word.lower(), word)),
        Form("`none`, `typical` or time, 0.05ms to 20ms", has_range=True),
    ] = 0.0
    """For the virtual lab only. Once a second, each sender stalls for this long or longer and then
    sends a burst, as real hosts do. `0s` is the same as `none`."""
    coalesce: bool = False
    """For the virtual lab only. `true` lets it carry packets of the size that TCP segmentation
    offload (TSO) makes. Use it for links of 10 Gbit/s and more."""
    linux: Annotated[str, TEXT_OR_NUMBER] | None = None
    """The release of Linux to run: a series such as `6.12`, or the path of a source tarball or
    tree. By default the testbed keeps its own release."""
    tuning: Annotated[Tuning, Form("name, file or mapping")] = Tuning()
    """The settings that senders and receivers get for each trial. Give the name or the file of a
    tuning profile, or write its keys here. By default the hosts stay as they are."""
    hosts: dict[HostName, HostSettings] = {}
    """Settings for single hosts, each under the name of its host."""
    repeat: Annotated[
        Repeat, short_form(lambda n: {"min": n, "max": n}), Form("whole number or mapping")
    ] = Repeat(min=1, max=1)
    """How many trials each cell gets; by default 1. Write `{min: 5, max: 30, precision: 2%}` to
    repeat until the mean is precise enough."""
    capture: Annotated[Literal["none", "first", "all"], LOWER_CASE] = "none"
    """Which repetitions of each cell get a packet capture. tcpdump records the headers at each
    sender of TCP or SCTP."""
    interval: Annotated[Duration, within("10ms", "1h")] = 1.0
    """How often labctl samples the counters of the sockets."""
    warmup: Duration = 0.0
    """How much of each flow's start is left out of stability, shares, fairness, TCP's RTT under
    load, percentiles and `steady_goodput_bps`. `goodput_bps` and `ping_rtt_s` still include it."""
    waive: Annotated[list[Annotated[str, NameOf(Check)]], short_form(lambda name: [name])] = []
    """The checks that may fail without making a trial invalid. labctl still records the failure."""


class Layout(Model):
    rows: Annotated[list[str], short_form(lambda name: [name])] = []
    """The axes that go down the table."""
    columns: Annotated[list[str], short_form(lambda name: [name])] | None = None
    """The axes that go across the table. By default that is the axis `rtt`, if it has up to four
    values and is not the only axis."""
    baseline: dict[str, Annotated[str, TEXT_OR_NUMBER]] = {}
    """One axis and the value that the others are compared with, as in `{algorithm: reno}`. labctl
    ignores it if `--set` takes that value out of the matrix."""
    measure: str = ""
    """The column that the table and the findings are about, such as `rtt_p95_s`. By default labctl
    picks the measure that the axes changed most."""

    @field_validator("baseline", mode="before")
    @classmethod
    def _names_one_axis(cls, baseline: object) -> object:
        if not isinstance(baseline, dict) or len(baseline) > 1:
            raise ValueError("name one axis and its value, as in {algorithm: reno}")
        return baseline


class Heading(Model):
    """The keys that describe the whole run, and so cannot vary by cell."""

    version: int = Field(1, ge=1)
    """The version of this file format."""
    title: str = ""
    """The title above the results. By default it is the name of the file."""
    seed: int | None = Field(None, ge=0, le=MAX_SEED)
    """Fixes the order of the trials and their randomness. By default labctl draws a new seed.
    `--seed` overrides this key."""
    report: Layout = Layout()
    """The layout of the summary table, and what the report is about."""
    expect: Annotated[list[str], short_form(lambda condition: [condition])] = Field(
        [], max_length=MAX_EXPECTATIONS
    )
    """Conditions that the means of each cell must meet, such as `rtt_p95_s < 50ms`. If one is
    missed, `labctl run` exits with 1."""
    published: Annotated[str, matching(r"\w[\w.-]{0,99}", "a name, such as table7")] | None = None
    """The name of a file of figures in `experiments/published/`. `labctl compare` sets those
    figures beside the run."""
