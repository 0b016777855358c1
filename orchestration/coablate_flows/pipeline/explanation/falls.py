"""A score's value once some sentences are really left out of the training."""

from collections.abc import Mapping, Sequence

from coablate.data.arms import Ids
from coablate_flows.outputs.explanation.outcome import ExplainedScore
from coablate_flows.pipeline.explanation.arm import NO_IDS, NameAndSeed
from coablate_flows.pipeline.explanation.explainers.base import Explainer


def values_without(
    explainer: Explainer, score: ExplainedScore, removals: Mapping[NameAndSeed, Ids]
) -> dict[NameAndSeed, float]:
    """By a name and a seed, the score when those sentences' places are left empty."""
    retrained = explainer.arm.retrain(removals)
    distinct = {(model.name, model.seed): model for model in retrained.values()}
    [values] = explainer.values([score], list(distinct.values())).tolist()
    by_model = dict(zip(distinct, values, strict=True))
    return {key: by_model[model.name, model.seed] for key, model in retrained.items()}


def falls(
    explainer: Explainer, score: ExplainedScore, removals: Mapping[str, Ids], seeds: Sequence[int]
) -> dict[NameAndSeed, float]:
    """By name and seed, how far the score falls when those sentences' places are left empty."""
    named = {"": NO_IDS, **removals}
    wanted = {(name, seed): ids for seed in seeds for name, ids in named.items()}
    values = values_without(explainer, score, wanted)
    return {(name, seed): values["", seed] - values[name, seed] for name, seed in values if name}
