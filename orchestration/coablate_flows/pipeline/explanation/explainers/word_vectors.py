"""Explains the lift of word vectors, whose gradients the evaluator gives."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from coablate.data import attribution, tables
from coablate.data.arms import WITH, Ids
from coablate.data.text import is_plain_word
from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.rpc.pair_sets import by_digest
from coablate.v1.evaluator_pb2 import DifferentiateRequest, Model
from coablate.v1.filter_pb2 import AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest, Keep
from coablate_flows.families.word_vectors import WordVectors, learning_request
from coablate_flows.outputs.explanation.outcome import (
    ExplainedScore,
    Ranking,
    ScoreList,
    allows_reliable,
)
from coablate_flows.outputs.learning import lack_of_learning
from coablate_flows.pipeline.explanation import concept_kinds
from coablate_flows.pipeline.explanation.arm import ExplainedArm, TrainedModel, asked
from coablate_flows.pipeline.explanation.concept_scores import best_concepts, draw_decoys
from coablate_flows.pipeline.explanation.explainers.base import (
    Explainer,
    PassSize,
    PlaceboSource,
    Places,
    Proof,
    TrainingSize,
)
from coablate_flows.pipeline.explanation.lift_wording import lift_wording
from coablate_flows.pipeline.explanation.verification import selections
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.measurements.lifts import (
    ByLifts,
    answers_outside_a_study,
    lifts_request,
    questions_task,
)
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.encode import encode_corpora, frequent_words
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.results.explanation import (
    BOTTOM,
    DECOY,
    DIRECT,
    TOP,
    ExplanationWording,
    LiftWording,
)


class VectorExplainer(Explainer):
    name: ClassVar[str] = WordVectors.explainer
    default_parts: ClassVar[int] = 8
    kinds: tuple[str, ...] = concept_kinds.KINDS

    def train(self, walk: Walk) -> ExplainedArm:
        [blind] = walk.plan.design.questions
        assert blind.target
        self._walk, self._group = walk, blind.group
        self._target = blind.dataset, blind.target
        self._words = walk[analyze_datasets][blind.dataset].words
        self._decoys = walk[choose_decoys][blind.group]
        self._check_concept(walk)
        self._scored_words = set(self._words.values())
        words = sorted(self._scored_words)
        # The arm's own models are also tested against decoys, and for having learnt anything.
        whole = Keep(plain_words=True, words=[word for word in words if not is_plain_word(word)])
        arm = ExplainedArm(walk, whole, Keep(words=words, made_rare=True))
        # All seeds' models have the same words.
        vectors = arm.models[0].artifact.files["vectors"]
        counts = walk.runner.artifacts.read_table(vectors, tables.VECTORS, "word", "count")
        self._counts: dict[str, int] = dict(tables.to_rows(counts))
        self._cast = draw_decoys(self._decoys, self._words, self._counts.keys())
        arm.keep_retrained.words.extend(sorted(self._cast.values()))
        return arm

    def _check_concept(self, walk: Walk) -> None:
        inquiry = walk[asked]
        if not inquiry.concept:
            return
        min_count = inquiry.plan.setup.min_count
        encoded = walk[encode_corpora][inquiry.corpus.name][inquiry.seeds[0]]
        require(
            frequent_words(walk.runner.artifacts, [encoded], min_count)
            & {self._words[term] for term in inquiry.dataset.loaded.concept_words(inquiry.concept)},
            f"The concept {inquiry.concept!r} is trained on fewer than {min_count} times, so it "
            "has no vector. Use a larger corpus, or lower `embedding.min_count`.",
        )

    def scores(self, most_parts: int) -> ScoreList:
        asked_score = ExplainedScore(self.inquiry.concept)
        parts = self._known_concepts()[:most_parts]
        if not self._cast:
            why = (
                "No decoy was tried, since the model has too few words to stand in for the traits."
            )
            return ScoreList(asked_score, parts, about_decoy=why)
        examples = [f"“{word}” for “{trait}”" for trait, word in self._cast.items()]
        about = (
            "The decoy is the same lift with a random word of like frequency in each trait's "
            f"place, such as {' and '.join(examples[:2])}."
        )
        return ScoreList(asked_score, parts, asked_score._replace(is_decoy=True), about)

    def _known_concepts(self) -> list[ExplainedScore]:
        """With the best first. In a model that does not know the relation, all are luck."""
        # One word's lean is neither right nor wrong, and one concept's correlation is too rough.
        if self.inquiry.concept or self.meaning().is_special or not allows_reliable(self.knows()):
            return []

        def count(concept: str) -> int:
            terms = self.inquiry.dataset.loaded.concept_words(concept)
            return min(self._counts.get(self._words[term], 0) for term in terms)

        lifts = self.runner.artifacts.read_table(self._lifts.files["lifts"], tables.LIFTS)
        return best_concepts(lifts, count)

    @staticmethod
    def pass_size(settings: Mapping[str, Any], training: TrainingSize) -> PassSize:
        dimensions = settings["dimensions"]
        weights = attribution.weight_bytes(training.vocabulary, dimensions)
        predictions = settings["window"] + 1 if settings["architecture"] == "skipgram" else 1
        words = attribution.segment_words(weights, dimensions, settings["negatives"], predictions)
        return PassSize(
            segments=settings["epochs"] * math.ceil(training.words / words),
            state_bytes=weights,
            tape_bytes=int(attribution.tape_bytes(weights) * min(1, training.words / words)),
            score_bytes=attribution.score_bytes(weights, training.sentences),
        )

    def differentiate(
        self, score: ExplainedScore, compared: Sequence[TrainedModel] = ()
    ) -> Artifact:
        words = {**self._words, **self._cast} if score.is_decoy else self._words
        request = DifferentiateRequest(
            models=map(_for_the_evaluator, self.arm.models),
            task=questions_task(self.inquiry.dataset, words),
            concept=score.part,
            compared=map(_for_the_evaluator, compared),
        )
        step = "compare" if compared else "gradient"
        subject = *self.arm.subject, *filter(None, [score.part, DECOY if score.is_decoy else ""])
        return self.runner.run_stage(step, {subject: request})[subject]

    def values(self, scores: Sequence[ExplainedScore], models: Sequence[TrainedModel]) -> Matrix:
        compared = [] if models == self.arm.models else models
        files = (self.differentiate(score, compared).files["values"] for score in scores)
        found = (self.runner.artifacts.read_table(file, tables.VALUES) for file in files)
        return np.array([table["value"].to_numpy()[-len(models) :] for table in found])

    def explain_requests(self, scores: Sequence[ExplainedScore]) -> list[ExplainRequest]:
        requests = [self.arm.explain_request(model.seed) for model in self.arm.models]
        for score in scores:
            files = self.differentiate(score).files
            for number, request in enumerate(requests):
                request.scores.add(
                    vectors=files[f"vectors/{number}"], contexts=files.get(f"contexts/{number}", "")
                )
        return requests

    @cached_property
    def _lifts(self) -> Artifact:
        # The evaluator takes models that stand alone as those of the full text.
        models = [_for_the_evaluator(model._replace(name=WITH)) for model in self.arm.models]
        request = lifts_request(self.inquiry.dataset, self._words, models, self._decoys, family=1)
        measured = self.runner.run_stage(ByLifts.step, {self._group: request})
        ByLifts().notify(self._walk, measured)
        return measured[self._group]

    def knows(self) -> dict[str, Any] | None:
        return self._knows

    @cached_property
    def _knows(self) -> dict[str, Any] | None:
        study = self.inquiry.plan.study
        [rows] = answers_outside_a_study(self.runner, study.name, [self._lifts], study.equivalence)
        return next((row for row in rows if row["question"] == "knows"), None)

    def count_items(self) -> int:
        return self.differentiate(ExplainedScore(self.inquiry.concept)).counts["items"]

    def meaning(self) -> LiftWording:
        return lift_wording(self.inquiry)

    def wording(self) -> ExplanationWording:
        return ExplanationWording()

    def proof(self, ranking: Ranking, shuffled: Places) -> Proof:
        sets = selections(ranking, shuffled)
        sizes = [size for selection, size in sets if selection == TOP]
        size_of = dict(sets.keys())
        wanted = size_of.get(DIRECT) or size_of.get(BOTTOM, 0)
        main_size = min(sizes, key=lambda size: abs(size - wanted), default=0)
        return Proof(sets, (self.inquiry.seeds[0], self.inquiry.fresh_seed), main_size)

    def placebo_source(self) -> PlaceboSource | None:
        # A placebo is drawn from the unedited text, so after an edit it would lose too little.
        if self.inquiry.edit:
            return None
        artifacts, scanned = self.runner.artifacts, self.arm.scanned
        request = AblateSelectionRequest(
            shards=scanned.shards(self._target, with_trees=False),
            dataset=by_digest(artifacts, scanned.targets[self._target].pairs),
            spare=self.inquiry.plan.setup.min_count,
        )
        hits = (shard.hits for shard in scanned.by_target[self._target])
        meetings = [artifacts.read_table(file, tables.HITS, "id")["id"].to_numpy() for file in hits]
        return PlaceboSource(request, np.concatenate(meetings))

    def sentence_kinds(self, ids: Ids) -> NDArray[np.int8]:
        return concept_kinds.sentence_kinds(self.arm, self._target, self._words, ids)

    def is_scored(self, word: str) -> bool:
        return word in self._scored_words

    def lack_of_learning(self) -> str:
        request = learning_request(_for_the_evaluator(self.arm.models[0]), self.arm.encoded)
        [done] = self.runner.run_stage("learning", {(self._group.corpus,): request}).values()
        return lack_of_learning(self.runner.artifacts, done)


def _for_the_evaluator(model: TrainedModel) -> Model:
    return Model(arm=model.name, seed=model.seed, **model.artifact.files)
