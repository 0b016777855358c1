"""A study, resolved once into what each stage has to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from google.protobuf.message import Message

from coablate.data.arms import BLIND, PLACEBO, PLACEBOS, WITHOUT
from coablate.errors import require
from coablate.nlp.languages import get_language
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.filter_pb2 import (
    AblateRequest,
    Rule,
    SurveyRequest,
)
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate.v1.text_pb2 import Split, View
from coablate.v1.trainer_pb2 import Embedding
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.kinds import LoadedDataset, Measure
from coablate_flows.inputs.edits.base import Edit, replacement_message
from coablate_flows.study import protocols
from coablate_flows.study.cells import (
    ANY_TRAIT,
    Cell,
    blind_cell,
    cells_of,
    contrasts_of,
)
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Method, Study
from coablate_flows.study.plugins import Plugins, options_of
from coablate_flows.study.published_scores import PublishedScores

# The seed of the paper's one split into folds.
PROBE_SEED = 33
_NOTHING_TO_SCORE = (
    "Nothing would be scored for the dataset {!r}. The three questions need concepts with traits, "
    "and a probe that can be set against shuffled traits. Add `without` to `arms`, or delete the "
    "key `probes`."
)


@dataclass(frozen=True)
class DatasetPlan:
    """A dataset, with what scores it."""

    name: str
    language: str
    loaded: LoadedDataset
    measures: list[Measure]
    # The probes and their settings, without the dataset's pairs and words.
    task: ProbeTask
    # As `task`, with only the probes that answer the three questions. None if it has none.
    questions: ProbeTask | None
    # The arms that those probes score.
    question_arms: list[str]
    # No rule's arms are scored.
    has_only_questions: bool
    notices: list[str]

    @property
    def needs_nouns(self) -> bool:
        return any("nouns" in measure.about.needs for measure in self.measures)

    @property
    def is_of_single_words(self) -> bool:
        """Whether each word is judged alone, and not as one of a sample of concepts."""
        return "by_word" in self.measures[0].about.offers


class SecondOrder(NamedTuple):
    """The further words that a concept must not meet."""

    # Numbers of associates, or `listed`.
    orders: list[int | str]
    listed: dict[str, list[str]]


@dataclass(frozen=True)
class CorpusPlan:
    """A corpus, and what to search it for."""

    name: str
    source: Source
    tag_all: bool
    view: View.ValueType
    # By seed.
    splits: dict[int, Split]
    datasets: list[DatasetPlan]
    # The datasets that have a rule which reads dependency trees, and the parser that makes those.
    parsed: list[str]
    parser: str
    second_order: SecondOrder
    edits: dict[str, Edit] = field(default_factory=dict)
    # By dataset, the names of the rules and edits that are run.
    rules: dict[str, list[str]] = field(default_factory=dict)
    # Whether a term of several words, or with aliases, is trained as one word.
    joins_terms: bool = True
    # Whether any removal fills the places that it empties.
    replaces: bool = True

    @property
    def language(self) -> str:
        return self.source.corpus.language

    @property
    def first_split(self) -> Split:
        return next(iter(self.splits.values()))

    @property
    def parser_to_load(self) -> str | None:
        return self.source.parser(self.parser if self.parsed else None)


class RemovalPlan(NamedTuple):
    # Without the split, and without the corpus and the pairs, which the scan gives. An edit's also
    # lacks its sentences.
    request: Message
    # What is searched for: a value of `second_order`, ANY_TRAIT, or None if it reads no scan.
    target: int | str | None
    arms: Sequence[str]
    # Under a rule: its survey's request, also without the corpus and the pairs.
    survey: SurveyRequest | None = None
    needs_trees: bool = False
    # Whether it removes what an edit selects, and so needs a new placebo under every seed.
    is_selection: bool = False

    @property
    def reads_dataset(self) -> bool:
        """If it does not, its arms' texts and models serve every dataset."""
        return self.target is not None


class TrainingPlan(NamedTuple):
    min_count: int
    seeds: Sequence[int]
    keep_all: bool
    notices: list[str]


class Comparison(NamedTuple):
    """Two arms of one removal, whose difference is estimated."""

    cell: Cell
    contrast: str
    arms: tuple[str, str]


