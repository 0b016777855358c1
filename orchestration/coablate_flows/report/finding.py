"""What the removals under a rule did to the scores, and what that cannot tell, in plain words."""

from collections import Counter, defaultdict

from coablate_flows.report.lookup import Lookup
from coablate_flows.report.paradigms import unlearnt_effects
from coablate_flows.results.rows import (
    LISTED,
    CellKey,
    Row,
)

NO_EVIDENCE_OF_KNOWLEDGE = (
    "Taking away the meetings of any two words moves them apart, even words that were paired at "
    "random, and can push a score below chance. So a fall shows that the removal took hold, and "
    "not that the model knew anything."
)


def _kind(effect: Row) -> str:
    if effect["verdict"] == "effect":
        return "lowered" if effect["estimate"] > 0 else "raised"
    # With a single item there is no interval, and so no verdict.
    return str(effect["verdict"] or "inconclusive")


def _removed(lookup: Lookup, cell: CellKey) -> str:
    share, second_order = "" if cell.dose == 1 else f"{cell.dose * 100:g}% of ", cell.second_order
    if edit := lookup.selections.get(cell.rule):
        return share + edit.phrase
    if second_order == LISTED:
        return f"{share}the co-occurrences with the trait and with the listed words"
    if second_order:
        associates = "strongest associate" if second_order == 1 else f"{second_order} associates"
        return f"{share}the co-occurrences with the trait and with its {associates}"
    return f"{share}the co-occurrences"


def _outcomes(lookup: Lookup, cells: list[CellKey], probe: str) -> str:
    kinds = Counter(_kind(lookup.main_effect(cell, probe)) for cell in cells)
    score = lookup.measures[probe].phrase
    wordings = {
        "lowered": "lowered {}",
        "raised": "raised {}",
        "equivalent": f"changed {{}} by less than {lookup.study.equivalence.get(probe, 0):g}",
        "inconclusive": "left the effect on {} inconclusive",
    }
    first, *others = (kind for kind in wordings if kinds[kind])
    if not others:
        every = {1: "", 2: " in both comparisons"}.get(
            len(cells), f" in all {len(cells)} comparisons"
        )
        return wordings[first].format(score) + every
    *clauses, last = [
        f"{wordings[first].format(score)} in {kinds[first]} of {len(cells)} comparisons",
        *(f"{wordings[kind].format('it')} in {kinds[kind]}" for kind in others),
    ]
    return f"{', '.join(clauses)}, and {last}"


def _plain_fall(lookup: Lookup, cells: list[CellKey], probe: str, removed: str) -> str:
    changes = (-lookup.main_effect(cell, probe)["estimate"] for cell in cells)
    listed = ", ".join(lookup.number(change, probe, signed=True) for change in changes)
    return (
        f"Removing {removed} changed {lookup.measures[probe].phrase} by {listed}. Without a "
        "placebo that gets no verdict, since losing any other text might do as much."
    )


def headline(lookup: Lookup) -> str:
    """At the highest dose. Each edit and second-order removal is a claim, and has its sentence.

    It leaves a large number of paradigms to `paradigms.findings`, and so may be empty.
    """
    if not lookup.leads:
        return "No probe could run, so the study has no finding."
    if lookup.study.seeds == 1:
        return "With one seed, the study cannot tell a difference that a removal makes from chance."
    dose = max(lookup.study.dose)
    told = [cell for cell in lookup.cells if not lookup.is_one_of_many(cell)]
    if not told:
        return ""
    ablated = [c for c in told if c.dose == dose and lookup.removals[c]["removed"]]
    opening = "Compared with a placebo, removing" if lookup.has_placebo else "Removing"
    claims: dict[tuple[str, str], list[CellKey]] = defaultdict(list)
    for probe in lookup.leads:
        for cell in (cell for cell in lookup.led_cells(probe) if cell in ablated):
            claims[probe, _removed(lookup, cell)].append(cell)
    sentences = []
    for (probe, removed), cells in claims.items():
        if lookup.has_placebo or cells[0].rule not in lookup.selections:
            sentences.append(f"{opening} {removed} {_outcomes(lookup, cells, probe)}.")
            moved = [c for c in cells if lookup.main_effect(c, probe)["verdict"] == "effect"]
            sentences += filter(None, [unlearnt_effects(lookup, moved)])
        else:
            sentences.append(_plain_fall(lookup, cells, probe, removed))
    reasons = (lookup.reason_for_lead(cell) for cells in claims.values() for cell in cells)
    sentences += filter(None, dict.fromkeys(reasons))
    return " ".join(sentences) or "Nothing that was scored lost a sentence, so there is no finding."


