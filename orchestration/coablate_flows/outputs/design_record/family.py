"""The report's texts that differ between word vectors and language models."""

from coablate_flows.outputs.learning import MEND
from coablate_flows.results.design import FamilyWording


def family_wording(reads_sentences: bool) -> FamilyWording:
    if reads_sentences:
        return FamilyWording(
            models="Language models",
            mend=MEND,
            baseline="A model of <i>word frequencies</i> alone can beat chance too, so its score "
            "stands beside it.",
            at_zero="At 0 the text is unchanged. For minimal pairs, the score is that of all the "
            "pairs, and chance has good and bad shuffled.",
            no_held_out="No held-out sentence was scored, so this is not known.",
            unproven="Add a dataset that it ought to know, or use more text, more epochs or a "
            "larger model.",
        )
    return FamilyWording(
        models="Word embeddings",
        mend=MEND,
        at_zero="At 0 the text is unchanged, but the inserted words are in the model's vocabulary. "
        "A word that the corpus lacks then keeps its random starting vector, so its score there is "
        "noise, which blurs its gains. It has no vector unless it is inserted, so the three "
        "questions and the removals leave it out.",
        aliases="A term that the dataset gave aliases, exact capitals or a part of speech was "
        "matched accordingly, and all its spellings were trained as one word of its own in every "
        "arm.",
    )
