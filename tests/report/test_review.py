"""report.html, its exports, and the notebooks."""

import base64
import json
import re
import shutil
import subprocess
import threading
from html.parser import HTMLParser
from xml.etree import ElementTree

import nbformat
import pytest
from captures import MSS, Talk
from markdown_it import MarkdownIt
from report.notebooks import execute
from scapy.utils import wrpcap
from support import EXAMPLE, rows
from synthetic import make_run, spoil

import labctl
from labctl.display import rendering
from labctl.report.review import write_review
from labctl.store.run_folder import RunFolder

TITLE = r"=1+1 <script>alert(1)</script> $x^$ & 50% {{7*7}} \input{x} [a](b)"
LABELS = ["=A1", "_<b>$a$</b>", "[x]|*y* `#~"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def review(run):
    write_review(RunFolder.open(run))
    return Page((run / "report.html").read_text())


def svg_texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    axes = {"kind": LABELS, "rtt": ["$b$", "\x1b 日本"]}
    path = tmp_path_factory.mktemp("review") / "run"
    run = make_run(path, axes, lambda kind, rtt: [100 + 50 * LABELS.index(kind)], 2, title=TITLE)
    spoil(run, 2, "invalid")
    review(run)
    return run


def test_text_stays_text_in_the_page(hostile):
    page = Page((hostile / "report.html").read_text())
    assert "script" not in page.tags
    assert all(text in page.text for text in (TITLE, *LABELS, "started 900 ms late"))


def test_the_page_needs_no_other_file_and_its_links_lead_to_exports(hostile):
    links = Page((hostile / "report.html").read_text()).links
    files = {link for link in links if not link.startswith(("#", "data:"))}
    assert files == {f"exports/{path.name}" for path in hostile.glob("exports/[!.]*")}
    image = next(link for link in links if link.startswith("data:")).partition(",")[2]
    assert base64.b64decode(image) == (hostile / "exports/figure-goodput.svg").read_bytes()


def test_text_stays_text_in_figures(hostile):
    texts = svg_texts((hostile / "exports/figure-goodput.svg").read_bytes())
    assert {*LABELS, "$b$", "Goodput (Mbit/s)", f"{TITLE} · Testbed: virtual"} <= set(texts)


def test_every_export_names_its_testbed(hostile):
    for path in hostile.glob("exports/[!.]*"):
        assert (b"%PDF" if path.suffix == ".pdf" else b"virtual") in path.read_bytes()


def test_text_stays_text_in_csv_and_numbers_are_numbers(hostile):
    first = rows(hostile / "exports/table-summary.csv")[0]
    cell = labctl.load(hostile).summary().iloc[0]
    assert first["kind"] == "'=A1"
    assert float(first["Mbit/s"]) == pytest.approx(cell["mean"] / 1e6)
    assert float(first["Mbit/s: 95% half-width"]) == pytest.approx((cell.high - cell["mean"]) / 1e6)


def test_text_stays_text_in_markdown(hostile):
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    source = (hostile / "exports/table-gains.md").read_text()
    table = Page(markdown.render(source))
    assert table.tags == {"p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert all(label in table.text for label in LABELS)
    assert "$" not in source
    opening = Page(markdown.render(nbformat.read(hostile / "review.ipynb", 4).cells[0].source))
    assert (opening.tags, TITLE in opening.text) == ({"h1", "span", "p"}, True)


def test_text_stays_text_in_latex(hostile):
    source = (hostile / "exports/table-summary.tex").read_text()
    assert r"\_\textless{}b\textgreater{}\$a\$" in source
    assert r"{[}x{]}\textbar{}{*}y{*} {`}\#\textasciitilde{}" in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(hostile, tmp_path):
    long = make_run(tmp_path / "long", {}, lambda: [100], repeat=41)
    review(long)
    files = [*hostile.glob("exports/*.tex"), long / "exports/table-trials.tex"]
    tables = "\n".join(path.read_text() for path in files).replace("日本", "")
    start = r"\documentclass{article}\usepackage{longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\n\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-600:]


def test_the_notebook_runs_in_a_moved_folder(hostile, tmp_path):
    shown = execute(shutil.copytree(hostile, tmp_path / "moved") / "review.ipynb")
    opening = Page(shown[0]["text/html"])
    assert TITLE in opening.text
    assert "script" not in opening.tags
    assert all("mathjax_ignore" in data["text/html"] for data in shown if "text/html" in data)
    assert sum("image/png" in data for data in shown) >= 4


def test_the_users_files_are_kept_and_outdated_exports_go(cli, example):
    assert "report.html" in cli("report", example).stdout
    own = [example / "review.ipynb", example / "exports/figure-mine.svg"]
    for path in own:
        path.write_text("mine")
    shutil.rmtree(example / "trials")
    assert "No trial has finished" in review(example).text
    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert list(example.glob("exports/[!.]*")) == own[1:]


def test_a_run_in_progress_gets_a_report(cli, tmp_path):
    run = make_run(tmp_path / "r", {}, lambda: [100], repeat=1, planned_trials=5)
    with RunFolder.open(run).writing():
        assert cli("report", run).exit_code == 1
    assert "Unfinished: 1 of 5" in (run / "report.html").read_text()


def test_a_run_that_wholly_failed_shows_why_and_no_figure(tmp_path):
    run = make_run(tmp_path / "r", {"q": ["1", "2"]}, lambda q: [100, 100], repeat=1)
    for number in (1, 2):
        spoil(run, number, "failed")
    page = review(run)
    assert "nothing to conclude" in page.text
    assert "go failed on client1" in page.text
    assert "img" not in page.tags
    assert not re.search(r"\bnan\b", page.text)


def test_the_response_table_gives_scalables_a_and_b(example):
    talk = Talk()
    talk.open()
    talk.burst(11, 0, 20)
    talk.ack(21, 20 * MSS)
    frames = talk.framed()
    for frame in frames:
        end = "dport" if frame["TCP"].sport == 40000 else "sport"
        setattr(frame["TCP"], end, 5601)
    (example / "experiment.yaml").unlink()  # which the edited manifests would contradict
    for number, parameters in ((2, {"a": "0.02", "b": "1/4"}), (3, None)):
        trial = example / f"trials/{number:06}"
        manifest = json.loads((trial / "manifest.json").read_text())
        manifest["trial"]["capture"] = True
        if parameters:
            flow = manifest["trial"]["setup"]["flows"][0]
            flow |= {"kernel_algorithm": "scalable_ab", "parameters": parameters}
            manifest["trial"]["setup"]["waive"] = ["algorithm"]
        (trial / "manifest.json").write_text(json.dumps(manifest))
        wrpcap(str(trial / "hosts/client1/raw/capture.pcap"), frames)
        (trial / "hosts/client1/raw/capture.pcap.err").write_text("0 packets dropped by kernel")
    review(example)
    used = [row["Algorithm used"] for row in rows(example / "exports/table-response.csv")]
    assert used == ["scalable a=1/50 b=1/4", "scalable a=1/100 b=1/8"]


def test_the_comparison_with_published_figures_exports_numbers(example):
    review(example)
    reno = rows(example / "exports/table-published-1.csv")[0]
    run, published = float(reno["Run"]), float(reno["Published"])
    assert run == pytest.approx(labctl.load(example).summary()["mean"][0] / 1e6)
    assert published == pytest.approx(619.3, abs=0.05)
    assert float(reno["Difference (%)"]) == pytest.approx(100 * (run / published - 1))
    assert float(reno["95% from"]) < float(reno["Difference (%)"]) < float(reno["95% to"])
    assert (reno["n"], reno["Published n"]) == ("2", "10")


def test_figures_are_the_same_from_any_process(monkeypatch):
    def files(cores, unsendable=None):
        monkeypatch.setattr("loky.cpu_count", lambda: cores)
        figures = labctl.load(EXAMPLE).figures()
        figures["goodput"].unsendable = unsendable
        drawn_here.clear()
        return rendering.files_of({name: figures[name] for name in ("timelines", "goodput")})

    drawn_here, avoid = [], rendering._avoid_ligatures
    monkeypatch.setattr(rendering, "_avoid_ligatures", lambda f: drawn_here.append(avoid(f)))
    monkeypatch.setattr(rendering, "_FEWEST_A_PROCESS", 1)
    alone = files(1)
    assert (files(2), len(drawn_here)) == (alone, 1)
    assert (files(2, unsendable=threading.Lock()), len(drawn_here)) == (alone, 2)


def test_load_writes_nothing(example):
    before = set(example.rglob("*"))
    results = labctl.load(example)
    assert len(results.trial(1).intervals) == 20
    assert "scalable" in results._repr_html_()
    assert set(example.rglob("*")) == before


def test_pairs_of_rivals_get_heat_maps_in_which_the_row_is_the_first_flow(tmp_path):
    rates = {"reno": 100, "bic": 300}
    run = make_run(
        tmp_path / "r",
        {"b": list(rates), "a": list(rates)},
        lambda a, b: None if (a, b) == ("reno", "bic") else [rates[a], rates[b]],
        repeat=1,
        noise=0,
        algorithms=lambda a, b: [a, b],
    )
    panel = labctl.load(run).plot("asymmetry-map").axes[0]
    assert panel.get_ylabel() == "a (first flow)"
    assert panel.images[0].get_array().round(3).tolist() == [[0, None], [0.5, 0]]


def test_bars_show_the_summarys_means():
    results = labctl.load(EXAMPLE)
    widths = [bar.get_width() * 1e6 for bar in results.plot().axes[0].patches]
    assert widths == pytest.approx(sorted(results.summary()["mean"], reverse=True))
