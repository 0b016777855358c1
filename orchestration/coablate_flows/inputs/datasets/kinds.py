"""What every kind of dataset gives a study: pairs to remove, and a way to score a model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from google.protobuf.message import Message

from coablate.data.decoys import DECOYS_FOR_A_WORD, Decoys, choose_decoys
from coablate.data.pairs import Pair
from coablate.store.artifacts import Artifacts
from coablate.v1 import text_pb2
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.names.name import Names
from coablate_flows.inputs.datasets.sources import DatasetSource, source_of


class Measure(NamedTuple):
    """A probe, or a system for triples: whatever the outputs' column `probe` names."""

    about: DescribePluginResponse
    # As a sentence names it, such as "the margin score".
    phrase: str
    # As a figure names it.
    title: str
    # What the mean over one concept's items is called.
    concept_score: str
    # How its intervals are worked out, for the methods paragraph.
    intervals: str

    @property
    def name(self) -> str:
        return self.about.plugin.name


class LabelledSentence(NamedTuple):
    """A sentence that a language model is asked about, as surprisals.parquet names it."""

    item: int
    condition: str
    text: str
    # The pieces of the text from region 1 on, if it has regions.
    regions: Sequence[str] = ()
    # The concept that fills its template, if it has one.
    concept: str | None = None


class Wording(NamedTuple):
    """How the report and the terminal speak of a kind of dataset. The defaults are for pairs."""

    # It ends "Does the model know".
    subject: str = "the relation"
    # It ends "Chance is what the same model scores when".
    chance: str = "the traits are shuffled among the concepts"
    # The same, as it heads a column or follows "its score with".
    shuffled: str = "shuffled traits"
    # What its concepts and the words of its traits are called.
    concepts: str = "concepts"
    trait_words: str = "trait words"
    # Each ends "a sentence in which": for the blind arm, and for a rule.
    meeting: str = "a concept meets any trait of its dataset"
    own_meeting: str = "a concept meets its own trait"
    # For the methods, it ends "The variance between its concepts was".
    variance: str = "taken after each trait's mean had been subtracted"
    # It follows a `yes`.
    by_category: str = (
        "That the model knows a relation means that the traits are not arbitrary to it. It may "
        "know them by category (animals are brown), and not concept by concept."
    )
    # In the worked example, it ends "Nearness is".
    nearness: str = "the cosine of two words' vectors, from -1 to 1"
    # What such a dataset is, for the top of the report.
    states: str = "A dataset of pairs states a relation: it gives concepts their traits"
    # For the worked example, in HTML: what the dataset says of a concept, and what the concept
    # meets when it meets its own trait.
    gives: str = "gives <i>{concept}</i> the trait <i>{traits}</i>"
    own_trait: str = "<i>{traits}</i>"
    # Above the column that has each concept's own trait.
    trait_heading: str = "trait"
    # Said where the whole interval lies below chance.
    below_chance: str = ""
    # By probe, a sentence for its score, if that is of interest beside its lift.
    scores: Mapping[str, str] = {}
    # For the page of `explain`, each ends "The lift is": of the dataset, and of one concept.
    lift: str = "how much higher the concepts score with their own traits than with shuffled ones"
    concept_lift: str = "how much higher it scores with its own trait than with shuffled ones"


