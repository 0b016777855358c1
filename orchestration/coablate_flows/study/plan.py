"""A study once its inputs are read and its plug-ins known: all that the stages need of it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from coablate.data.arms import WITH, WITHOUT
from coablate.errors import InputError, require
from coablate.v1.filter_pb2 import Rule
from coablate.v1.text_pb2 import Split, View
from coablate.v1.trainer_pb2 import Embedding
from coablate_flows.design.experiment import LIFTS, SCORES, Design, Group, Treatment
from coablate_flows.families.base import ModelFamily
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.base import Intervention, Setup
from coablate_flows.interventions.edit import Edit
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.study.dataset_plan import DatasetPlan, plan_dataset
from coablate_flows.study.design import design_of, interventions_of
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Plugins, options_of
from coablate_flows.study.protocols import ROUTES
from coablate_flows.study.published_scores import PublishedScores

_NOTHING_TO_SCORE = (
    "Nothing would be scored for the dataset {!r}. The three questions need concepts with traits, "
    "and a probe that can be set against shuffled traits. Add `without` to `arms`, or delete the "
    "key `probes`."
)


class SecondOrder(NamedTuple):
    """The further words that a concept must not meet."""

    # Numbers of associates, or `listed`.
    orders: list[int | str]
    listed: dict[str, list[str]]


@dataclass(frozen=True)
class CorpusPlan:
    """A corpus, and how it is prepared. A plan that is narrowed still prepares it the same way."""

    name: str
    source: Source
    tag_all: bool
    # By seed, and of the whole corpus. The stage `draw_documents` has those that the arms use.
    splits: dict[int, Split]
    datasets: list[DatasetPlan]
    # All the study's, since what is searched for decides which terms are trained as one word.
    treatments: Sequence[Treatment]
    edits: dict[str, Edit]
    # The study's parser, and whether any rule needs it.
    parser: str
    needs_trees: bool
    second_order: SecondOrder
    # Whether any removal fills the places that it empties.
    replaces: bool

    @property
    def language(self) -> str:
        return self.source.corpus.language

    @property
    def first_split(self) -> Split:
        return next(iter(self.splits.values()))

    @property
    def parser_to_load(self) -> str | None:
        return self.source.parser(self.parser if self.needs_trees else None)

    def size(self, words_read: int) -> int:
        return self.source.corpus.size(words_read)

    def compared_by(self, dataset: str) -> list[str]:
        """The names of the rules and edits that are run for a dataset."""
        groups = (t.group for t in self.treatments if t.measured_by == SCORES)
        return list(dict.fromkeys(g.intervention for g in groups if g.dataset == dataset))


@dataclass(frozen=True)
class Plan:
    # For the outputs, which record it.
    study: Study
    plugins: Plugins
    published: PublishedScores
    datasets: dict[str, DatasetPlan]
    corpora: dict[str, CorpusPlan]
    design: Design
    interventions: Mapping[Group, Intervention]
    setup: Setup
    family: ModelFamily
    # The most answers whose p-values are corrected together.
    question_family: int
    # Of settings that the engine does not read.
    training_notices: list[str]
    # By rule, a notice that the pairs which it spares still meet in training.
    short_rules: dict[str, str]
    # Those that several corpora are asked about. A corpus that cannot score one goes without it.
    shared_datasets: frozenset[str]

    @property
    def least_count(self) -> int:
        """How often a word must be trained on to be scored."""
        return self.family.least_count(self.setup.min_count)

    @property
    def edited_arms(self) -> int:
        """The most models that one seed has beside the corpus's own, in a plan of one corpus."""
        models = set()
        for condition in self.design.conditions:
            treatment = condition.treatment
            if condition.arm == WITH and not treatment.has_own_with:
                continue
            # Among datasets without pairs, any edit's text is the same for all.
            has_pairs = bool(self.datasets[treatment.dataset].loaded.pairs)
            owner = treatment.dataset if treatment.target is not None and has_pairs else None
            models.add((owner, treatment.group.intervention, condition.label))
        return len(models)

    @property
    def most_models(self) -> int:
        """An arm that loses nothing is not trained, so there may be fewer."""
        return len(self.design.seeds) * (1 + self.edited_arms)

    def text_subject(self, treatment: Treatment) -> tuple[str, ...]:
        """What the steps that make its texts are called. All paradigms share those steps."""
        if self.datasets[treatment.dataset].loaded.has_traits:
            return treatment.subject
        return (treatment.corpus, treatment.group.intervention, *treatment.labels)

    def embedding(self, words: int) -> Embedding:
        """How the models of a corpus of so many words are trained."""
        engine = self.plugins.engine_for(words)
        return Embedding(plugin=engine.plugin, min_count=self.setup.min_count)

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

    def only(self, is_wanted: Callable[[Treatment], bool]) -> Self:
        return replace(self, design=self.design.only(is_wanted))

    def with_seeds(self, seeds: Sequence[int]) -> Self:
        return replace(self, design=replace(self.design, seeds=seeds))

    def of_corpus(self, name: str) -> Self:
        """The part that runs on one corpus."""
        return replace(
            self.only(lambda treatment: treatment.corpus == name),
            study=self.study.of_corpus(name),
            datasets={dataset.name: dataset for dataset in self.corpora[name].datasets},
            corpora={name: self.corpora[name]},
        )


