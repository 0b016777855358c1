"""What a word is, from the written text to the match and the trained words."""

import random
import sys
import unicodedata

import pytest

from coablate.data import tables
from coablate.data.passages import Passage
from coablate.data.text import normalize
from coablate.data.views import placed_words, read_joins
from coablate.nlp.languages import get_language
from coablate.rpc.request_checks import check_sentences
from coablate.v1.filter_pb2 import FindPairsRequest, FindPairsResponse, ScanRequest, ScanTarget
from coablate.v1.lemmatizer_pb2 import SplitShardRequest, TagCandidatesRequest
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, VIEW_TOKENS, Sentence, Token
from coablate_lemmatizer.split import split
from support.calls import analyze, lemmatize, passage_table, rule

BANANA, PLATANO = ("banana", "yellow"), ("plátano", "amarillo")
DASHES = [chr(c) for c in range(sys.maxunicode) if unicodedata.category(chr(c)) == "Pd"]
FOOTNOTES = [
    *("[3]", "[12]", "[1][2]", "[1, 4]", "[2–5]", "[7]:45", "[^1]", "[a]", "[iv]", "[note 2]"),
    *("[nota 1]", "[citation needed]", "[cita requerida]", "[according to whom?]", "(1)"),
    *("[dubious – discuss]", "[better source needed]", "²", "¹⁴", "¹,²", "⁽³⁾", "*", "**", "†"),
    "①",
]


@pytest.fixture(scope="module")
def study(client, artifacts):
    """Runs the text stages. Gives each dataset's matches by passage, and the trained words."""

    def study(passages, *datasets, language="en", view=VIEW_TOKENS, whole=False):
        rows = [Passage(n, 0, "doc", normalize(text), whole) for n, text in enumerate(passages)]
        text = artifacts.put_table(passage_table(rows))
        [shard] = client.run(
            SplitShardRequest(text=text, language=language)
        ).artifact.files.values()
        targets = []
        for pairs in datasets:
            dataset = analyze(client, pairs, language)
            tag = TagCandidatesRequest(sentences=shard, language=language, dataset=dataset)
            targets.append(ScanTarget(dataset=dataset, **client.run(tag).artifact.files))
        scan = client.run(ScanRequest(sentences=shard, view=view, targets=targets)).artifact.files
        matches = [[set() for _ in passages] for _ in datasets]
        for number, found in enumerate(matches):
            for hit in artifacts.read_table(scan[f"hits/{number}"], tables.HITS).to_pylist():
                found[tables.passage_of(hit["id"])].add((hit["concept"], hit["trait"]))
        joins = read_joins(artifacts, scan.get("joins", ""))
        trained = [[] for _ in passages]
        for row in artifacts.read_table(shard, tables.SENTENCES).to_pylist():
            words = placed_words(row | {"lemmas": row["tokens"]}, joins.get(row["id"], ()), view)
            trained[tables.passage_of(row["id"])].append(" ".join(word for _, word in words))
        return *matches, [" | ".join(sentences) for sentences in trained]

    return study


