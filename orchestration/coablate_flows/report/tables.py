"""The tables that the page, the LaTeX files and the terminal all show."""

from statistics import fmean

from coablate.data.text_table import Table
from coablate_flows.report.lookup import UNLEARNT_EFFECT, Lookup, number
from coablate_flows.report.prose import checked_count
from coablate_flows.report.sentence_lists.changes import Change, changes, count_link, subject_link
from coablate_flows.results.rows import (
    BASELINES,
    cell_of,
)
from coablate_flows.results.sentences import LOST, NEAR_MISSES, list_of_arm

# What each contrast in effects.csv sets against what. Its estimate is the fall in the score.
CONTRAST_NAMES = {
    "with-without": "removal against full text",
    "with-placebo": "placebo against full text",
    "placebo-without": "removal against placebo",
}
# For a table that has no room for verdicts.
MARKS = {"effect": "*", UNLEARNT_EFFECT: "?", "equivalent": "="}


def meaning_of_marks(lookup: Lookup) -> str:
    unlearnt = (
        "? effect on what was not learnt, " if any(map(lookup.is_unlearnt, lookup.knows)) else ""
    )
    return f"(* effect, {unlearnt}= equivalent, else inconclusive)"


def knowledge(lookup: Lookup) -> Table:
    header = ["dataset", "probe", "question", "estimate", "95% interval", "corrected p", "verdict"]
    rows = []
    for (relation, probe, question), row in lookup.answers.items():
        shown = [lookup.number(row["estimate"], probe, signed=True), lookup.interval(row)]
        if question == "share":
            ends = [] if row["ci_low"] is None else [row["ci_low"], row["ci_high"]]
            share = "" if row["ci_low"] is None else f"{row['estimate']:z.0%}"
            shown = [share, " to ".join(f"{end:z.0%}" for end in ends)]
        if shown[0] and probe == lookup.relations[relation]:
            shown[0] = lookup.relation_link(relation, shown[0])
        p = number(row["p_holm"], 4)
        rows.append(
            [lookup.relation_label(relation), probe, question, *shown, p, row["verdict"] or ""]
        )
    return Table("The three questions", header, rows, (0, 1, 2, 6))


def removals(lookup: Lookup) -> Table:
    columns = {
        "in the corpus": "corpus_sentences",
        "hold a pair": "with_pair",
        "match the rule": "matched",
        "removed": "removed",
        "kept": "kept",
        "replaced": "replaced",
        "residual": "residual",
        "near misses": "near_misses",
    }
    if lookup.study.dose == [1]:
        del columns["kept"]
    if not any(lookup.has_traits(cell[:2]) for cell in lookup.cells):
        del columns["hold a pair"]
    if not lookup.has_residuals:
        del columns["residual"]
    rows = []
    for cell, row in lookup.distinct_removals.items():
        change = changes(lookup).of_cell(cell)
        rows.append(
            [
                subject_link(lookup.text_label(cell), change),
                *(_stage_count(row[name], name, change) for name in columns.values()),
                f"{row['sentences'] - row['removed'] + row['replaced']:,}",
            ]
        )
    return Table("Sentences, by stage", ["removal", *columns, "trained on"], rows)


def _stage_count(count: int | None, column: str, change: Change | None) -> str:
    """The results do not keep the sentences of the whole corpus, which the other columns count."""
    if count is None or column not in ("removed", "replaced", "near_misses"):
        return checked_count(count)
    if column == "replaced":
        return count_link(count, change, LOST, context="shown")
    return count_link(count, change, NEAR_MISSES if column == "near_misses" else LOST)


def matching(lookup: Lookup) -> Table:
    header = ["replacement has the concept"]
    if lookup.has_placebo:
        header += ["placebo has the concept", "placebo has the same concepts", "gap in tokens"]
    # Minimal pairs have no concepts.
    rows, kept = [], slice(None if lookup.removal_rows("concepts") else 3, None)
    for cell, row in lookup.distinct_removals.items():
        if row["removed"]:
            shares = [row["replaced_same_concept"] / row["removed"] if row["replaced"] else None]
            if lookup.has_placebo:
                shares += [row["placebo_shared_concept"], row["placebo_same_concepts"]]
            shown = ["" if share is None else f"{share:.1%}" for share in shares]
            if lookup.has_placebo:
                shown.append(number(row["placebo_length_gap"], 1))
            if any(shown[kept]):
                rows.append([lookup.text_label(cell), *shown[kept]])
    caption = "How well other sentences match the removed ones"
    return Table(caption, ["removal", *header[kept]], rows)


