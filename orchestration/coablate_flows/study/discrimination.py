"""A study of systems for discriminative attributes: its keys, and the triples that they name.

The flags of `coablate discriminate` have the same names as the keys.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from coablate.data.triples import (
    ABOUT_PAPER_SYSTEMS,
    OWN_SYSTEMS,
    PAPER_SYSTEMS,
    SYSTEMS,
    TripleSet,
    default_training,
)
from coablate.errors import InputError
from coablate.nlp.language_models import DEFAULT_MODELS, find_language_model
from coablate.nlp.languages import get_language
from coablate.nlp.wordnet import wordnet_versions
from coablate.settings import Settings
from coablate.store.artifacts import file_digest
from coablate_flows.inputs.datasets.section import Dataset
from coablate_flows.inputs.datasets.triple_files import (
    TaskFolder,
    capitals_in,
    parse_triple,
    read_capitals,
    read_triples,
    task_files,
)
from coablate_flows.inputs.fields import (
    ANY_CASE,
    DISTINCT,
    ONE_OR_MORE,
    SOME,
    InputPath,
    Section,
    any_case,
    below,
    confinement,
)
from coablate_flows.inputs.textfiles import codec_name
from coablate_flows.inputs.vectors.sources import (
    beside,
    check_source,
    file_of,
)

# The name of the split that a user's own triples make.
OWN = "triples"


def _paper_written_out(names: Any) -> Any:
    groups = (PAPER_SYSTEMS if any_case(name) == "paper" else [name] for name in names)
    return [name for group in groups for name in group]


def _system(name: str) -> str:
    if name not in SYSTEMS:
        raise ValueError(f"should be paper, light, best, {ABOUT_PAPER_SYSTEMS}")
    return name


def _beside_study_file(source: str, info: ValidationInfo) -> str:
    if root := confinement(info):
        return str(below(root, file_of(source)))
    return beside((info.context or {}).get("folder", Path()), source)


Systems = Annotated[
    list[Annotated[str, ANY_CASE, AfterValidator(_system)]],
    BeforeValidator(_paper_written_out),
    ONE_OR_MORE,
    SOME,
    DISTINCT,
]
_Folds = Annotated[Literal["grouped", "plain"], ANY_CASE]
_Trained = Annotated[Literal["train", "validation"], ANY_CASE]


class Discrimination(Section):
    vectors: Annotated[
        list[Annotated[str, AfterValidator(_beside_study_file)]], ONE_OR_MORE, SOME, DISTINCT
    ]
    # Prefixes and suffixes of the vectors' keys.
    strip: Annotated[list[str], ONE_OR_MORE, DISTINCT] = []
    # Without it, the published task.
    data: InputPath | None = None
    triples: InputPath | None = None
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"
    systems: Systems = list(PAPER_SYSTEMS)
    train: Annotated[list[_Trained], ONE_OR_MORE, SOME, DISTINCT, AfterValidator(sorted)] | None = (
        None
    )
    folds: Annotated[list[_Folds], ONE_OR_MORE, SOME, DISTINCT] = ["grouped"]
    test: bool = True
    language_models: Annotated[list[str], ONE_OR_MORE, SOME, DISTINCT] = list(DEFAULT_MODELS)

    @model_validator(mode="after")
    def _models_are_used(self) -> Self:
        if "best" not in self.systems and self.language_models != list(DEFAULT_MODELS):
            raise ValueError("only `best` reads a language model. Add it to the systems")
        return self

    def files(self) -> Iterator[Path]:
        """Every file that it names. `spacy:NAME` and its like give a path that is not there."""
        yield from map(Path, self.vectors)
        yield from task_files(self.data).values() if self.data else ()
        yield from [self.triples] if self.triples else ()

    def training_of(self, system: str) -> tuple[str, ...]:
        usual = default_training(system)
        return tuple(self.train) if usual and self.train else usual


class AttributeStudy(Section):
    """A study file that scores pretrained vectors, and trains none."""

    name: str = "study"
    discriminate: Discrimination


@dataclass(frozen=True)
class Problem:
    """The systems to compare and the triples to ask, read before any server has started."""

    settings: Discrimination
    splits: dict[str, TripleSet]
    digests: dict[str, str]
    # By term, the capitals that the user's own triples give it.
    capitals: dict[str, str]

    @classmethod
    def load(cls, settings: Discrimination, typed: Sequence[str] = ()) -> "Problem":
        """`typed` has triples such as `apple,banana,red`."""
        for source in settings.vectors:
            check_source(source)
        splits, digests, capitals = {}, {}, {}
        if typed:
            splits[OWN] = TripleSet(list(map(parse_triple, typed)))
            capitals = capitals_in(cell for triple in typed for cell in triple.split(","))
        elif settings.triples:
            splits[OWN] = read_triples(settings.triples, settings.encoding)
            digests[OWN] = file_digest(settings.triples)
            capitals = read_capitals(settings.triples, settings.encoding)
        if not splits or any(map(settings.training_of, settings.systems)):
            task = _read_task(settings.data, settings.encoding)
            for system in settings.systems:
                for split in settings.training_of(system):
                    task.need(split, f"{system} learns from. Add it, or choose another `train`")
            splits, digests = task.splits | splits, task.digests | digests
        problem = cls(settings, splits, digests, capitals)
        for system in settings.systems:
            if not problem.used_by(system):
                raise InputError(f"There is no validation or test split to score {system} on.")
        return problem

    def answered_by(self, system: str) -> list[str]:
        if OWN in self.splits:
            return [OWN]
        wanted = ["validation", "test"] if self.settings.test else ["validation"]
        trained = self.settings.training_of(system)
        return [split for split in wanted if split in self.splits and split not in trained]

    def used_by(self, system: str) -> list[str]:
        return [*self.settings.training_of(system), *self.answered_by(system)]


def check_models(settings: Settings, chosen: Discrimination) -> None:
    """Name a missing model before any server has started."""
    if settings.all_embedded and set(chosen.systems) & set(OWN_SYSTEMS):
        wordnet_versions(get_language("en"))
        if "best" in chosen.systems:
            for name in chosen.language_models:
                find_language_model(name)


def _read_task(folder: Path | None, encoding: str) -> TaskFolder:
    if folder:
        return TaskFolder.read(folder, encoding)
    return TaskFolder.read(Dataset.model_validate({"name": "semeval2018-task10"}).local_path())


_BOTH = {"train": "train,validation", "folds": "grouped,plain"}


def from_flags(**flags: Any) -> Discrimination:
    given = {name: value for name, value in flags.items() if value is not None}
    for name in given.keys() & {"systems", *_BOTH}:
        listed = _BOTH[name] if name in _BOTH and given[name].lower() == "both" else given[name]
        given[name] = listed.replace(",", " ").split() or [""]
    try:
        return Discrimination.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["loc"]:
            message = f"--{problem['loc'][0]} has {problem['input']!r}, but {message}"
        raise InputError(f"{message}.") from None
