"""The tutorial's commands print what it shows, and the manual's links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from coablate import api
from support.studies import environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def comparable_lines(text):
    """Without the tables' rules and padding, or the scores, which depend on the processor."""
    lines = re.sub(r"[-+]?\d\.\d{3,}\b|\d+%", "SCORE", text.replace("─", "")).splitlines()
    return {" ".join(line.split()) for line in lines} - {""}


def test_the_tutorial_prints_what_it_shows(tmp_path, warm):
    _, _, after_installing = (ROOT / "docs/tutorial.md").read_text().partition("## Look at the")
    steps = []
    for language, block in BLOCK.findall(after_installing):
        if language == "sh":
            steps.append([block, ""])
        else:
            steps[-1][1] += block
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(**warm) | {"PATH": path}
    # One shell, as a reader has. A NUL ends each block's output.
    script = "".join(f"{commands}printf '\\0'\n" for commands, _ in steps)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for (commands, shown), printed in zip(steps, done.stdout.split("\0")[:-1], strict=True):
        assert comparable_lines(shown) <= comparable_lines(printed), commands + printed

    # What the page says of the scores and the report.
    results = api.load(tmp_path / "build/tutorial/results")
    knows, survives, lost, share = results.knowledge.to_pylist()
    assert survives["ci_low"] < 0 < knows["ci_low"]
    assert survives["ci_high"] > 0.8 * knows["estimate"]
    assert lost["ci_low"] < 0 < lost["estimate"]
    assert share["estimate"] == pytest.approx(0.5, abs=0.1)
    report = (tmp_path / "build/tutorial/results/report.html").read_text()
    for heading in ["Keep in mind", "Concepts", "Near misses", "Left out", "Methods"]:
        assert heading in after_installing
        assert f">{heading}</h" in report


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = []
    for link in set(re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", prose(PAGES[0])))
    assert linked == {page.name for page in PAGES[1:]}
