"""Proves a ranking by retraining without some of its sentences.

Removing the top sentences lowers any score, a meaningless one too, so a decoy gets the same proof.
"""

import numpy as np
from numpy.typing import NDArray

from coablate_flows.outputs.explanation.outcome import (
    Check,
    ControlCheck,
    ExplainedScore,
    Ranking,
    ScoreList,
    Verification,
)
from coablate_flows.pipeline.explanation.arm import NO_IDS
from coablate_flows.pipeline.explanation.explainers.base import Explainer, Proof
from coablate_flows.pipeline.explanation.falls import falls, values_without
from coablate_flows.pipeline.explanation.ranking import find_influences, rank
from coablate_flows.results.explanation import BOTTOM, DECOY, DIRECT, RANDOM, REAL, TOP

# The middle size is the number of direct meetings, so that the two can be compared, within these
# bounds. The other sizes are so many times smaller and larger.
_LEAST_SENTENCES, _MOST_SHARE, _FACTOR = 12, 0.02, 4
# For an arm without direct meetings.
_USUAL_SHARE = 0.0005


def verify(explainer: Explainer, scores: ScoreList, ranking: Ranking) -> Verification:
    inquiry = explainer.inquiry
    proof = explainer.proof(ranking, explainer.arm.random_order(ranking.ids))
    removals = {f"{name} {size}": ranking.ids[at] for (name, size), at in proof.sets.items()}
    actual = falls(explainer, scores.asked, removals, proof.seeds)
    checks = [
        Check(
            selection,
            size,
            seed,
            predicted=float(ranking.expected[places].sum()),
            actual=actual[f"{selection} {size}", seed],
            fresh_seed=seed == inquiry.fresh_seed,
        )
        for (selection, size), places in proof.sets.items()
        for seed in proof.seeds
    ]
    control = []
    if scores.decoy and proof.main_size:
        [by_seed] = find_influences(explainer, [scores.decoy], inquiry.seeds[:1]).values()
        # One seed ranks both, since the top of several seeds' mean would be the better chosen.
        of_first_seed = Ranking.plain(ranking.ids, ranking.by_seed[:1])
        control += _without_the_top(explainer, scores.asked, of_first_seed, proof)
        control += _without_the_top(explainer, scores.decoy, rank(explainer, by_seed), proof)
    return Verification(checks, control, proof.main_size)


def _without_the_top(
    explainer: Explainer, score: ExplainedScore, ranking: Ranking, proof: Proof
) -> list[ControlCheck]:
    name, top = DECOY if score.is_decoy else REAL, ranking.supporting[: proof.main_size]
    removals = {"": NO_IDS, name: ranking.ids[top]}
    wanted = {(key, seed): ids for key, ids in removals.items() for seed in proof.seeds}
    values = values_without(explainer, score, wanted)
    return [
        ControlCheck(
            name,
            values["", seed],
            len(top),
            seed,
            predicted=float(ranking.expected[top].sum()),
            actual=values["", seed] - values[name, seed],
            fresh_seed=seed == explainer.inquiry.fresh_seed,
        )
        for seed in proof.seeds
    ]


def selections(
    ranking: Ranking, shuffled: NDArray[np.intp]
) -> dict[tuple[str, int], NDArray[np.intp]]:
    """A full proof's sets: by selection and size, the sentences' places in the ranking."""
    direct, total = shuffled[ranking.is_direct[shuffled]], len(shuffled)
    usual = max(len(direct) or _USUAL_SHARE * total, _LEAST_SENTENCES)
    middle = max(int(min(usual, _MOST_SHARE * total)), 1)
    compared = min(len(direct), middle)
    sizes = sorted(
        {compared if 0 < compared < middle else middle // _FACTOR, middle, middle * _FACTOR}
    )
    wanted = [
        *((TOP, ranking.supporting[:size]) for size in sizes),
        (BOTTOM, ranking.opposing[:middle]),
        (DIRECT, direct[:compared]),
        *((RANDOM, shuffled[:size]) for size in sizes),
    ]
    return {(selection, len(places)): places for selection, places in wanted if len(places)}