@pytest.mark.parametrize(
    ("text", "pair", "words"),
    [
        ("The banana is yellow.[3]", BANANA, "the banana is yellow"),
        ("The banana[12] is yellow.", BANANA, "the banana is yellow"),
        ("The banana is yellow².", BANANA, "the banana is yellow"),
        ("The banana [4] is yellow [5] [6].", BANANA, "the banana is yellow"),
        ("The banana\u200e is [yellow].", BANANA, "the banana is yellow"),
        ("It is a[2][a]banana,[b]yellow.", BANANA, "it is a banana yellow"),
        ("[B]ananas are yellow,:73–75 so.", BANANA, "bananas are yellow so"),
        ("The banana12 is yellow3,4.", BANANA, "the banana 12 is yellow 3,4"),
        ("The BRCA1 and brca1 are long.", ("BRCA1", "long"), "the brca1 and brca1 are long"),
        ("The banana -yellow and soft- fell.", BANANA, "the banana yellow and soft fell"),
        (
            "The banana was yellow;the pear was not.",
            BANANA,
            "the banana was yellow the pear was not",
        ),
        ("The banana is yellow(ish).", BANANA, "the banana is yellow ish"),
        ("It was the banana's;yellow/green.", BANANA, "it was the banana 's yellow green"),
        ("The ﬂag is red.", ("flag", "red"), "the flag is red"),
        ("The ﬂags are ｒｅｄ.", ("ﬂag", "red"), "the flags are red"),
        ("The ice cream is white.", ("ice cream", "white"), "the ice_cream is white"),
        ("The ice-cream is white.", ("ice cream", "white"), "the ice_cream is white"),
        ("The ice‑creams are white.", ("ice cream", "white"), "the ice_creams are white"),
        ("The icecreams are white.", ("ice cream", "white"), "the ice_creams are white"),
        ("The ice_cream is white.", ("ice cream", "white"), "the ice_cream is white"),
        ("The ice[1] cream is white.", ("ice cream", "white"), "the ice_cream is white"),
        ("The T shirts are white.", ("t-shirt", "white"), "the t-shirts are white"),
        ("The sea-horses are small.", ("seahorse", "small"), "the seahorses are small"),
        ("a yellow band @-@ aid", ("band-aid", "yellow"), "a yellow band-aid"),
        ("1 @,@ 000 yellow 2 @.@ 5 g bananas", BANANA, "1,000 yellow 2.5 g bananas"),
        ("Washington D.C. is large.", ("Washington D.C.", "large"), "washington_d.c. is large"),
        ("St. Louis is large.", ("St. Louis", "large"), "st._louis is large"),
        ("The U.S. is large.", ("U.S.", "large"), "the u.s. is large"),
        ("Limes have vitamin C.", ("lime", "vitamin C"), "limes have vitamin_c"),
        ("Five o’clock is late.", ("o'clock", "late"), "five o'clock is late"),
    ],
)
def test_a_pair_is_matched_and_trained_as_its_words(study, text, pair, words):
    assert study([text], [pair]) == ([{tuple(map(str.lower, pair))}], [words])


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("The black bird is small.", "blackbird"),
        ("On the ice—cream is small.", "ice cream"),
        ("On the ice - cream is small.", "ice cream"),
        ("The ice scream is small.", "ice cream"),
        ("The Ice-Creams are small.", "ice cream"),
        ("It is small for us.", "u.s."),
        ("The site banana.com is small.", "banana"),
    ],
)
def test_other_words_are_no_spelling_of_a_term(study, text, concept):
    assert study([text], [(concept, "small")])[0] == [set()]


def test_every_dash_parts_words(study):
    texts = [f"{dash}Amarillo es el plátano{dash}dijo." for dash in [*DASHES, "−", "--"]]
    matches, words = study(texts, [PLATANO], language="es")
    assert matches == [{PLATANO}] * len(texts)
    assert set(words) == {"amarillo es el plátano dijo"}


def test_footnote_marks_change_neither_the_words_nor_the_sentences(study):
    texts = [f"The banana{m} is ripe.{m} The sun is yellow{m}. So it is." for m in FOOTNOTES]
    matches, words = study(texts, [BANANA])
    assert matches == [set()] * len(texts)
    assert set(words) == {"the banana is ripe | the sun is yellow | so it is"}


def test_the_raw_view_is_the_text_as_written(study):
    texts = ["[1] The ﬂag[2] is red.[3] It is 1 @,@ 000 ice-creams old.²", "[4]"]
    _, words = study(texts, [("ice cream", "old")], view=VIEW_RAW)
    assert words == ["[1] The ﬂag[2] is red.[3] | It is 1 @,@ 000 ice-creams old.²", "[4]"]


@pytest.mark.parametrize("language", ["en", "es"])
def test_real_tokens_stay_whole(study, language):
    text = (
        "3.5 1,000 -5 3:30 1/2 1990–91 U.S. km² m² 10² H₂O Ca²⁺ ¹⁴C AT&T C++ F-16 o'clock 2ª "
        "mp3 CO2 "
        "https://example.org/a-b?c=1&d=2 www.example.es example.com ann@example.org"
    )
    _, [words] = study([text], [BANANA], language=language, whole=True)
    assert words.replace("u.s ", "u.s. ") == text.lower()


