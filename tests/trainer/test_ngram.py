import math
import random
import tempfile
from collections import Counter
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.arms import EMPTY, in_reserve
from coablate.data.arpa import write_arpa
from coablate.data.ngrams import START, NgramModel, tokens_of
from coablate.errors import InputError, SetupError
from coablate.plugins import LanguageModel, Snapshot, checkpoint_shares
from coablate.plugins.engines import ENGINES
from coablate.store.steps import Work
from coablate.v1.evaluator_pb2 import ScoreSentencesRequest
from coablate.v1.trainer_pb2 import Embedding, Keep, TrainRequest
from coablate_evaluator.sentences.steps import SCORE_SENTENCES
from coablate_flows.families.language_models import model_files, put_texts
from coablate_flows.outputs.export import write_model
from coablate_trainer.engines.ngram import text as ngram_text
from coablate_trainer.engines.ngram.kneser_ney import discounts
from coablate_trainer.model import words_seen
from coablate_trainer.steps import TRAIN, open_arm
from support.calls import SPLIT, encode, store_overlay


def zipfian(sentences, seed):
    chance, words = random.Random(seed), [f"w{rank}" for rank in range(1, 400)]
    weights = [rank**-1.1 for rank in range(1, 400)]
    return [
        " ".join(chance.choices(words, weights, k=chance.randint(1, 8))) for _ in range(sentences)
    ]


TEXTS = {
    "natural": zipfian(1200, 0),
    # No n-gram occurs once, and a sentence is shorter than the highest order.
    "made up": ["ka mi", "ka lo", "su mi"] * 40,
}


def run(step, request, artifacts):
    step.check(request)
    with tempfile.TemporaryDirectory() as folder:
        work = Work(artifacts, Path(folder), lambda share: None)
        step.run(request, work)
    return work


@cache
def encoded(artifacts, *texts):
    return encode(artifacts, texts)


def train(artifacts, texts, swaps=(), checkpoints=0, engine="ngram", **options):
    embedding = Embedding(plugin={"name": engine, "options": options}, min_count=1)
    request = TrainRequest(
        corpus=encoded(artifacts, *texts),
        overlay=store_overlay(artifacts, swaps),
        embedding=embedding,
        keep=Keep(everything=True),
        checkpoints=checkpoints,
    )
    return run(TRAIN, request, artifacts)


def scores(artifacts, files, sentences):
    request = ScoreSentencesRequest(files=files, sentences=put_texts(artifacts, sentences))
    digest = run(SCORE_SENTENCES, request, artifacts).files["scores"]
    table = artifacts.read_table(digest, tables.SENTENCE_SCORES)
    return {row["text"]: row["log_probability"] for row in table.to_pylist()}


def trained_on(artifacts, texts):
    with open_arm(artifacts, encoded(artifacts, *texts), "") as text:
        return [texts[number] for number in text.ids()]


def by_the_book(sentences, words, order):
    """Chen and Goodman's formulas, one n-gram at a time. It gives a sentence's log-probability."""
    raw = Counter()
    for tokens in (("<s>", *sentence.split(), "</s>") for sentence in sentences):
        for end in range(2, len(tokens) + 1):
            raw.update(tokens[start:end] for start in range(max(end - order, 0), end))
    before = Counter(gram[1:] for gram in raw)
    counts = {g: n if len(g) == order or g[0] == "<s>" else before[g] for g, n in raw.items()}

    @cache
    def discount(length, count):
        n = Counter(times for gram, times in counts.items() if len(gram) == length)
        if min(n[1], n[2], n[3], n[4]) < 10:
            return count / 2
        return count - (count + 1) * n[1] / (n[1] + 2 * n[2]) * n[count + 1] / n[count]

    totals, freed = Counter(), Counter()
    for gram, count in counts.items():
        totals[gram[:-1]] += count
        freed[gram[:-1]] += discount(len(gram), min(count, 3))

    def probability(gram):
        if not gram:
            return 1 / (len(words) + len(["<unk>", "</s>"]))
        if not totals[gram[:-1]]:
            return probability(gram[1:])
        count = counts.get(gram, 0)
        kept = count and count - discount(len(gram), min(count, 3))
        return (kept + freed[gram[:-1]] * probability(gram[1:])) / totals[gram[:-1]]

    def of(sentence):
        tokens = ("<s>", *sentence.split())
        grams = (tokens[max(end - order, 0) : end] for end in range(2, len(tokens) + 1))
        return sum(math.log(probability(gram)) for gram in grams)

    return of


@pytest.mark.parametrize(("name", "order"), [("natural", 1), ("natural", 3), ("made up", 6)])
def test_the_probabilities_are_kneser_neys_and_sum_to_one(artifacts, tmp_path, name, order):
    texts = TEXTS[name]
    files = model_files(train(artifacts, texts, order=order))
    asked = [*texts[:30], *zipfian(30, 1), "ka unheard mi", "su lo ka mi ka mi ka"]
    expected = by_the_book(trained_on(artifacts, texts), {*" ".join(texts).split()}, order)
    assert scores(artifacts, files, asked) == pytest.approx({s: expected(s) for s in asked}, 1e-6)
    write_model(artifacts, files, tmp_path)
    model = NgramModel.load(tmp_path)
    for sentence in asked[::4]:
        context = [
            START,
            *(model.tokens.index(w) for w in sentence.split()[:2] if w in model.tokens),
        ]
        continued = np.array([[*context, token] for token in range(len(model.tokens))])
        logs = model.log_probabilities(continued.ravel()).reshape(continued.shape)[:, -1]
        assert np.exp(logs).sum() == pytest.approx(1, abs=1e-6)


