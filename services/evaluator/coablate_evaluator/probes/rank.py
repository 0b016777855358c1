"""The rank probe: the place of a concept's own trait among all traits, by cosine."""

from coablate.plugins import Score, Selection, WordModel, probe
from coablate_evaluator.probes.cosines import share_of_wins


@probe("rank", precedence=2, itemwise=True)
def rank(selection: Selection, model: WordModel) -> Score:
    """It is the share of the other traits that are further from a concept than its own."""
    return share_of_wins(selection, model.cosines(selection))
