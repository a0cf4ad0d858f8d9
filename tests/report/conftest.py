import pytest
from synthetic import make_run, spoil

from labctl.report.review import write_review
from labctl.store.run_folder import RunFolder


@pytest.fixture(scope="session")
def like_table14(tmp_path_factory):
    """With its report. It has that table's axes and two flows, and so its widest tables."""
    rates = {"reno": 200, "hstcp": 240, "scalable": 280}
    axes = {"algorithm": list(rates), "rtt": ["0ms", "30ms"], "streams": ["1", "8"]}

    def mbits(algorithm, rtt, streams):
        return [300, 300] if rtt == "0ms" else [rates[algorithm], 0.9 * rates[algorithm]]

    path = tmp_path_factory.mktemp("table14") / "run"
    layout = {"rows": ["streams", "algorithm"], "columns": ["rtt"], "experiment": "table14.yaml"}
    run = make_run(path, axes, mbits, repeat=4, noise=0.002, **layout)
    spoil(run, 5, "invalid")
    write_review(RunFolder.open(run))
    return run
