"""What a lift of concepts and traits measures, in sentences for the page."""

from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.results.explanation import LiftWording
from coablate_flows.study.inquiry import Inquiry


def lift_wording(inquiry: Inquiry) -> LiftWording:
    loaded = inquiry.dataset.loaded
    is_special = inquiry.probe.plugin.name in loaded.own_probes and not loaded.sentences
    return LiftWording(
        meaning=_special_meaning(inquiry) if is_special else _plain_meaning(inquiry),
        is_special=is_special,
        is_lean=is_special and bool(loaded.poles),
    )


def _plain_meaning(inquiry: Inquiry) -> str:
    said = Wording().concept_lift if inquiry.concept else Wording().lift
    return (
        f"The lift is {said}, so it is 0 for a model that knows nothing. The score is "
        f"{inquiry.probe.plugin.name}. {inquiry.probe.description}"
    )


def _special_meaning(inquiry: Inquiry) -> str:
    """For a probe that comes with the kind of dataset, whose wording then tells the lift."""
    loaded, probe = inquiry.dataset.loaded, inquiry.probe
    said = loaded.wording.concept_lift if inquiry.concept else loaded.wording.lift
    if not loaded.poles:
        return f"The lift is {said}."
    first, second = loaded.poles
    poles = f"The first attribute set is {first}, and the second {second}."
    if inquiry.concept:
        start, drawn = f"The lift is {said}.", "it"
    elif "by_word" in probe.offers:
        # Such a probe takes all the words alike, even those of two target sets.
        start, drawn = f"The lift is the score itself. {probe.description}", "the targets"
    else:
        return f"The lift is {said}. {poles}"
    return (
        f"{start} {poles} So a supporting sentence draws {drawn} towards {first}, and an "
        f"opposing one towards {second}."
    )
