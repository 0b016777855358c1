"""Train and score, for language models: each arm's model scores the datasets' sentences."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from coablate.data import tables
from coablate.data.arms import BLIND, PLACEBO, WITH
from coablate.data.decoys import Decoys, decoy_words
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import Embedding, EncodedCorpus, Keep, TrainRequest
from coablate_flows.inputs.edits.base import Selection
from coablate_flows.outputs.outcome import HeldOut, Removal
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arm_texts import Text, distinct_texts
from coablate_flows.pipeline.stages.held_out import held_out
from coablate_flows.pipeline.stages.scan import ScannedCorpus
from coablate_flows.study.cells import Cell, Group, arm_label
from coablate_flows.study.plan import Plan


@dataclass(frozen=True)
class Assignment:
    """The texts to train on, and the sentences that each model must score."""

    plan: Plan
    texts: list[Text]
    # By corpus and seed.
    encoded: Mapping[str, Mapping[int, EncodedCorpus]]
    held_out: dict[tuple[str, int], list[str]]
    # By a dataset's blind cell, its sentences with decoys for the traits.
    with_decoys: dict[Cell, list[str]]

    @classmethod
    def of(
        cls,
        plan: Plan,
        artifacts: Artifacts,
        scanned: Mapping[str, ScannedCorpus],
        encoded: Mapping[str, Mapping[int, EncodedCorpus]],
        removals: Mapping[Cell, Removal],
        decoys: Mapping[Cell, Decoys],
    ) -> Self:
        texts, spare = distinct_texts(plan, removals), {}
        for name, seed in dict.fromkeys((text.corpus, text.seed) for text in texts):
            own = [text for text in texts if (text.corpus, text.seed) == (name, seed)]
            overlays = [text.overlay for text in own]
            whole = [text.overlay for text in own if _is_placebo_of_documents(plan, text)]
            split = plan.corpora[name].splits[seed]
            spare[name, seed] = held_out(artifacts, scanned[name], split, overlays, whole)
        with_decoys = {
            cell: plan.datasets[cell.dataset].loaded.decoy_sentences(decoy_words(words))
            for cell, words in decoys.items()
        }
        return cls(plan, texts, encoded, spare, with_decoys)

    def sentences(self, text: Text) -> dict[str | None, list[str]]:
        """By dataset. Under None are those that are held out."""
        parts: dict[str | None, list[str]] = {
            name: self.plan.datasets[name].loaded.sentences for name in text.datasets
        }
        for cell, arm in text.uses:
            if cell in self.with_decoys and arm in (WITH, BLIND):
                parts[cell.dataset] = sorted({*parts[cell.dataset], *self.with_decoys[cell]})
        return parts | {None: self.held_out[text.corpus, text.seed]}


def _is_placebo_of_documents(plan: Plan, text: Text) -> bool:
    edits = (plan.study.edits.get(cell.rule) for cell, arm in text.uses if arm == PLACEBO)
    return any(isinstance(edit, Selection) and edit.whole_documents for edit in edits)


# By a text's name and a key of `Assignment.sentences`, the digest of `tables.SENTENCE_SCORES`.
Scores = dict[tuple[str, str | None], str]
Scorer = Callable[[Runner, Assignment], Scores]


def train_request(
    embedding: Embedding, corpus: EncodedCorpus, overlay: str, seed: int
) -> TrainRequest:
    whole = Keep(everything=True)
    return TrainRequest(corpus=corpus, overlay=overlay, embedding=embedding, seed=seed, keep=whole)


def model_files(trained: Artifact) -> dict[str, str]:
    return {name.removeprefix("model/"): digest for name, digest in trained.files.items()}


def put_texts(artifacts: Artifacts, sentences: list[str]) -> str:
    return artifacts.put_table(tables.from_rows(tables.TEXTS, zip(sentences)))


def train_and_score(runner: Runner, work: Assignment) -> Scores:
    """The scorer that uses the study's own engine."""
    # No setting of a language model depends on the corpus's size.
    embedding = work.plan.embedding(words=0)
    requests = {
        (text.name,): train_request(
            embedding, work.encoded[text.corpus][text.seed], text.overlay, text.seed
        )
        for text in work.texts
    }
    trained = runner.run_stage("train", requests)
    said = (notice for model in trained.values() for notice in model.notices)
    for notice in (*work.plan.training.notices, *said):
        runner.notify("embedding", notice)
    keys, scoring = [], {}
    for text in work.texts:
        for part, sentences in work.sentences(text).items():
            if sentences:
                keys.append((text.name, part))
                subject = (text.name, "dataset", part) if part else (text.name, "held out")
                scoring[subject] = ScoreSentencesRequest(
                    files=model_files(trained[text.name,]),
                    sentences=put_texts(runner.artifacts, sentences),
                )
    scored = runner.run_stage("score", scoring).values()
    return {key: each.files["scores"] for key, each in zip(keys, scored, strict=True)}


class ScoredModels(NamedTuple):
    by_group: dict[Group, list[Model]]
    losses: list[HeldOut]


def score_language_models(runner: Runner, work: Assignment, scorer: Scorer) -> ScoredModels:
    scores = scorer(runner, work)
    models: dict[Group, dict[tuple[str, int], Model]] = {}
    for text in work.texts:
        for cell, arm in text.uses:
            label = arm_label(cell, arm)
            models.setdefault(cell.group, {})[label, text.seed] = Model(
                arm=label,
                seed=text.seed,
                sentences=scores[text.name, cell.dataset],
                word_counts=work.encoded[text.corpus][text.seed].vocabulary,
            )
    by_group = {group: list(own.values()) for group, own in models.items()}
    return ScoredModels(by_group, list(_losses(runner.artifacts, work, scores)))


def _losses(artifacts: Artifacts, work: Assignment, scores: Scores) -> Iterator[HeldOut]:
    for text in work.texts:
        table = artifacts.read_optional(scores.get((text.name, None), ""), tables.SENTENCE_SCORES)
        if rows := [row for row in tables.to_rows(table) if row[1] is not None]:
            sentences, logs, tokens = zip(*rows, strict=True)
            words = sum(sentence.count(" ") + 1 for sentence in sentences)
            counts = len(rows), words, None if None in tokens else int(sum(tokens))
            yield from (
                HeldOut(cell, arm, text.seed, *counts, -sum(logs)) for cell, arm in text.uses
            )
