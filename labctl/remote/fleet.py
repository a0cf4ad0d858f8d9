"""The hosts of an inventory that a command works on, and the connections to them."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from labctl.errors import InputError
from labctl.remote.host import HostError, Remote, on_each
from labctl.spec.inventory import Inventory


@contextmanager
def fleet(inventory: Inventory, names: Iterable[str]) -> Iterator[dict[str, Remote]]:
    """Not yet logged in."""
    token = secrets.token_hex(8)
    remotes = {
        name: Remote(inventory.hosts[name], token, _secrets_for(inventory, name)) for name in names
    }
    try:
        yield remotes
    finally:
        for remote in remotes.values():
            remote.close()


def log_in(remotes: Iterable[Remote]) -> None:
    try:
        on_each(remotes, Remote.log_in)
    except HostError as error:
        raise InputError(str(error)) from None


def lab_hosts(inventory: Inventory) -> list[str]:
    """Those that trials can involve: not a builder, say."""
    middles = (path.host for path in inventory.paths.values() if path.host)
    return list(dict.fromkeys([*inventory.endpoints, *middles]))


def _secrets_for(inventory: Inventory, host: str) -> dict[str, str]:
    return {
        name: secret.get_secret_value()
        for path in inventory.paths.values()
        if path.host == host
        for name, secret in path.secrets.items()
    }