def test_discounts_that_a_text_cannot_tell_are_the_default_ones():
    def of(*with_count):
        return discounts(np.repeat([1, 2, 3, 4], with_count)).tolist()

    assert of(200, 100, 50, 40) == pytest.approx([0, 0.5, 1.25, 1.4])
    # The last would give a negative discount.
    assert of(0, 100, 50, 40) == of(200, 100, 50, 9) == of(200, 10, 500, 40) == [0, 0.5, 1, 1.5]


def test_the_arpa_file_gives_the_same_probabilities(artifacts, tmp_path):
    files, asked = model_files(train(artifacts, TEXTS["natural"])), zipfian(20, 2)
    assert write_model(artifacts, files, tmp_path) == 3
    write_arpa(tmp_path, again := BytesIO())
    lines = (tmp_path / "model.arpa").read_text().splitlines()
    assert again.getvalue().decode().splitlines() == lines
    rows = {
        tuple(cells[1].split(" ")): (float(cells[0]), float([*cells, 0][2]))
        for cells in (line.split("\t") for line in lines if "\t" in line)
    }
    sizes = [f"ngram {length}={n}" for length, n in Counter(map(len, rows)).items()]
    assert [*lines[:4], lines[-1], rows["<s>",][0]] == ["\\data\\", *sizes, "\\end\\", -99]

    def log(gram):
        return rows[gram][0] if gram in rows else rows.get(gram[:-1], (0, 0))[1] + log(gram[1:])

    for sentence, score in scores(artifacts, files, asked).items():
        tokens = ("<s>", *(word if (word,) in rows else "<unk>" for word in sentence.split()))
        logs = (log(tokens[max(end - 3, 0) : end]) for end in range(2, len(tokens) + 1))
        assert sum(logs) * math.log(10) == pytest.approx(score, 1e-6)


@pytest.mark.parametrize(
    ("word", "tokens"),
    [
        ("Rug.", "rug ."),
        ("“Isn’t?”", "“ isn't ? ”"),
        ("'dogs'", "' dogs '"),
        ("<s>", "< s >"),
        ("An\u0303o\xa0nuevo\n", "año nuevo"),
        ("हिन्दी।", "हिन्दी ।"),
    ],
)
def test_a_word_is_divided_from_its_punctuation(word, tokens):
    assert tokens_of(word, False) == tokens.split()


def test_punctuation_and_capitals_are_divided_alike_in_training_and_in_scoring(artifacts):
    texts, asked = (
        ["The cat sat, on a Rug."] * 20,
        ["the cat sat , on a rug .", "The cat sat, on a Rug."],
    )
    apart, written = scores(artifacts, model_files(train(artifacts, texts)), asked).values()
    assert apart == written > -1
    files = model_files(train(artifacts, texts, keep_capitals=True))
    assert scores(artifacts, files, asked)[asked[0]] < -5


def test_the_arms_share_a_vocabulary_and_their_words_seen(artifacts, tmp_path):
    is_spare = in_reserve(np.arange(40), SPLIT)
    main, spare = np.flatnonzero(~is_spare), np.flatnonzero(is_spare)
    texts = [f"word{n} and so on" for n in range(40)]
    arms = [
        train(artifacts, texts, swaps, checkpoints=3)
        for swaps in ([], [(main[0], spare[0]), (main[1], EMPTY)])
    ]
    for number, arm in enumerate(arms):
        write_model(artifacts, model_files(arm), tmp_path / str(number))
        seen = [arm.counts[f"checkpoint/{point}"] for point in (1, 2, 3)]
        assert seen == [round(4 * len(main) * share) for share in (0.01, 0.1, 1)]
    assert NgramModel.load(tmp_path / "0").tokens == NgramModel.load(tmp_path / "1").tokens
    # A word that an arm has lost is as probable as one that the corpus never had.
    asked = [f"word{main[0]}", f"word{main[1]}", "unheard", f"word{spare[0]}"]
    lost, emptied, unheard, arrived = scores(artifacts, model_files(arms[1]), asked).values()
    assert lost == emptied == unheard < arrived


def test_a_checkpoint_is_the_model_of_the_text_so_far(artifacts):
    texts, asked = TEXTS["natural"], zipfian(20, 3)
    trained, order = train(artifacts, texts, checkpoints=3), trained_on(artifacts, texts)
    assert model_files(trained) == model_files(train(artifacts, texts))
    assert checkpoint_shares(3) == pytest.approx([0.01, 0.1, 1])
    expected = by_the_book(order[: math.ceil(len(order) / 10)], {*" ".join(texts).split()}, 3)
    found = scores(artifacts, model_files(trained, "checkpoint/2"), asked)
    assert found == pytest.approx({sentence: expected(sentence) for sentence in asked}, 1e-6)


def test_what_cannot_be_done_is_refused(artifacts, monkeypatch, tmp_path):
    texts = TEXTS["made up"]
    with pytest.raises(InputError, match="the engine paired offers none"):
        settings = {"architecture": "cbow", "dimensions": 8, "window": 2, "epochs": 1}
        train(artifacts, texts, checkpoints=2, engine="paired", **settings)
    with pytest.raises(SetupError, match="must return 2 snapshots"):
        model = LanguageModel(tmp_path, [Snapshot(1, tmp_path)], 10)
        words_seen(model, 3, ENGINES.choose("ngram", {}, ""))
    files = model_files(train(artifacts, texts))
    with pytest.raises(InputError, match="cannot be loaded as an n-gram model"):
        scores(artifacts, dict.fromkeys(files, files["ngrams.json"]), ["ka"])
    monkeypatch.setattr(ngram_text, "MAX_WORDS", 100)
    with pytest.raises(InputError, match="takes up to 100 words"):
        train(artifacts, texts)
