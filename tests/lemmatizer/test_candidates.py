"""Tagging on demand, against tagging everything."""

import bz2

import pytest

from coablate.data import tables
from coablate.data.pair_index import PairIndex
from coablate.data.text import cut_passages, normalize
from coablate.v1.lemmatizer_pb2 import (
    LemmatizeShardRequest,
    SplitShardRequest,
    TagCandidatesRequest,
)
from coablate.v1.text_pb2 import VIEW_TOKENS
from coablate_filter.layers import with_lemmas
from coablate_filter.targets.scan import Scan
from coablate_flows.inputs.datasets.pair_files import read_pairs
from support.calls import analyze


@pytest.fixture
def both_ways(client, artifacts):
    """Gives the hits with candidates tagged and with all tagged, and the share of candidates."""

    def both_ways(passages, pairs, language):
        rows = [(n, n // 50, "doc", passage) for n, passage in enumerate(passages)]
        text = artifacts.put_table(tables.from_rows(tables.TEXT, rows))
        dataset = analyze(client, pairs, language)
        split, everything = (
            client.run(request(text=text, language=language)).artifact.files
            for request in (SplitShardRequest, LemmatizeShardRequest)
        )
        assert split["sentences"] == everything["sentences"]
        request = TagCandidatesRequest(**split, language=language, dataset=dataset)
        tagged = client.run(request).artifact
        sentences = artifacts.read_table(split["sentences"], tables.SENTENCES)
        found, expected = (
            Scan(
                with_lemmas(artifacts, sentences, files["lemmas"], untagged_too=False),
                PairIndex(dataset),
            ).hits({}, VIEW_TOKENS)
            for files in (tagged.files, everything)
        )
        return found, expected, tagged.counts["candidates"] / len(sentences)

    return both_ways


@pytest.mark.parametrize(
    ("language", "cases"),
    [
        (
            "en",
            {
                "The mice were smaller.": ("mouse", "small"),
                "The biggest geese came.": ("goose", "big"),
                "The wolves bared their teeth.": ("wolf", "tooth"),
                "The birds flew away.": ("bird", "fly"),
                "The knives were worse.": ("knife", "bad"),
                "We ate the coldest ice creams.": ("ice cream", "cold"),
            },
        ),
        (
            "es",
            {
                "Los peces son marrones.": ("pez", "marrón"),
                "Los leones eran feroces.": ("león", "feroz"),
                "Las aves vuelan muy alto.": ("ave", "volar"),
                "Los perros durmieron mucho.": ("perro", "dormir"),
                "Las manzanas están rojas.": ("manzana", "rojo"),
            },
        ),
    ],
)
def test_no_irregular_form_is_lost(both_ways, language, cases):
    others = [{"en": "Nothing happened there.", "es": "No hay nada."}[language]] * len(cases)
    found, expected, share = both_ways([*cases, *others], cases.values(), language)
    assert found == expected
    assert [(hit.concept, hit.trait) for hit in found] == list(cases.values())
    assert share == 0.5


@pytest.mark.parametrize(
    ("language", "file", "step"),
    [("en", "wikipedia-en/AA/wiki_00.bz2", 3), ("es", "novels-es/nh0001.txt.bz2", 1)],
)
def test_real_text_gives_the_same_matches(both_ways, data, language, file, step):
    lines = bz2.decompress((data / file).read_bytes()).decode().splitlines()[::step]
    passages = [passage for line in lines for passage in cut_passages(normalize(line))]
    folder = data / f"traits/single-label-trait-datasets/{language}-mcrae-single"
    true = [pair for path in folder.glob("*.csv") for pair in read_pairs(path)]
    concepts, traits = (sorted(set(terms)) for terms in zip(*true, strict=True))
    crossed = [(concept, trait) for concept in concepts for trait in traits if concept != trait]
    found, expected, share = both_ways(passages, crossed, language)
    assert found == expected
    assert len(found) > 30
    assert share < 0.2
