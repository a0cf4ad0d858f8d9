"""The one function that is sent to Dask. It must run where labctl is absent, or is another."""

from collections.abc import Callable
from typing import Any

from labctl import __version__
from labctl.store import code_digest

Answer = tuple[str, str, Any]
"""The worker's address, its fault if any, and what the action returned."""


def portable_call() -> Callable[..., Answer]:
    """Calls a function of worker.py. It is a closure, which Dask sends whole and not by name."""
    wanted = f"{__version__} ({code_digest.SOURCE})"

    def call(action: str, arguments: tuple[object, ...], dask_worker: Any = None) -> Answer:
        import distributed

        worker = dask_worker or distributed.get_worker()
        found = "none"
        try:
            import labctl

            found = labctl.__version__
            from labctl.store.code_digest import SOURCE

            found += f" ({SOURCE})"
        except (ImportError, AttributeError):
            pass
        if found != wanted:
            fault = f"its labctl is {found}, not {wanted}; install the controller's, and restart it"
            return worker.address, fault, None
        try:
            from labctl.runner.dask import worker as actions

            return worker.address, "", getattr(actions, action)(worker, *arguments)
        except Exception as error:  # noqa: BLE001 - the controller reports it
            is_worded = isinstance(error, labctl.LabctlError | OSError)
            return worker.address, str(error) if is_worded else repr(error), None

    return call
