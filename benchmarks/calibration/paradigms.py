"""`knows`, on paradigms that no model can know, and on some that have a planted truth.

The n-gram models are trained once, and score a stock of pairs. Every draw is made from that stock,
and is judged in this process.
"""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from benchmarks.calibration.trials import SEEDS, Trial, corpus_of, sentences_of
from benchmarks.common import ROOT, Bench
from coablate.data import tables
from coablate.data.minimal_pairs import MinimalPair, clusters_of
from coablate.plugins import SentenceModel
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.paradigm_lifts import paradigm_lifts, paradigm_scores
from coablate_evaluator.sentences.unigram import unigram_model
from coablate_evaluator.statistics.paradigms import weigh_paradigm
from coablate_evaluator.statistics.questions import QuestionAnswer, answer_family
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.datasets.sentences.paradigms import paradigm_files
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.stages.train import read_models

# A draw costs so little that it has this many for each one of the other parts.
_MORE_DRAWS = 5
_PAIRS, _MADE_PAIRS = 200, 1000
_SHORT_PARADIGM, _SHORT_PARADIGMS = 12, 20
_COMMONER_IS_GOOD = 0.9

Pairs = list[MinimalPair]


class Stock(NamedTuple):
    # Some pairs of each paradigm of BLiMP and Zorro.
    paradigms: list[Pairs]
    # A sentence of the corpus with two random words in one place, the commoner one first.
    by_frequency: Pairs
    # A sentence of the corpus, and the same with two neighbouring words exchanged.
    planted: Pairs


def _stock(texts: Sequence[str]) -> Stock:
    chance = random.Random(0)
    paradigms = [
        chance.sample(MinimalPairsDataset.read_paradigm(path, name).minimal_pairs, _PAIRS)
        for path in (ROOT / "data/blimp", ROOT / "data/zorro.tar.xz")
        for name in paradigm_files(path)
    ]
    sentences = [words for text in texts if 6 <= len(words := text.split()) <= 16]
    counts = Counter(word for text in texts for word in text.split() if word.isalpha())
    known = [word for word, count in counts.most_common(3000) if word.islower()]
    by_frequency, planted = [], []
    for words in chance.sample(sentences, _MADE_PAIRS):
        at = chance.randrange(1, len(words) - 2)
        fillers = sorted(chance.sample(known, 2), key=counts.__getitem__, reverse=True)
        by_frequency.append(
            MinimalPair(*(" ".join([*words[:at], word, *words[at + 1 :]]) for word in fillers))
        )
        exchanged = [*words[:at], words[at + 1], words[at], *words[at + 2 :]]
        planted.append(MinimalPair(" ".join(words), " ".join(exchanged)))
    return Stock(paradigms, by_frequency, planted)


def _models(bench: Bench, stock: Stock) -> list[tuple[int, SentenceModel]]:
    """By seed, the full text's scores of the whole stock."""
    pairs = [pair for part in (*stock.paradigms, *stock[1:]) for pair in part]
    (path := bench.folder / "stock.jsonl").write_text(
        "\n".join(json.dumps(pair._asdict()) for pair in pairs)
    )
    datasets = {"stock": {"minimal_pairs": str(path), "language": "en"}}
    keys = {"datasets": datasets, "seeds": SEEDS, "embedding": {"engine": "ngram"}}
    walk = Walk(bench.plan({"corpora": corpus_of(1), **keys}), bench.runner())
    models = []
    for reference, model in walk[read_models].models.items():
        table = bench.artifacts.read_table(model.sentences, tables.SENTENCE_SCORES)
        scores = {text: score for text, score, _ in tables.to_rows(table)}
        counts = bench.artifacts.read_table(model.word_counts, tables.VOCABULARY)
        models.append((reference.seed, SentenceModel(scores, unigram_model(counts, scores))))
    return models


