"""What a language model's explained score measures, in sentences for the page."""

from collections.abc import Mapping, Sequence

from coablate_flows.pipeline.explanation import smoothness
from coablate_flows.pipeline.explanation.lift_wording import lift_wording
from coablate_flows.results.explanation import ExplanationWording, LiftWording
from coablate_flows.study.inquiry import Inquiry

_MARKS = (
    "The words in which the dataset's sentences differ are in <b>bold</b>. The model learns by "
    "guessing each word from those before it, and the <mark>marked</mark> words are those whose "
    "guessing carries much of the influence."
)


def gap_meaning(inquiry: Inquiry) -> LiftWording:
    if inquiry.dataset.loaded.has_traits:
        return lift_wording(inquiry)
    if inquiry.focus.is_region:
        said = (
            "The score is the region's surprisal in bits, with its sign turned. So a supporting "
            "sentence makes the region less surprising."
        )
        return LiftWording(meaning=said, is_special=True, is_lean=True)
    said = f"The gap is the score {inquiry.probe.plugin.name}. {inquiry.probe.description}"
    if len(inquiry.datasets) > 1:
        said += f" Each of the {len(inquiry.datasets)} paradigms counts alike."
    return LiftWording(meaning=said, is_special=False, is_lean=False)


def gap_wording(inquiry: Inquiry, trials: Sequence[smoothness.Smoothness]) -> ExplanationWording:
    nouns = {}
    if not inquiry.dataset.loaded.has_traits:
        nouns = {
            "score": "score" if inquiry.focus.is_region else "gap",
            "part": "paradigm",
            "parts": "paradigms",
            "subject": "the paradigm" if len(inquiry.datasets) == 1 else "any of the paradigms",
        }
    return ExplanationWording(
        **nouns,
        marks=_MARKS,
        weighted="its loss",
        span=smoothness.span(trials),
        limits=smoothness.limits(trials),
        smoothness=smoothness.method(trials),
    )


def about_decoy(telling_words: int, cast: Mapping[str, str]) -> str:
    if not telling_words:
        return (
            "There is no decoy here, since the sentences differ only in the order of their words."
        )
    if not cast:
        return "No decoy was tried, since the corpus has too few words to stand in for the others."
    examples = [f"“{decoy}” for “{word}”" for word, decoy in cast.items()]
    return (
        "The decoy is the same score with random words of like frequency in place of those in "
        f"which the sentences differ, such as {' and '.join(examples[:2])}."
    )
