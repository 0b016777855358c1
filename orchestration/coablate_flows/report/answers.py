"""The answers to the three questions, in plain sentences."""

from statistics import fmean
from typing import NamedTuple

from coablate.data.arms import BLIND, WITH
from coablate.data.reasons import DECOYS_DO_AS_WELL, LEARNT_TOO_LITTLE, NO_DECOYS
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import (
    Relation,
    Row,
    relation_of,
)

_SIGNIFICANT = 0.05
# Planted meetings that tell nothing cost a share of 0.12. Only a larger one shows any teaching.
_LEAST_SHARE_TAUGHT = 0.15
_NO_PROOF_OF_TEACHING = (
    "Even meetings that do not tell the right trait can cost a model about a tenth of what it "
    "knows, and this loss is not clearly more."
)
QUESTIONS = {
    "knows": "Does the model know the relation?",
    "survives": "Does that survive without the direct meetings?",
    "lost": "Did the direct meetings teach it something?",
}
_UNASKED = "The model has learnt too little to tell."


class Answer(NamedTuple):
    question: str
    verdict: str
    # The answer in a few words, and the figures behind it.
    short: str
    figures: str


def answers(lookup: Lookup, relation: Relation) -> list[Answer]:
    """To those of the questions for which the study has the arms."""
    rows = {question: lookup.answer(relation, question) for question in QUESTIONS}
    said = {"knows": _knows(lookup, relation, rows)}
    if rows["survives"].get("estimate") == rows["knows"]["estimate"] and not len(
        lookup.results.blind_removed[relation]
    ):
        said["survives"] = (
            "There was nothing to take out.",
            f"This text has no sentence in which {lookup.wording(relation[1]).meeting}.",
        )
    elif rows["survives"]:
        said["survives"] = _survives(lookup, relation, rows)
        if rows["lost"]:
            said["lost"] = _lost(lookup, relation, rows)
    return [Answer(question, rows[question]["verdict"], *texts) for question, texts in said.items()]


def direct_meeting(lookup: Lookup) -> str:
    """What the blind arms lose."""
    meetings = (lookup.wording(name).meeting for _, name in lookup.results.blind_removed)
    return (
        f"A direct meeting is a sentence in which {', or in which '.join(dict.fromkeys(meetings))}."
    )


def reads_no_trait(row: Row) -> bool:
    """Whether an answer's probe takes the traits as mere labels, and so has no decoys."""
    return row["p_traits"] is None and row["p"] == row["p_concepts"] and row["reason"] != NO_DECOYS


def chance(lookup: Lookup) -> str:
    """What the figures measure, and what they are set against."""
    led: dict[str, dict[str, None]] = {}
    for (_, dataset), probe in lookup.relations.items():
        led.setdefault(probe, {})[dataset] = None
    scores = " ".join(
        f"The answers {'for ' + ', '.join(datasets) + ' ' if len(led) > 1 else ''}"
        f"rest on {lookup.measures[probe].phrase}. {lookup.measures[probe].about.description}"
        for probe, datasets in led.items()
    )
    shuffles = dict.fromkeys(lookup.wording(dataset).chance for _, dataset in lookup.relations)
    words = dict.fromkeys(lookup.wording(dataset).trait_words for _, dataset in lookup.relations)
    return (
        f"{scores} Chance is what the same model scores when {', or when '.join(shuffles)}. Each "
        f"range in brackets is a 95% interval, for these very {' and '.join(words)}."
    )


def _score(lookup: Lookup, relation: Relation, arm: str) -> str:
    """An arm's own score over the seeds, for a probe whose score is a known statistic."""
    probe = lookup.relations[relation]
    if not (sentence := lookup.wording(relation[1]).scores.get(probe)):
        return ""
    rows, wanted = lookup.rows("knowledge_scores"), (relation, probe, arm)
    mean = fmean(r["score"] for r in rows if (relation_of(r), r["probe"], r["arm"]) == wanted)
    return f" {sentence.format(f'{mean:z.2f}')}"


def _is_yes(row: Row) -> bool:
    return row.get("verdict") == "yes"


def _against_chance(lookup: Lookup, row: Row) -> str:
    size = lookup.number(row["estimate"], row["probe"], signed=True)
    side = "below" if size.startswith("-") else "above"
    return f"{size[1:]} {side} chance ({lookup.interval(row)})"


def _bound(lookup: Lookup, row: Row, at_most: str) -> str:
    """What an answer other than `yes` still says. `at_most` has a place for a figure."""
    if _is_yes(row):
        return ""
    if row["verdict"] == "no":
        return f" That is within ±{row['equivalence_bound']:g}, which the study counts as nothing."
    hint = ""
    words = lookup.wording(row["dataset"]).trait_words
    if row["reason"] == NO_DECOYS:
        hint = f" There are no other words of known frequency to set against the {words}."
    elif row["reason"] == DECOYS_DO_AS_WELL:
        where = "with the full text, " if row["question"] == "lost" else ""
        hint = (
            f" But {where}random words of like frequency do as well as the {words} in "
            f"{row['p_traits']:.0%} of draws."
        )
    elif row["ci_low"] > 0 and row["p"] < _SIGNIFICANT:
        hint = " The tests do not confirm that, once they allow for the number of datasets."
    elif row["ci_low"] > 0:
        hint = " The tests against chance do not confirm that."
    elif row["p_holm"] < _SIGNIFICANT:
        hint = " The tests against chance point that way, but the interval includes 0."
    if row["ci_high"] <= 0:
        return hint
    most = lookup.number(row["ci_high"], row["probe"], signed=True).removeprefix("+")
    return f"{hint} {at_most.format(most)}"


