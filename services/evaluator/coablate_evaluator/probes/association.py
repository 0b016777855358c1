"""The association probe: a difference of cosines with output vectors."""

from functools import partial

from coablate.plugins import Score, Selection, WordModel, probe
from coablate_evaluator.probes.cosines import (
    mean_difference,
    mean_difference_gradient,
    score_against_rivals,
)


@probe(
    "association",
    needs=("vectors", "contexts"),
    precedence=5,
    decimals=4,
    itemwise=True,
    smooth=True,
    gradient=partial(mean_difference_gradient, contexts=True),
)
def association(selection: Selection, model: WordModel) -> Score:
    """It is the margin with the traits' output vectors, which reads direct co-occurrence and so
    shows whether the removal took hold.
    """
    return score_against_rivals(selection, model.cosines(selection, contexts=True), mean_difference)
