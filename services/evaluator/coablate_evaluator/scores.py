"""Runs a probe on one model, checks what it returns, and adds the shuffled baseline."""

import math
from statistics import fmean

import numpy as np

from coablate.errors import SetupError
from coablate.plugins.probes import ProbedModel, ProbePlugin, Score, Selection
from coablate.plugins.registry import Chosen
from coablate.rpc.cancellation import stop_if_cancelled
from coablate_evaluator.draws import draw

_MAX_ROTATIONS = 50


def score_model(probe: Chosen[ProbePlugin], selection: Selection, model: ProbedModel) -> Score:
    true = checked_score(probe, selection, model)
    if "shuffled" in true.baselines:
        return true
    # The rotations of a random order give each concept every item's traits once. With all of them
    # the mean is exact, for a probe that scores each item alone. The first is the true pairing.
    related, seed = [item for item in selection.items if item.related], selection.candidates.seed
    order = sorted(related, key=lambda item: draw(seed, "rotation", item.concept))
    places, count = {item: place for place, item in enumerate(order)}, len(order)
    rotated = [
        selection.with_traits_of([order[(places[item] + step) % count] for item in related])
        for step in range(1, min(count, _MAX_ROTATIONS + 1))
    ]
    shuffled = true.score
    if rotated:
        others = fmean(checked_score(probe, rotation, model).score for rotation in rotated)
        shuffled = (true.score + (count - 1) * others) / count
    return true._replace(baselines={**true.baselines, "shuffled": shuffled})


def checked_score(probe: Chosen[ProbePlugin], selection: Selection, model: ProbedModel) -> Score:
    stop_if_cancelled()
    result, items = probe(selection, model), selection.items
    must = f"The probe {probe.plugin.name} must return"
    expected = f"{must} one number for each of its {len(items):,} items, or a Score of numbers"
    try:
        whole = isinstance(result, Score)
        per_item = np.asarray(result.per_item if whole else result, np.float64)
        baselines = {str(n): float(v) for n, v in dict(result.baselines if whole else {}).items()}
        given = float(result.score) if whole else None
    except (TypeError, ValueError) as error:
        raise SetupError(f"{expected}: {str(error)[:200]}.") from None
    if per_item.shape != (len(items),):
        found = f"the shape {per_item.shape}" if per_item.ndim else repr(result)[:80]
        raise SetupError(f"{expected}, but returned {found}.")
    named = [(items[n].concept, per_item[n]) for n in np.flatnonzero(~np.isfinite(per_item))]
    for name, value in [*named, ("the score", given or 0), *baselines.items()]:
        if not math.isfinite(value):
            raise SetupError(f"{must} finite numbers, but returned {value} for {name[:80]}.")
    score = float(per_item.mean()) if given is None else given
    return Score(score, per_item.tolist(), baselines, result.by_label if whole else None)
