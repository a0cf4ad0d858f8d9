"""A test interface's row in the table of interfaces, with its host's CPUs."""

from collections.abc import Iterator

from labctl.measure.declared.details import INTERFACES, NIC
from labctl.measure.measurement import Measurement
from labctl.store.csv_table import Row

INTERFACE_COLUMNS = tuple(INTERFACES)


def interface_rows(measured: Measurement) -> Iterator[Row]:
    """Without their blanks, which are most of a virtual interface's."""
    for (host, name), nic in measured.nics.items():
        row = {key: value for key in NIC if (value := getattr(nic, key)) is not None}
        cores = measured.usage[host].cores if host in measured.usage else {}
        shares = {number: core.busy / core.total for number, core in cores.items() if core.total}
        if shares:
            busiest = max(shares, key=shares.__getitem__)
            row["busiest_core"], row["busiest_core_share"] = busiest, round(shares[busiest], 3)
            row["core_shares"] = " ".join(f"{core}={share:.2f}" for core, share in shares.items())
        yield {"trial": measured.manifest.trial.number, "host": host, "interface": name, **row}
