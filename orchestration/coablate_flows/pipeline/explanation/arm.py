"""The arm that is explained: its models, and models without chosen sentences.

Nothing here knows the family of the models, or what they are scored on.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import EMPTY, Ids
from coablate.v1.filter_pb2 import REPLACEMENT_NONE, AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest, Keep, TrainRequest
from coablate_flows.pipeline.graph import Stage, Walk, from_outside
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.train import choose_embeddings, store_start
from coablate_flows.study.inquiry import Inquiry

asked: Stage[Inquiry] = from_outside()
# The name of some sentences, and the seed under which a model goes without them.
NameAndSeed = tuple[str, int]


class TrainedModel(NamedTuple):
    # The arm's name or, for a model that was trained without some sentences, theirs.
    name: str
    seed: int
    # The trainer's result.
    artifact: Artifact


class ExplainedArm:
    """Making one trains a model for each of the study's seeds. All have the first seed's split."""

    def __init__(self, walk: Walk, overlay: str, keep: Keep, keep_retrained: Keep) -> None:
        """`overlay` makes the arm of the corpus's main part, and is empty for the full text.

        The trainer stores `keep` of the arm's own models, and `keep_retrained` of any other. An
        explainer may add to that until it first retrains.
        """
        self.inquiry, self.runner = walk[asked], walk.runner
        corpus, seeds = self.inquiry.corpus.name, self.inquiry.seeds
        self._split = walk[draw_documents][corpus].splits[seeds[0]]
        # What its steps are listed under.
        self.subject = corpus, self.inquiry.dataset.name, self.inquiry.arm
        self.scanned, self.embedding = walk[scan_corpora][corpus], walk[choose_embeddings][corpus]
        self.encoded, self.start = walk[encode_corpora][corpus][seeds[0]], walk[store_start]
        self.overlay, self.keep_retrained = overlay, keep_retrained
        self.models = self._train("train", {("", seed): overlay for seed in seeds}, keep)

    def _train(
        self, step: str, overlays: Mapping[NameAndSeed, str], keep: Keep
    ) -> list[TrainedModel]:
        requests = {
            (*self.subject, *filter(None, [name]), f"seed {seed}"): TrainRequest(
                corpus=self.encoded,
                overlay=overlay,
                embedding=self.embedding,
                seed=seed,
                keep=keep,
                start=self.start,
            )
            for (name, seed), overlay in overlays.items()
        }
        trained = self.runner.run_stage(step, requests).values()
        return [
            TrainedModel(name or self.inquiry.arm, seed, artifact)
            for (name, seed), artifact in zip(overlays, trained, strict=True)
        ]

    def explain_request(self, seed: int) -> ExplainRequest:
        """The request that describes one of its trainings, still without the scores."""
        return ExplainRequest(
            corpus=self.encoded, overlay=self.overlay, embedding=self.embedding, seed=seed
        )

    def retrain(self, removals: Mapping[NameAndSeed, Ids]) -> dict[NameAndSeed, TrainedModel]:
        """Train with the places of some sentences left empty. The seed may be any.

        Without any sentences it is the arm's own training, which is made once for a seed.
        """
        keys = {
            (name, seed): (name if len(ids) else "", seed) for (name, seed), ids in removals.items()
        }
        overlays = {keys[key]: self._emptied(ids) for key, ids in removals.items()}
        models = self._train("retrain", overlays, self.keep_retrained)
        trained = dict(zip(overlays, models, strict=True))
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
        if not len(ids):
            return self.overlay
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
