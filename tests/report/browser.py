"""Chromium, to see a page as its readers do."""

import html
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

_OFFLINE = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
# A window cannot be as narrow as a phone, and the page allows no script. A frame around it can.
_FRAME = """\
<body><pre id="seen"></pre><script>
const widths = WIDTHS, seen = {};
function look(page) {
  const shown = (selector) => [...page.querySelectorAll(selector)].filter((e) => e.offsetHeight);
  const view = page.documentElement.clientWidth;
  const folded = {tables: shown("table").length, text: page.body.innerText};
  page.querySelectorAll("details").forEach((each) => (each.open = true));
  const isCut = (e) =>
    e.getBoundingClientRect().right > view + 1 || e.scrollWidth > e.clientWidth + 1;
  const size = (e) => parseFloat(page.defaultView.getComputedStyle(e).fontSize);
  return {
    folded,
    tables: shown("table").length,
    scrolls: page.documentElement.scrollWidth > view,
    cut: shown("td, th, .scroll").filter(isCut).map((e) => e.innerText.slice(0, 80)),
    cells: shown("td").map((e) => e.innerText),
    smallest_text: Math.min(...shown("td, th, p, li").map(size)),
    images: shown("img").map((e) => [e.currentSrc, e.clientWidth]),
    answer_ends: page.querySelector(".answer").getBoundingClientRect().bottom,
  };
}
for (const width of widths) {
  const frame = document.createElement("iframe");
  frame.style = `border: 0; width: ${width}px; height: 800px`;
  frame.onload = () => {
    seen[width] = look(frame.contentDocument);
    document.getElementById("seen").textContent = JSON.stringify(seen);
  };
  frame.src = ADDRESS;
  document.body.append(frame);
}
</script>
"""


def _chromium(*words):
    with tempfile.TemporaryDirectory() as profile:
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["chromium", *_OFFLINE, *as_root, f"--user-data-dir={profile}", *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def on_screens(page, *widths):
    """What is seen at each width in pixels: at first (`folded`), and with everything unfolded."""
    frame = page.with_name("frame.html")
    script = _FRAME.replace("WIDTHS", json.dumps(widths))
    frame.write_text(script.replace("ADDRESS", json.dumps(page.resolve().as_uri())))
    options = ("--allow-file-access-from-files", "--hide-scrollbars", "--dump-dom")
    dumped = _chromium(*options, frame.resolve().as_uri())
    seen = json.loads(html.unescape(re.search('<pre id="seen">(.*?)</pre>', dumped, re.S)[1]))
    return {width: seen[str(width)] for width in widths}


def printed(page):
    pdf = Path(page).with_suffix(".pdf").resolve()
    _chromium("--no-pdf-header-footer", f"--print-to-pdf={pdf}", page.resolve().as_uri())
    return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)