def about_cell(lookup: Lookup, cell: CellKey) -> str:
    probe, removed = lookup.lead_of(cell), lookup.removals[cell]["removed"]
    if cell not in lookup.scored_cells(probe):
        return f"The {probe} probe could not run." if probe else "No probe could run."
    if not removed:
        return "No sentence was removed, so the arms are the same and show nothing."
    effect = lookup.main_effect(cell, probe)
    scores = {arm: lookup.number(lookup.mean(cell, probe, arm), probe) for arm in lookup.arms}
    sentences = "1 sentence" if removed == 1 else f"{removed:,} sentences"
    name = lookup.measures[probe].phrase
    text = f"Without {sentences}, {name} goes from {scores['with']} to {scores['without']}"
    if lookup.has_placebo:
        text += f", and under the placebo to {scores['placebo']}"
    if not effect["verdict"]:
        return f"{text}."
    beyond = "beyond the placebo " if lookup.has_placebo else ""
    text += (
        f". The fall {beyond}is "
        f"{lookup.number(effect['estimate'], probe, True)} "
        f"(95% interval {lookup.interval(effect)})."
    )
    if effect["verdict"] == "equivalent":
        return f"{text} That is within the bound of ±{effect['equivalence_bound']:g}."
    if effect["verdict"] == "inconclusive" and effect["detectable"]:
        least = lookup.number(effect["detectable"], probe)
        return f"{text} A difference under {least} could be missed."
    if effect["verdict"] == "effect":
        return f"{text} {unlearnt_effects(lookup, [cell])}".rstrip()
    return text


def _little_to_lose(lookup: Lookup, cell: CellKey) -> bool:
    """The `with` arm is within two standard errors of chance, or within the equivalence bound."""
    probe = lookup.lead_of(cell)
    score, chance = (lookup.mean(cell, probe, "with", c) for c in ("score", "baseline_shuffled"))
    bound = lookup.study.equivalence.get(probe, 0)
    return score - chance <= max(2 * lookup.error_over_items(cell), bound)


def limits(lookup: Lookup) -> list[str]:
    study, effects = lookup.study, lookup.effects.values()
    scored = [cell for probe in lookup.leads for cell in lookup.led_cells(probe)]
    unbounded = " or ".join(probe for probe in lookup.leads if probe not in study.equivalence)
    leads = " or ".join(lookup.leads)
    weak = "; ".join(
        dict.fromkeys(
            lookup.label(cell._replace(dose=1, replacement="random", second_order=0))
            for cell in scored
            if "by_word" not in lookup.measures[lookup.lead_of(cell)].about.offers
            and not lookup.design.family.unproven
            and _little_to_lose(lookup, cell)
        )
    )
    moved = "; ".join(
        lookup.label(cell)
        for cell in scored
        if lookup.has_placebo
        and lookup.effects[cell, lookup.lead_of(cell), "with-placebo"]["verdict"] == "effect"
    )
    matches_concepts = bool(lookup.removal_rows("concepts")) and (
        lookup.has_rules or any(not edit.whole_documents for edit in lookup.selections.values())
    )
    applying = {
        f"Even with the sentences, {leads} is hardly above its score with {lookup.shuffled}, "
        f"so there was little to lose in: {weak}.": bool(weak),
        "The placebo itself moves the score, so part of the fall from the full text is not due "
        f"to {'what was selected' if lookup.selections else 'the pairs'}, in: {moved}.": bool(
            moved
        ),
        "The placebo matches mentions of the concepts, not of the traits. A difference from it "
        "includes the loss of those.": lookup.has_placebo and matches_concepts,
        "Retraining alone moves the scores, and one seed cannot show by how much. Set `seeds` to "
        "5 or more.": study.seeds == 1,
        "Without a placebo arm, losing the co-occurrence cannot be told from losing mentions of "
        "the concept.": not lookup.has_placebo and lookup.has_rules,
        "Without a placebo arm, losing what an edit selects cannot be told from losing as much "
        "other text.": not lookup.has_placebo and bool(lookup.selections),
        **{edit.caution: bool(edit.caution) for edit in lookup.edits.values()},
        "Inconclusive does not mean that nothing changed. A change as large as the detectable one "
        "would be found four times in five, and a smaller one may well be missed.": any(
            effect["verdict"] == "inconclusive" for effect in effects
        ),
        f"No bound for equivalence was set for {unbounded}, so it can show an effect but never "
        "the absence of one.": study.seeds > 1 and bool(unbounded),
        "An effect is corrected for the number of removals, not for the number of probes or "
        "contrasts. Intervals and equivalence are not corrected.": study.seeds > 1
        and bool(effects),
        **{plugin.caution: bool(plugin.caution) for plugin in lookup.described},
        "A rule sees words, not meanings. It removes other senses too, and leaves paraphrases and "
        "pairs that span two sentences.": lookup.has_rules,
    }
    return [limit for limit, applies in applying.items() if applies]
