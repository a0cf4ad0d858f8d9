"""Validity checks: each yields what is wrong with a measured trial, and the cure."""

from labctl.measure.checks import (
    capacity,
    flow_checks,
    host_checks,
    nic_checks,
    path_checks,
    program_checks,
)
from labctl.parts.check import Check

# In the order in which a trial's reason tells their faults: the likeliest cause of others first.
PARTS = [
    Check("algorithm", flow_checks.algorithm),
    Check("kernel", flow_checks.kernel),
    Check("route", path_checks.route),
    Check("link", flow_checks.link),
    Check("emulator", path_checks.emulator),
    Check("events", path_checks.events),
    Check("window", flow_checks.window),
    Check("memory", flow_checks.memory),
    Check("rtt", path_checks.rtt),
    Check("mtu", path_checks.mtu),
    Check("timing", flow_checks.timing),
    Check("bytes", program_checks.own_count),
    Check("line-rate", path_checks.line_rate),
    Check("capacity", capacity.capacity),
    Check("size", flow_checks.size),
    Check("udp-rate", flow_checks.udp_rate),
    Check("pace", flow_checks.pace),
    Check("drops", host_checks.drops),
    Check("nic", host_checks.nic),
    Check("speed", nic_checks.speed),
    Check("pause", nic_checks.pause),
    Check("cpu", host_checks.cpu),
    Check("other-traffic", host_checks.other_traffic),
]
