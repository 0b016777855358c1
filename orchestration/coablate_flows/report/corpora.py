"""The comparison of corpora, in sentences and tables."""

from collections import defaultdict
from collections.abc import Iterator

from coablate.data import reasons
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted, listed
from coablate_flows.results.rows import Row

Pairing = tuple[str, str]

# Sizes that differ by a larger share of the larger one are unequal.
_TOLERANCE = 0.05
_MOST_NAMED = 6
# What the corpus that is ahead has done, by question.
_AHEAD = {
    "knows": "The models of {} know more than those of {} about {datasets}.",
    "survives": "Without the direct meetings, the models of {} know more than those of {} about "
    "{datasets}.",
    "lost": "The direct meetings matter more in {} than in {} for {datasets}.",
}
_ALIKE = "The models of {} and {} know as much about {datasets}, within the study's bound."
_MENDS = {
    reasons.ONE_SEED: "Set `seeds` to 5 or more.",
    reasons.USED_WHOLE: "Give both `words: {half}`, which is about half of the smaller.",
    reasons.SAME_DRAW: "Delete `split_seed`.",
    reasons.FEW_DOCUMENTS: "Raise `words`, or divide the corpus into shorter documents.",
    reasons.OTHER_SETTINGS: "The default training follows a corpus's size. Give both the same "
    "`words`, or name the settings under `embedding`.",
}


def leading_rows(lookup: Lookup) -> list[Row]:
    """The rows of corpora.csv under the first of each dataset's probes that compared any."""
    rows, probes = lookup.rows("corpora"), defaultdict(set)
    for row in rows:
        probes[row["dataset"]].add(row["probe"])
    leads = {
        dataset: next(m.name for m in lookup.datasets[dataset].measures if m.name in names)
        for dataset, names in probes.items()
    }
    return [row for row in rows if row["probe"] == leads[row["dataset"]]]


def by_pairing(rows: list[Row]) -> dict[Pairing, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row["first"], row["second"]].append(row)
    return dict(found)


def unequal_sizes(lookup: Lookup) -> list[str]:
    """A warning, if any two of the compared corpora differ in size."""
    sizes: dict[str, int] = {}
    for row in lookup.rows("corpora"):
        smaller, larger = sorted([row["first_words"], row["second_words"]])
        if smaller < (1 - _TOLERANCE) * larger:
            sizes |= {row["first"]: row["first_words"], row["second"]: row["second_words"]}
    if not sizes:
        return []
    named = listed(f"{name} has {counted(words, 'word')}" for name, words in sizes.items())
    return [
        f"The corpora are unequal in size: {named}. A model learns more from more text, so a "
        "difference between them may be one of size alone. To compare them at one size, give them "
        "the same `words`."
    ]


def findings(lookup: Lookup) -> list[str]:
    """One paragraph on the differences that have verdicts, if any has."""
    rows = [row for row in leading_rows(lookup) if row["verdict"]]
    found: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in rows:
        pairing = row["first"], row["second"]
        if row["verdict"] == "effect":
            ahead, behind = pairing if row["estimate"] > 0 else reversed(pairing)
            found[_AHEAD[row["question"]], ahead, behind].append(row["dataset"])
        elif row["verdict"] == "equivalent" and row["question"] == "knows":
            found[_ALIKE, *pairing].append(row["dataset"])
    said = [
        sentence.format(first, second, datasets=_named(datasets))
        for (sentence, first, second), datasets in found.items()
    ]
    if open_rows := [row for row in rows if row["verdict"] == "inconclusive"]:
        names = listed(name for pairing in by_pairing(open_rows) for name in pairing)
        said.append(
            f"There is no sign of {'any other' if said else 'a'} difference between the models "
            f"of {names}, which does not mean that there is none."
        )
    return [" ".join(said)] if said else []


def _named(datasets: list[str]) -> str:
    return counted(len(datasets), "dataset") if len(datasets) > _MOST_NAMED else listed(datasets)


def uncompared(lookup: Lookup) -> list[str]:
    """One paragraph on the comparisons that could not be made, if there are any."""
    unscored: dict[tuple[str, str], list[str]] = defaultdict(list)
    for entry in lookup.design.unscored:
        unscored[entry.dataset, entry.reason].append(entry.corpus)
    said = [
        f"No comparison on {dataset} includes {listed(corpora, 'or')}, where nothing of that "
        f"dataset can be scored: {reason}."
        for (dataset, reason), corpora in sorted(unscored.items())
    ]
    said += (
        f"The corpora {pair.first} and {pair.second} cannot be compared on {pair.dataset}, because "
        "too few of its items can be scored in both."
        for pair in lookup.design.unshared
    )
    return [" ".join(said)] if said else []


def without_verdict(lookup: Lookup) -> list[str]:
    """For each two corpora whose differences have no verdict: why, and what to change."""
    said = []
    for pairing, rows in by_pairing(lookup.rows("corpora")).items():
        if not rows[0]["verdict"]:
            smaller = min(lookup.record["corpora"][name]["counts"]["words"] for name in pairing)
            mend = _MENDS[rows[0]["reason"]].format(half=round(float(f"{smaller / 2:.2g}")))
            said.append(
                f"The difference between {listed(pairing)} has no verdict, because "
                f"{rows[0]['reason']}. {mend}"
            )
    return said


def _is_withheld(row: Row) -> bool:
    return bool(row["verdict"] and row["reason"])


def withheld(lookup: Lookup) -> str:
    """The table's footnote, on the differences that are inconclusive whatever their intervals."""
    if not (given := [row["reason"] for row in leading_rows(lookup) if _is_withheld(row)]):
        return ""
    return f"† It is inconclusive whatever its interval, because {listed(given, 'or because')}."


def table(lookup: Lookup) -> Table:
    cells = [
        [
            f"{row['first']} − {row['second']}",
            lookup.relation_link((row["first"], row["dataset"]), row["dataset"]),
            row["question"],
            f"{row['n_items']:,}",
            *(lookup.number(row[c], row["probe"], True) for c in ("first_lift", "second_lift")),
            lookup.number(row["estimate"], row["probe"], signed=True),
            lookup.interval(row),
            row["verdict"] + ("†" if _is_withheld(row) else ""),
        ]
        for row in leading_rows(lookup)
    ]
    header = ["corpora", "dataset", "question", "items", "first's lift", "second's lift"]
    header += ["difference", "95% interval", "verdict"]
    return Table("Corpora compared, on the items that both can score", header, cells, (0, 1, 2, 8))


def methods(lookup: Lookup) -> Iterator[str]:
    if not (rows := lookup.rows("corpora")):
        return
    yield (
        "We compared each two corpora of a language by the difference of their lifts, measured on "
        "the items that both could score, and paired by item."
    )
    if any(row["verdict"] for row in rows):
        yield (
            "Its 95% interval covered the items, the seeds, and the luck of each corpus's "
            "documents: where each of S seeds drew the share f of a corpus, the variance between "
            "its seeds was multiplied by f / (1 − f) + 1 / S. A difference was an effect if its p "
            "was under 0.05 after Holm's correction over the pairs of corpora and the datasets, "
            "and if the corpus that was ahead passed that question's own tests, uncorrected."
        )