@dataclass(frozen=True, kw_only=True)
class LoadedDataset(ABC):
    """A dataset that has been read and checked."""

    # As a probe's `scores` names it.
    kind: ClassVar[str] = "pairs"
    # The probes that score it, whatever the study's `probes` are.
    own_probes: ClassVar[tuple[str, ...]] = ()
    # Those on which a difference between two arms rests before any other, if they ran. Each has
    # the sentences that tell the reader why.
    effect_probes: ClassVar[Mapping[str, str]] = {}
    # Whether it has concepts and traits. A paradigm has none, so it gets no blind arms, and its
    # `knows` is tested against chance and against word frequencies.
    has_traits: ClassVar[bool] = True
    # Whether a rule may remove the meetings of each concept with its own trait.
    has_own_traits: ClassVar[bool] = True
    # Whether a language model must give each word's surprisal, beside each sentence's score.
    reads_words: ClassVar[bool] = False
    wording: ClassVar[Wording] = Wording()
    # The name of the model family that it scores.
    family: ClassVar[str] = "word-vectors"

    # A sentence in which one of these meets is removed.
    pairs: list[Pair]
    digest: str
    # Each concept with the other words that its trait's label lists.
    synonyms: list[Pair] = field(default_factory=list)
    # Further pairs whose words are scored, though their sentences stay.
    asked: list[Pair] = field(default_factory=list)
    # The terms that have aliases, are case-sensitive, or are held to a part of speech.
    names: Names = field(default_factory=dict)
    # By term, its spelling in the file, if that has capitals. Outside vectors may tell them apart.
    capitals: Mapping[str, str] = field(default_factory=dict)
    # By term, its other spellings that count as mentions of it, such as `gray` for `grey`.
    spellings: Mapping[str, Set[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def terms(self) -> set[str]:
        """The terms whose vectors may be scored."""
        return {term for pair in (*self.pairs, *self.asked) for term in pair}

    @property
    def source(self) -> DatasetSource | None:
        """Where it was published, if it is a file that is known."""
        return source_of(self.digest)

    @property
    def sentences(self) -> list[str]:
        return []

    def labelled_sentences(self) -> Iterator[LabelledSentence]:
        """Its sentences, each as often as its items have it."""
        return iter(())

    @property
    def conditions(self) -> Sequence[str]:
        """The versions that each of its items has, if it names them."""
        return ()

    @property
    def predictions(self) -> Sequence[str]:
        """The formulas that should hold of an item's surprisals, if it states any."""
        return ()

    @property
    def raw_spellings(self) -> Mapping[str, str]:
        """The `capitals` that count in a model which is trained on the text as written."""
        return {}

    def is_taught_by(self, concept: str, text: str, has_its_word: bool) -> bool:
        """Whether a text can change a concept's score, given whether it has the scored word."""
        return has_its_word

    def choose_decoys(self, words: Mapping[str, str], frequencies: Mapping[str, float]) -> Decoys:
        """Choose each trait word's decoys.

        `words` has the word that stands for each term among the `frequencies`.
        """
        traits = {trait: words[trait] for _, trait in (*self.pairs, *self.asked)}
        taken = {*words, *words.values(), *(word for _, word in self.synonyms)}
        taken.update(*self.spellings.values())
        return choose_decoys(traits, taken, frequencies, self.decoys_for_a_trait)

    @property
    def decoys_for_a_trait(self) -> int:
        return DECOYS_FOR_A_WORD

    def decoy_sentences(self, decoys: Collection[str]) -> list[str]:
        """The further sentences to be scored, if these words are to stand for traits."""
        return []

    @property
    def clustering(self) -> str:
        """How its items form samples for an interval, unless each is simply one.

        The text ends a sentence that begins with its name.
        """
        return ""

    @property
    def caution(self) -> str:
        """What a reader should keep in mind. It ends a sentence that begins with its name."""
        return ""

    @cached_property
    def _terms_by_alias(self) -> dict[str, str]:
        found = {alias.text: term for term, name in self.names.items() for alias in name.aliases}
        return found | {term: term for term in self.terms}

    def term_for(self, word: str) -> str:
        """The term of which a word is an alias, or else the word."""
        return self._terms_by_alias.get(word, word)

    def with_names(self, names: Names) -> Self:
        named = replace(self, names=names)
        synonyms = (Pair(concept, named.term_for(word)) for concept, word in self.synonyms)
        return replace(named, synonyms=list(dict.fromkeys(synonyms)))

    @abstractmethod
    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        """What scores it, given the study's probes. The finding rests on the first that runs."""

    @abstractmethod
    def evaluation(self, task: ProbeTask, artifacts: Artifacts) -> Message:
        """The request that scores models on it, still without the `models`.

        `task` has the study's probes, and the word whose vector stands for each term.
        """

    @abstractmethod
    def selection(self, task: ProbeTask, artifacts: Artifacts) -> Message:
        """The request that asks what `evaluation` would score, still without the `vocabulary`."""

    @property
    def leading_probes(self) -> list[str]:
        """The probes that the command `probe` runs by default, or none for the protocol's."""
        return list(self.own_probes[:1])

    def suits(self, probe: DescribePluginResponse) -> bool:
        return self.kind in (probe.scores or [LoadedDataset.kind])

    def is_asked_by(self, probe: DescribePluginResponse) -> bool:
        """Whether a probe answers `knows` for it, and the other questions if it has their arms."""
        if not self.has_traits:
            return "chance" in probe.offers
        return "lift" in probe.offers and bool(self.shuffled_terms())

    def as_task(self) -> ProbeTask:
        """Its part of a request for the probes."""
        return ProbeTask(pairs=[text_pb2.Pair(concept=c, trait=t) for c, t in sorted(self.pairs)])

    def concept_words(self, concept: str) -> list[str]:
        """The terms in `pairs` that stand for one of the probes' concepts, which may be an axis."""
        return [concept]

    def trait_words(self, trait: str) -> list[str]:
        """The terms in `pairs` that stand for one of the probes' traits, which may be a set."""
        return [trait]

    def ratings_of(self, concept: str) -> dict[str, float]:
        """A concept's ratings by trait, if the dataset grades them."""
        return {}

    @property
    def poles(self) -> tuple[str, str] | None:
        """What a word leans towards if its lean is above 0, and if it is below."""
        return None

    def shuffled_terms(self) -> tuple[list[str], list[str]] | None:
        """Its concepts and its traits, sorted, if chance is to shuffle the traits among them.

        Only such a dataset gets all three questions. The traits include their synonyms.
        """
        return None

    def check_words(self, name: str, words: Mapping[str, str]) -> list[str]:
        """Notices about the words whose vectors stand for its terms. It may refuse them."""
        return []
