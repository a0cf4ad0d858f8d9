"""Programs' files for tests: one that works, and the ways in which one can go wrong."""

from support import write

SINK = "socat -u TCP{ip}-LISTEN:{port},reuseaddr OPEN:/dev/null"
SEND = "socat -u STDIN TCP{ip}:{host}:{port}"
# It ignores SIGTERM, and leaves its parent, its session and its folder.
DETACH = "(trap '' TERM; cd /; setsid -f sleep 987654)"
CLIENTS = {
    "good": f"{DETACH}; head -c {{size}} /dev/zero | {SEND},setsockopt-string=6:13:{{algorithm}}",
    "hangs": f"{DETACH}; (head -c 99999 /dev/zero; echo stuck on a lock >&2; sleep 999) | {SEND}",
    "spins": f"{DETACH}; echo going round {{port}}; while :; do :; done",
    "dies": f"{DETACH}; (timeout 0.5 cat /dev/zero || :) | {SEND}; echo bad pointer; kill -SEGV $$",
    "quits": f"head -c 5000 /dev/zero | {SEND}; echo all done",
}


def write_program(name, client=None, server=SINK, more="needs: {socat: socat}"):
    text = f"server: |\n  {server}\nclient: |\n  {client or CLIENTS[name]}\n{more}\n"
    return write(text, f"programs/{name}.yaml")
