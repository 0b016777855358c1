"""The scan and the rules against a naive implementation."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from coablate.data import tables
from coablate.data.pair_index import PairIndex
from coablate.v1.text_pb2 import VIEW_TOKENS, PairSet, Term, TermPair, TermToken
from coablate_filter.matching import matches
from coablate_filter.targets.scan import Scan
from support import calls
from support.calls import literal_pair, sentence_table

# The keys and the inflection of each word that a term may have.
LEXICON = {"a": ({"a"}, "as"), "b": ({"b", "c"}, "bs"), "c": ({"c"}, "cs"), "ñ": ({"ñ"}, "ñs")}
FORMS = ["a", "A", "as", "As", "AS", "b", "bs", "c", "ñ", "Ñ", "n", "x", ","]

terms = st.lists(st.sampled_from(sorted(LEXICON)), min_size=1, max_size=2).map(" ".join)
tokens = st.tuples(st.sampled_from(FORMS), st.sampled_from(["x", "x", "x", "a", "c"]))
edges = st.sets(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=12)
sentences = st.tuples(st.lists(tokens, min_size=1, max_size=8), edges)


def naive_spans(words, term):
    def is_word(index, wanted):
        (form, lemma), (keys, inflection) = words[index], LEXICON[wanted]
        opens = all(earlier == "," for earlier, _ in words[:index])
        inflected = form in (inflection, inflection.upper()) or (
            opens and form.lower() == inflection
        )
        return form.lower() in keys or lemma in keys or inflected

    parts = term.split()
    spans = [range(start, start + len(parts)) for start in range(len(words) - len(parts) + 1)]
    return [set(span) for span in spans if all(map(is_word, span, parts))]


def naive_meets(words, tree, concept, trait, rule, window):
    for first, second in product(naive_spans(words, concept), naive_spans(words, trait)):
        for i, j in [] if first & second else product(first, second):
            near, linked = abs(i - j) <= window, (i, j) in tree or (j, i) in tree
            if {"sentence": True, "window": near, "syntactic": linked}[rule]:
                return True
    return False


def term_message(text):
    entries = (LEXICON[word] for word in text.split())
    return Term(text=text, tokens=[TermToken(keys=sorted(k), inflections=[i]) for k, i in entries])


@settings(max_examples=400)
@given(
    st.lists(sentences, max_size=5),
    st.sets(st.tuples(terms, terms), min_size=1, max_size=4),
    st.integers(1, 4),
)
def test_the_scan_agrees_with_a_naive_search(corpus, pairs, window):
    table = sentence_table([" ".join(form for form, _ in words) for words, _ in corpus])
    lemmas = [(id_, [lemma for _, lemma in words]) for id_, (words, _) in enumerate(corpus)]
    table = table.drop("lemmas").append_column(
        "lemmas", tables.from_rows(tables.LEMMAS, lemmas)["lemmas"]
    )
    messages = [TermPair(concept=term_message(c), trait=term_message(t)) for c, t in pairs]
    hits = Scan(table, PairIndex(PairSet(pairs=messages))).hits({}, VIEW_TOKENS)
    trees = {id_: tree for id_, (_, tree) in enumerate(corpus)}
    for rule in ("sentence", "window", "syntactic"):
        expected = {
            id_: found
            for id_, (words, tree) in enumerate(corpus)
            if (found := sorted(p for p in pairs if naive_meets(words, tree, *p, rule, window)))
        }
        assert matches(hits, calls.rule(rule, window), trees) == expected


def test_overlapping_terms_are_joined_from_the_left_and_longest_first():
    pairs = [literal_pair("ice cream", "cream cheese"), literal_pair("ice cream cone", "cold")]
    table = sentence_table(["ice cream cheese", "an ice cream cone and cream cheese"])
    assert Scan(table, PairIndex(PairSet(pairs=pairs))).joins() == [
        (0, 0, 9, "ice cream"),
        (1, 3, 17, "ice cream cone"),
        (1, 22, 34, "cream cheese"),
    ]


def test_crossed_pairs_give_each_concept_every_trait_but_its_own_forms():
    def term(text, *keys):
        return Term(text=text, tokens=[TermToken(keys=[text, *keys])])

    listed = [(term("door"), term("red")), (term("car"), term("doors", "door"))]
    pairs = [TermPair(concept=concept, trait=trait) for concept, trait in listed]
    index = PairIndex(PairSet(pairs=pairs, crossed=True))
    found = {index.texts[c]: {index.texts[t] for t in own} for c, own in index.traits_of.items()}
    assert found == {"door": {"red"}, "car": {"red", "doors"}}
