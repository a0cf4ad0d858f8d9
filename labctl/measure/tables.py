"""trials.csv, flows.csv and interfaces.csv."""

from collections.abc import Iterable

from labctl.measure.columns import flow_columns, trial_columns
from labctl.measure.harm import with_harm
from labctl.measure.interface_row import INTERFACE_COLUMNS
from labctl.measure.trial_result import TrialResult
from labctl.store.csv_table import CsvTable
from labctl.store.run_folder import RunFolder


class DerivedTables:
    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._interfaces = CsvTable(run.path / "interfaces.csv", INTERFACE_COLUMNS)
        self._lay_out([])

    def append(self, result: TrialResult) -> None:
        """Under the headings that `replace` last wrote. Harm is left to the next `replace`."""
        self._flows.append(result.flow_rows)
        self._interfaces.append(result.interface_rows)
        self._trials.append([result.row])

    def replace(self, results: Iterable[TrialResult]) -> None:
        in_order = with_harm(sorted(results, key=lambda result: result.number))
        self._lay_out(in_order)
        self._flows.replace(row for result in in_order for row in result.flow_rows)
        self._interfaces.replace(row for result in in_order for row in result.interface_rows)
        self._trials.replace(result.row for result in in_order)

    def _lay_out(self, results: list[TrialResult]) -> None:
        path, record = self._run.path, self._run.record
        self._trials = CsvTable(path / "trials.csv", trial_columns(record, results))
        self._flows = CsvTable(path / "flows.csv", flow_columns(results))