def resolve(study: Study, inputs: Inputs, plugins: Plugins) -> Plan:
    require(
        not study.checkpoints or "checkpoints" in plugins.engine.offers,
        f"The engine {study.embedding.engine} gives no learning curves. Delete `checkpoints`, "
        "which is for language models.",
    )
    require(
        not study.start or "start" in plugins.engine.offers,
        f"The engine {study.embedding.engine} cannot continue from a model. Delete `start`.",
    )
    interventions = interventions_of(study)
    whole = design_of(study, interventions)
    datasets = _plan_datasets(study, inputs, plugins, whole)
    design = whole.only(lambda t: t.measured_by != LIFTS or bool(datasets[t.dataset].questions))
    if study.has_ladder:
        for dataset in datasets.values():
            _check_routes_fit(study.routes, dataset)
    further_steps = len(design.measured_by(LIFTS)) - len(design.questions)
    rules = plugins.rules | {ANY_TRAIT: plugins.blind_rule}
    setup = Setup(
        {name: Rule(plugin=rule.plugin) for name, rule in rules.items()},
        {name for name, rule in rules.items() if "trees" in rule.needs},
        view_message(study.view),
        int(options_of(plugins.engine).get("min_count", study.embedding.min_count)),
    )
    splits = {seed: Split(seed=n, reserve=study.reserve) for seed, n in study.split_seeds.items()}
    second_order = SecondOrder([], {})
    if WITHOUT in study.arms:
        second_order = SecondOrder(study.second_order, study.second_order_words)
    corpora = {}
    for name, source in inputs.sources.items():
        treatments = [treatment for treatment in design.treatments if treatment.corpus == name]
        corpora[name] = CorpusPlan(
            name,
            source,
            tag_all=study.tagging == "all",
            splits=splits,
            datasets=[datasets[key] for key in study.datasets_in(source.corpus.language)],
            treatments=treatments,
            edits=study.edits_on(name),
            parser=study.parser,
            needs_trees=any(t.rule in setup.need_trees for t in treatments),
            second_order=second_order,
            replaces=study.replacement != ["none"],
        )
    unread = [
        f"the engine {study.embedding.engine} does not read `{key}`"
        for key in plugins.unread_settings(study.embedding)
    ]
    asked = Counter(dataset.name for corpus in corpora.values() for dataset in corpus.datasets)
    return Plan(
        study,
        plugins,
        inputs.published,
        datasets,
        corpora,
        design,
        interventions,
        setup,
        study.family,
        question_family=max(len(design.questions), further_steps),
        training_notices=unread,
        short_rules=_short_rules(plugins, study.rules_in_use),
        shared_datasets=frozenset(name for name, count in asked.items() if count > 1),
    )


def _plan_datasets(
    study: Study, inputs: Inputs, plugins: Plugins, design: Design
) -> dict[str, DatasetPlan]:
    """Refuses a dataset that nothing would score."""
    probes = list(plugins.probes.values())
    compared = {treatment.dataset for treatment in design.measured_by(SCORES)}
    only_blind = study.model_copy(update={"arms": study.grid.blind_arms, "edits": {}})
    datasets = {}
    for name, loaded in inputs.datasets.items():
        method = study if name in compared else only_blind
        datasets[name] = plan_dataset(name, study.datasets[name].language, loaded, method, probes)
        for measure in datasets[name].measures:
            plugins.check_fit(measure.about)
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
    return datasets


def _check_routes_fit(routes: Sequence[str], dataset: DatasetPlan) -> None:
    """Refuse a ladder for a dataset that cannot say what survives it."""
    if not dataset.loaded.shuffled_terms():
        why = "it has no concepts whose traits could be shuffled"
    elif dataset.is_of_single_words:
        why = "each of its words is judged alone, so it has no lift of which to take a share"
    elif not dataset.questions:
        why = "none of the study's probes answers the three questions for it"
    else:
        return
    route = next(name for name in routes if name not in ROUTES)
    raise InputError(
        f"The route {route} has no meaning for the dataset {dataset.name!r}: {why}. Delete "
        "`routes`, or give that dataset a study of its own."
    )


def _short_rules(plugins: Plugins, compared: Sequence[str]) -> dict[str, str]:
    window = int(options_of(plugins.engine).get("window", 0))
    return {
        name: f"this rule removes only pairs within a distance of {rule.reach}, but "
        f"`embedding.window` is {window}, so pairs that are further apart still meet in training. "
        f"Widen the rule to {window}, or lower `embedding.window` to {rule.reach}"
        for name, rule in plugins.rules.items()
        if name in compared and 0 < rule.reach < window
    }


def view_message(view: str) -> View.ValueType:
    return View.Value(f"VIEW_{view.upper()}")
