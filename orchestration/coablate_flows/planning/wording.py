"""An outlook in sentences, and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from coablate.data.arms import BLIND_PLACEBO, PLACEBO
from coablate.data.reasons import NO_PLACEBO, RESERVE_RUNS_OUT
from coablate.data.text_table import Table
from coablate_flows.design.texts import MAX_SHORTFALL
from coablate_flows.pipeline.stages.items import why_skipped
from coablate_flows.planning.outlook import Loss, Outlook, StepOutlook

_FEW_CONCEPTS = 15
_SHORTAGES = {"reserve": RESERVE_RUNS_OUT, "placebo": NO_PLACEBO}


def _number(count: int, is_exact: bool) -> str:
    return f"{count:,}" if is_exact else f"about {float(f'{count:.2g}'):,.0f}"


def _scored(outlook: Outlook) -> str:
    scored, left_out = len(outlook.leading.concepts), len(outlook.leading.left_out)
    return f"about {scored:,} of its {scored + left_out:,} concepts will be scored"


def verdict(outlook: Outlook) -> str:
    """One sentence on whether the study can succeed."""
    if not outlook.leading.n_items:
        return (
            f"Probably not, because nothing could be scored ({why_skipped(outlook.selections)}), "
            "so use a larger corpus or lower `embedding.min_count`."
        )
    if outlook.shortage:
        return (
            f"Probably not, because {_SHORTAGES[outlook.shortage]}, so add text or use fewer pairs."
        )
    blind, scored = outlook.blind, len(outlook.leading.concepts)
    lacking = outlook.lacking(blind, BLIND_PLACEBO) if blind else ""
    has_removals = (blind or outlook.has_rules) and not outlook.has_edits
    hindered = ", ".join(step.route for step in outlook.ladder if step.obstacle)
    # The gravest first.
    limits = {
        "no sentence would be removed, so it cannot show what is lost": has_removals
        and not (blind or outlook.own_trait).sentences,
        f"a blind arm cannot be made, since {_SHORTAGES.get(lacking)}": lacking,
        "the placebo may be too poor a match to say what share is lost": blind
        and BLIND_PLACEBO in outlook.arms
        and 1 - blind.placebo_match > MAX_SHORTFALL,
        f"the ladder may give no share for {hindered}": hindered,
        "with so few, the intervals will be wide": scored < _FEW_CONCEPTS and not outlook.by_word,
        "the answers will hold only for those": 3 * len(outlook.leading.left_out) >= scored,
    }
    limit = next((f", but {text}" for text, applies in limits.items() if applies), "")
    return f"Yes, {_scored(outlook)}{limit}."


def details(outlook: Outlook) -> list[str]:
    """Paragraphs with the figures behind the verdict."""
    leading, frequencies = outlook.leading, outlook.frequencies

    def listed(terms: Iterable[str]) -> str:
        commonest_first = sorted(terms, key=lambda term: (-frequencies[term], term))
        return ", ".join(f"{term} {frequencies[term]:,}" for term in commonest_first)

    by_reason: dict[str, list[str]] = {}
    for concept, reason in sorted(leading.left_out.items()):
        by_reason.setdefault(reason, []).append(concept)
    paragraphs = [_basis(outlook)]
    if leading.n_items:
        paragraphs.append(f"Scored ({len(leading.concepts):,}): {listed(leading.concepts)}.")
    for why, concepts in by_reason.items():
        paragraphs.append(f"Left out, as {why} ({len(concepts):,}): {listed(concepts)}.")
    if outlook.inserted:
        inserted = listed(outlook.inserted)
        paragraphs.append(f"Too rare, but scored under the edits that insert them: {inserted}.")
    counts = ", ".join(f"{items.name} {items.n_items:,}" for items in outlook.selections)
    to_score = f"Items to score: {counts}."
    if skipped := why_skipped(outlook.selections):
        to_score += f" Skipped: {skipped}."
    return [*paragraphs, f"Traits: {listed(outlook.traits)}.", to_score, _sentences(outlook)]


def _basis(outlook: Outlook) -> str:
    said = (
        "Each word is shown with its occurrences in the training text. It needs "
        f"{outlook.min_count:,} in every arm to get a vector."
    )
    if outlook.frequencies_are_exact:
        return f"{said} These are a run's own counts."
    if outlook.share_read == 1:
        return f"{said} These are estimates from a quick count of the whole corpus."
    return (
        f"{said} These are estimates from {float(f'{100 * outlook.share_read:.2g}'):g}% of the "
        "corpus, so a word that seems too rare may not be."
    )


def _sentences(outlook: Outlook) -> str:
    blind, true = outlook.blind, outlook.own_trait
    said = (
        f"Of {_number(outlook.sentences, true.is_exact)} sentences in the training text, "
        f"{_number(true.sentences, true.is_exact)} hold a concept with its own trait."
    )
    if blind:
        said += (
            f" The blind arm loses {_number(blind.sentences, blind.is_exact)} that hold a concept "
            "with any trait."
        )
        return said + _cover(outlook, blind, BLIND_PLACEBO)
    return said + _cover(outlook, true, PLACEBO) if outlook.has_rules else said


def _cover(outlook: Outlook, loss: Loss, placebo: str) -> str:
    if not loss.sentences:
        return ""
    if lacking := outlook.lacking(loss, placebo):
        return f" {_SHORTAGES[lacking].capitalize()}."
    matched = (
        ", and the placebo finds another sentence with the same concept for "
        f"{'' if loss.is_exact else 'about '}{loss.placebo_match:.0%} of them"
    )
    replaced = placebo == BLIND_PLACEBO or outlook.rules_replace
    places = "The reserve can replace them" if replaced else "Their places stay empty"
    return f" {places}{matched}." if placebo in outlook.arms else f" {places}."


def as_record(outlook: Outlook) -> dict[str, Any]:
    leading, frequencies = outlook.leading, outlook.frequencies
    return {
        "corpus": outlook.corpus,
        "dataset": outlook.dataset,
        "can_succeed": outlook.can_succeed,
        "verdict": verdict(outlook),
        "share_read": outlook.share_read,
        "frequencies_are_exact": outlook.frequencies_are_exact,
        "scored": len(leading.concepts),
        "concepts": [
            {"concept": c, "frequency": frequencies[c], "left_out": leading.left_out.get(c)}
            for c in sorted([*leading.concepts, *leading.left_out])
        ],
        "inserted": sorted(outlook.inserted),
        "traits": [{"trait": trait, "frequency": frequencies[trait]} for trait in outlook.traits],
        "probes": [
            {
                "probe": items.name,
                "n_items": items.n_items,
                "skipped": items.skipped_because or None,
            }
            for items in outlook.selections
        ],
        "sentences": outlook.sentences,
        "blind": outlook.blind and outlook.blind._asdict(),
        "own_trait": outlook.own_trait._asdict(),
    }


def ladder_table(steps: Sequence[StepOutlook]) -> Table:
    rows = []
    for step in steps:
        loss = step.loss
        removed = _number(loss.sentences, loss.is_exact)
        matched = f"{'' if loss.is_exact else 'about '}{loss.placebo_match:.0%}"
        if step.is_upper_bound:
            removed, matched = f"at most {removed}", f"at least {matched}"
        if not (step.has_placebo and loss.reserve_suffices and loss.placebo_suffices):
            matched = ""
        rows.append([step.corpus, step.dataset, step.route, removed, matched])
    header = ["corpus", "dataset", "route", "sentences removed", "the placebo matches"]
    return Table("The ladder, in which each step holds all before it", header, rows, (0, 1, 2))


def ladder_notice(step: StepOutlook) -> str:
    """For a step that has an obstacle."""
    will = "will" if step.loss.is_exact else "may"
    mend = "Use fewer routes, or fewer words in this one"
    outcome = f"{will} get no share"
    if step.obstacle == RESERVE_RUNS_OUT:
        outcome, mend = f"{will} not be made", "Raise `reserve`, or use fewer routes"
    elif step.obstacle == NO_PLACEBO:
        mend = "The reserve must replace those too, so raise `reserve`, or use fewer routes"
    place = f"{step.corpus}/{step.dataset}"
    return f"{place}: the ladder's step {step.route} {outcome}, because {step.obstacle}. {mend}"


def step_record(step: StepOutlook) -> dict[str, Any]:
    named = {"corpus": step.corpus, "dataset": step.dataset, "route": step.route}
    limits = {"is_upper_bound": step.is_upper_bound, "obstacle": step.obstacle or None}
    return named | step.loss._asdict() | limits
