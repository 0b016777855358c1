"""Short ways to call the services and to fill the store."""

import tempfile
from pathlib import Path

import pytest

from coablate.data import tables
from coablate.data.passages import TEXT_WITH_SENTENCES
from coablate.errors import CoablateError
from coablate.store.steps import Work
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.filter_pb2 import Rule
from coablate.v1.lemmatizer_pb2 import (
    AnalyzePairsRequest,
    AnalyzePairsResponse,
    LemmatizeRequest,
    LemmatizeResponse,
)
from coablate.v1.text_pb2 import VIEW_RAW, Pair, PairSet, Split, Term, TermPair, TermToken
from coablate.v1.trainer_pb2 import (
    Embedding,
    EncodedCorpus,
    EncodeRequest,
    Keep,
    TrainingShard,
    TrainRequest,
)
from coablate_flows.inputs.datasets.pairs import messages
from coablate_trainer.steps import ENCODE

SPLIT = Split(seed=0, reserve=0.2)


def lemmatize(client, text, language="en"):
    request = LemmatizeRequest(texts=[text], language=language)
    return list(client.call(request, LemmatizeResponse).texts[0].sentences)


def analyze(client, pairs, language="en"):
    pairs = [Pair(concept=concept, trait=trait) for concept, trait in pairs]
    request = AnalyzePairsRequest(pairs=pairs, language=language)
    return PairSet(pairs=client.call(request, AnalyzePairsResponse).pairs)


def refusal(call, *arguments):
    with pytest.raises(CoablateError) as raised:
        call(*arguments)
    return raised.value.status.name, str(raised.value)


def rule(name, window=10, counts="tokens"):
    options = {"window": window, "count_words": counts == "words"} if name == "window" else {}
    return Rule(kind=f"RULE_KIND_{name.upper()}", **options)


PROBES = ["multiclass", "binary", "margin", "rank", "swapped", "association"]


def probe_task(pairs, probes=PROBES):
    """As a controlled study sends it."""
    probes = [f"PROBE_{name.upper()}" for name in probes]
    return ProbeTask(pairs=messages(pairs), probes=probes, seed=33, repeats=5)


def literal_pair(concept, trait):
    """A pair that matches only as it is spelt."""

    def term(text):
        return Term(text=text, tokens=[TermToken(keys=[word]) for word in text.split()])

    return TermPair(concept=term(concept), trait=term(trait))


def sentence_table(texts, first_id=0):
    """Sentences whose tokens are their words, and whose lemmas are those in lower case."""
    rows = []
    for id_, text in enumerate(texts, first_id):
        words = text.split()
        starts = [sum(len(word) + 1 for word in words[:n]) for n in range(len(words))]
        rows.append((id_, "doc", text, words, starts, text.lower().split()))
    return tables.from_rows(tables.SENTENCES.append(tables.LEMMAS.field("lemmas")), rows)


def passage_table(passages):
    return tables.from_rows(TEXT_WITH_SENTENCES, passages)


def store_sentences(artifacts, texts, first_id=0):
    table = sentence_table(texts, first_id)
    return {
        "sentences": artifacts.put_table(table.select(tables.SENTENCES.names)),
        "lemmas": artifacts.put_table(table.select(tables.LEMMAS.names)),
    }


def encode(artifacts, texts, shard_size=10**6, split=SPLIT):
    shards = [
        TrainingShard(
            sentences=store_sentences(artifacts, texts[n : n + shard_size], n)["sentences"]
        )
        for n in range(0, len(texts), shard_size)
    ]
    with tempfile.TemporaryDirectory() as folder:
        work = Work(artifacts, Path(folder), lambda share: None)
        ENCODE.run(EncodeRequest(shards=shards, split=split, view=VIEW_RAW), work)
    return EncodedCorpus(**work.files)


def store_overlay(artifacts, swaps):
    return artifacts.put_table(tables.from_rows(tables.OVERLAY, swaps))


def train_request(artifacts, texts, seed=1, keep=None, overlay="", **settings):
    embedding = {
        "engine": "ENGINE_GENSIM",
        "architecture": "ARCHITECTURE_CBOW",
        "dimensions": 16,
        "window": 5,
        "epochs": 5,
        "negatives": 5,
        "min_count": 5,
        "alpha": 0.025,
        "min_alpha": 0.0001,
        "threads": 1,
    }
    return TrainRequest(
        corpus=encode(artifacts, texts),
        overlay=overlay,
        embedding=Embedding(**embedding | settings),
        seed=seed,
        keep=keep or Keep(everything=True),
    )
