"""The rules on real sentences, through the lemmatizer, the parser and the filter."""

import weakref

import pytest

from coablate.data import tables
from coablate.plugins import Hit
from coablate.v1.filter_pb2 import FindPairsRequest, FindPairsResponse
from coablate.v1.parser_pb2 import ParseRequest, ParseResponse
from coablate_filter.matching import matching_hits
from support import calls
from support.calls import analyze, lemmatize, refusal

BANANA = ("banana", "yellow")


def find(client, text, pairs, rule="sentence", language="en", window=10, parse=True, view=None):
    sentences = lemmatize(client, text, language)
    assert len(sentences) == 1
    if rule == "syntactic" and parse:
        request = ParseRequest(
            sentences=sentences, language=language, backend="PARSER_BACKEND_SPACY"
        )
        sentences = client.call(request, ParseResponse).sentences
    request = FindPairsRequest(
        sentences=sentences,
        dataset=analyze(client, pairs, language),
        rule=calls.rule(rule, window, "words" if view else "tokens"),
        view=view,
    )
    matches = client.call(request, FindPairsResponse).matches
    return [(pair.concept, pair.trait) for match in matches for pair in match.pairs]


@pytest.mark.parametrize(
    ("language", "text", "concept", "trait", "matches"),
    [
        ("en", "The mice were small.", "mouse", "small", True),
        ("en", "Mice are small.", "mouse", "small", True),
        ("en", "The tree has green leaves.", "tree", "leaves", True),
        ("en", "The tree has green leaves.", "leaf", "green", True),
        ("en", "One leaf fell from the tree.", "tree", "leaves", True),
        ("en", "He left the tree.", "tree", "leaves", False),
        ("en", "They leave the tree alone.", "tree", "leaves", False),
        ("en", "She leaves the green house.", "leaf", "green", False),
        ("en", "The axes have wooden handles.", "axe", "handle", True),
        ("en", "YELLOW BANANA", "banana", "yellow", True),
        ("en", "The yellowish bananaquit sang.", "banana", "yellow", False),
        ("en", "The Cleveland Browns ate a potato.", "potato", "brown", False),
        ("en", "We ate two cold ice creams.", "ice cream", "cold", True),
        ("en", "The cream on the ice is cold.", "ice cream", "cold", False),
        ("en", "We ate ice cream.", "ice cream", "cream", False),
        ("en", "The T-shirt is white.", "t-shirt", "white", True),
        ("en", "I ATE YELLOW BANANAS TODAY.", "banana", "yellow", True),
        ("en", "The axe is made of metal.", "axes", "metal", True),
        ("en", "The lens is made of glass.", "lenses", "glass", True),
        ("en", "The colon is brown.", "cola", "brown", False),
        ("en", "It was a yellow banana—he said so.", "banana", "yellow", True),
        ("es", "La vaca y el toro son blancos.", "vaca", "blanca", True),
        ("es", "El lápiz es grande.", "lápices", "grande", True),
        ("es", "Es roja la puerta—dijo él.", "puerta", "rojo", True),
        ("es", "Es roja la puerta- dijo.", "puerta", "rojo", True),
        ("es", "-Roja es la puerta, dijo.", "puerta", "rojo", True),
        ("es", "Las manzanas son rojas.", "manzana", "rojo", True),
        ("es", "Compró una manzana roja.", "manzana", "rojo", True),
        ("es", "Llevaba unas lanzas muy largas.", "lanza", "largo", True),
        ("es", "Tenía la espada afilada.", "espada", "afilado", True),
        ("es", "Los guantes negros estaban allí.", "guante", "negro", True),
        ("es", "Los lápices son marrones.", "lápiz", "marrón", True),
        ("es", "El señor Rojas comió una manzana.", "manzana", "rojo", False),
        ("es", "Vio el puerto desde el granero.", "granero", "puertas", False),
        ("es", "Llevaba el hacha en la manga.", "hacha", "mango", False),
        ("es", "Este año es largo.", "ano", "largo", False),
        ("es", "Este an\u0303o es largo.", "año", "largo", True),
    ],
)
def test_what_counts_as_a_mention(client, language, text, concept, trait, matches):
    assert find(client, text, [(concept, trait)], language=language) == [(concept, trait)] * matches


def test_only_a_concept_with_its_own_trait_is_a_pair(client):
    assert find(client, "The banana is green.", [BANANA, ("frog", "green")]) == []


@pytest.mark.parametrize(
    "text",
    [
        "The banana was in a big, old box of the yellow kind.",
        "The yellow box was in a big, old shop for banana lovers.",
    ],
)
def test_the_window_includes_its_edge_in_either_order_and_counts_punctuation(client, text):
    assert find(client, text, [BANANA], "window", window=10) == [BANANA]
    assert find(client, text, [BANANA], "window", window=9) == []


@pytest.mark.parametrize(
    ("view", "apart"), [("VIEW_TOKENS", 5), ("VIEW_LEMMAS", 5), ("VIEW_RAW", 4)]
)
def test_a_window_of_words_counts_those_of_the_view(client, view, apart):
    text = "The banana, (a well-liked thing), yellow."
    assert find(client, text, [BANANA], "window", window=apart, view=view) == [BANANA]
    assert find(client, text, [BANANA], "window", window=apart - 1, view=view) == []


@pytest.mark.parametrize("rule", ["window", "syntactic"])
def test_only_the_second_occurrence_is_linked(client, rule):
    text = "The yellow car passed a banana before we ate the yellow banana."
    assert find(client, text, [BANANA], rule, window=1) == [BANANA]
    assert find(client, "The yellow car passed a banana.", [BANANA], rule, window=1) == []


@pytest.mark.parametrize("rule", ["window", "syntactic"])
def test_only_the_second_pair_is_linked(client, rule):
    text, pairs = "The yellow car passed a banana and a green frog.", [BANANA, ("frog", "green")]
    assert find(client, text, pairs) == pairs
    assert find(client, text, pairs, rule, window=1) == [("frog", "green")]


@pytest.mark.parametrize(
    ("language", "text", "pair"),
    [
        ("es", "Cerró la puerta del granero", ("granero", "puertas")),
        ("es", "Las manzanas son rojas.", ("manzana", "rojo")),
        ("en", "The banana is yellow.", BANANA),
        ("en", "The wheels of the bicycle were bent.", ("bicycle", "wheels")),
        ("en", "The ice cream is cold.", ("ice cream", "cold")),
    ],
)
def test_the_syntactic_rule(client, language, text, pair):
    assert find(client, text, [pair], "syntactic", language) == [pair]


def test_an_unparsed_sentence_is_not_taken_for_an_unlinked_one(client):
    _, message = refusal(
        lambda: find(client, "A yellow banana.", [BANANA], "syntactic", parse=False)
    )
    assert "has no edges" in message


def test_hits_that_are_dropped_let_go_of_their_shard_at_once():
    sentences = tables.SENTENCES.empty_table()
    held, hits = weakref.ref(sentences), [Hit(0, *BANANA, 1, 2, 0, 1, 1)]
    assert len(matching_hits(hits, calls.rule("sentence"), {}, sentences)) == 1
    del sentences, hits
    assert held() is None
