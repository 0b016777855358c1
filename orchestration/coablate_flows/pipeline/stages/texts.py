"""Texts: the distinct ones that the arms come to, which a trainer is then assigned."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import chain, count

from coablate.data.arms import PLACEBO, WITH
from coablate_flows.design.experiment import Condition, Treatment
from coablate_flows.design.texts import DistinctText, MadeArms
from coablate_flows.families.base import Assignment
from coablate_flows.inputs.vectors.frequencies import store_dictionary_counts
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.held_out import held_out
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.study.plan import Plan

_LONGEST_PART = 40
_NONE_HELD_OUT = (
    "no held-out loss can be given, since every sentence of the reserve is in an arm, holds a pair "
    "or is picked by an edit"
)
_NO_PRETRAINING_COUNTS = (
    "no word frequencies of a large text are known for this language, and those of the corpus are "
    "too weak a baseline for a pretrained model. So no answer to `knows` can be yes, and SLOR "
    "cannot be used"
)
_NOTHING_REMOVED = (
    "no sentence is removed anywhere in this study, so it can show what the models know, but not "
    "what they lose. Check that the concepts meet their traits in the corpus, with `coablate find`"
)


@stage(make_arms, choose_decoys)
def assign_texts(walk: Walk) -> Assignment:
    plan, made, terms = walk.plan, walk[make_arms], walk[analyze_datasets]
    edited = [arms for arms in made.values() if arms.by_seed]
    if edited and not any(arms.removes_any for arms in edited):
        walk.runner.notify(plan.study.name, _NOTHING_REMOVED, may_bias=True)
    texts, scanned, edits = _distinct_texts(plan, made), walk[scan_corpora], walk[prepare_edits]
    splits = {name: draws.splits for name, draws in walk[draw_documents].items()}

    @cache
    def unseen(corpus: str, seed: int) -> list[str]:
        of_seed = [text for text in texts if (text.corpus, text.seed) == (corpus, seed)]
        sentences = held_out(
            walk.runner.artifacts,
            scanned[corpus],
            edits[corpus].values(),
            splits[corpus][seed],
            [text.overlay for text in of_seed],
            [text.overlay for text in of_seed if _is_placebo_of_documents(text, made)],
        )
        if not sentences:
            walk.runner.notify(corpus, _NONE_HELD_OUT)
        return sentences

    return Assignment(
        texts,
        walk[encode_corpora],
        {name: dataset.loaded for name, dataset in plan.datasets.items()},
        {
            name: {dataset.name: terms[dataset.name].words for dataset in corpus.datasets}
            for name, corpus in plan.corpora.items()
        },
        walk[choose_decoys],
        unseen,
        _pretraining_counts(walk),
    )


def _pretraining_counts(walk: Walk) -> dict[str, str]:
    """A pretrained model's own text is not at hand, so a dictionary's counts stand for it."""
    if not walk.plan.study.start:
        return {}
    digests = {}
    for name, corpus in walk.plan.corpora.items():
        digests[name] = store_dictionary_counts(walk.runner.artifacts, corpus.language)
        if not digests[name]:
            walk.runner.notify(name, _NO_PRETRAINING_COUNTS)
    return digests


def _is_placebo_of_documents(text: DistinctText, made: Mapping[Treatment, MadeArms]) -> bool:
    return any(arm == PLACEBO and made[treatment].loses_documents for treatment, arm in text.uses)


def _distinct_texts(plan: Plan, made: Mapping[Treatment, MadeArms]) -> list[DistinctText]:
    """Seed by seed, so that a study cut short can be finished at once with fewer seeds."""
    texts: dict[tuple[str, int, str], DistinctText] = {}
    taken: set[str] = set()
    for seed in plan.design.seeds:
        for treatment, arms in made.items():
            for condition in (Condition(treatment, arm) for arm in arms.arms):
                overlay = arms.overlay(condition.arm, seed)
                key = treatment.corpus, seed, overlay
                if key not in texts:
                    wished = _name(plan, condition, bool(overlay), seed)
                    numbered = chain([wished], (f"{wished}_{n}" for n in count(2)))
                    texts[key] = DistinctText(next(n for n in numbered if n not in taken), *key)
                    taken.add(texts[key].name)
                texts[key].uses.append(condition)
    return list(texts.values())


def _name(plan: Plan, condition: Condition, is_edited: bool, seed: int) -> str:
    treatment, arm = condition
    parts = [treatment.corpus]
    if is_edited:
        # An edit does the same to a corpus for every dataset without pairs.
        if plan.datasets[treatment.dataset].loaded.pairs:
            parts.append(treatment.dataset)
        if treatment.variant.rule:
            parts.append(treatment.variant.rule)
        has_variants = sum(other.group == treatment.group for other in plan.design.treatments) > 1
        if has_variants and arm != WITH:
            parts += (label for label in treatment.labels if label != treatment.route)
    parts += [arm if is_edited else WITH, f"seed {seed}"]
    return "_".join(re.sub(r"\W+", "-", part.lower())[:_LONGEST_PART].strip("-") for part in parts)
