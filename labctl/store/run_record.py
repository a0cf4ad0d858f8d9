"""What a run is of, as its folder states it."""

from labctl.spec.validation import Model

FORMAT_VERSION = 1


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
    repeats: list[tuple[int, int, float | None]] = []
    """Least, most and precision: of each cell, or once for all."""
    recipes: dict[str, str] = {}
    """Digests, by name, of the kernel recipes that the experiment uses."""
    identity: str = ""
    """What its trials' checksums name it by. Unlike `plan_digest`, it outlasts a `--resume`."""
