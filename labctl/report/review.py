"""Write a run's report.html, review.ipynb and exports/."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from labctl.display import latex
from labctl.display.rendering import both_widths
from labctl.display.sheet import Sheet
from labctl.errors import LabctlError
from labctl.report import contents, html, method
from labctl.report.charts.canvas import Chart
from labctl.report.findings.opening import Opening
from labctl.report.focus import Focus
from labctl.report.notebook import write_notebook
from labctl.report.wording import count
from labctl.results.contrasts import Contrasts
from labctl.results.expectations import judge
from labctl.results.runs import Run, Tables
from labctl.results.study import Study
from labctl.spec.testbeds import testbed_kind
from labctl.store.durable import NO_ROOM, write_file
from labctl.store.run_folder import RunFolder

PAGE, EXPORTS = "report.html", "exports"
_WRITTEN = ".written"
_MOST_ROWS, _MOST_PICTURE_BYTES = 1500, 9_000_000


@dataclass(frozen=True)
class _Picture:
    name: str
    caption: str
    wide: str = ""
    narrow: str = ""


class _Exports:
    """The files of a page's tables and figures."""

    def __init__(self, parts: list[Sheet | Chart], study_name: str) -> None:
        self.files: dict[str, bytes] = {}
        self._room, self._study_name = _MOST_PICTURE_BYTES, study_name
        self._figures = both_widths({p.name: p.figure for p in parts if isinstance(p, Chart)})

    def add(self, part: Sheet | Chart) -> Sheet | _Picture:
        if isinstance(part, Sheet):
            texts = {".csv": part.csv(), ".md": part.markdown()}
            for form in (latex.PAGE, latex.NARROW):
                texts[f"{form.suffix}.tex"] = latex.latex(part, form, self._study_name)
            for ending, text in texts.items():
                self.files[f"table-{part.name}{ending}"] = text.encode(errors="replace")
            return part
        figure = self._figures[part.name]
        self.files |= {f"figure-{part.name}{end}": file for end, file in figure.exports.items()}
        sources = [html.image_source(files) for files in figure]
        self._room -= sum(map(len, sources))
        return _Picture(part.name, part.caption, *(sources if self._room > 0 else []))

    def write(self, folder: Path) -> None:
        """Of the other files there, only those that an earlier report wrote are removed."""
        listing = folder / _WRITTEN
        earlier = listing.read_text().split() if listing.exists() else []
        for path in folder.iterdir():
            if path.name in earlier and path.name not in self.files:
                path.unlink()
        for name, content in {_WRITTEN: "\n".join(self.files).encode(), **self.files}.items():
            write_file(folder / name, content)


def write_review(run: RunFolder) -> None:
    """Of the trials that have finished. It does not need the lock of the run."""
    write_review_of(Run.read(run, keep=True))


def write_review_of(run: Run) -> None:
    path = run.folder.path
    try:
        (path / EXPORTS).mkdir(exist_ok=True)
        with FileLock(path / EXPORTS / ".lock"):
            run.write_details()
            page, exports = _page(Tables.of([run]))
            exports.write(path / EXPORTS)
            write_file(path / PAGE, page.encode())
            write_notebook(run.folder)
    except OSError as error:
        cure = "make room" if error.errno in NO_ROOM else "run labctl report on a copy"
        raise LabctlError(
            f"cannot write the report: {error.filename or path}: {error.strerror}; {cure}"
        ) from None


def _page(results: Tables) -> tuple[str, _Exports]:
    study = Study(results)
    contrasts, focus, judgements = Contrasts(study), Focus.of(study), judge(study)
    planned = [
        *contents.sections(results, focus, contrasts, judgements),
        contents.validity_section(study),
    ]
    (record,) = study.records
    parts = [part for section in planned for part in section.parts]
    exports = _Exports(parts, Path(record.experiment).stem)
    *sections, checks = (
        {**vars(section), "parts": [exports.add(part) for part in section.parts]}
        for section in planned
    )
    experiment = ""
    with suppress(FileNotFoundError):
        experiment = (results.path / "experiment.yaml").read_text("utf-8", errors="replace")
    page = html.render(
        "page.html",
        title=study.title,
        testbed=study.testbed,
        extent=f"{count(len(study.trials), 'trial')} in {count(len(study.cells), 'cell')}.",
        testbed_in_brief=testbed_kind(record.testbed).in_brief,
        set_up=method.in_brief(study),
        opening=Opening.of(focus, contrasts, judgements),
        sections=sections,
        validity=checks,
        diagram=method.diagram(study),
        settings=method.settings(study),
        experiment=experiment,
        most_rows=_MOST_ROWS,
    )
    return page, exports
