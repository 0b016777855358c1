"""design.json: what a study did, as the plain data and texts from which its report is worded."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from coablate.data.citation import Citation
from coablate.errors import require

DESIGN = "design.json"
FORMAT = 1
# The kinds of intervention for which the report has sections of their own. Any other kind gets the
# section `interventions`.
KINDS = RULE, BLIND_KIND, SELECTION, INSERTION = "rule", "blind", "selection", "insertion"
# A rewriting gets the section `rewrites` as well.
REWRITING = "rewriting"


class Stored(BaseModel):
    """A part of design.json. A key that is added later needs a default, for the older folders."""

    model_config = ConfigDict(frozen=True)


class DesignFile(Stored):
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> Self:
        content = json.loads((folder / DESIGN).read_bytes())
        require(
            content["format"] <= FORMAT,
            f"{folder} was written by a later release of coablate. Upgrade to make its report.",
        )
        return cls.model_validate(content)

    def as_bytes(self) -> bytes:
        return f"{json.dumps(self.model_dump(), ensure_ascii=False, indent=1)}\n".encode()


class PluginRecord(Stored):
    """A rule, a probe, an engine or a format, as it describes itself."""

    name: str
    description: str
    method: str
    caution: str
    citations: list[str]
    needs: list[str]
    offers: list[str]
    precedence: int
    decimals: int
    # Those of the `citations` whose parts are known.
    works: list[Citation] = []


class MeasureRecord(Stored):
    """A probe, or a system for triples: whatever the column `probe` names."""

    about: PluginRecord
    is_probe: bool
    # As a sentence names it, and as a figure does.
    phrase: str
    title: str
    # What the mean over one concept's items is called.
    concept_score: str
    # How its intervals are worked out, for the methods.
    intervals: str

    @property
    def name(self) -> str:
        return self.about.name


class DatasetWording(Stored):
    """How the report speaks of a kind of dataset."""

    # It ends "Chance is what the same model scores when", and follows "its score with".
    chance: str
    shuffled: str
    # What its concepts and the words of its traits are called.
    concepts: str
    trait_words: str
    # These end "a sentence in which": for the blind arm, and for a rule.
    meeting: str
    own_meeting: str
    # It ends "The variance between its concepts was".
    variance: str
    # These follow a `yes`, and an interval that lies below chance.
    by_category: str
    below_chance: str
    # What such a dataset is, for the top of the report.
    states: str
    # For the worked example. `gives` and `own_trait` are in HTML.
    nearness: str
    gives: str
    own_trait: str
    trait_heading: str
    # By probe, a sentence for its score, if that is of interest beside its lift.
    scores: dict[str, str]


class DatasetRecord(Stored):
    kind: str
    wording: DatasetWording
    # What may score it. Its findings rest on the first that ran.
    measures: list[MeasureRecord]
    # The probes on which a difference between two arms rests before any other, with the reasons.
    effect_probes: dict[str, str]
    # It ends a sentence that begins with the dataset's name.
    caution: str
    # It ends a sentence that begins "In this dataset,".
    clustering: str
    has_spellings: bool
    has_synonyms: bool
    # The words of the concepts that are axes, and of the traits that are sets.
    axes: dict[str, list[str]]
    sets: dict[str, list[str]]
    # Without traits it is a paradigm, which is asked only `knows`.
    has_traits: bool = True
    # If its file is a published one: what ends "It came from", and the works to cite.
    source: str = ""
    works: list[Citation] = []
    # For a suite, the versions that each item has, and the formulas that should hold of them.
    conditions: list[str] = []
    predictions: list[str] = []

    def concept_words(self, concept: str) -> list[str]:
        return self.axes.get(concept, [concept])

    def trait_words(self, trait: str) -> list[str]:
        return self.sets.get(trait, [trait])


class DrawRecord(Stored):
    """What the seeds drew of a corpus under the key `words`, in their order."""

    words: list[int]
    documents: list[int]


class CorpusRecord(Stored):
    language: str
    # The documents and the speakers that were kept, unless all were.
    documents: str
    speakers: list[str]
    # Its format, if that is a lab's own or has a work to cite.
    format: PluginRecord | None
    # The engine's description of its training, which may depend on the corpus's size.
    training: str
    # None if every seed used the whole corpus.
    draw: DrawRecord | None = None


class ContrastRecord(Stored):
    """A value of `contrast` in effects.csv. Its estimate is the first arm minus the second."""

    name: str
    first: str
    second: str


class InterventionRecord(Stored):
    """One way of changing the text."""

    # As in the column `rule`.
    name: str
    kind: str
    # `with` comes first.
    arms: list[str]
    contrasts: list[ContrastRecord]
    # The name of the contrast on which its finding rests.
    main_contrast: str
    # These end "The edit NAME", as in "takes out" and "the documents whose year is below 1950".
    verb: str
    phrase: str
    # Sentences for the methods, and what a reader of its result should keep in mind.
    method: str = ""
    caution: str = ""
    # For an edit that searches for a pattern, the text of the pattern's file.
    pattern: str = ""
    # For a selection: what its placebo loses, and whether it takes whole documents.
    placebo_phrase: str = ""
    whole_documents: bool = False
    # For the blind removal, what fills the places of its sentences.
    replacement: str = ""
    # For a rewriting, the datasets that are known to have nothing of the kind that it rewrites.
    untouched: list[str] = []
    # For a rule.
    plugin: PluginRecord | None = None


class FamilyWording(Stored):
    """The texts that differ by the family of the models. An empty one is not said."""

    # It begins the sentence "… were trained on".
    models: str
    # What to do if a model has learnt too little.
    mend: str
    # It follows the explanation of chance, where the probes have a further baseline. In HTML.
    baseline: str = ""
    # What an insertion's score at 0 exposures means.
    at_zero: str = ""
    # For the methods, how inserted words and a term with aliases were trained.
    inserted_words: str = ""
    aliases: str = ""
    # What to say if held_out.csv has no rows.
    no_held_out: str = ""
    # Where only a known relation can show that a model has learnt: what to do if it knows none.
    unproven: str = ""


class StudySettings(Stored):
    """The study's keys that the report mentions."""

    name: str
    protocol: str
    seeds: int
    split_seed: int | None
    # Whether the seeds had different splits.
    splits_differ: bool
    reserve: float
    dose: list[float]
    replacement: list[str]
    second_order: list[int | str]
    view: str
    parser: str
    repeats: int
    equivalence: dict[str, float]
    # The probes that have the first paper's scores beside them, and the one that the paper plots.
    published: list[str]
    paper_probe: str
    # With a larger shortfall, the placebo is too poor a match to give a share.
    max_shortfall: float


