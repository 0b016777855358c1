"""A lab's own rule, probe, format and engine, in one study."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import studies
from support.studies import COLOURS, SENTENCES_PER_PAIR, provenance, rows

EXAMPLES = Path(__file__).parents[3] / "examples/plugins"
STUDY = """\
corpora:
  talks: {path: corpus.txt, language: en, format: dialogue, options: {without: host}}
datasets:
  colour: {path: colour.csv, language: en}
rules: adjacent
probes: nearest
arms: [with, without]
seeds: 1
embedding: {engine: ppmi, dimensions: 16, window: 2, epochs: 3}
"""
# Half of each pair's sentences have its two words side by side.
ADJACENT = sum(map(len, COLOURS.values())) * SENTENCES_PER_PAIR // 2


@pytest.fixture(scope="module")
def lab(tmp_path_factory, warm):
    folder = tmp_path_factory.mktemp("lab")
    study, plugins = studies.write_study(folder, STUDY), shutil.copytree(EXAMPLES, folder / "code")
    # Counts make two words alike only through a context that they share.
    text = (folder / "corpus.txt").read_text()
    lines = re.sub(r"(yellow|green|red) (ice )?\w+", r"\g<0> \1ish", text).splitlines()
    turns = [*(f"ANA: {line} [laughs]" for line in lines), "HOST: A yellow banana?"]
    (folder / "corpus.txt").write_text("\n".join(turns))
    names = ",".join(map(str, plugins.glob("*.py")))
    # Only the services that take plug-ins are started anew.
    shared = {name: warm[name] for name in ("lemmatizer_address", "prefect_url")}
    settings = {"plugins": names, "workers": 1, **shared}
    done = studies.run(study, folder / "out", **settings)
    return SimpleNamespace(folder=folder, study=study, code=plugins, settings=settings, done=done)


def test_they_run_and_are_described_in_the_report(lab):
    out = lab.folder / "out"
    [removal] = rows(out / "removals.csv")
    assert (removal["rule"], int(removal["matched"])) == ("adjacent", ADJACENT)
    scores = {row["arm"]: float(row["score"]) for row in rows(out / "results.csv")}
    # Chance is a third, and its standard error a ninth.
    assert scores == {"with": 1, "without": pytest.approx(1 / 3, abs=2 / 9)}
    recorded = {each["name"]: each for each in provenance(out)["plugins"]}
    assert recorded.keys() == {"adjacent", "nearest", "ppmi", "dialogue"}
    assert recorded["ppmi"]["options"]["dimensions"] == 16
    page = (out / "report.html").read_text()
    for said in (
        "side by side",
        "nearest trait",
        "mutual information",
        "turn of a transcript",
    ):
        assert said in page
    assert "word2vec" not in page
    assert "the engine ppmi does not read `epochs`" in lab.done.stderr


def test_find_takes_the_rule(lab):
    corpus, pairs = lab.folder / "corpus.txt", lab.folder / "colour.csv"
    options = ["--pairs", pairs, "--language", "en", "--rule", "Adjacent", "--format", "dialogue"]
    done = studies.coablate("find", corpus, *options, **lab.settings)
    # Here the host's turn is read too.
    assert len(done.stdout.splitlines()) == ADJACENT + 1, done.stderr


def test_editing_a_file_undoes_its_steps_and_none_before_them(lab):
    with (lab.code / "ppmi_engine.py").open("a") as file:
        file.write("# Edited.\n")
    done = studies.coablate("plan", lab.study, "--json", **lab.settings)
    assert done.returncode == 0, done.stderr
    left = {s["stage"] for s in json.loads(done.stdout)["stages"] if s["cached"] < s["steps"]}
    assert left == {"train", "evaluate", "lifts", "learning", "nearest"}
