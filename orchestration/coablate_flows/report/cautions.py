"""What a reader must know before trusting a study's finding, with the gravest first."""

from collections import defaultdict
from itertools import product

from coablate_flows.report import comparisons, finding, language_models
from coablate_flows.report.answers import reads_no_trait
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import listed
from coablate_flows.results.rows import (
    relation_of,
)

# So many are shown at once.
FOREMOST = 3
_GRAVE_SHARE_LEFT_OUT = 0.25
_FEW_ITEMS = 15
# With more datasets and corpora, the concepts that are left out are summed up.
_MOST_COUNTED = 4


def cautions(lookup: Lookup) -> list[str]:
    left_out, is_grave = _left_out(lookup)
    leading = {r: lookup.answer(r, "knows") for r in lookup.relations}
    verdicts = {
        row["verdict"]
        for (r, probe, _), row in lookup.answers.items()
        if lookup.relations[r] == probe
    }
    few = [
        f"{lookup.relation_label(r)} ({row['n_items']})"
        for r, row in leading.items()
        if row["n_items"] < _FEW_ITEMS
    ]
    unmatched = [
        f"{lookup.relation_label(relation)} ({shortfall:.0%})"
        for relation, shortfall in lookup.shortfalls.items()
        if shortfall > lookup.study.max_shortfall and relation in leading
    ]
    dissent, datasets = _dissent(lookup), lookup.datasets
    items = (
        " or ".join(dict.fromkeys(dataset.wording.concepts for dataset in datasets.values()))
        or "items"
    )
    known = [r for r, row in leading.items() if row["verdict"] == "yes" and not reads_no_trait(row)]
    applying = {
        left_out: is_grave,
        **dict.fromkeys(comparisons.cautions(lookup), True),
        **dict.fromkeys(language_models.cautions(lookup), True),
        **dict.fromkeys(_of_datasets(lookup), True),
        # The later stages' are nearer to the result.
        **dict.fromkeys(reversed(lookup.design.cautions), True),
        f"The ways of scoring disagree. {' '.join(dissent)} Each probe measures something else, "
        "and with several, one may say yes by luck. knowledge.csv has all their answers.": bool(
            dissent
        ),
        f"With one seed, the intervals cover the choice of {items} but not the luck of training. "
        "Set `seeds` to 5 or more.": lookup.study.seeds == 1 and bool(lookup.knows),
        "The study names `split_seed`, so its intervals leave out the luck of that one split, and "
        "are too narrow.": lookup.study.seeds > 1 and lookup.study.split_seed is not None,
        "For many of the removed sentences, the placebo found no other sentence with the same "
        f"concept, in: {', '.join(unmatched)}. What was lost therefore includes plain mentions of "
        "the concepts, and no share is given.": bool(unmatched),
        f"{left_out} ": bool(left_out) and not is_grave,
        "Some traits, or words of a set, are too rare for a vector. They are left out, and the "
        "answers hold for the others. knowledge_left_out.csv lists them.": any(
            row["concept"] == "" for row in lookup.rows("knowledge_left_out")
        ),
        "A word's own interval covers the luck of training alone, and is not corrected for the "
        "number of words.": bool(lookup.rows("leans")),
        f"Few concepts were scored, so the intervals are wide, in: {', '.join(few)}.": bool(few),
        **{lookup.wording(dataset).by_category: True for _, dataset in known},
        "“No sign” does not mean “none”, and is said of these models, not of the text. A larger "
        f"model, more text or more {items} might show what is too small to see "
        "here.": "inconclusive" in verdicts,
        "The removal sees words, not meanings. It takes other senses too, and leaves paraphrases "
        "and pairs that span two sentences.": bool(lookup.results.blind_removed),
        **{edit.caution: bool(edit.caution) for edit in lookup.edits.values()},
        "The result holds for this text and kind of model. The intervals cover other seeds and "
        f"other {items} of the same kind, and nothing else.": lookup.study.seeds > 1
        and bool(lookup.knows or lookup.cells or lookup.further_edits),
    }
    said = [caution.strip() for caution, applies in applying.items() if applies]
    return (
        said
        if leading or not lookup.cells
        else list(dict.fromkeys([*said, *finding.limits(lookup)]))
    )


def _of_datasets(lookup: Lookup) -> list[str]:
    """The datasets' own cautions. One that several share is said once."""
    names_by_caution = defaultdict(list)
    for name, dataset in lookup.datasets.items():
        if dataset.caution:
            names_by_caution[dataset.caution].append(name)
    return [
        f"The dataset {names[0]} {caution}"
        if len(names) == 1
        else f"Each of {len(names)} datasets {caution} They are {listed(names)}."
        for caution, names in names_by_caution.items()
    ]


def _dissent(lookup: Lookup) -> list[str]:
    """Where another probe finds knowledge that the leading one does not."""
    findings = {"knows": "that the model knows {}", "survives": "that something of {} survives"}
    of_groups = {
        "knows": "that the model tells the groups of {} apart",
        "survives": "that the model tells the groups of {} apart without the direct meetings",
    }
    sentences = []
    for relation, question in product(lookup.relations, findings):
        probes = [
            probe
            for probe in lookup.measures
            if lookup.answers.get((relation, probe, question), {}).get("verdict") == "yes"
        ]
        if lookup.relations[relation] in probes:
            continue
        by_labels = [p for p in probes if reads_no_trait(lookup.answers[relation, p, question])]
        others = [probe for probe in probes if probe not in by_labels]
        for finders, wordings in [(others, findings), (by_labels, of_groups)]:
            if finders:
                found = wordings[question].format(lookup.relation_label(relation))
                who = (
                    f"probe {finders[0]} does"
                    if len(finders) == 1
                    else f"probes {', '.join(finders)} do"
                )
                sentences.append(f"The {who} find {found}.")
    return sentences


def _left_out(lookup: Lookup) -> tuple[str, bool]:
    """How many concepts the leading probes could not score, and whether that is many."""
    leans, left_out, counts = lookup.rows("leans"), lookup.rows("knowledge_left_out"), {}
    leading = {relation_of(row): row["probe"] for row in leans} | lookup.relations
    with_score = [*lookup.rows("knowledge_items"), *leans]
    for relation, probe in leading.items():
        scored, lost = (
            {
                row["concept"]
                for row in rows
                if (relation_of(row), row["probe"]) == (relation, probe) and row["concept"] != ""
            }
            for rows in (with_score, left_out)
        )
        if lost - scored:
            counts[lookup.relation_label(relation)] = len(lost - scored), len(lost | scored)
    if not counts:
        return "", False
    shares = ", ".join(f"{lost} of {whole} in {label}" for label, (lost, whole) in counts.items())
    if len(counts) > _MOST_COUNTED:
        ordered = sorted(lost / whole for lost, whole in counts.values())
        ends = dict.fromkeys(f"{share:.0%}" for share in (ordered[0], ordered[-1]))
        shares = f"{' to '.join(ends)} of a dataset's concepts, as knowledge_left_out.csv lists"
    reasons = [
        row["reason"]
        for row in left_out
        if row["probe"] == leading.get(relation_of(row)) and row["concept"] != ""
    ]
    text = (
        f"Some concepts were left out: {shares}. The commonest reason is that "
        f"{max(sorted(set(reasons)), key=reasons.count)}. The answers hold only for the others."
    )
    return text, any(lost / whole >= _GRAVE_SHARE_LEFT_OUT for lost, whole in counts.values())
