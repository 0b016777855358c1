"""Language models: each is stored whole, and scores the datasets' sentences for the probes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count, takewhile
from typing import Any, ClassVar

from coablate.data import tables
from coablate.data.decoys import decoy_words
from coablate.data.model_formats import FINISHED, checkpoint_name, scores_file
from coablate.plugins.engines import GROWING_BYTES
from coablate.plugins.families import model_family
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import Keep
from coablate_flows.design.experiment import Condition, ModelRef
from coablate_flows.design.steps import Scale, StepRunner, Steps
from coablate_flows.design.texts import DistinctText
from coablate_flows.families.base import (
    Assignment,
    CheckpointReading,
    HeldOut,
    ModelFamily,
    ModelSize,
    NamedDataset,
    Readings,
)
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
    # A dataset's sentences share a frame, such as "there is", whose luck moves them all alike.
    has_luck_by_item: ClassVar[bool] = False
    can_continue: ClassVar[bool] = True
    # It takes a hundred times as long over a word as word vectors do.
    trial_epochs: ClassVar[int] = 1
    trial_words: ClassVar[int] = 20_000
    explainer: ClassVar[str] = _NAME
    to_explain: ClassVar[str] = "Use the engine `transformer`, without `start` and `dropout`."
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
        # Thousands of sentences are the same for every text, and are stored once.
        stored = cache(lambda *sentences: put_texts(runner.artifacts, list(sentences)))
        # The unfinished models need no decoys and no held-out sentences.
        of_dataset = cache(lambda name: stored(*work.datasets[name].sentences))
        requests, parts, seen = {}, {}, {}
        for text in work.texts:
            model = trained[ModelRef(text.uses[0], text.seed)]
            seen[text.name] = words_seen(model)
            asked = {part: stored(*s) for part, s in self.sentences(work, text).items() if s}
            folders: dict[str, dict[str | None, str]] = {
                checkpoint_name(number): {name: of_dataset(name) for name in text.datasets}
                for number in range(1, len(seen[text.name]))
            }
            for folder, digests in (folders | {FINISHED: asked}).items():
                first, *further = digests.values()
                parts[text.name, folder] = list(digests)
                requests[text.name, folder] = ScoreSentencesRequest(
                    files=model_files(model, folder), sentences=first, further_sentences=further
                )
        scores: dict[str, ScoreTables] = defaultdict(dict)
        for (name, folder), done in runner.run_stage("score", requests).items():
            for number, part in enumerate(parts[name, folder]):
                scores[folder][name, part] = done.files[scores_file(number)]
        readings = readings_of(runner.artifacts, work, scores[FINISHED])
        return readings._replace(checkpoints=_checkpoints(work, seen, scores))

    def reading_steps(self, models: int, datasets: int) -> list[Steps]:
        # Loading a model and scoring the held-out sentences cost about as much as a dataset does.
        return [Steps("score", models, Scale.NOTHING, load=1 + datasets)]

    def training_bytes(self, size: ModelSize, trial: Artifact, disk: float) -> tuple[float, float]:
        growing = trial.counts.get(GROWING_BYTES, 0)
        return (growing * size.growth, disk * size.growth) if growing else (0, disk)


def model_files(trained: Artifact, folder: str = FINISHED) -> dict[str, str]:
    """By name, the digests of the finished model's files, or of a checkpoint's."""
    stored = ((*name.rpartition("/"), digest) for name, digest in trained.files.items())
    return {name: digest for parent, _, name, digest in stored if parent == folder}


def words_seen(trained: Artifact) -> list[int]:
    """By checkpoint, with the finished model last. It is empty if none were asked for."""
    names = takewhile(trained.counts.__contains__, map(checkpoint_name, count(1)))
    return [trained.counts[name] for name in names]


def put_texts(artifacts: Artifacts, sentences: list[str]) -> str:
    return artifacts.put_table(tables.from_rows(tables.TEXTS, zip(sentences)))


def readings_of(artifacts: Artifacts, work: Assignment, scores: ScoreTables) -> Readings:
    """From the sentences' scores, whoever trained the models that gave them."""
    models = {
        ModelRef(condition, text.seed): _reading(work, text, condition, scores)
        for text in work.texts
        for condition in text.uses
    }
    return Readings(models, held_out=list(_losses(artifacts, work, scores)))


def _reading(
    work: Assignment, text: DistinctText, condition: Condition, scores: ScoreTables
) -> Model:
    model = Model(sentences=scores[text.name, condition.treatment.dataset])
    of_pretraining = work.pretraining_counts.get(text.corpus)
    # The corpus's counts alone would be too weak a baseline for a pretrained model.
    if of_pretraining != "":
        model.word_counts = work.encoded[text.corpus][text.seed].vocabulary
        model.pretraining_counts = of_pretraining or ""
    return model


def _checkpoints(
    work: Assignment, seen: Mapping[str, Sequence[int]], scores: Mapping[str, ScoreTables]
) -> dict[ModelRef, list[CheckpointReading]]:
    """`seen` is by a text's name, and `scores` by a model's folder."""
    checkpoints = {}
    for text in work.texts:
        if words := seen[text.name]:
            folders = [*map(checkpoint_name, range(1, len(words))), FINISHED]
            for condition in text.uses:
                readings = (_reading(work, text, condition, scores[folder]) for folder in folders)
                points = list(map(CheckpointReading, words, readings))
                checkpoints[ModelRef(condition, text.seed)] = points
    return checkpoints


def _losses(artifacts: Artifacts, work: Assignment, scores: ScoreTables) -> Iterator[HeldOut]:
    for text in work.texts:
        table = artifacts.read_optional(scores.get((text.name, None), ""), tables.SENTENCE_SCORES)
        if rows := [row for row in tables.to_rows(table) if row[1] is not None]:
            sentences, logs, tokens = zip(*rows, strict=True)
            words = sum(sentence.count(" ") + 1 for sentence in sentences)
            counts = len(rows), words, None if None in tokens else int(sum(tokens))
            for condition in text.uses:
                yield HeldOut(ModelRef(condition, text.seed), *counts, -sum(logs))
