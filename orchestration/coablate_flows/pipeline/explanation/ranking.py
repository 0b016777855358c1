"""Has the trainer explain some scores, and reads each one's ranking from what it gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coablate.data import tables
from coablate_flows.outputs.explanation.outcome import ExplainedScore, InfluenceFiles, Ranking
from coablate_flows.pipeline.explanation.explainers.base import Explainer


def find_influences(
    explainer: Explainer, scores: Sequence[ExplainedScore]
) -> dict[ExplainedScore, list[InfluenceFiles]]:
    """By score and seed, the trainer's tables."""
    requests = {
        (*explainer.arm.subject, f"seed {request.seed}"): request
        for request in explainer.explain_requests(scores)
    }
    by_seed = list(explainer.runner.run_stage("explain", requests).values())
    return {
        score: [
            InfluenceFiles(*(done.files.get(f"{name}/{n}", "") for name in InfluenceFiles._fields))
            for done in by_seed
        ]
        for n, score in enumerate(scores)
    }


def rank(explainer: Explainer, by_seed: Sequence[InfluenceFiles]) -> Ranking:
    def column(files: InfluenceFiles, name: str) -> Any:
        table = explainer.runner.artifacts.read_table(files.sentences, tables.INFLUENCES, name)
        return table[name].to_numpy()

    ids = column(by_seed[0], "id")
    influences = np.array([column(files, "influence") for files in by_seed])
    return Ranking(ids, influences, explainer.sentence_kinds(ids), explainer.kinds)
