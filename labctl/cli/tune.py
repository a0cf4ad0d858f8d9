"""labctl tune"""

from typing import Any

import click

from labctl.cli import options
from labctl.cli.output import print_answer, warn

_PATH_KEYS = ("rate", "rtt", "loss", "buffer", "access", "mtu", "name")
_OWN = ("tuning", "overrides", "algorithms", "max_rate", "time", "duration")


@click.command("tune")
@click.argument("hosts", nargs=-1, metavar="[SENDER RECEIVER]")
@click.option("--rate", metavar="RATE", help="The rate of the slowest link, as in 1Gbit.")
@click.option("--rtt", metavar="TIME", help="The idle round trip, as ping gives it: 80ms.")
@click.option("--loss", metavar="SHARE", help="Random loss, as in 0.1%.")
@click.option(
    "--buffer", metavar="SIZE", help="The slowest link's buffer, as in 2MB. Default: 1bdp."
)
@click.option("--access", metavar="RATE", help="The sender's own link. Default: 10 times --rate.")
@click.option("--mtu", metavar="BYTES", help="Default: 1500 in the lab, or else the hosts' own.")
@click.option("--tuning", metavar="PROFILE", help="What the hosts have now, to start from.")
@options.overrides
@options.inventory
@click.option("--path", "name", metavar="NAME", help="Which of the inventory's paths.")
@click.option(
    "--algorithms", metavar="NAMES", help="The algorithms to try. Default: cubic,bbr,htcp."
)
@click.option("--max-rate", metavar="RATE", help="Never send faster, to spare a shared link.")
@click.option(
    "--time", metavar="TIME", help="How long to spend in all. Default: 15min, or 5min in the lab."
)
@click.option(
    "--duration", metavar="TIME", help="How long each trial lasts. Default: 200 round trips."
)
@options.of_inquiries
def command(hosts: tuple[str, ...], inventory_name: str | None, **given: Any) -> None:
    """Find the algorithm, buffers, streams and pacing for a link.

    It says what the link gives now, what it could, and at what cost. It applies nothing.

    \b
    labctl tune --rate 1Gbit --rtt 80ms          # in the virtual lab
    labctl tune client1 server -i hosts.yaml     # on real hosts
    """
    from labctl.search.inquiry import Options
    from labctl.tune.command import tune
    from labctl.tune.request import TuneRequest

    path = {key: given.pop(key) for key in _PATH_KEYS}
    request = TuneRequest(hosts, inventory_name, path, **{key: given.pop(key) for key in _OWN})
    print_answer(tune(request, Options(**given), warn))
