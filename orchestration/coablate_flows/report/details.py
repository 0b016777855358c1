"""The report's lists: pairs, sample sentences, concepts and what was left out."""

import random
from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple

from coablate.data.text import marked_pieces
from coablate.data.text_table import Table
from coablate_flows.report.links import Link, trait_link
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted
from coablate_flows.report.sentence_lists.changes import changes, count_link, meeting
from coablate_flows.report.tables import CONTRAST_NAMES
from coablate_flows.results.rows import (
    CellKey,
    Row,
    cell_of,
    relation_of,
)
from coablate_flows.results.sentences import LOST, OF_PLACEBO

_TOP_PAIRS = 10
_SAMPLES = 6
_NEAR_MISSES = 5


class Sample(NamedTuple):
    # Pieces of the sentence, each with whether it is a word of a pair.
    pieces: list[tuple[str, bool]]
    document: str


def top_pairs(lookup: Lookup, cell: CellKey) -> Table:
    removed = lookup.results.removed[cell]
    counts = Counter(tuple(pair) for pairs in removed["pairs"].to_pylist() for pair in pairs)
    change = changes(lookup).of_cell(cell)
    rows = [
        [*pair, count_link(count, change, meeting=meeting(*pair)), f"{count / len(removed):.1%}"]
        for pair, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:_TOP_PAIRS]
    ]
    caption = f"The {len(rows)} most frequent of {len(counts):,} pairs"
    return Table(caption, ["concept", "met", "sentences", "share"], rows, (0, 1))


def top_documents(lookup: Lookup, cell: CellKey) -> Table:
    removed, titles = lookup.results.removed[cell], lookup.results.titles.get(cell.corpus, {})
    counts = Counter(removed["document"].to_pylist())
    rows = [
        [
            titles.get(document) or document,
            count_link(count, changes(lookup).of_cell(cell), document=document),
            f"{count / len(removed):.1%}",
        ]
        for document, count in counts.most_common(_TOP_PAIRS)
    ]
    caption = f"The {len(rows)} of {len(counts):,} documents that lose the most"
    return Table(caption, ["document", "sentences", "share"], rows)


def samples(lookup: Lookup, cell: CellKey) -> list[Sample]:
    removed = lookup.results.removed[cell]
    rows = random.Random(0).sample(range(len(removed)), min(_SAMPLES, len(removed)))
    if not rows:
        return []
    return [sample_of(lookup, cell.corpus, row) for row in removed.take(rows).to_pylist()]


def sample_of(lookup: Lookup, corpus: str, match: Row) -> Sample:
    """From a row with `spans`. It names the document by its title, if it has one."""
    title = lookup.results.titles.get(corpus, {}).get(match["document"]) or match["document"]
    return Sample(list(marked_pieces(match["text"], match["spans"])), title)


class Spared(NamedTuple):
    """The near misses of one removal that have one reason."""

    reason: str
    sentences: int
    samples: list[Sample]


def near_misses(lookup: Lookup) -> dict[tuple[CellKey, str], list[Spared]]:
    """By the removal and its label. Datasets that share a removal share an entry."""
    by_cell: dict[CellKey, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in lookup.rows("near_misses"):
        by_cell[cell_of(row)][row["reason"]].append(row)
    alike = defaultdict(list)
    for cell, reasons in by_cell.items():
        kept = ((row["text"], row["sentences"]) for rows in reasons.values() for row in rows)
        alike[cell._replace(dataset=""), *kept].append(cell)
    shown = {}
    for cell, *others in alike.values():
        label = lookup.text_label(cell)
        if others and lookup.has_traits(cell[:2]):
            label += f" (and {counted(len(others), 'other dataset')})"
        shown[cell, label] = [
            Spared(
                reason,
                rows[0]["sentences"],
                [sample_of(lookup, cell.corpus, row) for row in rows[:_NEAR_MISSES]],
            )
            for reason, rows in by_cell[cell].items()
        ]
    return shown


def without_count(lookup: Lookup, column: str) -> list[str]:
    """The names of the removals that have no count in a column of removals.csv."""
    lacking = (cell.rule for cell, row in lookup.removals.items() if row[column] is None)
    return list(dict.fromkeys(lacking))


def concepts(lookup: Lookup) -> dict[CellKey, Table]:
    if not lookup.removal_rows("concepts"):
        return {}
    first = lookup.contrast.partition("-")[0]
    scores: dict[tuple[CellKey, str, str], list[Row]] = defaultdict(list)
    for row in lookup.removal_rows("items"):
        if lookup.is_leading(row) and row["related"]:
            scores[cell_of(row), row["concept"], row["arm"]].append(row)
    counts = ["sentences", "lost"]
    if lookup.has_placebo:
        counts.append("lost by placebo")
    tables = {}
    for cell in lookup.cells:
        lead = lookup.measures.get(lookup.lead_of(cell))
        measure = lead.concept_score if lead else ""
        header = ["concept", "trait", *counts, f"{measure} with", CONTRAST_NAMES[lookup.contrast]]
        tables[cell] = Table("", header, [], (0, 1))
    for row in sorted(lookup.removal_rows("concepts"), key=lambda row: -row["removed"]):
        cell, trait, shown = cell_of(row), "", ["", ""]
        if scored := scores.get((cell, row["concept"], "with")):
            whole, before, after = (
                fmean(item["score"] for item in scores[cell, row["concept"], arm])
                for arm in ("with", first, "without")
            )
            trait = trait_link(cell[:2], "|".join(dict.fromkeys(item["trait"] for item in scored)))
            probe = lookup.lead_of(cell)
            shown = [lookup.number(whole, probe), lookup.number(before - after, probe, signed=True)]
        concept, change = row["concept"], changes(lookup).of_cell(cell)
        sizes = [f"{row['sentences']:,}", count_link(row["removed"], change, LOST, concept=concept)]
        if lookup.has_placebo:
            sizes.append(count_link(row["placebo_removed"], change, OF_PLACEBO, concept=concept))
        name = Link(concept, concept=concept, dataset=cell.dataset, corpus=cell.corpus)
        tables[cell].rows.append([name, trait, *sizes, *shown])
    return {cell: table for cell, table in tables.items() if table.rows}


def left_out(lookup: Lookup) -> Table:
    pairs: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in [*lookup.rows("knowledge_left_out"), *lookup.rows("left_out")]:
        label = ", ".join(filter(None, [lookup.relation_label(relation_of(row)), row.get("rule")]))
        terms = (row["concept"], row.get("other"), row["trait"])
        pairs[label, row["reason"], row["probe"]].append("/".join(filter(None, terms)))
    probes: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (label, reason, probe), listed in pairs.items():
        probes[label, reason, ", ".join(listed)].append(probe)
    rows = [
        [label, "all" if set(names) in lookup.probe_sets else ", ".join(names), *rest]
        for (label, *rest), names in probes.items()
    ]
    return Table("", ["removal", "probes", "reason", "pairs"], rows, (0, 1, 2, 3))


def second_order_words(lookup: Lookup) -> Table:
    words: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for row in lookup.rows("second_order"):
        label = f"{lookup.relation_label(relation_of(row))}, second order {row['second_order']}"
        words[label, row["trait"]].append(row["word"])
    rows = [[*key, ", ".join(listed)] for key, listed in words.items()]
    caption = "Words that a trait's concepts must not meet either"
    return Table(caption, ["removal", "trait", "words"], rows, (0, 1, 2))