@dataclass(frozen=True)
class Plan:
    # For the outputs, which record it. No stage reads it.
    study: Study
    plugins: Plugins
    published: PublishedScores
    datasets: dict[str, DatasetPlan]
    corpora: dict[str, CorpusPlan]
    # Under the study's rules, and for the three questions.
    removals: dict[Cell, RemovalPlan]
    blind_removals: dict[Cell, RemovalPlan]
    training: TrainingPlan
    comparisons: list[Comparison]
    # The number of datasets and corpora over which the answers' p-values are corrected.
    question_family: int
    equivalence: dict[str, float]
    view: View.ValueType
    # By rule, a notice that the pairs which it spares still meet in training.
    short_rules: dict[str, str]

    @property
    def reads_sentences(self) -> bool:
        return "sentences" in self.plugins.engine.offers

    def embedding(self, words: int) -> Embedding:
        """How the models of a corpus of so many words are trained."""
        engine = self.plugins.engine_for(words)
        return Embedding(plugin=engine.plugin, min_count=self.training.min_count)

    def training_settings(self, words: int) -> dict[str, Any]:
        """The keys of `embedding` for such a corpus, after the engine's own `options`."""
        settings, options = self.study.training_settings(words), self.engine_options(words)
        return {key: options.get(key, value) for key, value in settings.items()}

    def engine_options(self, words: int) -> dict[str, Any]:
        """A request holds every number as a float, and here the whole ones are whole again."""
        options = options_of(self.plugins.engine_for(words))
        return {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in sorted(options.items())
        }

    def of_corpus(self, name: str) -> Self:
        """The part that runs on one corpus."""
        return replace(
            self,
            study=self.study.of_corpus(name),
            datasets={each.name: each for each in self.corpora[name].datasets},
            corpora={name: self.corpora[name]},
            removals={cell: each for cell, each in self.removals.items() if cell.corpus == name},
            blind_removals={c: each for c, each in self.blind_removals.items() if c.corpus == name},
            comparisons=[each for each in self.comparisons if each.cell.corpus == name],
        )


def resolve(study: Study, inputs: Inputs, plugins: Plugins) -> Plan:
    has_rules, view = WITHOUT in study.arms, view_message(study.view)
    probes, compared = list(plugins.probes.values()), {cell.dataset for cell in cells_of(study)}
    only_blind = study.model_copy(update={"arms": study.blind_arms, "edits": {}})
    datasets = {
        name: plan_dataset(
            name,
            study.datasets[name].language,
            loaded,
            study if name in compared else only_blind,
            probes,
        )
        for name, loaded in inputs.datasets.items()
    }
    for measure in (measure for each in datasets.values() for measure in each.measures):
        plugins.check_fit(measure.about)
    splits = {seed: Split(seed=n, reserve=study.reserve) for seed, n in study.split_seeds.items()}
    for dataset in datasets.values():
        require(
            dataset.questions or not dataset.has_only_questions,
            _NOTHING_TO_SCORE.format(dataset.name),
        )
        why = ". ".join(dataset.notices) or "the study's are all for other kinds of dataset"
        require(
            dataset.measures,
            f"No probe can score the dataset {dataset.name!r}: {why}. Add another to `probes`.",
        )
    corpora = {}
    for name, source in inputs.sources.items():
        own, edits = study.datasets_in(source.corpus.language), study.edits_on(name)
        # An edit's placebo goes by the datasets' own pairs.
        orders = list(dict.fromkeys([*study.second_order, *[0] * bool(edits)]))
        corpora[name] = CorpusPlan(
            name,
            source,
            tag_all=study.tagging == "all",
            view=view,
            splits=splits,
            datasets=[datasets[each] for each in own],
            parsed=[each for each in own if plugins.need_trees(study.rules_of(each))],
            parser=study.parser,
            second_order=SecondOrder(orders, study.second_order_words)
            if has_rules
            else SecondOrder([], {}),
            edits=edits,
            rules={each: study.rules_and_edits(name, each) for each in own},
            joins_terms=not study.reads_sentences,
            replaces=study.replacement != ["none"],
        )
    min_count = options_of(plugins.engine).get("min_count", study.embedding.min_count)

    def plan_removal(cell: Cell, rule: About, arms: list[str], target: int | str) -> RemovalPlan:
        request = AblateRequest(
            dose=cell.dose,
            replacement=replacement_message(cell.replacement),
            placebo=any(arm in PLACEBOS for arm in arms),
            spare=int(min_count),
            # The blind arms are on by default, so they stop only a study that singles them out.
            if_possible=target == ANY_TRAIT
            and (
                study.arms == protocols.QUESTION_ARMS
                or not datasets[cell.dataset].has_only_questions
            ),
        )
        survey = SurveyRequest(rule=Rule(plugin=rule.plugin), view=view)
        return RemovalPlan(request, target, arms, survey, "trees" in rule.needs)

    removals = {
        cell: _plan_edit(cell, study, int(min_count))
        if cell.rule in study.edits
        else plan_removal(cell, plugins.rules[cell.rule], study.rule_arms, cell.second_order)
        for cell in cells_of(study)
    }
    blind_removals = {
        (cell := blind_cell(corpus.name, each.name, study)): plan_removal(
            cell, plugins.blind_rule, each.question_arms, ANY_TRAIT
        )
        for corpus in corpora.values()
        for each in corpus.datasets
        if each.questions
    }
    unread = [
        f"the engine {study.embedding.engine} does not read `{key}`"
        for key in plugins.unread_settings(study.embedding)
    ]
    return Plan(
        study,
        plugins,
        inputs.published,
        datasets,
        corpora,
        removals,
        blind_removals,
        TrainingPlan(int(min_count), study.training_seeds, study.keep_vectors == "all", unread),
        [
            Comparison(cell, *each)
            for cell in removals
            for each in contrasts_of(study, cell.rule).items()
        ],
        len(blind_removals),
        study.equivalence,
        view,
        _short_rules(plugins),
    )


