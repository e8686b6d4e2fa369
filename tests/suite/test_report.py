"""The report, opened from disk in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from urllib.parse import unquote

import pandas as pd
import pytest

from chemosense.suite.runs import papers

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


@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_is_whole_self_contained_and_fits(results, width, tmp_path):
    found = opened(results / "index.html", width, tmp_path)
    assert found["overflow"] == 0
    assert found["fetched"] == 0
    assert len(found["pictures"]) == len(papers())
    assert all(pixels > 0 and alt > 30 for pixels, alt in found["pictures"])
    for link in found["links"]:
        assert link in found["anchors"] or (results / unquote(link)).is_file(), link
    claims = pd.read_csv(results / "claims.csv")
    claims = claims[[(results / f"{run}.ipynb").exists() for run in claims["run"]]]
    arithmetic = claims["evidence"] == "arithmetic"
    assert found["rows"] == (~arithmetic).sum() + claims.loc[arithmetic, "claim"].nunique()
