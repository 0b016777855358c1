"""The comparison of corpora, in sentences and tables."""

from collections import defaultdict
from collections.abc import Iterator

from coablate.data import reasons
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.prose import counted, listed
from coablate_flows.results.rows import Row

Pairing = tuple[str, str]

# Sizes that differ by a larger share of the larger one are unequal.
_TOLERANCE = 0.05
_MOST_NAMED = 6
# What the corpus that is ahead has done, by question.
_AHEAD = {
    "knows": "The models of {} know more of {}.",
    "survives": "In {}, more survives of {}.",
    "lost": "The direct meetings of {} taught more of {}.",
}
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
    each_size = listed(f"{name} has {counted(words, 'word')}" for name, words in sizes.items())
    return [
        f"The corpora are unequal in size: {each_size}. A model learns more from more text, so a "
        "difference between them may be one of size alone. To compare them at one size, give them "
        "the same `words`."
    ]


def findings(lookup: Lookup) -> list[str]:
    """A paragraph for each two corpora whose differences have verdicts."""
    return [
        " ".join([f"{first} against {second}.", *_sentences(rows)])
        for (first, second), rows in by_pairing(leading_rows(lookup)).items()
        if rows[0]["verdict"]
    ]


def _sentences(rows: list[Row]) -> Iterator[str]:
    ahead: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        if row["verdict"] == "effect":
            leader = row["first"] if row["estimate"] > 0 else row["second"]
            ahead[row["question"], leader].append(row["dataset"])
    for question, sentence in _AHEAD.items():
        for leader in (rows[0]["first"], rows[0]["second"]):
            if datasets := ahead.get((question, leader)):
                yield sentence.format(leader, _named(datasets))
    known = [row for row in rows if row["question"] == "knows"]
    if alike := [row["dataset"] for row in known if row["verdict"] == "equivalent"]:
        yield f"The two know as much of {_named(alike)}, within the study's bound."
    if open_rows := [row["dataset"] for row in known if row["verdict"] == "inconclusive"]:
        yield f"Neither is shown to know more of {_named(open_rows, 'or')}."


def _named(datasets: list[str], conjunction: str = "and") -> str:
    if len(datasets) > _MOST_NAMED:
        return counted(len(datasets), "dataset")
    return listed(datasets, conjunction)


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


def table(lookup: Lookup) -> Table:
    cells = [
        [
            f"{row['first']} − {row['second']}",
            row["dataset"],
            row["question"],
            f"{row['n_items']:,}",
            *(lookup.number(row[c], row["probe"], True) for c in ("first_lift", "second_lift")),
            lookup.number(row["estimate"], row["probe"], signed=True),
            lookup.interval(row),
            number(row["p_holm"], 3),
            row["verdict"] + ("†" if row["reason"] == reasons.LEADER_UNPROVEN else ""),
        ]
        for row in leading_rows(lookup)
    ]
    header = ["corpora", "dataset", "question", "items", "first's lift", "second's lift"]
    header += ["difference", "95% interval", "corrected p", "verdict"]
    return Table("Corpora compared, on the items that both can score", header, cells, (0, 1, 2, 9))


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
