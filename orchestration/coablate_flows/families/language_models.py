"""Language models: each is stored whole, and scores the datasets' sentences for the probes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from coablate.data import tables
from coablate.data.decoys import decoy_words
from coablate.data.model_formats import FINISHED
from coablate.errors import require
from coablate.plugins.families import model_family
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import Keep
from coablate_flows.design.experiment import Condition, ModelRef
from coablate_flows.design.steps import Scale, StepRunner, Steps
from coablate_flows.design.texts import DistinctText
from coablate_flows.families.base import Assignment, HeldOut, ModelFamily, NamedDataset, Readings
from coablate_flows.results.design import FamilyWording

_NAME = "language-models"
# By a text's name and a key of `ModelFamily.sentences`, the digest of `tables.SENTENCE_SCORES`.
ScoreTables = dict[tuple[str, str | None], str]


@model_family(_NAME)
def language_models() -> ModelFamily:
    """Models that give any sentence a probability."""
    return LanguageModels()


class LanguageModels(ModelFamily):
    wording: ClassVar[FamilyWording] = FamilyWording(
        models="Language models",
        mend="Use more text, more epochs or a larger model.",
        baseline="A model of <i>word frequencies</i> alone can beat chance too, so its score "
        "stands beside it.",
        at_zero="At 0 the text is unchanged. For minimal pairs, the score is that of all the "
        "pairs, and chance has good and bad shuffled.",
        no_held_out="No held-out sentence was scored, so this is not known.",
        unproven="Add a dataset that it ought to know, or use more text, more epochs or a "
        "larger model.",
    )
    # It trains on the text as it was written, and its batches keep their lengths.
    study_defaults: ClassVar[dict[str, Any]] = {
        "view": "raw",
        "replacement": "length",
        "embedding": {"engine": "transformer"},
    }
    # Its training is as long as its text.
    blind_replacement: ClassVar[str] = "length"
    joins_terms: ClassVar[bool] = False
    # It takes a hundred times as long over a word as word vectors do.
    trial_epochs: ClassVar[int] = 1
    trial_words: ClassVar[int] = 20_000
    plan_notices: ClassVar[Sequence[str]] = (
        "whether a language model learns a dataset cannot be told beforehand. Run one seed "
        "without the edits first",
    )

    def check(self, datasets: Sequence[NamedDataset], view: str) -> None:
        for name, kind in datasets:
            if kind.family != _NAME:
                raise ValueError(
                    f"the dataset {name!r} is for word vectors, and another is for a language "
                    "model. Give it `templates`, or a study of its own"
                )
        if view != "raw":
            raise ValueError("a language model scores sentences as written. Delete `view`")

    def check_goal(self, goal: str, engine: str) -> None:
        require(
            goal != "explain",
            f"The engine {engine} cannot be explained: `explain` is for word vectors.",
        )

    def least_count(self, min_count: int) -> int:
        return 0

    def keep(self, work: Assignment, text: DistinctText, condition: Condition, nouns: str) -> Keep:
        return Keep(everything=True)

    def sentences(self, work: Assignment, text: DistinctText) -> dict[str | None, list[str]]:
        parts: dict[str | None, list[str]] = {
            name: work.datasets[name].sentences for name in text.datasets
        }
        for condition in text.uses:
            if condition.meets_decoys:
                group = condition.treatment.group
                decoys = decoy_words(work.decoys[group])
                further = work.datasets[group.dataset].decoy_sentences(decoys)
                parts[group.dataset] = sorted({*parts[group.dataset], *further})
        return parts | {None: work.held_out(text.corpus, text.seed)}

    def read(
        self, runner: StepRunner, work: Assignment, trained: Mapping[ModelRef, Artifact]
    ) -> Readings:
        keys, requests = [], {}
        for text in work.texts:
            files = model_files(trained[ModelRef(text.uses[0], text.seed)])
            for part, sentences in self.sentences(work, text).items():
                if sentences:
                    keys.append((text.name, part))
                    subject = (text.name, "dataset", part) if part else (text.name, "held out")
                    asked = put_texts(runner.artifacts, sentences)
                    requests[subject] = ScoreSentencesRequest(files=files, sentences=asked)
        scored = runner.run_stage("score", requests).values()
        scores = {key: done.files["scores"] for key, done in zip(keys, scored, strict=True)}
        return readings_of(runner.artifacts, work, scores)

    def reading_steps(self, models: int, datasets: int) -> list[Steps]:
        return [Steps("score", models * (1 + datasets), Scale.NOTHING, are_unlike=True)]


def model_files(trained: Artifact, folder: str = FINISHED) -> dict[str, str]:
    """By name, the digests of the finished model's files, or of a checkpoint's."""
    stored = ((*name.rpartition("/"), digest) for name, digest in trained.files.items())
    return {name: digest for parent, _, name, digest in stored if parent == folder}


def put_texts(artifacts: Artifacts, sentences: list[str]) -> str:
    return artifacts.put_table(tables.from_rows(tables.TEXTS, zip(sentences)))


def readings_of(artifacts: Artifacts, work: Assignment, scores: ScoreTables) -> Readings:
    """From the sentences' scores, whoever trained the models that gave them."""
    models = {
        ModelRef(condition, text.seed): Model(
            sentences=scores[text.name, condition.treatment.dataset],
            word_counts=work.encoded[text.corpus][text.seed].vocabulary,
        )
        for text in work.texts
        for condition in text.uses
    }
    return Readings(models, held_out=list(_losses(artifacts, work, scores)))


def _losses(artifacts: Artifacts, work: Assignment, scores: ScoreTables) -> Iterator[HeldOut]:
    for text in work.texts:
        table = artifacts.read_optional(scores.get((text.name, None), ""), tables.SENTENCE_SCORES)
        if rows := [row for row in tables.to_rows(table) if row[1] is not None]:
            sentences, logs, tokens = zip(*rows, strict=True)
            words = sum(sentence.count(" ") + 1 for sentence in sentences)
            counts = len(rows), words, None if None in tokens else int(sum(tokens))
            for condition in text.uses:
                yield HeldOut(ModelRef(condition, text.seed), *counts, -sum(logs))
