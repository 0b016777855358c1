"""The keys of an ablation study's file, with their types and defaults."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from coablate.data.arms import ARMS, BLIND, BLIND_PLACEBO, INSERTED, PLACEBO, WITH, WITHOUT
from coablate.data.text import normalize
from coablate.data.triples import ABOUT_PAPER_SYSTEMS, PAPER_SYSTEMS
from coablate.v1.evaluator_pb2 import Probe
from coablate.v1.trainer_pb2 import Engine
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.datasets.section import Dataset, by_paradigm, kind_of
from coablate_flows.inputs.edits.base import KINDS, Edit, Selection
from coablate_flows.inputs.edits.section import AnyEdit
from coablate_flows.inputs.fields import (
    ANY_CASE,
    DISTINCT,
    ONE_OR_MORE,
    SOME,
    InputPath,
    Rules,
    Section,
    any_case,
    one_of,
    plugin_name,
)
from coablate_flows.study import protocols

# As a value of `second_order`: the user's own words, in place of a number of associates.
LISTED = "listed"
# As a key of `second_order_words`.
EVERY_TRAIT = "*"
# In place of a rule's name: the removal behind the blind arms.
ANY_TRAIT = "any trait"
_MAX_ASSOCIATES = 1000

# A study that names one of these asks for a removal by a rule or an edit.
_REMOVAL_KEYS = (
    *("rules", "edits", "dose", "replacement"),
    *("second_order", "second_order_words", "published"),
)

# By section, the keys to which `Method._add_defaults` may give another default.
DEPENDENT_DEFAULTS = {
    "Study": [
        *protocols.PAPER,
        *("embedding", "parser", "replacement", "rules", "second_order", "tagging"),
    ],
    "Embedding": ["engine"],
}


def _second_order(value: Any) -> int | str:
    text = str(value).strip().lower()
    if text != LISTED and not (text.isdecimal() and int(text) <= _MAX_ASSOCIATES):
        raise ValueError(f"should be a number of words from 0 to {_MAX_ASSOCIATES}, or {LISTED}")
    return text if text == LISTED else int(text)


def _by_trait(value: Any) -> Any:
    return value if isinstance(value, dict) else {EVERY_TRAIT: value}


def _term(text: str) -> str:
    if text != EVERY_TRAIT and not any(map(str.isalnum, text)):
        raise ValueError("should be a word")
    return normalize(text.lower().replace("_", " "))


def _one_word(text: str) -> str:
    # A term of several tokens is joined in every arm, which would change the `with` arm too.
    if not text.isalpha():
        raise ValueError("should be one word, of letters")
    return text


def _paper_system(name: str) -> str:
    if name not in PAPER_SYSTEMS:
        raise ValueError(f"should be {ABOUT_PAPER_SYSTEMS}")
    return name


def _all_arms_needed(arms: list[str]) -> list[str]:
    for arm, needed in {PLACEBO: WITHOUT, BLIND_PLACEBO: BLIND}.items():
        if arm in arms and needed not in arms:
            raise ValueError(f"should have both {WITH} and {needed} beside {arm}")
    if WITH not in arms:
        raise ValueError(f"should have {WITH}, the arm that every other is compared with")
    return [arm for arm in (*ARMS, INSERTED) if arm in arms]


Count = Annotated[int, Field(gt=0, lt=2**31)]
Share = Annotated[float, Field(ge=0, lt=1)]
ProbeName = Annotated[str, ANY_CASE, plugin_name("probe", Probe.keys())]
Dose = Annotated[float, Field(gt=0, le=1)]
Replacement = Annotated[Literal["random", "concept", "length", "none"], ANY_CASE]
SecondOrder = Annotated[int | str, BeforeValidator(_second_order)]
Term = Annotated[str, AfterValidator(_term)]
Word = Annotated[Term, AfterValidator(_one_word)]
PaperSystem = Annotated[str, ANY_CASE, AfterValidator(_paper_system)]
Bound = Annotated[float, Field(gt=0, allow_inf_nan=False)]


def size_class(least_words: Iterable[int], words: int) -> int:
    """The highest of some sizes that a corpus reaches."""
    return max(least for least in least_words if least <= words)


class Embedding(Section):
    engine: Annotated[str, ANY_CASE, plugin_name("engine", Engine.keys())] = protocols.ENGINE
    architecture: Annotated[Literal["cbow", "skipgram"], ANY_CASE] = "cbow"
    # Where one of these is None, the protocol and the size of a corpus decide it.
    dimensions: Annotated[Count, Field(le=10_000)] | None = None
    window: Count = 10
    epochs: Count | None = None
    negatives: Annotated[Count, Field(le=1000)] = 5
    min_count: Count = 5
    sample: Share | None = None
    alpha: Annotated[Share, Field(gt=0)] | None = None
    min_alpha: Share = 0.0001
    threads: Annotated[Count, Field(le=256)] = 1


class Method(Section):
    """All of a study but its inputs."""

    protocol: Annotated[Literal["controlled", "paper"], ANY_CASE] = "controlled"

    rules: Rules = protocols.RULES
    window: Count = 10
    window_counts: Annotated[Literal["words", "tokens"], ANY_CASE] = "words"
    parser: Annotated[Literal["stanza", "spacy"], ANY_CASE] = "stanza"
    tagging: Annotated[Literal["candidates", "all"], ANY_CASE] = "candidates"
    synonyms: bool = True
    spellings: bool = True
    reserve: Annotated[Share, Field(gt=0)] = 0.2
    # Without it, each seed draws a split of its own.
    split_seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None

    dose: Annotated[list[Dose], ONE_OR_MORE, SOME, DISTINCT, AfterValidator(sorted)] = [1.0]
    replacement: Annotated[list[Replacement], ONE_OR_MORE, SOME, DISTINCT] = ["random"]
    second_order: Annotated[list[SecondOrder], ONE_OR_MORE, SOME, DISTINCT] = [0]
    second_order_words: Annotated[
        dict[Term, Annotated[list[Word], ONE_OR_MORE, SOME]], BeforeValidator(_by_trait)
    ] = {}

    view: Annotated[Literal["tokens", "raw", "lemmas"], ANY_CASE] = "tokens"
    arms: Annotated[
        list[Annotated[str, ANY_CASE, one_of(*ARMS, INSERTED)]],
        ONE_OR_MORE,
        AfterValidator(_all_arms_needed),
    ] = list(ARMS)
    seeds: Annotated[Count, Field(le=1000)] = 5
    embedding: Embedding = Embedding()
    keep_vectors: Annotated[Literal["probed", "all"], ANY_CASE] = "probed"

    probes: Annotated[list[ProbeName], ONE_OR_MORE, SOME, DISTINCT] = protocols.PROBES
    repeats: Annotated[Count, Field(le=100)] = 5
    # In place of the probes, for a dataset of triples.
    systems: Annotated[list[PaperSystem], ONE_OR_MORE, SOME, DISTINCT] = ["cosine", "v4-svm-g"]
    equivalence: dict[Annotated[str, ANY_CASE], Bound] = {}
    # By the name of a rule, a probe or the engine.
    options: dict[str, dict[str, JsonValue]] = {}

    @model_validator(mode="before")
    @classmethod
    def _add_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if any_case(given.get("protocol")) == "paper":
            given = protocols.PAPER | given
            if isinstance(embedding := given.get("embedding", {}), dict):
                given["embedding"] = {"engine": protocols.PAPER_ENGINE} | embedding
        if given.get("second_order_words"):
            given = {"second_order": [0, LISTED]} | given
        if any_case(given.get("view")) == "lemmas":
            given = {"tagging": "all"} | given
        return given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.view == "lemmas" and self.tagging != "all":
            raise ValueError("`view: lemmas` needs every sentence tagged. Delete `tagging`")
        if self.embedding.min_alpha > self.training_settings(0)["alpha"]:
            raise ValueError("the learning rate would rise. Lower `embedding.min_alpha`")
        if LISTED in self.second_order and not self.second_order_words:
            raise ValueError("`second_order` has `listed`. Add `second_order_words`")
        if LISTED not in self.second_order and self.second_order_words:
            raise ValueError("`second_order_words` is not used. Add `listed` to `second_order`")
        for probe in sorted(self.equivalence.keys() - set(self.measures)):
            raise ValueError(
                f"`equivalence` has a bound for {probe}, which is in neither `probes` nor `systems`"
            )
        return self

    @property
    def measures(self) -> list[str]:
        """All that the column `probe` may hold."""
        return [*self.probes_in_use, *self.systems]

    @property
    def probes_in_use(self) -> list[str]:
        return self.probes

    @property
    def default_trainings(self) -> dict[int, dict[str, Any]]:
        """By the least words of a corpus, the settings that `embedding` need not name."""
        if self.protocol == "controlled" and self.embedding.engine in protocols.WORD2VEC_ENGINES:
            return protocols.WORD2VEC_TRAINING
        return {0: protocols.PAPER_TRAINING}

    def training_settings(self, words: int) -> dict[str, Any]:
        """Every key of `embedding`, for a corpus of so many words."""
        defaults = self.default_trainings[size_class(self.default_trainings, words)]
        given = self.embedding.model_dump()
        return {key: defaults[key] if value is None else value for key, value in given.items()}

    def general_options(self, kind: str, words: int = 0) -> dict[str, Any]:
        """The study's keys that go to any plug-in of a kind that has an option of their name.

        An engine's depend on the words of the corpus.
        """
        rule = {"window": self.window, "count_words": self.window_counts == "words"}
        return {"rule": rule, "engine": self.training_settings(words)}.get(kind, {})

    @property
    def training_seeds(self) -> range:
        return range(1, self.seeds + 1)

    @property
    def split_seeds(self) -> dict[int, int]:
        """By training seed, the seed of its split, order, replacements and placebo."""
        named = self.split_seed
        return {seed: seed - 1 if named is None else named for seed in self.training_seeds}

    @property
    def compares_arms(self) -> bool:
        """Whether it has effects to estimate, beside the three questions."""
        return WITHOUT in self.arms

    @property
    def rule_arms(self) -> list[str]:
        """The arms of a removal under a rule."""
        return [arm for arm in self.arms if arm in (WITH, WITHOUT, PLACEBO)]

    @property
    def blind_arms(self) -> list[str]:
        """The arms that answer the three questions."""
        return [arm for arm in self.arms if arm in (WITH, BLIND, BLIND_PLACEBO)]


def _needs_rules(given: Any, info: ValidationInfo) -> bool:
    """Whether a dataset names rules, or is a folder of triples, which only a rule's arms score."""
    if isinstance(given, dict) and given.get("rules"):
        return True
    with suppress(ValidationError):
        path = Dataset.model_validate(given, context=info.context).path
        return bool(path and os.path.isdir(path))  # noqa: PTH112 (Path.is_dir fails on a long name)
    return False


