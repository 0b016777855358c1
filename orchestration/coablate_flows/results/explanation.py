"""Reads the folder that `explain` wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data.citation import Citation
from coablate.data.outputs import EXPLANATION_SCHEMAS, read_table
from coablate_flows.results.design import DESIGN, DesignFile, PluginRecord, Stored
from coablate_flows.results.details import EXPLANATION_DETAILS, detail_file, read_detail
from coablate_flows.results.record import read_provenance
from coablate_flows.results.rows import Row, read_rows

# The values of `selection` in verification.csv: the sentences that a retraining goes without.
TOP, BOTTOM, DIRECT, RANDOM = "top", "bottom", "direct", "random"
# So many of the most supporting sentences are described if none were removed to check them.
UNVERIFIED_TOP = 100
# Of the sentences that are called reliable, this share may owe their agreement to luck.
FALSE_DISCOVERY_RATE = 0.1
# Two seeds have only one way to disagree, which says too little about luck.
LEAST_SEEDS = 3
# The values of `score` in control.csv.
REAL, DECOY = "real", "decoy"
# The value of `by` in groups.csv, where it is no field.
BY_KIND = "kind of sentence"
_SHOWN = ("documents", "words", "groups", "verification", "control")
# Beside provenance.json, all that an explanation's page is made from.
EXPLANATION_DATA = [
    *(f"{name}.csv" for name in _SHOWN),
    DESIGN,
    *map(detail_file, EXPLANATION_DETAILS),
]


class KnowsRecord(Stored):
    """Whether the explained models know the whole dataset, as in a row of knowledge.csv."""

    # Several paradigms have a verdict, but no interval and no p-value.
    ci_low: float | None
    ci_high: float | None
    p: float | None
    verdict: str | None
    reason: str | None


class LiftWording(Stored):
    # What the lift measures, in whole sentences.
    meaning: str
    # Whether its probe comes with the kind of dataset, so that it is no plain score above chance.
    is_special: bool
    # Whether its sign says only which way the words lean.
    is_lean: bool


class ExplanationWording(Stored):
    """How the page speaks of a family's scores. The defaults are for word vectors."""

    # What the explained number is called, after "the" or "a".
    score: str = "lift"
    # The number by which the models are tested for knowing the dataset. It follows "their".
    tested: str = "score"
    # What a part of the dataset is called, and several.
    part: str = "concept"
    parts: str = "concepts"
    # It ends "the model knows" and "they taught".
    subject: str = "the relation"
    # It follows "sentences of CORPUS", unless the arm is `with`.
    arm: str = ", without any sentence in which a concept meets a trait"
    # The first kind of sentence. It follows "as many".
    direct: str = "in which a concept meets its trait"
    # In HTML: what the bold and the marked words of a sentence are.
    marks: str = (
        "The dataset's words are in <b>bold</b>. The model learns by guessing each word from its "
        "neighbours, and the <mark>marked</mark> words are those whose guessing carries much of "
        "the influence."
    )
    # For the methods. It follows "a weight on", and the other "going backwards through".
    weighted: str = "its learning rate, in every epoch"
    span: str = "the whole training"
    # Whole sentences that head the page, if the explanation covers less than a reader would think.
    limits: str = ""
    # For the methods, in whole sentences: how well a derivative was seen to predict a removal.
    smoothness: str = ""
    # Whether a sentence's expected influence is less than the seeds' mean, and is shown beside it.
    is_discounted: bool = False


class ReliableCounts(Stored):
    """How many of all the sentences are reliable."""

    supporting: int
    opposing: int


class PartRecord(Stored):
    """A part of the dataset that was explained by itself. parts.csv has its sentences."""

    name: str
    # What the dataset says of it, such as a concept's trait.
    note: str
    # Its score, by seed.
    lifts: list[float]


class ExplanationRecord(DesignFile):
    study: str
    corpus: str
    language: str
    dataset: str
    # Or an item or a region. It is empty if the whole dataset is explained.
    concept: str
    arm: str
    reserve: float
    # Under the corpus's key `words`, the most words that the first seed drew.
    drawn_words: int | None = None
    # The engine's description of the training, and the number of sentences that it had.
    training: str
    sentences: int
    seeds: list[int]
    lifts: list[float]
    lift: LiftWording
    wording: ExplanationWording
    # Whether retraining was asked for.
    verify: bool
    knows: KnowsRecord | None
    # What shows that the model has learnt too little, if anything does, and what to do then.
    unlearnt: str
    mend: str
    cautions: list[str]
    # By a number of the most supporting sentences, their counts by kind. The kind of the direct
    # evidence comes first. There may be no kinds.
    top_kinds: dict[int, dict[str, int]]
    reliable: ReliableCounts
    # Whether the models know the dataset, or the probe has no such test. Otherwise none is marked.
    may_be_reliable: bool
    parts: list[PartRecord]
    # The number of top sentences that the page's proof is told of.
    main_size: int
    # In whole sentences: what the decoy is, or else why there is none.
    about_decoy: str
    # What the methods cite: the engine, the probe, and the source of a published dataset.
    plugins: list[PluginRecord]
    dataset_source: str
    dataset_works: list[Citation]


@dataclass(frozen=True)
class ExplanationFolder:
    design: ExplanationRecord
    # The provenance.
    record: dict[str, Any]
    # The rows of details/listed.parquet. Each score's are in falling order.
    listed: list[Row]
    # The fields of their documents.
    fields: pa.Table
    # The rows of verification.csv, control.csv and groups.csv.
    checks: list[Row]
    control: list[Row]
    groups: list[Row]
    documents: pa.Table
    words: pa.Table
    # It is false once `without_text` has put labels in place of the corpus's text.
    has_text: bool = True


def read_explanation(folder: Path) -> ExplanationFolder:
    def rows(name: str) -> list[Row]:
        return read_rows(folder / f"{name}.csv", EXPLANATION_SCHEMAS[name])

    def table(name: str) -> pa.Table:
        return read_table(folder / f"{name}.csv", EXPLANATION_SCHEMAS[name])

    return ExplanationFolder(
        ExplanationRecord.read(folder),
        read_provenance(folder),
        listed=read_detail(folder, "listed").to_pylist(),
        fields=read_detail(folder, "fields"),
        checks=rows("verification"),
        control=rows("control"),
        groups=rows("groups"),
        documents=table("documents"),
        words=table("words"),
    )