def _turned(pair: MinimalPair, is_turned: bool) -> MinimalPair:
    return MinimalPair(pair.bad, pair.good) if is_turned else pair


def _shuffled(pairs: Pairs, chance: random.Random) -> Pairs:
    return [_turned(pair, chance.random() < 0.5) for pair in pairs]


def _by_pair(stock: Stock, chance: random.Random) -> list[Pairs]:
    return [_shuffled(chance.choice(stock.paradigms), chance)]


def _by_cluster(stock: Stock, chance: random.Random) -> list[Pairs]:
    """One toss decides which of two words is the good one, in all the pairs that differ in them."""
    while not (clusters := clusters_of(pairs := chance.choice(stock.paradigms))):
        pass
    is_turned = {cluster: chance.random() < 0.5 for cluster in clusters}
    return [[_turned(pair, is_turned[c]) for pair, c in zip(pairs, clusters, strict=True)]]


def _repeated(stock: Stock, chance: random.Random) -> list[Pairs]:
    few = chance.sample(chance.choice(stock.paradigms), chance.randint(4, 20))
    return [_shuffled(few, chance) * 100]


def _many_short(stock: Stock, chance: random.Random) -> list[Pairs]:
    paradigms = chance.sample(stock.paradigms, _SHORT_PARADIGMS)
    return [_shuffled(chance.sample(pairs, _SHORT_PARADIGM), chance) for pairs in paradigms]


def _by_frequency(stock: Stock, chance: random.Random) -> list[Pairs]:
    pairs = chance.sample(stock.by_frequency, _PAIRS)
    return [[_turned(pair, chance.random() > _COMMONER_IS_GOOD) for pair in pairs]]


def _planted(share: float, stock: Stock, chance: random.Random) -> list[Pairs]:
    pairs, true = chance.sample(stock.planted, _PAIRS), round(share * _PAIRS)
    return [pairs[:true] + _shuffled(pairs[true:], chance)]


# By the table's label, a function that draws the paradigms of one study.
_DRAWN: dict[str, Callable[[Stock, random.Random], list[Pairs]]] = {
    "good and bad, pair by pair": _by_pair,
    "good and bad, cluster by cluster": _by_cluster,
    "4 to 20 shuffled pairs, repeated 100 times": _repeated,
    f"{_SHORT_PARADIGMS} paradigms of {_SHORT_PARADIGM} shuffled pairs, corrected": _many_short,
    "words that only frequency tells apart": _by_frequency,
    "planted: a fifth of the pairs are true": partial(_planted, 0.2),
    "planted: two fifths are true": partial(_planted, 0.4),
}


def _answers(
    paradigms: Sequence[Pairs], models: Sequence[tuple[int, SentenceModel]]
) -> list[QuestionAnswer]:
    weighed = []
    for pairs in paradigms:
        messages = [pair._asdict() for pair in pairs]
        task = ProbeTask(minimal_pairs=messages, plugins=[{"name": "preference"}])
        lifts = paradigm_lifts(Evaluation(task, set(), set(), set()), models)
        weighed.append(weigh_paradigm(paradigm_scores(lifts, "preference")))
    return answer_family("knows", weighed, None)


def random_paradigms(bench: Bench, draws: range) -> Iterator[Trial]:
    stock = _stock([row["text"] for row in sentences_of(bench, corpus_of(1))])
    models = _models(bench, stock)
    for (drawn, make), draw, repeat in product(_DRAWN.items(), draws, range(_MORE_DRAWS)):
        answers = _answers(make(stock, random.Random(f"{drawn} {draw} {repeat}")), models)
        label = drawn, "minimal pairs", "preference"
        p = min(answer.p_holm or 0 for answer in answers)
        yield Trial(*label, "knows", any(answer.verdict == "yes" for answer in answers), p)
        p = min(answer.p_concepts or 0 for answer in answers) * len(answers)
        yield Trial(*label, "against chance alone", p < 0.05, p)
