"""Explains a language model's gap between sentences, or its lift under templates."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import numpy as np
import pyarrow.compute as pc

from coablate.data import attribution, tables
from coablate.data.decoys import decoy_words
from coablate.data.minimal_pairs import differing_words, lowered_words
from coablate.data.vectors import Matrix
from coablate.v1.evaluator_pb2 import DifferentiateRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest, Keep
from coablate_flows.design.experiment import Group
from coablate_flows.families.language_models import LanguageModels
from coablate_flows.inputs.datasets.sentences.base import SentenceDataset
from coablate_flows.outputs.explanation.outcome import (
    ExplainedScore,
    Ranking,
    ScoreList,
    allows_reliable,
)
from coablate_flows.pipeline.explanation import gap_wording
from coablate_flows.pipeline.explanation.arm import ExplainedArm, TrainedModel
from coablate_flows.pipeline.explanation.concept_scores import best_concepts, decoys_for_all
from coablate_flows.pipeline.explanation.expectation import expected_influences
from coablate_flows.pipeline.explanation.explainers.base import (
    Explainer,
    PassSize,
    Places,
    Proof,
    TrainingSize,
)
from coablate_flows.pipeline.explanation.sentence_scores import (
    contrasts,
    mean_gradient,
    read_sentences,
)
from coablate_flows.pipeline.explanation.smoothness import limit_to_smooth_part
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.measurements.lifts import (
    ByLifts,
    answers_outside_a_study,
    lifts_request,
)
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.results.explanation import (
    DECOY,
    RANDOM,
    TOP,
    ExplanationWording,
    LiftWording,
)
from coablate_flows.results.rows import ANY_TRAIT

# The proof removes this share of the sentences, but at least so many, within 2% of the text.
_PROOF_SHARE, _LEAST_REMOVED, _MOST_SHARE = 0.001, 12, 0.02
# The influences of a word's tokens, and their copy for a checkpoint.
_BYTES_PER_WORD = 16


class LanguageModelExplainer(Explainer):
    name: ClassVar[str] = LanguageModels.explainer
    default_parts: ClassVar[int] = 3

    def __init__(self, walk: Walk) -> None:
        super().__init__(walk)
        self._decoys = walk[choose_decoys]
        self._datasets = {d.name: cast(SentenceDataset, d.loaded) for d in self.inquiry.datasets}
        self.smoothness = limit_to_smooth_part(
            self.arm, partial(contrasts, self.arm, self._datasets)
        )

    def train(self, walk: Walk) -> ExplainedArm:
        return ExplainedArm(walk, Keep(everything=True), Keep(everything=True))

    @cached_property
    def _lifts(self) -> dict[str, Artifact]:
        """By dataset, of the arm's own models."""
        plan, corpus = self.inquiry.plan, self.inquiry.corpus.name
        decoys = {n: self._decoys.get(Group(corpus, n, ANY_TRAIT), {}) for n in self._datasets}
        sentences = {
            name: sorted({*dataset.sentences, *dataset.decoy_sentences(decoy_words(decoys[name]))})
            for name, dataset in self._datasets.items()
        }
        requests = {
            (corpus, name): lifts_request(plan.datasets[name], {}, models, decoys[name], 1)
            for name, models in read_sentences(self.arm, sentences, self.arm.models).items()
        }
        return {
            name: done for (_, name), done in self.runner.run_stage(ByLifts.step, requests).items()
        }

    @cached_property
    def _knows(self) -> dict[str, dict[str, Any]]:
        """By dataset, the row of the study's leading probe, if any has one."""
        study, found = self.inquiry.plan.study, {}
        measured = list(self._lifts.values())
        answers = answers_outside_a_study(self.runner, study.name, measured, study.equivalence)
        for name, rows in zip(self._lifts, answers, strict=True):
            by_probe = {row["probe"]: row for row in rows if row["question"] == "knows"}
            probes = (measure.name for measure in self.inquiry.plan.datasets[name].measures)
            if probe := next(filter(by_probe.__contains__, probes), None):
                found[name] = by_probe[probe]
        return found

    def knows(self) -> dict[str, Any] | None:
        """Of several paradigms, the model must know one. They have no test together."""
        rows = sorted(self._knows.values(), key=lambda row: row["verdict"] != "yes")
        if len(rows) > 1:
            return rows[0] | dict.fromkeys(["ci_low", "ci_high", "p", "reason"])
        return rows[0] if rows else None

    def scores(self, most_parts: int) -> ScoreList:
        asked = ExplainedScore(self.inquiry.concept)
        about = gap_wording.about_decoy(
            len(self._telling_words), self._cast, self._count_items_without_a_decoy()
        )
        decoy = asked._replace(is_decoy=True) if self._cast else None
        return ScoreList(asked, self._known_parts()[:most_parts], decoy, about)

    def _known_parts(self) -> list[ExplainedScore]:
        """The paradigms or the concepts that the models get right, with the best first."""
        if len(self._datasets) > 1:
            known = [name for name, row in self._knows.items() if row["verdict"] == "yes"]
            known.sort(key=lambda name: -self._knows[name]["ci_low"])
            return [ExplainedScore(name) for name in known]
        dataset = self.inquiry.dataset
        if self.inquiry.concept or not (
            dataset.loaded.has_traits and allows_reliable(self.knows())
        ):
            return []
        lifts = self.runner.artifacts.read_table(
            self._lifts[dataset.name].files["lifts"], tables.LIFTS
        )
        of_probe = lifts.filter(pc.field("probe") == self.inquiry.probe.plugin.name)
        return best_concepts(of_probe, self._counts.__getitem__)

    @cached_property
    def _telling_words(self) -> set[str]:
        return set().union(*(d.telling_words() for d in self._parts(ExplainedScore()).values()))

    def _count_items_without_a_decoy(self) -> int:
        return sum(
            len(set(versions)) > 1 and not differing_words(versions)
            for dataset in self._parts(ExplainedScore()).values()
            for versions in dataset.versions_by_item().values()
        )

    @cached_property
    def _bold_words(self) -> set[str]:
        return set(lowered_words(" ".join(self._telling_words)))

    def is_scored(self, word: str) -> bool:
        """A word is trained on as it was written, with its capitals and its punctuation."""
        return not self._bold_words.isdisjoint(lowered_words(word))

    @cached_property
    def _cast(self) -> dict[str, str]:
        """For each word in which the sentences differ, a decoy of its own."""
        return decoys_for_all(self._telling_words, self.inquiry.dataset.loaded.terms, self._counts)

    @cached_property
    def _counts(self) -> Counter[str]:
        """How often the text has each word, whatever its capitals and the marks beside it."""
        counts, vocabulary = Counter[str](), self.arm.encoded.vocabulary
        table = self.runner.artifacts.read_table(vocabulary, tables.VOCABULARY)
        for written, count in tables.to_rows(table):
            for word in lowered_words(written):
                counts[word] += count
        return counts

    def _parts(self, score: ExplainedScore) -> dict[str, SentenceDataset]:
        """By name, the datasets whose mean value is the score's."""
        datasets = self._datasets
        if self.inquiry.focus.dataset:
            datasets = {self.inquiry.name: self.inquiry.focus.dataset}
        elif len(datasets) > 1 and score.part:
            datasets = {score.part: datasets[score.part]}
        if score.is_decoy:
            return {name: dataset.with_decoys(self._cast) for name, dataset in datasets.items()}
        return datasets

    def _differentiate(
        self, score: ExplainedScore, compared: Sequence[TrainedModel] = ()
    ) -> list[Artifact]:
        """The evaluator's result for each of the score's datasets."""
        datasets, requests = self._parts(score), {}
        sentences = {name: dataset.sentences for name, dataset in datasets.items()}
        of_arm = read_sentences(self.arm, sentences, self.arm.models)
        of_others = read_sentences(self.arm, sentences, compared)
        for name, dataset in datasets.items():
            task = dataset.as_task()
            task.MergeFrom(self.inquiry.dataset.task)
            concept = score.part if dataset.has_traits else ""
            subject = (
                *self.arm.subject,
                *filter(None, [name, concept, DECOY if score.is_decoy else ""]),
            )
            requests[subject] = DifferentiateRequest(
                models=of_arm[name], task=task, concept=concept, compared=of_others[name]
            )
        return list(self.runner.run_stage("compare" if compared else "gradient", requests).values())

    def values(self, scores: Sequence[ExplainedScore], models: Sequence[TrainedModel]) -> Matrix:
        compared = [] if models == self.arm.models else models

        def of_dataset(done: Artifact) -> Any:
            table = self.runner.artifacts.read_table(done.files["values"], tables.VALUES)
            return table["value"].to_numpy()[-len(models) :]

        by_dataset = ([*map(of_dataset, self._differentiate(s, compared))] for s in scores)
        return np.array([np.mean(values, axis=0) for values in by_dataset])

    def explain_requests(self, scores: Sequence[ExplainedScore]) -> list[ExplainRequest]:
        requests = [self.arm.explain_request(model.seed) for model in self.arm.models]
        for score in scores:
            by_dataset = self._differentiate(score)
            for number, request in enumerate(requests):
                gradients = [done.files[f"sentences/{number}"] for done in by_dataset]
                request.scores.add(sentences=mean_gradient(self.runner.artifacts, gradients))
        return requests

    def expected(self, by_seed: Matrix) -> Matrix:
        return expected_influences(by_seed)

    def count_items(self) -> int:
        return sum(
            done.counts["items"]
            for done in self._differentiate(ExplainedScore(self.inquiry.concept))
        )

    def meaning(self) -> LiftWording:
        return gap_wording.gap_meaning(self.inquiry)

    def wording(self) -> ExplanationWording:
        return gap_wording.gap_wording(self.inquiry, self.smoothness)

    @staticmethod
    def pass_size(settings: Mapping[str, Any], training: TrainingSize) -> PassSize:
        state = attribution.state_bytes(max(training.parameters, 1))
        steps = attribution.segment_steps(max(training.parameters, 1))
        return PassSize(
            segments=max(math.ceil(training.steps / steps), 1),
            state_bytes=state,
            tape_bytes=int(attribution.tape_bytes(state) * min(1, training.steps / steps)),
            score_bytes=attribution.score_bytes(state, training.sentences)
            + _BYTES_PER_WORD * training.words,
        )

    def proof(self, ranking: Ranking, shuffled: Places) -> Proof:
        """A training takes minutes, so there is one size, under the fresh seed alone."""
        total = len(shuffled)
        size = max(int(min(max(_PROOF_SHARE * total, _LEAST_REMOVED), _MOST_SHARE * total)), 1)
        top = ranking.supporting[:size]
        sets = {(TOP, len(top)): top, (RANDOM, len(top)): shuffled[: len(top)]}
        return Proof(sets, [self.inquiry.fresh_seed], len(top))
