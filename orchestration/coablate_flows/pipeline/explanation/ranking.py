"""Has the trainer explain some scores, and reads each one's ranking from what it gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coablate.data import tables
from coablate_flows.outputs.explanation.outcome import ExplainedScore, InfluenceFiles, Ranking
from coablate_flows.pipeline.explanation.explainers.base import Explainer
from coablate_flows.pipeline.explanation.reliability import find_reliable


def find_influences(
    explainer: Explainer, scores: Sequence[ExplainedScore], seeds: Sequence[int]
) -> dict[ExplainedScore, list[InfluenceFiles]]:
    """By score and by each of these seeds of the arm, the trainer's tables."""
    at_once = explainer.scores_at_once()
    batches = {start: scores[start : start + at_once] for start in range(0, len(scores), at_once)}
    requests = {
        (*explainer.arm.subject, f"seed {request.seed}", start): request
        for start, batch in batches.items()
        for request in explainer.explain_requests(batch)
        if request.seed in seeds
    }
    found: dict[ExplainedScore, list[InfluenceFiles]] = {score: [] for score in scores}
    for (*_, start), done in explainer.runner.run_stage("explain", requests).items():
        for number, score in enumerate(batches[start]):
            digests = (done.files.get(f"{name}/{number}", "") for name in InfluenceFiles._fields)
            found[score].append(InfluenceFiles(*digests))
    return found


def rank(
    explainer: Explainer, by_seed: Sequence[InfluenceFiles], may_be_reliable: bool = False
) -> Ranking:
    """One score's ranking, still without the kinds of its sentences."""

    def column(files: InfluenceFiles, name: str) -> Any:
        table = explainer.runner.artifacts.read_table(files.sentences, tables.INFLUENCES, name)
        return table[name].to_numpy()

    influences = np.array([column(files, "influence") for files in by_seed])
    ranking = replace(
        Ranking.plain(column(by_seed[0], "id"), influences),
        expected=explainer.expected(influences),
    )
    if may_be_reliable:
        return replace(ranking, is_reliable=find_reliable(influences))
    return ranking


def with_kinds(explainer: Explainer, ranking: Ranking) -> Ranking:
    return replace(ranking, kinds=explainer.sentence_kinds(ranking.ids), kind_names=explainer.kinds)
