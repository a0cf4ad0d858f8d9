"""Rate, buffer, delay and loss on a Linux host in the middle of the path.

    senders -> ifb: rate, buffer -> receiver ports: half the delay, loss -> receivers
    senders <- sender ports: half the delay <------------------------------ receivers

Rate and delay are separate stages because netem's limit counts the packets being delayed too.
"""

from labctl.emulators.shell import command, set_offloads
from labctl.plan.trial import ETHERNET_FRAMING, Link
from labctl.spec.topology import Netem

BOTTLENECK = "labctl0"
_ETHERNET_HEADER = 14
_UNSEEN_FRAMING = ETHERNET_FRAMING - _ETHERNET_HEADER  # a qdisc counts the header itself
_NEVER_FULL = 10_000_000
_DEFAULT_ACCESS_FACTOR = 10


def prepare(path: Netem, link: Link, bare_rtt_s: float) -> list[str]:
    """The middle host's commands."""
    link, lines = link.to_emulate(bare_rtt_s), []
    for port in path.ports:
        if link.mtu:
            lines.append(command("set_mtu", port, link.mtu))
        # Coalesced packets would be queued and lost as one.
        lines.append(set_offloads(port, {"gro": False, "lro": False}))
    lines += [command("await_carrier", port) for port in path.ports]
    if link.rate_bps:
        lines += _bottleneck(path, link)

    added_s = max(link.rtt_s or 0, path.least_rtt_s)
    delay = ["netem", "limit", str(_NEVER_FULL), "delay", _time(added_s / 2)]
    loss = ["loss", f"{link.loss * 100:.10f}%"] if link.loss else []
    # Without a rate, jitter would reorder.
    jitter = [_time(path.ack_jitter_s), "rate", "1tbit"] if path.ack_jitter_s else []
    if added_s or loss:
        lines += [command("add_qdisc", p, "root", *delay, *loss) for p in path.receiver_ports]
    if added_s:
        lines += [command("add_qdisc", p, "root", *delay, *jitter) for p in path.sender_ports]
    return lines


def forward_stages(path: Netem, link: Link, bare_rtt_s: float) -> list[list[str]]:
    """The groups of devices whose netem all data must cross."""
    link = link.to_emulate(bare_rtt_s)
    delays = link.rtt_s or link.loss or path.least_rtt_s
    return [[BOTTLENECK]] * bool(link.rate_bps) + [path.receiver_ports] * bool(delays)


def access_link(path: object, link: Link, interface: str, qdisc: str | None) -> list[str]:
    """A sender's commands, if its interface is to be slowed.

    tbf holds packets as a NIC does; netem here would defeat TCP Small Queues.
    """
    rate = link.access_bps or (link.rate_bps or 0) * _DEFAULT_ACCESS_FACTOR
    if not (isinstance(path, Netem) and path.shapes_access and rate):
        return []
    two_frames = 2 * (link.packet_bytes + ETHERNET_FRAMING)
    shaper = f"tbf rate {rate}bit overhead {_UNSEEN_FRAMING} burst {two_frames} limit 1m"
    return [
        command("add_qdisc", interface, "root", "handle", "1:", *shaper.split()),
        command("tc", "qdisc", "add", "dev", interface, "parent", "1:1", qdisc or "pfifo"),
    ]


def _bottleneck(path: Netem, link: Link) -> list[str]:
    queue = f"netem rate {link.rate_bps}bit {_UNSEEN_FRAMING} limit {link.buffer_packets}"
    redirect = f"u32 match u32 0 0 action mirred egress redirect dev {BOTTLENECK}"
    lines = [f"add_link {BOTTLENECK} ifb", f"tc qdisc add dev {BOTTLENECK} root {queue}"]
    for port in path.sender_ports:
        lines.append(command("add_qdisc", port, "ingress"))
        lines.append(
            f"{command('tc', 'filter', 'add', 'dev', port)} parent ffff: protocol ip {redirect}"
        )
    return lines


def _time(seconds: float) -> str:
    return f"{seconds * 1e6:.3f}us"
