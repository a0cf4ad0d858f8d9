"""Running small experiments in the virtual lab."""

import resource
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, reseal, sets

import labctl
from labctl.cli.main import main
from labctl.store.trial_folder import TrialFolder
from labctl.testbed.virtual import sizing
from labctl.testbed.virtual.guest import Guest

EXPERIMENTS = ROOT / "tests" / "experiments"


def run(experiment, *overrides, out="out", exit_code=0):
    words = ["run", experiment, *sets("repeat=1", *overrides), "-i", "virtual", "--out", out]
    words += ["--seed", 1]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return labctl.load(out)


def measure(*arguments, **options):
    """Without the report, which takes longer than a small trial."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("labctl.report.review.write_review_of", lambda run: None)
        return run(*arguments, **options)


def run_against_forecast(run_one_trial):
    """Its results, and its guest's processor time over its forecast.

    Unlike wall time, that does not depend on what else the machine is doing.
    """

    def processor_s():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def timed(guest, *arguments):
        before_s = processor_s()
        failure = untimed(guest, *arguments)
        taken_s.append(processor_s() - before_s)
        return failure

    untimed, taken_s = Guest.run, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Guest, "run", timed)
        results = run_one_trial()
    return results, taken_s[-1] / sizing.wall_time_s(planned(results))


def planned(results):
    return TrialFolder(results.path / "trials/000001").read_manifest().trial


def during(results, start_s, end_s):
    return results.intervals.query(f"{start_s - 0.01} < start_s and end_s < {end_s + 0.01}")


def raw(results, trial, host):
    return results.path / f"trials/{trial:06}/hosts" / host / "raw"


def with_edited_file(results, file, old, new):
    """The row of a run's only trial, had one of its hosts' files been so."""
    copy = shutil.copytree(results.path, "copy")
    shutil.rmtree("copy/.cache", ignore_errors=True)
    path = Path(copy) / "trials/000001/hosts" / file
    path.write_text(path.read_text().replace(old, new))
    reseal(copy)
    (trial,) = labctl.load(copy).trials.itertuples()
    return trial
