"""A device that a person sets, and a path that nobody does."""

from labctl.parts.emulator import Emulator
from labctl.plan.trial import Link
from labctl.spec.path import PROPERTIES

NEUTRAL = "add no delay, loss or rate limit"


class Manual(Emulator):
    name = "manual"
    required_keys = ("sets",)

    def instructions(self, link: Link | None, bare_rtt_s: float) -> str | None:
        if link is None:
            return NEUTRAL
        return None if link.is_back else instructions(link, bare_rtt_s)


class NoEmulator(Emulator):
    name = "none"


def instructions(link: Link, bare_rtt_s: float) -> str:
    wanted, parts = link.to_emulate(bare_rtt_s), []
    if wanted.rtt_s is not None:
        parts.append(
            f"add {wanted.rtt_s * 1e3:.1f} ms of round trip ({wanted.rtt_s * 500:.2f} ms each way)"
        )
    if wanted.rate_bps:
        parts.append(f"limit the rate to {wanted.rate_bps / 1e6:g} Mbit/s")
    if wanted.access_bps:
        parts.append(f"limit each sender's link to {wanted.access_bps / 1e6:g} Mbit/s")
    if packets := wanted.buffer_packets:
        parts.append(f"buffer {packets} packets ({packets * link.packet_bytes} bytes)")
    if wanted.loss is not None:
        parts.append(f"lose {wanted.loss * 100:g}% of the senders' packets")
    parts += [f"set {key} to {PROPERTIES[key].text(v)}" for key, v in wanted.further.items()]
    return ", ".join(parts) or NEUTRAL


PARTS = [Manual(), NoEmulator()]
