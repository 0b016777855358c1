import shutil
from types import SimpleNamespace

import pytest

from support import faults, studies
from support.stack import Stack

# Postgres would order the datasets the other way round.
STUDY = """\
name: planted
corpora:
  toy: {path: "texts/*.txt", language: en}
datasets:
  colours: {path: colour.csv, language: en, rules: syntactic}
  hue: {path: colour.csv, language: en, rules: sentence}
parser: spacy
arms: [with, without, placebo]
seeds: 2
probes: [margin, rank]
embedding: {dimensions: 16, epochs: 20, sample: 0}
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    file = studies.write_study(tmp_path_factory.mktemp("inputs") / "toy", STUDY)
    (file.parent / "texts").mkdir()
    shutil.move(file.parent / "corpus.txt", file.parent / "texts")
    (file.parent / "texts" / "private.md").write_text("The pattern leaves this out.")
    return file


@pytest.fixture(scope="module")
def stack(tmp_path_factory, study):
    variables = {"COABLATE_SLOTS": "1", "COABLATE_INPUTS": str(study.parent.parent)}
    # Not the trainers, whose workers are frozen by the tests.
    forking = ("lemmatizer", "parser", "filter", "evaluator", "worker")
    folder = tmp_path_factory.mktemp("stack")
    with Stack(folder, {"trainer": 2}, forking=forking, **variables) as started:
        yield started


@pytest.fixture(scope="module")
def embedded(tmp_path_factory, stack, study, services):
    """The same study without the stack's servers or its store."""
    folder = tmp_path_factory.mktemp("embedded")
    prefect = {
        f"prefect_{n}": stack.settings[f"COABLATE_PREFECT_{n.upper()}"] for n in ("url", "auth")
    }
    done = studies.run(study, folder / "out", **services, **prefect)
    return SimpleNamespace(tables=studies.tables(folder / "out"), stdout=done.stdout)


@pytest.fixture
def watcher(stack):
    faults.empty_store(stack)
    return faults.Watcher(stack)
