"""The margin probe: a difference of cosines."""

from coablate.plugins import Score, Selection, WordModel, probe
from coablate_evaluator.probes.cosines import (
    mean_difference,
    mean_difference_gradient,
    score_against_rivals,
)


@probe(
    "margin",
    scores=("pairs", "sets"),
    precedence=1,
    decimals=4,
    itemwise=True,
    smooth=True,
    gradient=mean_difference_gradient,
)
def margin(selection: Selection, model: WordModel) -> Score:
    """It is how much nearer a concept is to its own trait than to the other traits, by cosine."""
    return score_against_rivals(selection, model.cosines(selection), mean_difference)