def documents(lookup: Lookup) -> Table:
    """Of the edits that remove whole documents."""
    rows = [
        [
            lookup.text_label(cell_of(row)),
            row["arm"],
            f"{row['removed_documents']:,}",
            count_link(row["removed"], changes(lookup).of_row(row), list_of_arm(row["arm"])),
            f"{row['removed_words']:,}",
        ]
        for row in lookup.removal_rows("arms")
        if row["seed"] == 1
        and row["removed_documents"] is not None
        and lookup.has_own_text(cell_of(row))
    ]
    header = ["removal", "arm", "documents", "sentences", "words"]
    return Table("Whole documents that each arm loses", header, rows, (0, 1))


def scores(lookup: Lookup, probe: str) -> Table:
    labels = BASELINES | {"shuffled": lookup.shuffled}
    baselines = {labels[name]: name for name in lookup.baselines(probe)}
    rows = []
    for cell in lookup.scored_cells(probe):
        means = [lookup.mean(cell, probe, arm) for arm in lookup.arms]
        means += [lookup.mean(cell, probe, "with", f"baseline_{b}") for b in baselines.values()]
        items = str(lookup.main_effect(cell, probe)["n_items"])
        rows.append([lookup.label(cell), items, *(lookup.number(mean, probe) for mean in means)])
    return Table(f"Scores: {probe}", ["removal", "items", *lookup.arms, *baselines], rows)


def effects(lookup: Lookup, probe: str, contrast: str | None = None) -> Table:
    """Of one contrast, or of all."""
    header = ["removal", "contrast", "fall in score", "95% interval", "detectable", "verdict"]
    rows = [
        [
            lookup.label(cell),
            CONTRAST_NAMES[effect["contrast"]],
            lookup.cell_link(cell, lookup.number(effect["estimate"], probe, signed=True)),
            lookup.interval(effect),
            lookup.number(effect["detectable"], probe),
            lookup.verdict(effect),
        ]
        for (cell, its_probe, its_contrast), effect in lookup.effects.items()
        if its_probe == probe and contrast in (None, its_contrast)
    ]
    if contrast is None:
        return Table(f"Effects: {probe}", header, rows, (0, 1, 5))
    header, *rows = ([row[0], *row[2:]] for row in [header, *rows])
    return Table(f"Effects: {probe}, {CONTRAST_NAMES[contrast]}", header, rows, (0, 4))


def verdicts(lookup: Lookup) -> Table:
    rows = []
    for cell in lookup.cells:
        found = [lookup.effects.get((cell, probe, lookup.contrast)) for probe in lookup.probes]
        shown = [
            lookup.number(effect["estimate"], effect["probe"], signed=True)
            + MARKS.get(lookup.verdict(effect), " ")
            if effect
            else ""
            for effect in found
        ]
        rows.append([lookup.label(cell), *shown])
    caption = f"All probes, {CONTRAST_NAMES[lookup.contrast]}"
    if lookup.study.seeds > 1:
        caption += f" {meaning_of_marks(lookup)}"
    return Table(caption, ["removal", *lookup.probes], rows)


def validity(lookup: Lookup) -> Table:
    """The `with` arm is the same in all of a dataset's cells, so the first stands for them."""
    rows = []
    for probe in lookup.probes:
        firsts = {cell[:2]: cell for cell in reversed(lookup.scored_cells(probe))}
        for cell in reversed(firsts.values()):
            true = lookup.mean(cell, probe, "with")
            shuffled = lookup.mean(cell, probe, "with", "baseline_shuffled")
            shown = [lookup.number(true, probe), lookup.number(shuffled, probe)]
            rows.append(
                [
                    probe,
                    lookup.relation_label(cell[:2]),
                    *shown,
                    lookup.number(true - shuffled, probe, True),
                ]
            )
    header = ["probe", "dataset", "score", lookup.shuffled, "gap"]
    return Table("Scores of the with arm, beside chance", header, rows, (0, 1))


def beside_published(lookup: Lookup, probe: str) -> Table:
    """The last row is the mean of the others."""
    labelled = {
        lookup.label(cell): [
            lookup.mean(cell, probe, arm, column)
            for arm in ("with", "without")
            for column in ("score", "published")
        ]
        for cell in lookup.scored_cells(probe)
        if all(score is not None for score in lookup.by_seed(cell, probe, "with", "published"))
    }
    if len(labelled) > 1:
        labelled["mean"] = list(map(fmean, zip(*labelled.values(), strict=True)))
    rows = [
        [
            label,
            *(lookup.number(score, probe) for score in scores),
            *(lookup.number(scores[at] - scores[at + 2], probe, signed=True) for at in (0, 1)),
        ]
        for label, scores in labelled.items()
    ]
    parts = ("with", "without", "with-without")
    header = ["removal", *(f"{part}, {whose}" for part in parts for whose in ("ours", "paper"))]
    return Table(f"Beside the published scores: {probe}", header, rows)
