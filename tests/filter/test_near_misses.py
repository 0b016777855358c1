"""The second audit on its own: no matcher has found anything unless a test says so."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coablate.data import tables
from coablate.data.arms import Arm
from coablate.data.tables import UNEXPLAINED
from coablate.v1.text_pb2 import PairSet, Split, Term, TermPair, TermToken
from coablate_filter import near_misses as reasons
from coablate_filter.near_misses import SAMPLE_SIZE, NearMisses, NearMissSearch
from support.calls import literal_pair, sentence_table

NONE = np.empty(0, np.int64)
EVERYTHING = Arm(Split(reserve=1e-18), NONE, NONE)


def term(text, **forms):
    return Term(text=text, tokens=[TermToken(keys=[text], **forms)])


PAIRS = [
    TermPair(concept=term("banana", inflections=["bananas"]), trait=term("yellow")),
    TermPair(concept=term("leaf", ambiguous_plurals=["leaves"]), trait=term("green")),
    TermPair(concept=term("rosa"), trait=term("rojo", inflections=["rojas"])),
    TermPair(concept=term("rojo"), trait=term("vivo")),
    literal_pair("ice cream", "white"),
    literal_pair("ice cream", "cream"),
    literal_pair("flag", "red"),
    literal_pair("plátano", "amarillo"),
]


def search(*shards, hits=(), joins=()):
    audit, first = NearMisses(EVERYTHING, 0), 0
    for texts in shards:
        layers = tables.from_rows(tables.HITS, hits), tables.from_rows(tables.JOINS, joins)
        audit.add(NearMissSearch(PairSet(pairs=PAIRS)).find(sentence_table(texts, first), *layers))
        first += len(texts)
    return audit


def reasons_for(text, **layers):
    return search([text], **layers).sample()["reason"].to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        "The banana is yellow.[3]",
        "The banana[12] is yellow.",
        "The banana is yellow².",
        "The banana is yellow3.",
        "The banana -yellow and soft- fell.",
        "The banana was yellow;the pear was not.",
        "The banana is yellow(ish).",
        "The banana's skin is _yellow_.",
        "―Amarillo es el plátano―dijo.",
        "The ﬂag is red.",
        "The ba\u00adnana is yellow.",
        "The ice-cream is white.",
        "The icecream is white.",
        "The ice @-@ cream is white.",
        "Bananas are yellow.",
        "ALL BANANAS ARE YELLOW.",
    ],
)
def test_a_miss_of_the_matcher_has_no_excuse(text):
    assert reasons_for(text) == [UNEXPLAINED]


MARKS = st.text('()[]{}«»“”"‘,.;:!?¿¡…-–—―*†²/', max_size=3)


@given(MARKS, MARKS, MARKS, MARKS)
def test_no_punctuation_hides_a_pair_from_the_search(a, b, c, d):
    text = f"Año: {a}banana{b} is {c}yellow{d}"
    [found] = search([text]).sample().to_pylist()
    assert [text[start:end] for start, end in found["spans"]] == ["banana", "yellow"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("El platano es amarillo.", reasons.ACCENT),
        ("See www.banana.com for yellow.", reasons.LONGER_WORD),
        ("The banana_split is yellow.", reasons.LONGER_WORD),
        ("White ice, cream and salt.", reasons.PARTED),
        ("He leaves the green.", reasons.OTHER_WORD),
        ("La rosa del señor Rojas.", reasons.NAME),
    ],
)
def test_a_sentence_that_is_rightly_spared_has_its_reason(text, reason):
    assert reasons_for(text) == [reason]


@pytest.mark.parametrize(
    "text", ["A yellow flag.", "A yellowish banana.", "An ice cream.", "Las rojas de vivo.", ""]
)
def test_a_sentence_without_a_pair_is_no_near_miss(text):
    assert reasons_for(text) == []


def test_only_a_longer_term_excuses_a_word_of_a_compound():
    assert reasons_for("A yellow banana split", joins=[(0, 9, 21, "banana split")]) == [
        reasons.LONGER_TERM
    ]
    assert reasons_for("A white ice cream", joins=[(0, 8, 17, "ice cream")]) == [UNEXPLAINED]


def test_a_distant_meeting_does_not_excuse_a_near_one_that_was_missed():
    hits = [(0, "banana", "yellow", 4, 5, 0, 1, 4)]
    assert reasons_for("yellow a b c banana", hits=hits) == [reasons.RULE]
    assert reasons_for("yellow a b c banana yellow[3]", hits=hits) == [UNEXPLAINED]


def test_many_that_differ_by_an_accent_give_a_notice_and_many_names_none():
    [notice] = search(["El platano es amarillo.", "La rosa del señor Rojas."] * 5).notices()
    assert "5 more seem to hold a pair and were kept because a word differs by an accent" in notice


def test_all_are_counted_and_the_sample_does_not_depend_on_the_shards():
    texts = ["He leaves the green.", "yellow banana", "yellow banana"] * 150
    whole, pieces = search(texts), search(texts[:100], [], texts[100:])
    assert pieces.counts() == {
        "near_misses": 450,
        f"near_misses/{UNEXPLAINED}": 300,
        f"near_misses/{reasons.OTHER_WORD}": 150,
    }
    assert whole.sample() == pieces.sample()
    expected = [UNEXPLAINED] * SAMPLE_SIZE + [reasons.OTHER_WORD] * 150
    assert whole.sample()["reason"].to_pylist() == expected
