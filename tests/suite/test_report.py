"""The report and the notebooks' pages, opened from disk in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from urllib.parse import unquote

import pandas as pd
import pytest

from chemosense.locations import DATA
from chemosense.suite.runs import listed_runs, papers

pytestmark = pytest.mark.suite

# Chromium's window cannot be as narrow as a phone, so the report is measured in a frame.
PROBE = """<iframe src="{page}" style="width:{width}px;height:900px;border:0" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  all('details').forEach(details => details.open = true);
  document.getElementById('found').textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    pictures: all('img').map(img => [img.naturalWidth, img.alt.length]),
    links: all('a').map(a => a.getAttribute('href')),
    anchors: all('[id]').map(element => '#' + element.id),
    fetched: all('[src]:not([src^=data]), link, script').length,
    clipped: all('body *').filter(element => {{
      let box = element.parentElement;
      while (box && getComputedStyle(box).overflowX == 'visible') box = box.parentElement;
      const width = page.documentElement.clientWidth;
      const scrolls = box && getComputedStyle(box).overflowX == 'auto';
      return !scrolls && element.getBoundingClientRect().right > width + 1;
    }}).length,
    formulas: all('math').length,
    prose: all('main > p, main li').map(element => element.innerText).join(' '),
    enlarged: all('img').map(img => [img.width, img.click(), img.width]).map(w => w[2] / w[0]),
    rows: all('details .claims tbody tr').length,
  }})"></iframe><pre id="found"></pre>"""


def opened(page, width, scratch):
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    probe = scratch / "probe.html"
    probe.write_text(PROBE.format(page=page.as_uri(), width=width))
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={scratch / 'profile'}", "--dump-dom"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    dom = subprocess.run(
        [browser, *flags, probe.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    return json.loads(unescape(re.search(r'<pre id="found">(.*)</pre>', dom)[1]))


def leads_somewhere(link, page):
    file, _, anchor = map(unquote, link.partition("#"))
    target = page.parent / file if file else page
    return target.is_file() and (not anchor or f'id="{anchor}"' in unescape(target.read_text("utf-8")))


@pytest.mark.parametrize(
    "run", [r for r in listed_runs() if r.committed or r.is_example], ids=lambda r: r.name
)
def test_a_notebooks_page_works_offline_on_a_phone(results, run, tmp_path):
    page = results / f"{run.name}.html"
    if not page.exists():
        pytest.skip("needs a download")
    found = opened(page, 390, tmp_path)
    assert found["overflow"] == found["clipped"] == found["fetched"] == 0
    assert min(found["enlarged"]) > 2
    assert not re.search(r"[$\\]", found["prose"])
    assert {"index.html", f"{run.name}.ipynb"} < set(found["links"])
    assert all(link.startswith("http") or leads_somewhere(link, page) for link in found["links"])
    if run.is_example:
        assert not re.search(f"Skipped:|{re.escape(str(DATA))}", page.read_text("utf-8"))
    elif run.paper in papers():
        assert found["formulas"]


@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_is_whole_self_contained_and_fits(results, width, tmp_path):
    found = opened(results / "index.html", width, tmp_path)
    assert found["overflow"] == found["clipped"] == found["fetched"] == 0
    assert len(found["pictures"]) == len(papers())
    assert all(pixels > 0 and alt > 30 for pixels, alt in found["pictures"])
    for link in set(found["links"]):
        assert leads_somewhere(link, results / "index.html"), link
    claims = pd.read_csv(results / "claims.csv")
    claims = claims[[(results / f"{run}.ipynb").exists() for run in claims["run"]]]
    arithmetic = claims["evidence"] == "arithmetic"
    assert found["rows"] == (~arithmetic).sum() + claims.loc[arithmetic, "claim"].nunique()