class Study(Method):
    name: str = "study"
    corpora: Annotated[dict[str, Corpus], SOME]
    datasets: Annotated[dict[str, Dataset], SOME, AfterValidator(by_paradigm)]
    # By probe, the file of the first paper's scores.
    published: dict[Annotated[str, ANY_CASE, one_of(*protocols.PAPER["probes"])], InputPath] = {}
    edits: dict[Annotated[str, ANY_CASE], AnyEdit] = {}

    @model_validator(mode="before")
    @classmethod
    def _name_edits_like_rules(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict) or not isinstance(edits := given.get("edits"), dict):
            return given
        names = list(map(any_case, edits))
        if info.context is not None:
            info.context["edits"] = names
        return {"rules": names} | given if names else given

    @model_validator(mode="before")
    @classmethod
    def _add_defaults_of_inputs(cls, given: Any) -> Any:
        def entries(key: str) -> list[dict[str, Any]]:
            named = given.get(key) if isinstance(given, dict) else None
            listed = named.values() if isinstance(named, dict) else ()
            return [each for each in listed if isinstance(each, dict)]

        edits = (KINDS[key] for each in entries("edits") for key in each.keys() & KINDS)
        kinds: list[Any] = [*(kind_of(each).loaded for each in entries("datasets")), *edits]
        for key, default in (item for kind in kinds for item in kind.study_defaults.items()):
            own = given.get(key, default)
            is_section = isinstance(own, dict) and isinstance(default, dict)
            given = given | {key: default | own if is_section else own}
        return given

    @model_validator(mode="before")
    @classmethod
    def _ask_only_the_three_questions(cls, given: Any, info: ValidationInfo) -> Any:
        """Defined last, it sees the study before any other default is added."""
        if not isinstance(given, dict) or any_case(given.get("protocol")) == "paper":
            return given
        if "arms" in given or any(given.get(key) for key in _REMOVAL_KEYS):
            return given
        datasets = given.get("datasets")
        if isinstance(datasets, dict) and any(_needs_rules(d, info) for d in datasets.values()):
            return given
        return given | {"arms": protocols.QUESTION_ARMS}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The study that an output folder records. One without `spellings` matched none."""
        return cls.model_validate({"spellings": False, **record})

    @model_validator(mode="after")
    def _language_models_fit(self) -> Self:
        for name, dataset in self.datasets.items() if self.reads_sentences else ():
            if not dataset.kind.reads_sentences:
                raise ValueError(
                    f"the dataset {name!r} is for word vectors, and another is for a language "
                    "model. Give it `templates`, or a study of its own"
                )
            rules = dataset.rules or self.rules
            if not dataset.kind.has_own_traits and self.edits.keys().isdisjoint(rules):
                raise ValueError(
                    f"the dataset {name!r} has no edit to compare. Add one, such as "
                    "`edits: {passives: {pattern: passive}}`"
                )
        if self.reads_sentences and self.view != "raw":
            raise ValueError("a language model scores sentences as written. Delete `view`")
        return self

    @property
    def reads_sentences(self) -> bool:
        """Whether its models are language models, and not word vectors."""
        return any(each.kind.reads_sentences for each in self.datasets.values())

    @model_validator(mode="after")
    def _every_edit_can_be_made(self, info: ValidationInfo) -> Self:
        installed = (info.context or {}).get("installed")
        for name, edit in self.edits.items():
            if name in (*protocols.RULES, ANY_TRAIT) or (installed and name in installed("rule")):
                raise ValueError(f"the edit {name!r} has the name of a rule. Rename it")
            self._check_edit(name, edit)
        if INSERTED in self.arms and INSERTED not in self.edits_arms:
            raise ValueError(f"`arms` has {INSERTED}. Add an edit with `insert`, or delete the arm")
        return self

    def _check_edit(self, name: str, edit: Edit) -> None:
        if edit.corpus not in (None, *self.corpora):
            raise ValueError(
                f"the edit {name!r} names the corpus {edit.corpus!r}, but the study has "
                + ", ".join(self.corpora)
            )
        corpora = [each for each in self.corpora if name in self.edits_on(each)]
        if not corpora:
            raise ValueError(f"the edit {name!r} would not be run. Add it to `rules`, or delete it")
        if edit.fits_one_corpus and len(corpora) > 1:
            raise ValueError(
                f"the edit {name!r} can fit only one corpus. Give it the key `corpus`, with one of "
                + ", ".join(corpora)
            )
        if isinstance(edit, Selection) and WITHOUT not in self.arms:
            raise ValueError(f"the edit {name!r} removes text. Add {WITHOUT} to `arms`")
        if not edit.variants(self.dose, self.replacement):
            raise ValueError(
                f"the edit {name!r} cannot use `replacement: {self.replacement[0]}`. Add another"
            )

    @property
    def edits_arms(self) -> list[str]:
        """Those that its edits have whatever `arms` says."""
        return [arm for edit in self.edits.values() for arm in edit.own_arms]

    @property
    def compares_arms(self) -> bool:
        return super().compares_arms or bool(self.edits_arms)

    @model_validator(mode="after")
    def _every_input_is_used(self) -> Self:
        for probe in sorted(self.published.keys() - set(self.probes)):
            raise ValueError(f"`published` has scores for {probe}. Add that probe to `probes`")
        rules = {rule for each in self.datasets.values() for rule in each.rules or self.rules}
        rules -= self.edits.keys()
        for name in self.options.keys() - {*rules, *self.probes_in_use, self.embedding.engine}:
            raise ValueError(f"`options` has {name}, which the study does not use")
        mend = "Add one, or correct a `language`"
        for name, corpus in self.corpora.items():
            if not self.datasets_in(corpus.language):
                raise ValueError(
                    f"the corpus {name!r} has no dataset in its language, {corpus.language}. {mend}"
                )
        languages = {corpus.language for corpus in self.corpora.values()}
        for name, dataset in self.datasets.items():
            if dataset.language not in languages:
                raise ValueError(
                    f"the dataset {name!r} has no corpus in its language, {dataset.language}. "
                    + mend
                )
        return self

    @property
    def probes_in_use(self) -> list[str]:
        own = (probe for each in self.datasets.values() for probe in each.kind.own_probes)
        return list(dict.fromkeys([*own, *self.probes]))

    def datasets_in(self, language: str) -> list[str]:
        return [name for name, dataset in self.datasets.items() if dataset.language == language]

    def of_corpus(self, name: str) -> Self:
        """The part of the study that runs on one corpus."""
        corpus = self.corpora[name]
        datasets = {each: self.datasets[each] for each in self.datasets_in(corpus.language)}
        # The published scores need not have this corpus.
        part = {"corpora": {name: corpus}, "datasets": datasets, "published": {}}
        return self.model_copy(update=part)

    def rules_of(self, dataset: str) -> list[str]:
        """Those that are no edits."""
        own = self.datasets[dataset]
        named = (
            (own.rules or self.rules) if WITHOUT in self.arms and own.kind.has_own_traits else []
        )
        return [rule for rule in named if rule not in self.edits]

    def rules_and_edits(self, corpus: str, dataset: str) -> list[str]:
        """All that are run on a corpus for a dataset, in the order of `rules`."""
        edits = [name for name, edit in self.edits.items() if edit.corpus in (None, corpus)]
        wanted = {*edits, *self.rules_of(dataset)}
        return [name for name in self.datasets[dataset].rules or self.rules if name in wanted]

    def edits_on(self, corpus: str) -> dict[str, Edit]:
        datasets = self.datasets_in(self.corpora[corpus].language)
        named = {name for each in datasets for name in self.rules_and_edits(corpus, each)}
        return {name: edit for name, edit in self.edits.items() if name in named}

    @property
    def rules_in_use(self) -> list[str]:
        return list(dict.fromkeys(rule for name in self.datasets for rule in self.rules_of(name)))
