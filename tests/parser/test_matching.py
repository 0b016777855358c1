"""Sequences and pieces of trees match what spaCy's own matchers do, where those can finish."""

import json
import random

import pytest

from coablate.data.analyses import AnalyzedWord
from coablate.nlp.languages import get_language
from coablate.nlp.spacy_pipeline import import_spacy
from coablate.v1.parser_pb2 import Pattern
from coablate_parser.patterns.matching import Matchers
from coablate_parser.patterns.reading import read_entries
from coablate_parser.patterns.trees import RELATIONS

OPERATORS = ["!", "?", "+", "*", "{2}", "{0,2}", "{1,}", "{,2}", "{1,3}"]


@pytest.fixture(scope="module")
def spacy():
    return import_spacy()


def projective(chance, start, end, head, heads):
    """Fills in the heads of the words from `start` to `end`."""
    while start < end:
        stop = end if head is None else chance.randint(start + 1, end)
        top = chance.randrange(start, stop)
        heads[top] = top if head is None else head
        projective(chance, start, top, top, heads)
        projective(chance, top + 1, stop, top, heads)
        start = stop


def sentences(chance, spacy, vocab):
    """Of one-letter words, so that word n begins at character 2n."""
    for _ in range(12):
        forms = chance.choices("abc", k=chance.randint(1, 8))
        projective(chance, 0, len(forms), None, heads := [0] * len(forms))
        words = [
            AnalyzedWord(2 * n, 2 * n + 1, heads[n], form, form, "X", "_", "", "dep")
            for n, form in enumerate(forms)
        ]
        doc = spacy.tokens.Doc(vocab, forms, heads=heads, deps=["dep"] * len(forms))
        yield " ".join(forms), words, doc


def ours(**pattern):
    entries = read_entries(Pattern(**{key: [json.dumps(own)] for key, own in pattern.items()}))
    return Matchers(entries, get_language("en"))


def test_sequences(spacy):
    chance, vocab, matches = random.Random(0), spacy.blank("en").vocab, 0
    for _ in range(120):
        tokens = [
            {"ORTH": {"IN": chance.sample("abc", chance.randint(1, 2))}}
            | chance.choice([{}, {"OP": chance.choice(OPERATORS)}])
            for _ in range(chance.randint(1, 3))
        ]
        theirs, own = spacy.matcher.Matcher(vocab), ours(tokens=tokens)
        theirs.add("x", [tokens], greedy="LONGEST")
        for text, words, doc in sentences(chance, spacy, vocab):
            expected = {(2 * first, 2 * end - 1) for _, first, end in theirs(doc)}
            assert set(own.spans(text, words)) == expected, (tokens, text)
            matches += len(expected)
    assert matches > 1000


@pytest.mark.parametrize("relation", RELATIONS)
def test_trees(spacy, relation):
    chance, vocab, matches = random.Random(relation), spacy.blank("en").vocab, 0
    for _ in range(6):
        nodes = [
            {"RIGHT_ID": str(n), "RIGHT_ATTRS": {"ORTH": {"IN": chance.sample("abc", 2)}}}
            for n in range(chance.randint(2, 4))
        ]
        for n, node in enumerate(nodes[1:], 1):
            node["LEFT_ID"] = str(chance.randrange(n))
            node["REL_OP"] = relation if n == 1 else chance.choice([">", "<", ".*", ";*"])
        theirs, own = spacy.matcher.DependencyMatcher(vocab), ours(dependencies=nodes)
        theirs.add("x", [nodes])
        for text, words, doc in sentences(chance, spacy, vocab):
            expected = {(2 * n, 2 * n + 1) for _, found in theirs(doc) for n in found}
            assert set(own.spans(text, words)) == expected, (nodes, text)
            matches += len(expected)
    assert matches


def test_a_tree_of_many_free_words_is_matched_at_once():
    nodes = [{"RIGHT_ID": "0"}]
    nodes += [{"RIGHT_ID": str(n), "LEFT_ID": "0", "REL_OP": ">"} for n in range(1, 40)]
    words = [AnalyzedWord(2 * n, 2 * n + 1, 0, "a", "a", "X", "_", "", "dep") for n in range(99)]
    assert len(set(ours(dependencies=nodes).spans("a " * 99, words))) == 99
