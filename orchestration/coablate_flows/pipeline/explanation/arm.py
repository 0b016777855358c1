"""The arm that is explained: its models, their gradients, and models without chosen sentences."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import EMPTY, WITH, Ids
from coablate.data.text import is_plain_word
from coablate.errors import require
from coablate.rpc.pair_sets import by_digest
from coablate.v1.evaluator_pb2 import DifferentiateRequest, Model
from coablate.v1.filter_pb2 import REPLACEMENT_NONE, AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest, Keep, TrainRequest
from coablate_flows.pipeline.graph import Stage, Walk, from_outside, stage
from coablate_flows.pipeline.measurements.lifts import questions_task
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.encode import encode_corpora, frequent_words
from coablate_flows.pipeline.stages.items import check_items
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.pipeline.stages.train import choose_embeddings
from coablate_flows.study.inquiry import Inquiry

asked: Stage[Inquiry] = from_outside()


@stage(asked, check_items, choose_decoys, make_arms, choose_embeddings)
def explained_arm(walk: Walk) -> "ExplainedArm":
    return ExplainedArm(walk)


class ExplainedArm:
    """Making one trains a model for each of the study's seeds."""

    def __init__(self, walk: Walk) -> None:
        inquiry, self._runner = walk[asked], walk.runner
        [blind] = walk.plan.design.treatments
        assert blind.target
        corpus, dataset, seed = blind.corpus, blind.dataset, inquiry.seeds[0]
        self.inquiry, self.group, self.target = inquiry, blind.group, (dataset, blind.target)
        self._subject = corpus, dataset, inquiry.arm
        self.scanned, self.terms = walk[scan_corpora][corpus], walk[analyze_datasets][dataset]
        self.embedding = walk[choose_embeddings][corpus]
        self.encoded, self.decoys = (
            walk[encode_corpora][corpus][seed],
            walk[choose_decoys][blind.group],
        )
        self._words = self.terms.words
        self._check_concept()
        self._overlay = ""
        if inquiry.arm != WITH:
            self._overlay = walk[make_arms][blind].overlay(inquiry.arm, seed)
        self.models = self._train("train", {("", n): self._overlay for n in inquiry.seeds})

    def _check_concept(self) -> None:
        inquiry, runner = self.inquiry, self._runner
        min_count, splits = inquiry.plan.setup.min_count, [self.encoded]
        require(
            not inquiry.concept
            or frequent_words(runner.artifacts, splits, min_count)
            & {self._words[term] for term in inquiry.dataset.loaded.concept_words(inquiry.concept)},
            f"The concept {inquiry.concept!r} is trained on fewer than {min_count} times, so it "
            "has no vector. Use a larger corpus, or lower `embedding.min_count`.",
        )

    def _train(self, step: str, overlays: Mapping[tuple[str, int], str]) -> list[Model]:
        """By a name and a seed. A named model keeps the words that it has made rare."""
        words = sorted(set(self._words.values()))
        # The arm's own models are also tested against decoys, and for having learnt anything.
        whole = Keep(plain_words=True, words=[word for word in words if not is_plain_word(word)])
        requests = {
            (*self._subject, *filter(None, [name]), f"seed {seed}"): TrainRequest(
                corpus=self.encoded,
                overlay=overlay,
                embedding=self.embedding,
                seed=seed,
                keep=Keep(words=words, made_rare=True) if name else whole,
            )
            for (name, seed), overlay in overlays.items()
        }
        trained = self._runner.run_stage(step, requests).values()
        return [
            Model(arm=name or self.inquiry.arm, seed=seed, **artifact.files)
            for (name, seed), artifact in zip(overlays, trained, strict=True)
        ]

    def differentiate(self, compared: Sequence[Model] = ()) -> Artifact:
        request = DifferentiateRequest(
            models=self.models,
            task=questions_task(self.inquiry.dataset, self._words),
            concept=self.inquiry.concept,
            compared=compared,
        )
        step = "compare" if compared else "gradient"
        return self._runner.run_stage(step, {self._subject: request})[self._subject]

    def values(self, differentiated: Artifact) -> list[float]:
        table = self._runner.artifacts.read_table(differentiated.files["values"], tables.VALUES)
        values: list[float] = table["value"].to_pylist()
        return values

    def explain(self, gradients: Artifact) -> list[Artifact]:
        requests = {
            (*self._subject, f"seed {seed}"): ExplainRequest(
                corpus=self.encoded,
                overlay=self._overlay,
                embedding=self.embedding,
                seed=seed,
                vectors=gradients.files[f"vectors/{number}"],
                contexts=gradients.files.get(f"contexts/{number}", ""),
            )
            for number, seed in enumerate(self.inquiry.seeds)
        }
        return list(self._runner.run_stage("explain", requests).values())

    def lifts_without(
        self, removals: Mapping[tuple[str, int], Ids]
    ) -> dict[tuple[str, int], float]:
        """By a name and a seed, the lift when those sentences' places are left empty."""
        # With nothing left out, it is the arm's own model.
        keys = {
            (name, seed): (name if len(ids) else "", seed) for (name, seed), ids in removals.items()
        }
        overlays = {keys[key]: self._emptied(ids) for key, ids in removals.items()}
        values = self.values(self.differentiate(self._train("retrain", overlays)))
        lifts = dict(zip(overlays, values[len(self.models) :], strict=True))
        return {key: lifts[model] for key, model in keys.items()}

    def falls(
        self, removals: Mapping[str, Ids], seeds: Sequence[int]
    ) -> dict[tuple[str, int], float]:
        """By name and seed, how far the lift falls when those sentences' places are left empty."""
        named = {"": np.empty(0, np.int64), **removals}
        lifts = self.lifts_without({(name, n): ids for n in seeds for name, ids in named.items()})
        return {(name, seed): lifts["", seed] - lifts[name, seed] for name, seed in lifts if name}

    def meetings(self) -> Ids:
        """The sentences in which a concept meets any trait."""
        shards, read = self.scanned.by_target[self.target], self._runner.artifacts.read_table
        return np.concatenate([read(s.hits, tables.HITS, "id")["id"].to_numpy() for s in shards])

    def placebos(self, groups: Mapping[str, tuple[Ids, bool]]) -> dict[tuple[str, int], Artifact]:
        """By a group's name and a seed, the filter's removal of it, with a placebo of that seed's.

        Each group has its sentences, and whether they are whole documents.
        """
        artifacts, requests = self._runner.artifacts, {}
        shared = AblateSelectionRequest(
            shards=self.scanned.shards(self.target, with_trees=False),
            dataset=by_digest(artifacts, self.scanned.targets[self.target].pairs),
            split=self.inquiry.corpus.first_split,
            dose=1,
            replacement=REPLACEMENT_NONE,
            placebo=True,
            spare=self.inquiry.plan.setup.min_count,
        )
        for name, (ids, is_documents) in groups.items():
            selection = artifacts.put_table(pa.table([ids], schema=tables.SELECTION))
            for seed in self.inquiry.seeds:
                requests[name, seed] = AblateSelectionRequest(
                    selection=selection, whole_documents=is_documents, draw_seed=seed - 1
                )
                requests[name, seed].MergeFrom(shared)
        return self._runner.run_stage("placebo", requests)

    def _emptied(self, ids: Ids) -> str:
        """The arm's overlay, without these sentences. Some of them may be its replacements."""
        if not len(ids):
            return self._overlay
        overlay = self._runner.artifacts.read_optional(self._overlay, tables.OVERLAY)
        removed, arriving = overlay["removed"].to_numpy(), overlay["replacement"].to_numpy()
        further = np.setdiff1d(ids, np.concatenate([arriving, removed]))
        columns = [
            np.concatenate([removed, further]),
            np.concatenate(
                [np.where(np.isin(arriving, ids), EMPTY, arriving), np.full_like(further, EMPTY)]
            ),
        ]
        return self._runner.artifacts.put_table(pa.table(columns, schema=tables.OVERLAY))