def _knows(lookup: Lookup, relation: Relation, rows: dict[str, Row]) -> tuple[str, str]:
    row = rows["knows"]
    figures = (
        f"It scores {_against_chance(lookup, row)}.{_bound(lookup, row, 'It knows at most {}.')}"
        f"{_score(lookup, relation, WITH)}"
    )
    if row["ci_high"] < 0:
        figures = f"{figures} {lookup.wording(relation[1]).below_chance}".rstrip()
    if row["reason"] == LEARNT_TOO_LITTLE:
        return _UNASKED, figures
    if _is_yes(row) and reads_no_trait(row):
        unread = "This probe never reads a trait's word, so that is not yet knowing the relation."
        return "The model tells the dataset's groups of concepts apart.", f"{figures} {unread}"
    if _is_yes(row):
        return "The model knows this relation.", figures
    if row["reason"] == NO_DECOYS:
        return "Whether the model knows this relation cannot be tested.", figures
    if _is_yes(rows["lost"]) or _is_yes(rows["survives"]):
        return "What the model knows in all is too small to tell from chance.", figures
    return "There is no sign that the model knows this relation.", figures


def _survives(lookup: Lookup, relation: Relation, rows: dict[str, Row]) -> tuple[str, str]:
    row, removed = rows["survives"], len(lookup.results.blind_removed[relation])
    sentences = "1 sentence" if removed == 1 else f"{removed:,} sentences"
    about = "about " if lookup.study.splits_differ else ""
    figures = (
        f"Trained again without them ({about}{sentences}), it scores "
        f"{_against_chance(lookup, row)}.{_bound(lookup, row, 'At most {} survives.')}"
        f"{_score(lookup, relation, BLIND)}"
    )
    if row["reason"] == LEARNT_TOO_LITTLE:
        return _UNASKED, figures
    if _is_yes(row) and reads_no_trait(row):
        return "It tells the groups apart even without the direct meetings.", figures
    if _is_yes(row):
        return "It knows the relation even without the direct meetings.", figures
    if row["verdict"] == "no":
        return "Nothing survives without the direct meetings.", figures
    return "There is no sign that anything survives without the direct meetings.", figures


def _lost(lookup: Lookup, relation: Relation, rows: dict[str, Row]) -> tuple[str, str]:
    row = rows["lost"]
    size = lookup.number(row["estimate"], row["probe"], signed=True)
    figures = (
        f"Taking them out costs {size[1:]} {'less' if size.startswith('-') else 'more'} than "
        f"taking out as many other sentences ({lookup.interval(row)})."
        f"{_bound(lookup, row, 'They taught it at most {}.')}"
    )
    if _is_yes(rows["knows"]):
        figures += _share(lookup, relation)
    if row["reason"] == LEARNT_TOO_LITTLE:
        return _UNASKED, figures
    if _is_yes(row) and reads_no_trait(row):
        return "The direct meetings helped it to tell the groups apart.", figures
    if _is_yes(row) and _is_yes(rows["knows"]) and _has_large_share(lookup, relation):
        return "The direct meetings taught it some of what it knows.", figures
    if _is_yes(row):
        short = "It does worse without the direct meetings, but they need not have taught it."
        return short, f"{figures} {_NO_PROOF_OF_TEACHING}"
    if row["verdict"] != "no" and row["reason"]:
        return "What the direct meetings taught it cannot be shown to be this relation.", figures
    if row["verdict"] == "no":
        return "The direct meetings taught it nothing.", figures
    return "There is no sign that the direct meetings taught it anything.", figures


def _has_large_share(lookup: Lookup, relation: Relation) -> bool:
    if lookup.shortfalls[relation] > lookup.study.max_shortfall:
        return False
    least = lookup.answer(relation, "share")["ci_low"]
    return least is not None and least > _LEAST_SHARE_TAUGHT


def _share(lookup: Lookup, relation: Relation) -> str:
    row, shortfall = lookup.answer(relation, "share"), lookup.shortfalls[relation]
    if shortfall > lookup.study.max_shortfall:
        return " The concepts have too few other sentences to give that as a share."
    if row["ci_low"] is None:
        return " Their share of what it knew is too uncertain to have an interval."
    beyond = ""
    if row["estimate"] > 1:
        beyond = " It can pass 100%, since what is left may by luck fall below chance."
    return (
        f" Their share of what it knew is {row['estimate']:z.0%} "
        f"({row['ci_low']:z.0%} to {row['ci_high']:z.0%}).{beyond}"
    )
