"""What a switch and its other hosts say on a link, whether or not anybody listens.

Usage: chatter.py BRIDGE...
"""

import socket
import sys
import time

SOURCE, EVERYONE = "020000000001", "ffffffffffff"
TRUNKED_VLANS = 20
# A spanning tree for each VLAN, in Cisco's framing, all at once.
TREES = [f"01000ccccccd {SOURCE} 0032 aaaa03 00000c 010b"] * TRUNKED_VLANS
NEIGHBOUR_DISCOVERY = f"{EVERYONE} {SOURCE} 88cc"
WHO_HAS = f"{EVERYONE} {SOURCE} 0806 0001 0800 0604 0001 {SOURCE} c6120909 000000000000 c6120908"
EVERY_S = 2

with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as link:
    while True:
        for bridge in sys.argv[1:]:
            for frame in (*TREES, NEIGHBOUR_DISCOVERY, *[WHO_HAS] * 10):
                link.sendto(bytes.fromhex(frame).ljust(64, b"\0"), (bridge, 0))
        time.sleep(EVERY_S)