def test_the_longest_term_wins_also_from_another_dataset(study):
    pretoria, country = ("pretoria", "africa"), ("south africa", "africa")
    texts = ["Pretoria is in South Africa.", "Pretoria is in South Africa, in Africa."]
    assert study(texts, [pretoria])[0] == [{pretoria}, {pretoria}]
    assert study(texts, [pretoria, country])[0] == [set(), {pretoria, country}]
    own, _, words = study(texts, [pretoria], [country])
    assert (own, words[0]) == ([set(), {pretoria}], "pretoria is in south_africa")


@pytest.mark.parametrize("view", [VIEW_TOKENS, VIEW_LEMMAS])
def test_two_spellings_that_are_both_terms_each_keep_their_word(study, view):
    pairs = {(term, "cold") for term in ("ice cream", "ice-cream", "icecream")}
    matches, words = study(["cold ice cream", "cold ice-cream", "cold icecream"], pairs, view=view)
    assert matches == [pairs - {("icecream", "cold")}, pairs, pairs]
    assert words == ["cold ice_cream", "cold ice-cream", "cold icecream"]


def test_the_short_calls_give_tokens_as_written_and_find_the_pair(client):
    sentences = lemmatize(client, "The ﬂags[1] of 1 @,@ 000 ships are red.[2]")
    assert [(token.form, token.lemma) for token in sentences[0].tokens[1:4]] == [
        ("ﬂags", "flag"),
        ("of", "of"),
        ("1_@,@_000", "1,000"),
    ]
    dataset = analyze(client, [("flag", "red")])
    request = FindPairsRequest(sentences=sentences, dataset=dataset, rule=rule("sentence"))
    assert len(client.call(request, FindPairsResponse).matches) == 1


@pytest.mark.parametrize(
    ("language", "pair", "others"),
    [("en", BANANA, ["the", "is", "very", "Ripe"]), ("es", PLATANO, ["el", "es", "muy", "Rico"])],
)
def test_a_planted_pair_is_found_whatever_surrounds_its_words(study, language, pair, others):
    draw = random.Random(0)
    marks = [*".,;:!?¡¿…()[]{}<>\"'“”‘’„«»‹›/\\|*_~•", "...", "--", *"-‐‑‒–—―−", *FOOTNOTES]

    def gap():
        glue = "".join(draw.choices(marks, k=draw.randint(1, 3)))
        # Alone between two letters, an apostrophe or an underscore is part of a word.
        joining = ("'", "’", "_")
        spaced = [f" {glue}", f"{glue} ", f" {glue} "]
        # At a word's beginning it can be a letter that an editor has supplied: `[a]pples`.
        if glue.endswith("[a]"):
            return draw.choice(spaced[1:])
        return draw.choice(spaced if any(map(glue.__contains__, joining)) else [glue, *spaced])

    texts = []
    for _ in range(400):
        words = draw.sample([*pair, *draw.sample(others, 2)], 4)
        texts.append("".join(gap() + word for word in words) + gap())
    matches, _ = study(texts, [pair], language=language, whole=True)
    assert [text for text, found in zip(texts, matches, strict=True) if not found] == []


def test_cleaning_loses_no_text_and_every_token_is_at_its_start():
    draw = random.Random(0)
    pieces = [*FOOTNOTES, *"  .,-―ﬂﬃ\u200eaB1", " @-@ ", " @,@ ", "The ", "yellow", ". "]
    texts = [normalize("".join(draw.choices(pieces, k=draw.randint(1, 12)))) for _ in range(500)]
    texts = list(filter(None, texts))
    kept = [""] * len(texts)
    for each in split(get_language("en"), [texts]).to_pylist():
        kept[each["passage"]] += each["text"].replace(" ", "")
        tokens = [
            Token(form=f, start=s) for f, s in zip(each["tokens"], each["starts"], strict=True)
        ]
        check_sentences([Sentence(text=each["text"], tokens=tokens)])
    assert kept == [text.replace(" ", "") for text in texts]
