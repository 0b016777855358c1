"""The arm that is explained: its models, and models without chosen sentences.

Nothing here knows the family of the models, or what they are scored on.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import EMPTY, WITH, Ids, Purpose, random_ranks
from coablate.v1.filter_pb2 import REPLACEMENT_NONE, AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest, Keep, Reweighting, TrainRequest
from coablate_flows.pipeline.graph import Stage, Walk, from_outside
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.train import choose_embeddings, store_start
from coablate_flows.study.inquiry import Inquiry

asked: Stage[Inquiry] = from_outside()
# The name of some sentences, and the seed under which a model goes without them.
NameAndSeed = tuple[str, int]
NO_IDS = np.empty(0, np.int64)


class TrainedModel(NamedTuple):
    # The arm's name or, for a model that was trained without some sentences, theirs.
    name: str
    seed: int
    # The trainer's result.
    artifact: Artifact


class ExplainedArm:
    """Making one trains a model for each of the study's seeds. All have the first seed's split."""

    def __init__(self, walk: Walk, keep: Keep, keep_retrained: Keep) -> None:
        """The trainer stores `keep` of the arm's own models, and `keep_retrained` of any other.

        An explainer may add to the second, and lower `last_share`, until it first retrains.
        """
        self.inquiry, self.runner = walk[asked], walk.runner
        corpus, seeds = self.inquiry.corpus.name, self.inquiry.seeds
        self._split = walk[draw_documents][corpus].splits[seeds[0]]
        # What its steps are listed under.
        self.subject = corpus, self.inquiry.name, self.inquiry.arm
        self.scanned, self.embedding = walk[scan_corpora][corpus], walk[choose_embeddings][corpus]
        self.encoded, self.start = walk[encode_corpora][corpus][seeds[0]], walk[store_start]
        self.overlay, self.keep_retrained = _overlay(walk), keep_retrained
        # The share of the training, at its end, that is explained.
        self.last_share = 1.0
        unchanged = {("", seed): self._reweighted(NO_IDS, 0) for seed in seeds}
        self.models = self._train("train", unchanged, keep)

    def _train(
        self, step: str, changes: Mapping[NameAndSeed, TrainRequest], keep: Keep
    ) -> list[TrainedModel]:
        """Each change has only an overlay and a reweighting."""
        requests = {
            (*self.subject, *filter(None, [name]), f"seed {seed}"): TrainRequest(
                corpus=self.encoded,
                overlay=change.overlay,
                reweighting=change.reweighting if change.HasField("reweighting") else None,
                embedding=self.embedding,
                seed=seed,
                keep=keep,
                start=self.start,
            )
            for (name, seed), change in changes.items()
        }
        trained = self.runner.run_stage(step, requests).values()
        return [
            TrainedModel(name or self.inquiry.arm, seed, artifact)
            for (name, seed), artifact in zip(changes, trained, strict=True)
        ]

    def explain_request(self, seed: int) -> ExplainRequest:
        """The request that describes one of its trainings, still without the scores."""
        request = ExplainRequest(
            corpus=self.encoded, overlay=self.overlay, embedding=self.embedding, seed=seed
        )
        if self.last_share < 1:
            request.last_share = self.last_share
        return request

    def sentence_ids(self) -> Ids:
        """The sentences that are trained on, in rising order."""
        artifacts = self.runner.artifacts
        with artifacts.open(self.encoded.main) as file:
            main = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(included_fields=[0]))
            ids = main.read_all()["id"].to_numpy()
        overlay = artifacts.read_optional(self.overlay, tables.OVERLAY)
        leaving = np.append(overlay["removed"].to_numpy(), EMPTY)
        return np.setdiff1d(np.append(ids, overlay["replacement"].to_numpy()), leaving)

    def random_order(self, ids: Ids) -> NDArray[np.intp]:
        """The places of these sentences, shuffled in the same way on every run."""
        return np.argsort(random_ranks(ids, self.inquiry.corpus.first_split, Purpose.DOSE))

    def reweight(self, ids: Ids, weights: Sequence[float]) -> list[TrainedModel]:
        """Train under the first seed, with each of these weights on some sentences in turn."""
        seed, part = self.inquiry.seeds[0], f"in the last {self.last_share:.0%}"
        changes = {(f"weight {w:g} {part}", seed): self._reweighted(ids, w) for w in weights}
        return self._train("reweight", changes, self.keep_retrained)

    def _reweighted(self, ids: Ids, weight: float) -> TrainRequest:
        """A whole removal is an overlay, as it is in a study, and so any engine can make it."""
        if not len(ids):
            return TrainRequest(overlay=self.overlay)
        if weight == 0 and self.last_share == 1:
            return TrainRequest(overlay=self._emptied(ids))
        listed = self.runner.artifacts.put_table(pa.table([np.sort(ids)], schema=tables.SELECTION))
        reweighting = Reweighting(sentences=listed, weight=weight, last_share=self.last_share)
        return TrainRequest(overlay=self.overlay, reweighting=reweighting)

    def retrain(self, removals: Mapping[NameAndSeed, Ids]) -> dict[NameAndSeed, TrainedModel]:
        """Train with the places of some sentences left empty, in the part that is explained.

        The seed may be any. Without any sentences it is the arm's own training, which is made once
        for a seed.
        """
        keys = {
            (name, seed): (name if len(ids) else "", seed) for (name, seed), ids in removals.items()
        }
        changes = {keys[key]: self._reweighted(ids, 0) for key, ids in removals.items()}
        models = self._train("retrain", changes, self.keep_retrained)
        trained = dict(zip(changes, models, strict=True))
        return {key: trained[model] for key, model in keys.items()}

    def placebos(
        self, groups: Mapping[str, tuple[Ids, bool]], text: AblateSelectionRequest
    ) -> dict[NameAndSeed, Artifact]:
        """By a group's name and a seed, the filter's removal of it, with a placebo of that seed's.

        Each group has its sentences, and whether they are whole documents. `text` has the shards
        and the dataset.
        """
        artifacts, requests = self.runner.artifacts, {}
        shared = AblateSelectionRequest(
            split=self._split,
            dose=1,
            replacement=REPLACEMENT_NONE,
            placebo=True,
        )
        shared.MergeFrom(text)
        for name, (ids, is_documents) in groups.items():
            selection = artifacts.put_table(pa.table([ids], schema=tables.SELECTION))
            for seed in self.inquiry.seeds:
                requests[name, seed] = AblateSelectionRequest(
                    selection=selection, whole_documents=is_documents, draw_seed=seed - 1
                )
                requests[name, seed].MergeFrom(shared)
        return self.runner.run_stage("placebo", requests)

    def _emptied(self, ids: Ids) -> str:
        """The arm's overlay, without these sentences. Some of them may be its replacements."""
        overlay = self.runner.artifacts.read_optional(self.overlay, tables.OVERLAY)
        removed, arriving = overlay["removed"].to_numpy(), overlay["replacement"].to_numpy()
        further = np.setdiff1d(ids, np.concatenate([arriving, removed]))
        columns = [
            np.concatenate([removed, further]),
            np.concatenate(
                [np.where(np.isin(arriving, ids), EMPTY, arriving), np.full_like(further, EMPTY)]
            ),
        ]
        return self.runner.artifacts.put_table(pa.table(columns, schema=tables.OVERLAY))


def _overlay(walk: Walk) -> str:
    """What makes the arm of the corpus's main part. It is empty for the full text."""
    inquiry = walk[asked]
    if inquiry.arm == WITH:
        return ""
    made = next(made for made in walk[make_arms].values() if inquiry.arm in made.arms)
    return made.overlay(inquiry.arm, inquiry.seeds[0])
