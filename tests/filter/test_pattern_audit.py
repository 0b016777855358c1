"""The looser search that is made from a pattern's words, and a pattern's own."""

import json

import pyarrow as pa
import pytest
import yaml

from coablate.v1.parser_pb2 import Pattern
from coablate_filter.near_misses import HAS_MOST_WORDS, HAS_WORDS
from coablate_filter.pattern_audit import WordSearch, search_expressions
from coablate_flows.inputs.edits.patterns.loosening import search_by_words

THERE = "[{LOWER: there}, {lower: {in: [is, are]}}, {LOWER: very, OP: '?'}, {TEXT: many}]"
GIVE = "[{RIGHT_ID: a, RIGHT_ATTRS: {LEMMA: give}}, {RIGHT_ID: b, RIGHT_ATTRS: {LOWER: to}}]"
# In it, `there` is the rarest of those words.
SAMPLE = ["many are", "it is for many"]


def loosened(kind, entry):
    if kind != "regex":
        entry = json.dumps(yaml.load(entry, yaml.BaseLoader))
    return search_by_words(Pattern(**{kind: [entry]}))


def search(kind, entry, text, is_english=True):
    """The reason and the marked words, or None."""
    word_search = WordSearch(loosened(kind, entry).words, is_english, SAMPLE)
    if found := word_search.search(pa.chunked_array([["", text]])):
        return found[1].reason, " ".join(text[start:end] for start, end in found[1].spans)
    return None


@pytest.mark.parametrize(
    ("kind", "entry", "text", "words"),
    [
        ("tokens", THERE, "Ánd WEREN’T there, he asked, many?", "WEREN there many"),
        ("tokens", THERE, "there's more", "there s more"),
        ("tokens", "[{LOWER: do}, {LOWER: n't}]", "He did not.", "did not"),
        ("tokens", "[{LEMMA: stop}, {POS: VERB}]", "It is stopping.", "stopping"),
        ("tokens", "[{LOWER: {REGEX: '^(cit|bod)y$'}}]", "Two Cities", "Cities"),
        ("tokens", "[{LOWER: as}, {}, {LOWER: as}]", "as is", None),
        ("tokens", "[{LOWER: her}]", "Here is another.", None),
        ("tokens", "[{LOWER: at}, {LOWER: most}]", "At one two three four five six most", None),
        ("tokens", "[{LOWER: no}, {OP: '*'}, {LOWER: ever}]", "No a b c d e f g ever", "No ever"),
        ("tokens", "[{LOWER: not, OP: '!'}, {LOWER: ever}, {TEXT: '?'}]", "Ever.", "Ever"),
        ("dependencies", GIVE, "To whom was it given?", "To given"),
        ("regex", r"^[Tt]here\s+(is|are) \pL+", "So there was.", "there was"),
        ("regex", r"\bnot.*ever\b", "I don't think that he will ever go.", "t ever"),
        ("regex", r"\w+ing (well|badly)", "It went well.", "well"),
    ],
)
def test_a_patterns_words_are_found_in_any_form_and_order(kind, entry, text, words):
    assert search(kind, entry, text) == (words and (HAS_WORDS, words))


def test_one_of_three_words_may_be_missing_but_not_the_rarest():
    assert search("tokens", THERE, "There are two.") == (HAS_MOST_WORDS, "There are")
    assert search("tokens", THERE, "They are many.") is None
    assert search("tokens", THERE, "Go there.") is None


def test_in_another_language_a_word_may_end_otherwise():
    entry = "[{LEMMA: hablar}, {LOWER: mas}]"
    assert search("tokens", entry, "Hablaron más.", False) == (HAS_WORDS, "Hablaron más")
    assert search("tokens", entry, "Había más.", False) is None


@pytest.mark.parametrize(
    ("kind", "entry"),
    [
        ("tokens", "[{POS: ADJ}, {LOWER: {NOT_IN: [a]}}, {LOWER: the, OP: '{0,2}'}, {TEXT: ','}]"),
        ("dependencies", "[{RIGHT_ID: a}, {RIGHT_ID: b, RIGHT_ATTRS: {DEP: nsubj}}]"),
        ("regex", r"\d+ [[:alpha:]]+ed\b"),
    ],
)
def test_an_entry_without_words_is_counted(kind, entry):
    assert loosened(kind, entry) == ([], 1)


def test_a_patterns_own_search_ignores_case_and_the_kind_of_apostrophe():
    texts = pa.chunked_array([["No.", "Só THERE’S one"], ["At least.", "Not at least."]])
    found = search_expressions(texts, [r"\bthere('s| is)", "^at l"])
    assert {row: suspicion.spans for row, suspicion in found.items()} == {1: [(3, 10)], 2: [(0, 4)]}
