"""The keys of an ablation study's file: its method, and the inputs that it is applied to."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    JsonValue,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from coablate.data.arms import (
    WITHOUT,
)
from coablate.plugins.families import FamilyPlugin
from coablate_flows.families import family_of, registered_family
from coablate_flows.families.base import ModelFamily, NamedDataset
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.datasets.section import Dataset, by_paradigm, kind_of
from coablate_flows.inputs.fields import (
    ANY_CASE,
    SOME,
    InputPath,
    any_case,
    one_of,
)
from coablate_flows.inputs.language_models import located, name_of, source_of
from coablate_flows.interventions.edit import Edit
from coablate_flows.interventions.section import AnyEdit, edit_kinds
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.study import protocols
from coablate_flows.study.method import EDITS_ARMS, Method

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


def _needs_rules(given: Any, info: ValidationInfo) -> bool:
    """Whether a dataset names rules, or is a folder of triples, which only a rule's arms score."""
    if isinstance(given, dict) and given.get("rules"):
        return True
    with suppress(ValidationError):
        path = Dataset.model_validate(given, context=info.context).path
        return bool(path and os.path.isdir(path))  # noqa: PTH112 (Path.is_dir fails on a long name)
    return False


def _entries(section: Any) -> list[dict[str, Any]]:
    """The entries of a section that has yet to be checked."""
    if not isinstance(section, dict):
        return []
    return [entry for entry in section.values() if isinstance(entry, dict)]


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
        """The defaults of the datasets' model family, and of the edits."""
        if not isinstance(given, dict):
            return given
        embedding = given.get("embedding")
        engine = any_case(embedding.get("engine")) if isinstance(embedding, dict) else None
        defaults = [
            family_of(registered_family(kind_of(entry).loaded.family, engine)).study_defaults
            for entry in _entries(given.get("datasets"))
        ]
        for entry in _entries(given.get("edits")):
            defaults += [kind.study_defaults for key, kind in edit_kinds().items() if key in entry]
        for key, default in (item for section in defaults for item in section.items()):
            value = given.get(key, default)
            is_section = isinstance(value, dict) and isinstance(default, dict)
            given = given | {key: default | value if is_section else value}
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
    def _datasets_fit_their_family(self) -> Self:
        datasets = [NamedDataset(name, entry.kind) for name, entry in self.datasets.items()]
        for name in dict.fromkeys(dataset.kind.family for dataset in datasets):
            family_of(registered_family(name, self.embedding.engine)).check(datasets, self.view)
        return self

    @property
    def family_plugin(self) -> FamilyPlugin:
        first = next(iter(self.datasets.values()))
        return registered_family(first.kind.family, self.embedding.engine)

    @property
    def family(self) -> ModelFamily:
        return family_of(self.family_plugin)

    @model_validator(mode="after")
    def _locate_start(self, info: ValidationInfo) -> Self:
        of_engine = self.options.get(self.embedding.engine, {})
        if "start" in of_engine and self.family.can_continue:
            of_engine["start"] = located(of_engine["start"], info)
        return self

    @property
    def start(self) -> str | Path | None:
        """The pretrained model that every arm continues from. The engine's option names it."""
        named = self.options.get(self.embedding.engine, {}).get("start")
        return source_of(str(named)) if named and self.family.can_continue else None

    def plugin_options(self, name: str) -> dict[str, JsonValue]:
        """An engine gets the files of `start` with each job, and here only that model's name."""
        options = super().plugin_options(name)
        if name == self.embedding.engine and self.start:
            return options | {"start": name_of(self.start)}
        return options

    @model_validator(mode="after")
    def _every_edit_can_be_made(self, info: ValidationInfo) -> Self:
        installed = (info.context or {}).get("installed")
        for name, edit in self.edits.items():
            if name in (*protocols.RULES, ANY_TRAIT) or (installed and name in installed("rule")):
                raise ValueError(f"the edit {name!r} has the name of a rule. Rename it")
            self._check_edit(name, edit)
        for arm, kind in EDITS_ARMS.items():
            if arm in self.arms and arm not in self.edits_arms:
                raise ValueError(f"`arms` has {arm}. Add an edit {kind}, or delete the arm")
        return self

    def _check_edit(self, name: str, edit: Edit) -> None:
        if edit.corpus not in (None, *self.corpora):
            raise ValueError(
                f"the edit {name!r} names the corpus {edit.corpus!r}, but the study has "
                + ", ".join(self.corpora)
            )
        corpora = [corpus for corpus in self.corpora if name in self.edits_on(corpus)]
        if not corpora:
            raise ValueError(f"the edit {name!r} would not be run. Add it to `rules`, or delete it")
        if edit.fits_one_corpus and len(corpora) > 1:
            raise ValueError(
                f"the edit {name!r} can fit only one corpus. Give it the key `corpus`, with one of "
                + ", ".join(corpora)
            )
        try:
            edit.check_grid(self.grid)
        except ValueError as error:
            raise ValueError(f"the edit {name!r} {error}") from None

    @property
    def edits_arms(self) -> list[str]:
        """The arms that its edits have whatever `arms` says."""
        return [arm for edit in self.edits.values() for arm in edit.own_arms]

    @property
    def compares_arms(self) -> bool:
        return super().compares_arms or bool(self.edits_arms)

    @model_validator(mode="after")
    def _every_input_is_used(self) -> Self:
        for probe in sorted(self.published.keys() - set(self.probes)):
            raise ValueError(f"`published` has scores for {probe}. Add that probe to `probes`")
        rules = {rule for entry in self.datasets.values() for rule in entry.rules or self.rules}
        rules -= self.edits.keys()
        rules.update(self.routes, self.rules_of_routes)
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
        required = (probe for entry in self.datasets.values() for probe in entry.kind.own_probes)
        return list(dict.fromkeys([*required, *self.probes]))

    def datasets_in(self, language: str) -> list[str]:
        return [name for name, dataset in self.datasets.items() if dataset.language == language]

    def of_corpus(self, name: str) -> Self:
        """The part of the study that runs on one corpus."""
        corpus = self.corpora[name]
        datasets = {key: self.datasets[key] for key in self.datasets_in(corpus.language)}
        # The published scores need not have this corpus.
        part = {"corpora": {name: corpus}, "datasets": datasets, "published": {}}
        return self.model_copy(update=part)

    def rules_of(self, dataset: str) -> list[str]:
        """The rules that are run for a dataset. Its edits are not among them."""
        entry = self.datasets[dataset]
        if WITHOUT not in self.arms or not entry.kind.has_own_traits:
            return []
        return [rule for rule in entry.rules or self.rules if rule not in self.edits]

    def rules_and_edits(self, corpus: str, dataset: str) -> list[str]:
        """All that are run on a corpus for a dataset, in the order of `rules`."""
        edits = [name for name, edit in self.edits.items() if edit.corpus in (None, corpus)]
        wanted = {*edits, *self.rules_of(dataset)}
        return [name for name in self.datasets[dataset].rules or self.rules if name in wanted]

    def edits_on(self, corpus: str) -> dict[str, Edit]:
        datasets = self.datasets_in(self.corpora[corpus].language)
        named = {name for dataset in datasets for name in self.rules_and_edits(corpus, dataset)}
        return {name: edit for name, edit in self.edits.items() if name in named}

    @property
    def rules_in_use(self) -> list[str]:
        return list(dict.fromkeys(rule for name in self.datasets for rule in self.rules_of(name)))

    @property
    def rules_to_load(self) -> list[str]:
        """The rules that its removals use, with those of its routes."""
        return list(dict.fromkeys([*self.rules_in_use, *self.rules_of_routes]))
