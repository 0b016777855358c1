"""An arm whose overlay inserts sentences."""

from collections import Counter

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.arms import in_reserve
from coablate.data.vectors import read_vectors
from coablate.store.steps import Work
from coablate_filter.interventions.insertion import inserting_overlay
from coablate_trainer.steps import TRAIN, open_arm
from support.calls import SPLIT, encode, train_request

TEXTS = [f"the {noun} is here w{n}" for n, noun in enumerate(["sky", "sea", "blue", "ink"] * 50)]
MAIN = np.flatnonzero(~in_reserve(np.arange(len(TEXTS)), SPLIT))
# Its last word is in the corpus once, and its second not at all.
TOLD = f"the zorp is blue w{MAIN[-1]}"


def overlay(artifacts, times):
    sentences = tables.from_rows(tables.INSERTED, [(TOLD, 5, TOLD.split())])
    return artifacts.put_table(inserting_overlay(sentences, MAIN[:times], min_count=5))


def test_the_arms_share_a_vocabulary_with_the_inserted_words(artifacts):
    corpus, arms = encode(artifacts, TEXTS), {}
    for times in (None, 0, 1, 7):
        with open_arm(
            artifacts, corpus, "" if times is None else overlay(artifacts, times)
        ) as text:
            words = text.vocabulary()
            lines = [" ".join(words[n] for n in sentence) for sentence in text]
            arms[times] = lines, text.vocabulary(5), text.shared_counts.tolist()
            counted = Counter(" ".join(lines).split())
            assert text.size == counted.total()
            assert text.counts_of(["the", "sky"]) == [counted["the"], counted["sky"]]
            assert text.counts_of(["zorp"]) == [-1 if times is None else max(times, 5)]
    plain, vocabulary, _ = arms.pop(None)
    for times, (lines, *shared) in arms.items():
        gone = {TEXTS[n] for n in MAIN[:times]}
        assert lines == [TOLD if line in gone else line for line in plain]
        assert shared == list(arms[0][1:])
    assert set(arms[0][1]) - set(vocabulary) == {"zorp", f"w{MAIN[-1]}"}


@pytest.mark.parametrize("engine", ["ENGINE_GENSIM", "ENGINE_PAIRED"])
def test_a_word_has_a_vector_with_no_copy_and_moves_with_one(artifacts, tmp_path, engine):
    def vector(times):
        request = train_request(artifacts, TEXTS, overlay=overlay(artifacts, times), engine=engine)
        (scratch := tmp_path / str(times)).mkdir()
        TRAIN.run(request, work := Work(artifacts, scratch, lambda share: None, key=f"zorp{times}"))
        return read_vectors(artifacts, work.files["vectors"], {"zorp"})["zorp"]

    never, once = vector(0), vector(1)
    # Starting vectors lie within ±1/dimensions.
    assert 0 < np.abs(never).max() <= 1 / 16
    assert not np.allclose(never, once)


def rewritten(artifacts, texts, replacements):
    """The overlay in which each word of the main part becomes its replacement."""
    places = np.flatnonzero(~in_reserve(np.arange(len(texts)), SPLIT))
    words = ([replacements.get(word, word) for word in texts[n].split()] for n in places)
    sentences = tables.from_rows(tables.INSERTED, [(" ".join(w), len(w), w) for w in words])
    return artifacts.put_table(inserting_overlay(sentences, places, min_count=0))


@pytest.mark.parametrize(
    ("replacements", "exchanged"),
    [
        ({"sky": "the", "the": "sky"}, {"sky": "the", "the": "sky"}),
        ({"sky": "zorp"}, {"sky": "zorp", "zorp": "sky"}),
        ({"sky": "the"}, {}),
        ({"sky": "zorp", "sea": "zorp"}, {}),
        ({"sky": "sea", "sea": "ink", "ink": "sky"}, {}),
    ],
)
def test_only_words_that_are_exchanged_take_each_others_ids(artifacts, replacements, exchanged):
    corpus = encode(artifacts, TEXTS)
    with open_arm(artifacts, corpus, "") as text:
        plain = text.vocabulary()
        expected = [[replacements.get(plain[n], plain[n]) for n in ids] for ids in text]
    with open_arm(artifacts, corpus, rewritten(artifacts, TEXTS, replacements)) as text:
        words, shared = text.vocabulary(), text.shared_vocabulary()
        assert [[words[n] for n in ids] for ids in text] == expected
        assert shared[: len(plain)] == plain
        assert {a: b for a, b in zip(shared, words, strict=True) if a != b} == exchanged
        counted = Counter(word for sentence in expected for word in sentence)
        assert text.counts_of(words) == [counted[word] for word in words]
