"""The methods' sentences on what each arm lost or gained."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from coablate_flows.report.lookup import Lookup
from coablate_flows.report.methods.text import Record, plain_corpora
from coablate_flows.report.prose import continued, listed, percent_range
from coablate_flows.results.rows import (
    ANY_TRAIT,
    LISTED,
)

# By `replacement`, what took a removed sentence's place.
_REPLACEMENTS = {
    "random": "a random sentence of the reserve",
    "concept": "a sentence of the reserve that held the same concept without its trait, where "
    "there was one (Chiang et al. 2020)",
    "length": "the sentence of the reserve that was nearest in length",
    "none": "nothing",
}


def own_meetings(lookup: Lookup) -> str:
    """What a rule looks for. It ends "a sentence in which"."""
    datasets = (cell.dataset for cell in lookup.cells if cell.rule in lookup.rules)
    return " or ".join(dict.fromkeys(lookup.wording(name).own_meeting for name in datasets))


def _replaced(replacements: Iterable[str], barred: str) -> Iterator[str]:
    """`barred` ends "No replacement"."""
    ways = list(dict.fromkeys(replacements))
    if ways == ["none"]:
        yield "The places of those sentences stayed empty."
        return
    apart = "In separate runs, each" if len(ways) > 1 else "Each"
    fillings = ", or by ".join(_REPLACEMENTS[way] for way in ways)
    yield f"{apart} removed sentence was replaced by {fillings}. No replacement {barred}."


def _parser(lookup: Lookup, record: Record) -> str:
    if lookup.study.parser == "spacy":
        return "spaCy"
    return " ".join(filter(None, ["Stanza", record["versions"].get("stanza"), "(Qi et al. 2020)"]))


def blind_arms(lookup: Lookup) -> Iterator[str]:
    removed = lookup.results.blind_removed
    if not removed:
        return
    meetings = dict.fromkeys(lookup.wording(dataset).meeting for _, dataset in removed)
    yield f"For the blind arm, we removed every sentence in which {' or '.join(meetings)}."
    yield from _replaced([lookup.interventions[ANY_TRAIT].replacement], "held such a meeting")
    if lookup.shortfalls:
        yield (
            "The blind arm's placebo lost as many sentences with no such meeting, matched on their "
            "concepts and then on length, and received the same replacements."
        )
        if any(lookup.shortfalls.values()):
            yield (
                f"For {percent_range(lookup.shortfalls.values())} of the removed sentences, it "
                "found none with the same concept."
            )


def by_rule(lookup: Lookup, record: Record) -> Iterator[str]:
    study = lookup.study
    cells = [cell for cell in lookup.cells if cell.rule in lookup.rules]
    if not cells:
        return
    rules = [rule.plugin for rule in lookup.rules.values() if rule.plugin]
    by_rules = defaultdict(list)
    for dataset in dict.fromkeys(cell.dataset for cell in cells):
        names = tuple(dict.fromkeys(cell.rule for cell in cells if cell.dataset == dataset))
        by_rules[names, lookup.wording(dataset).own_meeting].append(dataset)
    for (names, meeting), datasets in by_rules.items():
        yield (
            f"For {listed(datasets)}, we removed the sentences in which {meeting}, as the "
            f"{listed(names)} rule{'s each define' if len(names) > 1 else ' defines'} meeting."
        )
    for rule in rules:
        yield continued(f"Under the {rule.name} rule", rule.description)
        yield from filter(None, [rule.method])
    if any("trees" in rule.needs for rule in rules) and plain_corpora(record):
        yield f"Dependency trees came from {_parser(lookup, record)}."
    if study.dose != [1]:
        yield f"We removed nested shares of those sentences ({listed(study.dose)})."
    if sizes := [order for order in study.second_order if order not in (0, LISTED)]:
        yield (
            "Second-order removal also took the sentences in which a concept meets one of the "
            f"{listed(sizes, 'or')} words most associated with its trait, by the log-likelihood "
            "ratio over sentences (Dunning 1993), stop words and concepts aside."
        )
    if LISTED in study.second_order:
        yield "A further removal also took those in which a concept meets a word of our own list."
    yield from _replaced((cell.replacement for cell in cells), "matched the rule")
    if lookup.has_placebo:
        yield "A placebo arm lost as many sentences without a pair, and was filled in the same way."
        removals = (lookup.removals[cell] for cell in cells)
        if shares := [row["placebo_shared_concept"] for row in removals if row["removed"]]:
            yield (
                "They were matched on concepts, where possible, and then on length, but not on "
                f"traits, and {percent_range(shares)} held the concept of the sentence that they "
                "stood for."
            )


def by_edit(lookup: Lookup, record: Record) -> Iterator[str]:
    study = lookup.study
    for name, selection in lookup.selections.items():
        shares = f", in nested shares ({listed(study.dose)})" if study.dose != [1] else ""
        cells = [cell for cell in lookup.cells if cell.rule == name]
        said = [f"The edit {name} removed {selection.phrase}{shares}."]
        said += _replaced((cell.replacement for cell in cells), "was among the selected sentences")
        if lookup.has_placebo:
            anew = ", and was drawn anew for each seed" if study.seeds > 1 else ""
            said.append(f"The edit's placebo lost {selection.placebo_phrase}{anew}.")
        yield " ".join(said)
    if "analyze" in record["stages"] and plain_corpora(record):
        yield f"Patterns read the tags and trees of {_parser(lookup, record)}."
    yield from (edit.method for edit in lookup.edits.values() if edit.method)