class RelationRecord(Stored):
    """A corpus and a dataset that were asked the three questions."""

    corpus: str
    dataset: str
    has_blind_arm: bool
    # The share of the removed sentences that its placebo could not match, if it has a placebo.
    shortfall: float | None


class UnscoredRecord(Stored):
    """A corpus that can score nothing of a dataset, and so is left out of its comparisons."""

    corpus: str
    dataset: str
    reason: str


class UnsharedRecord(Stored):
    """Two corpora that have too few of a dataset's items in common to be compared on it."""

    first: str
    second: str
    dataset: str


class RouteRecord(Stored):
    """A value of `route` in routes.csv."""

    name: str
    # What a concept meets in its sentences.
    words: PluginRecord
    # What counts as a meeting, unless any in a sentence does.
    rule: PluginRecord | None


class StudyRecord(DesignFile):
    study: StudySettings
    corpora: dict[str, CorpusRecord]
    datasets: dict[str, DatasetRecord]
    interventions: list[InterventionRecord]
    relations: list[RelationRecord]
    unscored: list[UnscoredRecord] = []
    unshared: list[UnsharedRecord] = []
    # In the ladder's order. It is empty if the study has only the plain blind removal.
    routes: list[RouteRecord] = []
    engine: PluginRecord
    family: FamilyWording
    # If not, the interval of every removal by an edit is widened for the luck of its selection.
    has_luck_by_item: bool = True
    # Whether every arm continued from a pretrained model.
    is_pretrained: bool = False
    # The run's notices that may bias a result.
    cautions: list[str]
    # By corpus, why its model has learnt too little to be asked, if it has.
    unlearnt: dict[str, str]