def _plan_edit(cell: Cell, study: Study, min_count: int) -> RemovalPlan:
    edit = study.edits[cell.rule]
    request = edit.request(cell.dose, cell.replacement, PLACEBO in study.arms, min_count)
    if edit.own_arms:
        return RemovalPlan(request, None, edit.own_arms)
    return RemovalPlan(request, 0, study.rule_arms, is_selection=True)


def _short_rules(plugins: Plugins) -> dict[str, str]:
    window = int(options_of(plugins.engine).get("window", 0))
    return {
        name: f"this rule removes only pairs within a distance of {rule.reach}, but "
        f"`embedding.window` is {window}, so pairs that are further apart still meet in training. "
        f"Widen the rule to {window}, or lower `embedding.window` to {rule.reach}"
        for name, rule in plugins.rules.items()
        if 0 < rule.reach < window
    }


def plan_dataset(
    name: str, language: str, loaded: LoadedDataset, method: Method, probes: Sequence[About]
) -> DatasetPlan:
    suited = [probe for probe in probes if loaded.suits(probe)]
    probes = [probe for probe in suited if method.compares_arms or "lift" in probe.offers]
    has_nouns = get_language(language).wordnet_code is not None
    usable = [probe for probe in probes if has_nouns or "nouns" not in probe.needs]
    measures = loaded.measures(usable)
    notices = [
        f"{measure.name} is left out: its negatives need a WordNet, and none is set"
        for measure in loaded.measures(probes)
        if measure not in measures
    ]
    if method.probes != protocols.PROBES:
        notices += [
            f"{probe.plugin.name} is left out: it does not answer the three questions, and scores "
            "only the arms of a rule or an edit. Name one under `rules`"
            for probe in suited
            if probe not in probes
        ]
    with_lift = [probe for probe in usable if "lift" in probe.offers]
    questions, arms = None, method.blind_arms
    if with_lift and loaded.shuffled_terms():
        questions = _probe_task(with_lift, language, method)
    elif BLIND in arms and loaded.shuffled_terms():
        notices.append(
            "it gets no blind arms, since none of the study's probes answers the three questions"
        )
    task, notices = _probe_task(usable, language, method), [*loaded.notices, *notices]
    return DatasetPlan(
        name,
        language,
        loaded,
        measures,
        task,
        questions,
        arms if questions else [],
        not method.compares_arms,
        notices,
    )


def _probe_task(probes: Sequence[About], language: str, method: Method) -> ProbeTask:
    # The tables' rows follow this order, in which the built-in probes for pairs come first.
    for_pairs = {*protocols.PROBES, "binary"}
    ordered = sorted(probes, key=lambda probe: probe.plugin.name not in for_pairs)
    return ProbeTask(
        plugins=[probe.plugin for probe in ordered],
        seed=PROBE_SEED,
        # The published scores drop the class `orange`, but keep `naranja`.
        drop_self_paired_classes=method.protocol == "paper" and language == "en",
        repeats=method.repeats,
        language=language,
    )


def view_message(view: str) -> View.ValueType:
    return View.Value(f"VIEW_{view.upper()}")
