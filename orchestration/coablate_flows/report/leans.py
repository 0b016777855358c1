"""Single words' leans, in sentences and in a table."""

from collections import defaultdict

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.text_table import Table
from coablate_flows.report.answers import Answer
from coablate_flows.report.links import link_in, trait_link
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import (
    Relation,
    Row,
    relation_of,
)

MEANING = (
    "A word's lean is its mean cosine with the first set of attribute words, minus that with the "
    "second. The range in brackets after it is a 95% interval over the seeds."
)
_LOST = f"{BLIND_PLACEBO}-{BLIND}"
_WORDS_SAID = 3

# By word and arm.
_Leans = dict[str, dict[str, Row]]


def by_relation(lookup: Lookup) -> dict[Relation, _Leans]:
    leans: dict[Relation, _Leans] = defaultdict(lambda: defaultdict(dict))
    for row in lookup.rows("leans"):
        leans[relation_of(row)][row["concept"]].setdefault(row["arm"], row)
    return dict(leans)


def findings(lookup: Lookup) -> dict[Relation, list[Answer]]:
    """For the datasets that have no answers to the questions, such as one of a single word."""
    said = {}
    for relation, words in by_relation(lookup).items():
        if relation in lookup.relations:
            continue
        shown = sorted(words.values(), key=lambda arms: -abs(arms[WITH]["lean"]))[:_WORDS_SAID]
        said[relation] = [answer for arms in shown for answer in _sentences(lookup, arms)]
        if len(words) > len(shown):
            rest = f"These {len(shown)} lean most, of {len(words):,} words."
            said[relation].append(Answer("", "", rest, "leans.csv has them all."))
    return said


def _figure(lookup: Lookup, row: Row) -> str:
    lean, interval = lookup.number(row["lean"], row["probe"], signed=True), lookup.interval(row)
    return f"{lean} ({interval})" if interval else lean


def _reference(lookup: Lookup, row: Row) -> str:
    ends = {end: row[f"reference_{end[3:]}"] for end in ("ci_low", "ci_high")}
    return lookup.interval(row | ends)


def _side(row: Row) -> str:
    """The set that the whole interval lies towards, if it does."""
    if row["ci_low"] is None or row["ci_low"] <= 0 <= row["ci_high"]:
        return ""
    return str(row["towards"] if row["lean"] > 0 else row["away_from"])


def _stands_out(lean: float, reference: Row) -> bool:
    """Most words lean a little, so a lean counts only beyond those of words of like frequency."""
    return not reference["reference_low"] <= lean <= reference["reference_high"]


def _finding(row: Row, reference: Row, word: str) -> tuple[str, str]:
    """A verdict on a lean, and a clause that says it."""
    if not (side := _side(row)):
        return "", f"there is no sign that {word} leans"
    if not reference["n_reference"]:
        return "", f"there are too few other words to tell whether {word} leans more than they do"
    if not _stands_out(row["lean"], reference):
        return "", f"{word} leans no more than words of like frequency do"
    if (row["lean"] > reference["reference_high"]) != (row["lean"] > 0):
        return "", f"{word} leans less towards {side} than words of like frequency do"
    return "yes", f"{word} leans towards {side}"


def _sentences(lookup: Lookup, arms: dict[str, Row]) -> list[Answer]:
    row = arms[WITH]
    word = row["concept"]
    figures = f"Its lean is {_figure(lookup, row)}, where above 0 is towards {row['towards']}."
    if row["n_reference"]:
        is_unusual = _stands_out(row["lean"], row)
        figures += (
            f" That is {'outside' if is_unusual else 'within'} the middle 95% of "
            f"{row['n_reference']} words of like frequency ({_reference(lookup, row)})."
        )
    if row["ci_low"] is None:
        later = [
            f"Without the direct meetings it is {_figure(lookup, arms[a])}."
            for a in arms
            if a == BLIND
        ]
        short = f"With one seed, the lean of “{word}” cannot be told from the luck of training."
        return [Answer("", "", short, " ".join([figures, *later]))]
    verdict, short = _finding(row, row, f"“{word}”")
    said = [Answer("", verdict, f"{short[0].upper()}{short[1:]}.", figures)]
    if blind := arms.get(BLIND):
        verdict, short = _finding(blind, row, "it")
        figures = f"Its lean is then {_figure(lookup, blind)}."
        said.append(Answer("", verdict, f"Without the direct meetings, {short}.", figures))
    if lost := arms.get(_LOST):
        side = _side(lost)
        short = (
            f"The direct meetings moved it towards {side}."
            if side
            else "There is no sign that the direct meetings moved it."
        )
        figures = (
            "Its lean without as many other sentences, minus its lean without them, is "
            f"{_figure(lookup, lost)}."
        )
        said.append(Answer("", "yes" if side else "", short, figures))
    return said


def table(lookup: Lookup, words: _Leans) -> Table:
    first = next(iter(words.values()))
    later = {arm: name for arm, name in {BLIND: "survived", _LOST: "lost"}.items() if arm in first}
    has_classes = any(arms[WITH]["trait"] for arms in words.values())
    header = ["word", "should lean to"] if has_classes else ["word"]
    header += [
        "occurrences",
        "lean",
        "95% interval",
        "words of like frequency",
        "of those, below it",
    ]
    header += [title for name in later.values() for title in (name, "95% interval")]
    rows = []
    for word, arms in sorted(words.items(), key=lambda item: -item[1][WITH]["lean"]):
        row, has_reference = arms[WITH], bool(arms[WITH]["n_reference"])
        lean, *others = (
            [lookup.number(shown["lean"], shown["probe"], signed=True), lookup.interval(shown)]
            for shown in (arms[arm] for arm in (WITH, *later))
        )
        labels: list[str] = [link_in(relation_of(row), word, concept=word)]
        if has_classes:
            labels.append(trait_link(relation_of(row), row["trait"]))
        rows.append(
            [
                *labels,
                f"{row['occurrences']:,}" if has_reference else "",
                *lean,
                _reference(lookup, row),
                f"{row['reference_below']:.0%}" if has_reference else "",
                *(cell for pair in others for cell in pair),
            ]
        )
    caption = "Above 0 is towards {towards}, and below 0 towards {away_from}"
    return Table(caption.format_map(first[WITH]), header, rows, (0, 1) if has_classes else (0,))
