"""Stanza's real code, on a model that has learnt a few gold trees by heart."""

import json
import subprocess
import sys
from itertools import combinations

import pytest

from benchmarks.edges import measure
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from support import tiny_stanza
from support.servers import service, web_server
from support.studies import coablate


@pytest.fixture(scope="module")
def treebank(data):
    return data / "ud/es_gsd-ud-dev.conllu"


@pytest.fixture(scope="module")
def models(treebank, tmp_path_factory):
    """A models folder into which `setup` has downloaded the tiny model from a local site."""
    site, models = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("models")
    subprocess.run([sys.executable, tiny_stanza.__file__, treebank, site], check=True, cwd=site)
    for installed in ("spacy", "nltk_data"):
        (models / installed).symlink_to(Settings().models / installed)
    with web_server(site) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANZA_RESOURCES_URL", url)
        patch.setenv("STANZA_MODEL_URL", url + "/{lang}/{filename}")
        done = coablate("setup", "--language", "es", "--stanza", models=models)
    assert done.returncode == 0, done.stderr
    assert str(models / "stanza" / "es") in done.stdout
    return models


@pytest.fixture(scope="module")
def with_stanza(models, services):
    """The settings of the shared services, with a parser that has the tiny model."""
    with service("parser", COABLATE_MODELS=str(models)) as (_, address):
        yield services | {"parser_address": address}


def test_edges_land_on_the_right_tokens_after_an_expanded_del(with_stanza, treebank):
    blocks = tiny_stanza.training_blocks(treebank)
    with open_services(Settings(**with_stanza)) as client:
        edges, precision, recall = measure(client, blocks, "es", "stanza")["noun is head"]
    assert edges > 30
    assert min(precision, recall) > 0.9


def noun_pairs(block):
    """Those that the gold tree links, and the others."""
    rows = [line.split("\t") for line in block.splitlines() if "\tNOUN\t" in line]
    linked, unlinked = [], []
    for first, second in combinations(rows, 2):
        is_edge = first[6] == second[0] or second[6] == first[0]
        (linked if is_edge else unlinked).append([first[1].lower(), second[1].lower()])
    return linked, unlinked


def test_find_uses_stanza_by_default(with_stanza, treebank, tmp_path):
    block = next(each for each in tiny_stanza.training_blocks(treebank) if all(noun_pairs(each)))
    linked, unlinked = noun_pairs(block)
    corpus, pairs = tmp_path / "corpus.txt", tmp_path / "pairs.csv"
    corpus.write_text(tiny_stanza.text_of(block))
    pairs.write_text("\n".join(map(",".join, [["concept", "trait"], *linked, *unlinked])))
    options = ["--pairs", pairs, "--language", "es", "--rule", "syntactic", "--json"]
    done = coablate("find", corpus, *options, **with_stanza)
    assert json.loads(done.stdout)["pairs"] == sorted(linked), done.stderr
