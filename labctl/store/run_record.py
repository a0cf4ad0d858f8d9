"""What a run is of, as its folder states it."""

from labctl.spec.validation import Model

FORMAT_VERSION = 2
"""Format 1 is read as it is. Resuming such a run makes it format 2, and leaves its trials alone."""


class StoredMatrix(Model):
    """One of the matrices that a run has had."""

    after: int
    """Its trials' numbers begin above this."""
    axes: dict[str, list[str]]
    cells: list[dict[str, str]]
    """The labels of each."""
    plan_digest: str = ""
    """Empty for the last, since the run's own is its."""


class RunRecord(Model):
    """run.json."""

    format: int = FORMAT_VERSION
    labctl: str
    title: str
    experiment: str
    created: str
    seed: int
    testbed: str
    inventory: str
    inventory_digest: str
    planned_trials: int
    plan_digest: str
    axes: dict[str, list[str]]
    """Each axis's labels, in the file's order."""
    rows: list[str]
    columns: list[str]
    baseline: dict[str, str] = {}
    """By axis, the label of the cells that gains are relative to."""
    measure: str = ""
    """What its report is about, if the experiment says."""
    expect: list[str] = []
    repeats: list[tuple[int, int, float | None]] = []
    """Least, most and precision: of each cell, or once for all."""
    recipes: dict[str, str] = {}
    """Digests, by name, of the kernel recipes that the experiment uses."""
    identity: str = ""
    """What its trials' checksums name it by. Unlike `plan_digest`, it outlasts a `--resume`."""

    matrices: list[StoredMatrix] = []
    """Oldest first; none unless a `--resume` has changed it. `axes` has the labels of all."""

    def matrix_place(self, trial: int) -> int | None:
        """Among `matrices`, of the one that a trial was run with."""
        return max((n for n, each in enumerate(self.matrices) if each.after < trial), default=None)

    def experiment_file(self, matrix_place: int | None) -> str:
        is_last = matrix_place is None or matrix_place == len(self.matrices) - 1
        return "experiment.yaml" if is_last else f"experiment-{(matrix_place or 0) + 1}.yaml"
