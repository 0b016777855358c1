"""The long calls that fit a system on one set of vectors, and that ask a language model."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from coablate.data import tables, triples
from coablate.data.pairs import Pair
from coablate.data.triples import OWN_SYSTEMS, TripleSet, get_split
from coablate.data.vectors import read_vectors
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.nlp.language_models import find_language_model
from coablate.nlp.languages import get_language
from coablate.nlp.wordnet import wordnet_versions
from coablate.rpc.request_checks import (
    check_count,
    check_digests,
    check_name,
    numbered,
)
from coablate.store.artifacts import Artifacts, check_digest, digest_of_files
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import FOLDS_PLAIN, AskLanguageModelRequest, DiscriminateRequest
from coablate_evaluator.attributes.fitting import Fitted, fit
from coablate_evaluator.attributes.language_model import load_language_model
from coablate_evaluator.attributes.own_systems import Reading, Readings
from coablate_evaluator.attributes.scoring import Answers, interval, score
from coablate_evaluator.attributes.systems import (
    MAX_SPLITS,
    check_training,
    open_system,
    system_words,
)

_MAX_TERM_CHARACTERS = 200
_MAX_READINGS = 100_000


def _check_readings(system: str, digests: Sequence[str]) -> None:
    check_digests(digests, "readings", _MAX_READINGS)
    require(bool(digests) == (system == "best"), "readings is for `best`, which needs it.")


def load_readings(artifacts: Artifacts, system: str, digests: Sequence[str]) -> Readings:
    _check_readings(system, digests)
    readings: dict[str, dict[Pair, Reading]] = defaultdict(dict)
    for digest in dict.fromkeys(digests):
        table = artifacts.read_table(digest, triples.READINGS)
        states = pc.list_flatten(table["states"]).to_numpy().reshape(len(table), -1)
        rows = tables.to_rows(table.drop_columns("states"))
        for (model, word, attribute, yes), row in zip(rows, states, strict=True):
            readings[model].setdefault(Pair(word, attribute), Reading(yes, row))
    return dict(sorted(readings.items()))


def _check_discriminate(request: DiscriminateRequest) -> dict[str, str]:
    check_training(request.training, "training")
    check_digest(request.vectors, "vectors")
    _check_readings(request.training.system, request.readings)
    check_count(request.splits, "splits", MAX_SPLITS)
    for name, digest in request.splits.items():
        require(name, "splits has an empty name.")
        check_name(name, "A name in splits")
        check_digest(digest, f"splits[{name}]")
    reads_wordnet = request.training.system in OWN_SYSTEMS
    wordnet = wordnet_versions(get_language("en")) if reads_wordnet else {}
    return library_versions("scikit-learn") | wordnet


def _score_row(name: str, split: TripleSet, answers: Answers, fitted: Fitted) -> tuple[Any, ...]:
    labels, attributes = split.labels or [], [triple.attribute for triple in split.triples]
    return (
        name,
        *score(labels, answers),
        *interval(labels, answers, attributes),
        fitted.system.covered(split.triples).mean(),
        len(answers),
        fitted.rule.settings,
    )


def _discriminate(request: DiscriminateRequest, work: Work) -> None:
    artifacts, name = work.artifacts, request.training.system
    readings = load_readings(artifacts, name, request.readings)
    training = get_split(artifacts, *request.training.triples)
    splits = {
        split: get_split(artifacts, request.splits[split]) for split in sorted(request.splits)
    }
    asked = [triple for split in splits.values() for triple in split.triples]
    words = system_words(name, [*training.triples, *asked])
    vectors = read_vectors(artifacts, request.vectors, words)
    scores = []
    with open_system(name, vectors, training, asked, readings) as system:
        fitted = fit(system, training, request.training.folds == FOLDS_PLAIN)
        if fitted.held_out is not None:
            scores.append(_score_row("", training, fitted.held_out, fitted))
        for split_name, split in splits.items():
            judgements = fitted.judge(split.triples)
            work.save(f"answers/{split_name}", tables.from_rows(triples.ANSWERS, judgements))
            # F1 is a mean over both classes.
            if len(set(split.labels or ())) == 2:
                answers = np.array([judgement.answer for judgement in judgements])
                scores.append(_score_row(split_name, split, answers, fitted))
    work.save("scores", tables.from_rows(triples.SPLIT_SCORES, scores))


def _check_ask(request: AskLanguageModelRequest) -> dict[str, str]:
    for name, pair in numbered(request.pairs, "pairs", least=1):
        for role in Pair._fields:
            require(
                0 < len(getattr(pair, role)) <= _MAX_TERM_CHARACTERS,
                f"{name}.{role} must have 1 to {_MAX_TERM_CHARACTERS} characters.",
            )
    check_name(request.model, "model")
    files = sorted(filter(Path.is_file, find_language_model(request.model).iterdir()))
    return {request.model: digest_of_files(files), **library_versions("torch", "transformers")}


def _ask(request: AskLanguageModelRequest, work: Work) -> None:
    model = load_language_model(find_language_model(request.model))
    rows = []
    pairs = [Pair(pair.concept, pair.trait) for pair in request.pairs]
    for pair, reading in model.read(pairs):
        rows.append((request.model, *pair, *reading))
        work.report_progress(len(rows) / len(request.pairs))
    work.counts[f"pairs_in_{model.bits}_bits"] = len(rows)
    work.save("readings", tables.from_rows(triples.READINGS, rows))


DISCRIMINATE = Step("discriminate", 1, DiscriminateRequest, _check_discriminate, _discriminate)
ASK_LANGUAGE_MODEL = Step("ask_language_model", 1, AskLanguageModelRequest, _check_ask, _ask)
