"""Terms with aliases, capitals or a part of speech: their mentions, their words and both audits."""

import pytest

from coablate.data import tables
from coablate.data.pair_index import PairIndex
from coablate.data.views import group_joins, placed_words
from coablate.v1.filter_pb2 import FindPairsRequest, FindPairsResponse
from coablate.v1.lemmatizer_pb2 import (
    AnalyzePairsRequest,
    AnalyzePairsResponse,
    LemmatizeRequest,
    LemmatizeResponse,
)
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, VIEW_TOKENS, Pair, PairSet, Term
from coablate_filter import near_misses as reasons
from coablate_filter.near_misses import NearMissSearch
from coablate_filter.targets.scan import Scan
from coablate_flows.inputs.datasets.names.name import Name, Spelling
from support.calls import refusal, rule


def name(*spellings, part=""):
    """A spelling that ends in ! is case-sensitive."""
    own, *aliases = (Spelling(each.rstrip("!"), each.endswith("!")) for each in spellings)
    return Name(own, tuple(aliases), part).message()


USA = name("usa", "United States", "United States of America", "US!", "U.S.")
GREY, ORANGE = name("grey", "gray"), name("orange", part="ADJ")
TURKEY, BIRD = name("Turkey!"), name("turkey!")


def analyze(client, concept, trait="big"):
    terms = [Term(text=each) if isinstance(each, str) else each for each in (concept, trait)]
    request = AnalyzePairsRequest(
        pairs=[Pair(concept=terms[0].text, trait=terms[1].text)],
        names=[each for each in terms if each.word],
        language="en",
    )
    return list(client.call(request, AnalyzePairsResponse).pairs)


def tagged(client, text):
    request = LemmatizeRequest(texts=[text], language="en", parts_of_speech=True)
    [sentence] = client.call(request, LemmatizeResponse).texts[0].sentences
    return sentence


class Searched:
    """One sentence, searched as the steps search it. `others` are other datasets' pairs."""

    def __init__(self, client, text, pairs, others=(), view=VIEW_TOKENS):
        tokens = tagged(client, text).tokens
        columns = zip(*((t.form, t.start, t.lemma) for t in tokens), strict=True)
        schema = tables.SENTENCES.append(tables.LEMMAS.field("lemmas"))
        self.table = tables.from_rows(schema, [(0, "", text, *columns)])
        self.pairs, self.parts = pairs, {0: [each.part_of_speech for each in tokens]}
        plain = self.table if view == VIEW_LEMMAS else self.table.drop("lemmas")
        self.joins = Scan(
            plain, PairIndex(PairSet(pairs=[*pairs, *others])), parts=self.parts
        ).joins()
        joins = group_joins(self.joins)
        self.hits = Scan(self.table, PairIndex(PairSet(pairs=pairs)), parts=self.parts).hits(
            joins, view
        )
        placed = placed_words(self.table.to_pylist()[0], joins.get(0, ()), view)
        self.words = " ".join(word for _, word in placed)

    def near_miss(self):
        """The second audit's reason, had the matcher found nothing."""
        layers = [(tables.HITS, []), (tables.JOINS, self.joins), (tables.PARTS, self.parts.items())]
        layers = (tables.from_rows(*each) for each in layers)
        return "".join(
            NearMissSearch(PairSet(pairs=self.pairs))
            .find(self.table, *layers)["reason"]
            .to_pylist()
        )


@pytest.mark.parametrize(
    ("term", "text", "words"),
    [
        (GREY, "Gray seals are big.", "grey seals are big"),
        (GREY, "The grays are big.", "the grays are big"),
        (USA, "The US is big, they told us.", "the usa is big they told us"),
        (USA, "The U.S. is big.", "the usa is big"),
        (USA, "The United States of America is big.", "the usa is big"),
        (USA, "A big united-states flag.", "a big usa flag"),
        (TURKEY, "Turkey's turkey is big.", "Turkey 's turkey is big"),
        (BIRD, "In Turkey a turkey is big.", "in turkey a turkey_LOWER is big"),
        (BIRD, "All turkeys are big.", "all turkeys are big"),
        (name("the Hague!"), "The Hague is big.", "the_Hague is big"),
        (name("Turkey!", "TURKEY!"), "TURKEY IS BIG", "Turkey is big"),
        (ORANGE, "The sky is big and orange.", "the sky is big and orange_ADJ"),
        (name("bear", part="NOUN"), "I cannot bear a big bear.", "i can not bear a big bear_NOUN"),
    ],
)
def test_a_mention_is_found_once_by_both_searches_and_trained_as_one_word(
    client, term, text, words
):
    found = Searched(client, text, analyze(client, term))
    assert ([hit.concept for hit in found.hits], found.words) == ([term.text], words)
    assert found.near_miss() == tables.UNEXPLAINED


@pytest.mark.parametrize(
    ("term", "text", "reason"),
    [
        (TURKEY, "The turkey is big.", reasons.CAPITALS),
        (TURKEY, "TURKEY IS BIG", reasons.CAPITALS),
        (BIRD, "Turkey is big.", reasons.CAPITALS),
        (USA, "They told us it is big.", reasons.CAPITALS),
        (ORANGE, "She ate a big orange.", reasons.PART_OF_SPEECH),
        (name("Wales!"), "The Wale is big.", ""),
    ],
)
def test_another_use_is_no_mention_and_the_second_audit_says_why(client, term, text, reason):
    found = Searched(client, text, analyze(client, term))
    assert (found.hits, found.joins, found.near_miss()) == ([], [], reason)


def test_the_narrower_term_of_two_datasets_takes_the_place(client):
    bird, country = analyze(client, "turkey"), analyze(client, TURKEY)
    found = Searched(client, "Turkey is big.", bird, country)
    assert (found.hits, found.words, found.near_miss()) == ([], "Turkey is big", reasons.OTHER_TERM)
    found = Searched(client, "A turkey is big in Turkey.", bird, country)
    assert [hit.concept_start for hit in found.hits] == [1]
    # A name that leaves its word as it is hides no plural.
    glasses = analyze(client, name("glasses", "spectacles"))
    assert (
        len(Searched(client, "Her glasses are big.", analyze(client, "glass"), glasses).hits) == 1
    )


@pytest.mark.parametrize(
    ("view", "words"),
    [
        (VIEW_RAW, "The (usa)/usa flags were grey, not grays."),
        (VIEW_TOKENS, "the usa usa flags were grey not grays"),
        (VIEW_LEMMAS, "the usa usa flag be grey not grey"),
    ],
)
def test_each_view_has_the_one_word_and_counts_it_once_in_a_distance(client, view, words):
    text = "The (United States)/US flags were Gray, not grays."
    found = Searched(client, text, analyze(client, USA, GREY), view=view)
    assert found.words == words
    assert min(hit.words_apart for hit in found.hits) == 3


def test_inline_sentences_need_their_parts_of_speech_and_a_name_its_word(client):
    sentence = tagged(client, "The sky is big and orange.")
    dataset = PairSet(pairs=analyze(client, "sky", ORANGE))
    request = FindPairsRequest(sentences=[sentence], dataset=dataset, rule=rule("sentence"))
    assert len(client.call(request, FindPairsResponse).matches) == 1
    for token in request.sentences[0].tokens:
        token.ClearField("part_of_speech")
    assert "'orange' is held to a part" in refusal(client.call, request, FindPairsResponse)[1]
    request.dataset.pairs[0].trait.ClearField("word")
    assert "pairs[0].trait.word" in refusal(client.call, request, FindPairsResponse)[1]
