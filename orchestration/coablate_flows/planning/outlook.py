"""What a run would find for each dataset: its words' frequencies, its items and its removals."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from statistics import NormalDist
from typing import NamedTuple

import pyarrow.compute as pc

from coablate.data import reasons, tables
from coablate.data.arms import BLIND_PLACEBO, PLACEBO
from coablate.v1.evaluator_pb2 import SelectedItems
from coablate.v1.text_pb2 import PairSet, Term
from coablate_flows.design.experiment import SCORES, Treatment
from coablate_flows.design.texts import MAX_SHORTFALL, MadeArms, imbalance, measured_imbalance
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.encode import frequent_words
from coablate_flows.pipeline.stages.items import select_items
from coablate_flows.pipeline.stages.targets import Target, TargetKey
from coablate_flows.pipeline.stages.terms import analyze, analyze_dataset, notify_of_datasets
from coablate_flows.planning.census import Census, Meetings, spelling
from coablate_flows.planning.excerpt import Excerpt
from coablate_flows.planning.progress import Progress
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.study.dataset_plan import DatasetPlan
from coablate_flows.study.plan import Plan
from coablate_flows.study.protocols import BLIND_RULE, QUESTION_ARMS


class Loss(NamedTuple):
    """The sentences of the training text in which a concept meets a trait."""

    sentences: int
    is_exact: bool
    # Whether there are as many without a meeting to replace them, and for the placebo to take.
    reserve_suffices: bool
    placebo_suffices: bool
    # The share of them for which the placebo finds another sentence with the concept.
    placebo_match: float


class StepOutlook(NamedTuple):
    """One step of a ladder. `loss` is of its route and all before it."""

    corpus: str
    dataset: str
    route: str
    loss: Loss
    # The count knows no rule, so it is only the most that a narrower one can remove.
    is_upper_bound: bool
    has_placebo: bool
    imbalance: float

    @property
    def obstacle(self) -> str:
        """Why it would get no share, if the text is the cause."""
        if not self.loss.reserve_suffices:
            return reasons.RESERVE_RUNS_OUT
        if not self.has_placebo:
            return ""
        if not self.loss.placebo_suffices:
            return reasons.NO_PLACEBO
        is_poor = max(1 - self.loss.placebo_match, self.imbalance) > MAX_SHORTFALL
        return reasons.POOR_PLACEBO if is_poor else ""


@dataclass(frozen=True)
class Outlook:
    corpus: str
    dataset: str
    # Of the corpus, how much the estimates rest on.
    share_read: float
    min_count: int
    # By term, its word's occurrences in the training text.
    frequencies: dict[str, int]
    frequencies_are_exact: bool
    traits: list[str]
    # The leading measure comes first.
    selections: list[SelectedItems]
    # Of the training text.
    sentences: int
    # None without blind arms.
    blind: Loss | None
    own_trait: Loss
    has_rules: bool
    arms: set[str]
    # Whether each word is judged alone, so that a few are as good as many.
    by_word: bool = False
    # False if every rule leaves its sentences' places empty.
    rules_replace: bool = True
    has_edits: bool = False
    # The terms that are too rare, but that an edit inserts.
    inserted: Sequence[str] = ()
    # Empty if the study has only the plain blind removal.
    ladder: Sequence[StepOutlook] = ()

    @property
    def leading(self) -> SelectedItems:
        """The selection of the measure that the finding will rest on."""
        return next((items for items in self.selections if items.n_items), self.selections[0])

    @property
    def shortage(self) -> str:
        """`reserve` or `placebo`, if it has too few sentences for an arm that must be made."""
        if self.has_rules:
            return self.lacking(self.own_trait, PLACEBO)
        # Beside an edit, or with the default arms, a study goes on without its blind arms.
        if not self.blind or self.has_edits or self.arms == set(QUESTION_ARMS):
            return ""
        return self.lacking(self.blind, BLIND_PLACEBO)

    def lacking(self, loss: Loss, placebo: str) -> str:
        if not loss.reserve_suffices:
            return "reserve"
        return "placebo" if placebo in self.arms and not loss.placebo_suffices else ""

    @property
    def can_succeed(self) -> bool:
        return bool(self.leading.n_items) and not self.shortage


class _Scale(NamedTuple):
    """Turns an excerpt's counts into those of the whole corpus's main part."""

    share: float
    reserve: float
    splits: int
    min_count: int
    # The share of the corpus that a seed draws.
    drawn: float = 1

    def __call__(self, count: float) -> float:
        return count / self.share * self.drawn * (1 - self.reserve)

    def in_reserve(self, count: float) -> float:
        return self(count) * self.reserve / (1 - self.reserve)

    def gets_vector(self, count: int) -> bool:
        """Whether it is likelier than not that every split leaves the word `min_count` times."""
        deviation = math.sqrt(self(count) * (1 - self.drawn * (1 - self.reserve)))
        margin = NormalDist().inv_cdf(0.5 ** (1 / self.splits)) * deviation
        return self(count) - margin >= self.min_count - 0.5


def _estimated_loss(meetings: Meetings, sentences: int, scale: _Scale, dose: float = 1) -> Loss:
    removed = scale(meetings.sentences.total())
    others = scale(sentences) - removed
    # The placebo spares enough of a concept's sentences for it to keep its vector.
    spare = {concept: max(scale(n) - scale.min_count, 0) for concept, n in meetings.others.items()}
    unmatched = 0.0
    for concepts, count in sorted(meetings.sentences.items(), key=lambda entry: len(entry[0])):
        wanted = scale(count)
        for concept in sorted(concepts & spare.keys()):
            taken = min(wanted, spare[concept])
            wanted, spare[concept] = wanted - taken, spare[concept] - taken
        unmatched += wanted
    in_reserve = scale.in_reserve(sentences - meetings.sentences.total())
    match = 1 - unmatched / removed if removed else 1
    return Loss(
        round(removed), False, in_reserve >= dose * removed, others >= dose * removed, match
    )


def _estimated_concepts(meetings: Meetings, scale: _Scale) -> Iterator[tuple[float, float, float]]:
    """Each concept's sentences, those that the removal takes, and those that its placebo can."""
    met: Counter[str] = Counter()
    for concepts, count in meetings.sentences.items():
        met.update(dict.fromkeys(concepts, count))
    for concept in sorted({*met, *meetings.others}):
        removed, others = scale(met[concept]), scale(meetings.others[concept])
        yield removed + others, removed, min(removed, max(others - scale.min_count, 0))


