"""Train: the trainer makes a model of each distinct text, and its family takes readings of it."""

from coablate.data.arms import WITH
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import Embedding, Keep, TrainRequest
from coablate_flows.design.experiment import Condition, ModelRef
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.design.texts import DistinctText
from coablate_flows.families.base import Readings
from coablate_flows.inputs.language_models import files_of_model, folder_of
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.texts import assign_texts
from coablate_flows.study.plan import CorpusPlan, Plan

_MIXED_HARDWARE = (
    "the models were trained on different kinds of processor or GPU, which round differently, so "
    "the arms of a seed may differ by more than their texts. Train them all on one kind, in an "
    "empty store"
)


@stage(read_corpora)
def choose_embeddings(walk: Walk) -> dict[str, Embedding]:
    """How each corpus's models are trained, which depends on its size."""
    return {
        name: walk.plan.embedding(corpus.size(walk[read_corpora][name].counts["words"]))
        for name, corpus in walk.plan.corpora.items()
    }


@stage()
def store_start(walk: Walk) -> dict[str, str]:
    """By name, the digests of the files of the model that every arm continues from, if any."""
    start = walk.plan.study.start
    files = files_of_model(folder_of(start)) if start else []
    return {file.name: walk.runner.artifacts.put_file(file) for file in files}


def train_request(walk: Walk, corpus: str, seed: int, overlay: str, keep: Keep) -> TrainRequest:
    """A run and an export must ask alike, so that both get the same model."""
    return TrainRequest(
        corpus=walk[encode_corpora][corpus][seed],
        overlay=overlay,
        embedding=walk[choose_embeddings][corpus],
        seed=seed,
        keep=keep,
        checkpoints=walk.plan.study.checkpoints,
        start=walk[store_start],
    )


def _training_steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    return [Steps("train", plan.most_models, Scale.MODEL)]


@stage(list_nouns, assign_texts, choose_embeddings, store_start, steps=_training_steps)
def train_models(walk: Walk) -> dict[ModelRef, Artifact]:
    plan, runner, work = walk.plan, walk.runner, walk[assign_texts]
    for notice in plan.training_notices:
        runner.notify("embedding", notice)
    requests: dict[tuple[str, ...], TrainRequest] = {}
    subjects: dict[ModelRef, tuple[str, ...]] = {}
    nouns = walk[list_nouns]
    for text in work.texts:
        # The conditions of one text share a model, unless it must store other words for them.
        by_keep: dict[bytes, tuple[str, ...]] = {}
        for condition in text.uses:
            keep = Keep(everything=True)
            if plan.study.keep_vectors != "all":
                keep = plan.family.keep(work, text, condition, nouns[condition.treatment.dataset])
            subject = by_keep.setdefault(keep.SerializeToString(), _subject(plan, text, condition))
            subjects[ModelRef(condition, text.seed)] = subject
            requests[subject] = train_request(walk, text.corpus, text.seed, text.overlay, keep)
    trained = runner.run_stage("train", requests)
    for notice in (notice for model in trained.values() for notice in model.notices):
        runner.notify("embedding", notice)
    if len({model.counts.get("hardware") for model in trained.values()}) > 1:
        runner.notify("embedding", _MIXED_HARDWARE, may_bias=True)
    return {model: trained[subject] for model, subject in subjects.items()}


def _subject(plan: Plan, text: DistinctText, condition: Condition) -> tuple[str, ...]:
    treatment, arm = condition
    if not text.overlay:
        return text.corpus, WITH, f"seed {text.seed}"
    if arm == WITH:
        return *treatment.group, arm, f"seed {text.seed}"
    return *plan.text_subject(treatment), arm, f"seed {text.seed}"


def _reading_steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    models = plan.most_models * max(plan.study.checkpoints, 1)
    return plan.family.reading_steps(models, len(corpus.datasets))


@stage(train_models, steps=_reading_steps)
def read_models(walk: Walk) -> Readings:
    return walk.plan.family.read(walk.runner, walk[assign_texts], walk[train_models])
