"""Each word's surprisal in each arm, as one table for the sentences of an item."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from coablate.data.arms import WITH
from coablate.data.outputs import SURPRISALS_FILE
from coablate_flows.report.by_item.grouping import numbered
from coablate_flows.report.by_item.large_files import as_plain, rows_of
from coablate_flows.report.by_item.treatments import FULL_TEXT, ShownTreatment, arm_title
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.rendering import fill
from coablate_flows.results.rows import CellKey

MEANING = (
    "Surprisal is in bits, averaged over the seeds: one bit more means half as probable. The words "
    "that the sentences do not share are marked. A change is from the placebo, or without one from "
    "the full text, and is in bold from one bit on."
)
_WORD = ["item", "condition", "position", "word", "region"]
# In bits. A change so large is in bold.
_NOTABLE = 1


@dataclass
class ScoredSentence:
    condition: str
    # Under templates, the concept that fills it.
    concept: str
    words: list[str] = field(default_factory=list)
    regions: list[int | None] = field(default_factory=list)
    # By treatment and arm, each word's mean over the seeds.
    bits: dict[tuple[CellKey, str], list[float]] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return " ".join(self.words)


class WordColumn(NamedTuple):
    """A column of the table: an arm's surprisals, or the change from another arm's."""

    title: str
    cell: CellKey
    arm: str
    control: str = ""


class WordLine(NamedTuple):
    word: str
    is_telling: bool
    region: int | None
    # Each cell's attributes and its text, which hold nothing but numbers.
    cells: Markup


def pair_numbers(lookup: Lookup, cell: CellKey) -> dict[tuple[str, ...], int]:
    """By a minimal pair's good and bad sentence, with single spaces, its number."""
    rows = rows_of(lookup, SURPRISALS_FILE, cell, ["arm", "seed", "item", "condition", "word"])
    if not len(rows):
        return {}
    is_first = (pc.field("arm") == WITH) & (pc.field("seed") == rows["seed"][0])
    words: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    first = as_plain(rows.filter(is_first))
    columns = (first[name].to_numpy().tolist() for name in ("item", "condition", "word"))
    for item, condition, word in zip(*columns, strict=True):
        words[item][condition].append(word)
    return {(" ".join(of["good"]), " ".join(of["bad"])): item for item, of in words.items()}


def scored_sentences(
    lookup: Lookup, shown: Sequence[ShownTreatment], wanted: Mapping[str, Collection[object]]
) -> dict[int, list[ScoredSentence]]:
    """By item, its sentences. `wanted` has the values to keep of some of the file's columns."""
    items: dict[int, dict[str, ScoredSentence]] = defaultdict(dict)
    keys = list(dict.fromkeys(["arm", *_WORD, *wanted]))
    for treatment in shown:
        rows = rows_of(lookup, SURPRISALS_FILE, treatment.cell, [*keys, "surprisal"])
        for column, values in wanted.items():
            kept = pa.array(list(values), pa.int64() if column == "item" else pa.string())
            rows = rows.filter(pc.is_in(rows[column], kept))
        groups = numbered(as_plain(rows)).group_by(keys, use_threads=False)
        means = groups.aggregate([("surprisal", "mean"), ("row", "min")]).sort_by("row_min")
        concepts = means["concept"].to_pylist() if "concept" in keys else [""] * len(means)
        columns = (means[name].to_pylist() for name in ("arm", *_WORD, "surprisal_mean"))
        for concept, arm, item, condition, position, word, region, bits in zip(
            concepts, *columns, strict=True
        ):
            if condition not in items[item]:
                items[item][condition] = ScoredSentence(condition, concept)
            sentence = items[item][condition]
            if position > len(sentence.words):
                sentence.words.append(word)
                sentence.regions.append(region)
            sentence.bits.setdefault((treatment.cell, arm), []).append(bits)
    return {item: list(sentences.values()) for item, sentences in items.items()}


def surprisal_table(sentences: Sequence[ScoredSentence], shown: Sequence[ShownTreatment]) -> Markup:
    groups = _column_groups(sentences, shown)
    columns = [column for _, of_group in groups for column in of_group]
    highest = max(bits for s in sentences for of_arm in s.bits.values() for bits in of_arm) or 1
    shared = set.intersection(*(set(sentence.words) for sentence in sentences))
    bodies = []
    for sentence in sentences:
        by_column = [_values(sentence, column) for column in columns]
        lines = [
            WordLine(word, word not in shared, region, _cells(columns, values, highest))
            for word, region, *values in zip(
                sentence.words, sentence.regions, *by_column, strict=True
            )
        ]
        sums = [None if None in values else sum(filter(None, values)) for values in by_column]
        bodies.append((sentence.condition, lines, _cells(columns, sums, highest=None)))
    has_regions = any(region for sentence in sentences for region in sentence.regions)
    return Markup(
        fill("views/surprisals.html", groups=groups, bodies=bodies, has_regions=has_regions)
    )


def _column_groups(
    sentences: Sequence[ScoredSentence], shown: Sequence[ShownTreatment]
) -> list[tuple[str, list[WordColumn]]]:
    """The full text stands once, unless a treatment has a model of its own for it."""
    first = shown[0].cell, WITH
    groups: list[tuple[str, list[WordColumn]]] = [("", [WordColumn(FULL_TEXT, *first)])]
    for treatment in shown:
        cell = treatment.cell
        is_shared = all(s.bits.get((cell, WITH)) == s.bits.get(first) for s in sentences)
        arms = treatment.arms[1:] if is_shared else treatment.arms
        if change := treatment.as_change:
            columns = [WordColumn(arm_title(arm), cell, arm) for arm in arms]
            groups.append((treatment.name, [*columns, WordColumn("change", cell, *change)]))
    return groups


def _values(sentence: ScoredSentence, column: WordColumn) -> Sequence[float | None]:
    """A model whose tokens join two words gives none for that sentence."""
    arms = filter(None, [column.arm, column.control])
    bits = [sentence.bits.get((column.cell, arm), []) for arm in arms]
    if not all(bits):
        return [None] * len(sentence.words)
    return [a - b for a, b in zip(*bits, strict=True)] if column.control else bits[0]


def _cells(
    columns: Sequence[WordColumn], values: Sequence[float | None], highest: float | None
) -> Markup:
    """A page may have 200,000 of these, for which a template would take seconds."""
    cells = []
    for column, value in zip(columns, values, strict=True):
        if value is None:
            cells.append("<td></td>")
        elif column.control:
            style = "number notable" if abs(value) >= _NOTABLE else "number"
            cells.append(f'<td class="{style}">{value:+z.2f}</td>')
        else:
            bar = f' style="--bar:{max(value, 0) / highest:.0%}"' if highest else ""
            cells.append(f'<td class="number"{bar}>{value:z.2f}</td>')
    return Markup("".join(cells))