def _reserve_fills_placebo(meetings: Meetings, sentences: int, scale: _Scale) -> bool:
    """A further step's placebo loses a sentence for each concept of a removed one, if it can."""
    taken = sum(by_placebo for *_, by_placebo in _estimated_concepts(meetings, scale))
    return scale.in_reserve(sentences - meetings.sentences.total()) >= taken


def _meetings_of(step: Treatment, targets: Mapping[TargetKey, Target]) -> Meetings:
    """Counts the sentences of a step's route, and of all before it."""
    searched = (targets[part.dataset, part.target or ""] for part in (*step.holds, step))
    with_words = (target for target in searched if target.partners or not target.extends)
    pairs = [pair for target in with_words for pair in target.pairs.pairs]
    return Meetings(PairSet(pairs=pairs, crossed=True))


def _stored_frequencies(runner: Runner, digest: str, words: Mapping[str, str]) -> dict[str, int]:
    table = runner.artifacts.read_table(digest, tables.VOCABULARY)
    counts = dict(tables.to_rows(table.filter(pc.field("word").isin(list(words.values())))))
    return {term: counts.get(word, 0) for term, word in words.items()}


class Lookahead:
    """Counts an excerpt of a plan's one corpus. Figures in the store take the estimates' place."""

    def __init__(
        self,
        runner: Runner,
        plan: Plan,
        targets: Mapping[TargetKey, Target],
        excerpt: Excerpt,
        progress: Progress,
    ) -> None:
        [corpus] = plan.corpora.values()
        self._runner, self._plan, self._corpus, self._progress = runner, plan, corpus.name, progress
        # An edit's sentences are not those in which the terms meet.
        self._compared = plan.design.measured_by(SCORES)
        self._by_rule = [t for t in self._compared if t.group.intervention not in corpus.edits]
        self._replaces = {t.variant.replacement for t in self._by_rule} != {"none"}
        self._added = {name: edit.words(corpus.source) for name, edit in corpus.edits.items()}
        self._own_trait: dict[str, Meetings] = {}
        terms: list[Term] = []
        for dataset in corpus.datasets:
            loaded, language = dataset.loaded, dataset.language
            pairs = analyze(runner, loaded.pairs + loaded.synonyms, language, loaded)
            self._own_trait[dataset.name] = Meetings(pairs)
            for pair in analyze(runner, loaded.pairs + loaded.asked, language, loaded).pairs:
                terms += pair.concept, pair.trait
        self._blind = {
            name: Meetings(target.pairs)
            for (name, purpose), target in targets.items()
            if purpose == ANY_TRAIT
        }
        self._steps = {
            step: _meetings_of(step, targets)
            for step in plan.design.treatments
            # The count knows no rule, so any other step has the direct meetings.
            if any(part.target != ANY_TRAIT for part in (*step.holds, step))
            and step.is_further_step
        }
        meetings = [*self._own_trait.values(), *self._blind.values(), *self._steps.values()]
        self._census = Census(terms, meetings, plan.setup.view)
        self._census.read(excerpt.sentences())
        splits = len({split.seed for split in corpus.splits.values()})
        min_count, words = plan.setup.min_count, max(round(excerpt.words / excerpt.share), 1)
        drawn = corpus.size(words) / words
        self._scale = _Scale(excerpt.share, corpus.first_split.reserve, splits, min_count, drawn)
        self._frequent = (
            frequent_words(runner.artifacts, progress.encoded.values(), min_count)
            if progress.encoded
            else {word for word, n in self._census.words.items() if self._scale.gets_vector(n)}
        )

    def outlook(self, dataset: DatasetPlan, nouns: str) -> Outlook:
        runner, plan, name = self._runner, self._plan, dataset.name
        notify_of_datasets(runner, [dataset])
        words, encoded = (
            analyze_dataset(runner, dataset, plan.setup.view).words,
            self._progress.encoded,
        )
        frequencies = (
            _stored_frequencies(runner, encoded[1].vocabulary, words)
            if encoded
            else {term: round(self._scale(self._census.count(term, words[term]))) for term in words}
        )
        selections, inserted = self._selections(dataset, words, nouns)
        # An axis is as frequent as its rarest word.
        for concept in {c for items in selections for c in (*items.concepts, *items.left_out)}:
            frequencies[concept] = min(
                frequencies[w] for w in dataset.loaded.concept_words(concept)
            )
        shuffled = dataset.loaded.shuffled_terms() or ([], [t for _, t in dataset.loaded.pairs])
        return Outlook(
            self._corpus,
            name,
            self._scale.share,
            self._scale.min_count,
            frequencies,
            bool(encoded),
            sorted(frequencies.keys() & shuffled[1]),
            selections,
            *self._sentences(name),
            has_rules=any(treatment.dataset == name for treatment in self._by_rule),
            arms={arm for treatment, arm in plan.design.conditions if treatment.dataset == name},
            by_word=dataset.is_of_single_words,
            rules_replace=self._replaces,
            has_edits=any(t.dataset == name and t not in self._by_rule for t in self._compared),
            inserted=inserted,
            ladder=self.ladder(name),
        )

    def ladder(self, dataset: str) -> list[StepOutlook]:
        if not self._plan.study.has_ladder:
            return []
        steps = (t for t in self._plan.design.treatments if t.dataset == dataset and t.route)
        return list(map(self._step, steps))

    def _step(self, step: Treatment) -> StepOutlook:
        meetings = self._steps.get(step) or self._blind[step.dataset]
        sentences = self._census.sentences
        loss = _estimated_loss(meetings, sentences, self._scale)
        if step.is_further_step and not _reserve_fills_placebo(meetings, sentences, self._scale):
            loss = loss._replace(placebo_suffices=False)
        has_placebo, least = BLIND_PLACEBO in step.arms, self._plan.least_count
        gap = imbalance(_estimated_concepts(meetings, self._scale), least)
        if made := self._progress.found.get("ablate", {}).get(step.subject):
            match = 1 - MadeArms(step.arms, {1: made}).shortfall
            is_made = ("overlay" in made.files, "placebo" in made.files)
            loss = Loss(made.counts["removed"], True, *is_made, match)
            gap = measured_imbalance(self._runner.artifacts, made, least)
        parts = [*step.holds, step]
        whole = {part.target for part in parts if part.rule in (ANY_TRAIT, BLIND_RULE)}
        is_bound = not loss.is_exact and any(part.target not in whole for part in parts)
        limits = is_bound, has_placebo, gap if step.is_further_step else 0
        return StepOutlook(step.corpus, step.dataset, step.route, loss, *limits)

    def _selections(
        self, dataset: DatasetPlan, words: Mapping[str, str], nouns: str
    ) -> tuple[list[SelectedItems], list[str]]:
        """What is scored, and the terms that have a vector only under an edit that inserts them."""
        vocabulary = self._vocabulary(dataset.name, words)
        rules = self._plan.corpora[self._corpus].compared_by(dataset.name)
        added = [self._added.get(rule, set()) for rule in rules]
        inserted = [
            term
            for term, word in words.items()
            if word not in vocabulary
            and any(brought.issuperset(spelling(term).split("_")) for brought in added)
        ]
        select = partial(select_items, self._runner, dataset, words, nouns)
        selections = select(vocabulary)
        # A dataset of invented words alone has no other finding than the edit's.
        if inserted and not any(items.n_items for items in selections):
            selections = select(vocabulary | {words[term] for term in inserted})
        return selections, inserted

    def _vocabulary(self, name: str, words: Mapping[str, str]) -> set[str]:
        """The words that will have a vector even in the arm that loses the most."""
        vocabulary, meetings = set(self._frequent), self._blind.get(name) or self._own_trait[name]
        for step, of_step in self._steps.items():
            if step.dataset == name and of_step.sentences.total() > meetings.sentences.total():
                meetings = of_step
        is_edited = name in self._blind or bool(self._by_rule)
        for term, word in words.items():
            lost = meetings.words[self._census.key(term, word)] if is_edited else 0
            stays = self._scale.gets_vector(self._census.count(term, word) - lost)
            if not stays and (lost or not self._progress.encoded):
                vocabulary.discard(word)
            elif not self._progress.encoded:
                vocabulary.add(word)
        return vocabulary

    def _sentences(self, name: str) -> tuple[int, Loss | None, Loss]:
        """The training text's sentences, and its losses to the blind arm and to a rule."""
        counted, scale = self._census.sentences, self._scale
        dose = max((treatment.variant.dose for treatment in self._by_rule), default=1)
        own_trait = _estimated_loss(self._own_trait[name], counted, scale, dose)
        if not self._replaces:
            own_trait = own_trait._replace(reserve_suffices=True)
        # A strict rule removes fewer than were counted, so a run may have found enough.
        if self._compared and make_arms in self._progress.finished:
            own_trait = own_trait._replace(reserve_suffices=True, placebo_suffices=True)
        if name not in self._blind:
            return round(scale(counted)), None, own_trait
        blind = _estimated_loss(self._blind[name], counted, scale)
        if not (
            made := self._progress.found.get("ablate", {}).get((self._corpus, name, ANY_TRAIT))
        ):
            return round(scale(counted)), blind, own_trait
        removed = made.counts["removed"]
        blind = blind._replace(sentences=removed, is_exact=True)
        if removed and "placebo" in made.files:
            blind = Loss(removed, True, True, True, made.counts["placebo_shared_concept"] / removed)
        table = self._runner.artifacts.read_table(made.files["removed"], tables.MATCHES, "pairs")
        is_own = self._own_trait[name].has
        holding = sum(any(starmap(is_own, pairs)) for pairs in table["pairs"].to_pylist())
        return made.counts["sentences"], blind, own_trait._replace(sentences=holding, is_exact=True)
