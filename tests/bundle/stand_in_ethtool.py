"""ethtool for one NIC whose state is in nic.json. It notes each write in the file `writes`."""

import json
import sys
from pathlib import Path

SHOWN = {
    "ring": """Ring parameters for test0:
Pre-set maximums:
RX:\t\t4096
RX Mini:\tn/a
TX:\t\t2048
Current hardware settings:
RX:\t\t{rx}
RX Mini:\tn/a
TX:\t\t{tx}
TX Push:\toff""",
    "coalesce": """Coalesce parameters for test0:
Adaptive RX: {adaptive-rx}  TX: n/a
stats-block-usecs: n/a

rx-usecs: {rx-usecs}
rx-frames: n/a

CQE mode RX: n/a  TX: n/a""",
    "pause": """Pause parameters for test0:
Autonegotiate:\t{autoneg}
RX:\t\t{rx}
TX:\t\t{tx}""",
}

option, _device, *words = sys.argv[1:]
state, group = json.loads(Path("nic.json").read_text()), option.rpartition("-")[2]
if option.startswith("--show-"):
    print(SHOWN[group].format_map(state[group]))
    sys.exit()
new = state[group] | dict(zip(words[::2], words[1::2], strict=True))
if group == "ring":
    new = {way: str(-(-int(size) // 32) * 32) for way, size in new.items()}
if new.get("adaptive-rx") == "on" and "rx-usecs" in words:  # as i40e and ice
    sys.exit("netlink error: Invalid argument")
if state["driver"] == "i40e" and "autoneg" in words:
    sys.exit("netlink error: Operation not supported")
if state["driver"] == "e1000e" and new.get("autoneg") == "on":
    new |= {"rx": "on", "tx": "on"}
Path("nic.json").write_text(json.dumps(state | {group: new}))
with Path("writes").open("a") as writes:
    print(*sys.argv[1:], file=writes)
