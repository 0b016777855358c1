"""What a language model's explained score measures, in sentences for the page."""

from collections.abc import Mapping, Sequence

from coablate_flows.inputs.datasets.sentences.base import SentenceDataset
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
    if item := inquiry.focus.dataset:
        [versions] = item.versions_by_item().values()
        said += f" The item's sentences are {_quoted(versions)}."
    else:
        assert isinstance(inquiry.dataset.loaded, SentenceDataset)
        versions, *_ = inquiry.dataset.loaded.versions_by_item().values()
        said += f" For example, one item's sentences are {_quoted(versions)}."
    if len(inquiry.datasets) > 1:
        said += f" Each of the {len(inquiry.datasets)} paradigms counts alike."
    return LiftWording(meaning=said, is_special=False, is_lean=False)


def _quoted(sentences: Sequence[str]) -> str:
    return ", ".join(f"“{text}”" for text in sentences)


def gap_wording(inquiry: Inquiry, trials: Sequence[smoothness.Smoothness]) -> ExplanationWording:
    nouns = {}
    if not inquiry.dataset.loaded.has_traits:
        nouns = {
            "score": "score" if inquiry.focus.is_region else "gap",
            "tested": "accuracy",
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
        is_discounted=len(inquiry.seeds) > 1,
    )


def about_decoy(telling_words: int, cast: Mapping[str, str], unchanged_items: int) -> str:
    if not telling_words:
        return (
            "There is no decoy here, since the sentences have the same words, and differ only in "
            "order, capitals or punctuation."
        )
    if not cast:
        return (
            "No decoy was tried, since there are too few words of like frequency to stand in for "
            "all those in which the sentences differ."
        )
    examples = [f"“{decoy}” for “{word}”" for word, decoy in cast.items()]
    said = (
        "The decoy is the same score with random words of like frequency in place of those in "
        f"which the sentences differ, such as {' and '.join(examples[:2])}."
    )
    if unchanged_items:
        said += (
            f" In {unchanged_items:,} of the items, the sentences have the same words. Those items "
            "stay as they are, so that part of the decoy is real."
        )
    return said
