"""What a study file may say. The defaults are those of the `paper` protocol."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from coablate.languages import LANGUAGES
from coablate_flows.corpora.formats import AUTO, FORMATS


def _any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _beside_study_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()


def _one_of(*choices: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"should be one of {', '.join(choices)}")
        return value

    return AfterValidator(check)


ANY_CASE = BeforeValidator(_any_case)
ONE_OR_MORE = BeforeValidator(_one_or_more)
DISTINCT = AfterValidator(lambda values: list(dict.fromkeys(values)))

Count = Annotated[int, Field(gt=0, lt=2**31)]
Share = Annotated[float, Field(ge=0, lt=1)]
InputPath = Annotated[Path, AfterValidator(_beside_study_file)]
LanguageCode = Annotated[str, ANY_CASE, _one_of(*LANGUAGES)]
RuleName = Annotated[Literal["sentence", "window", "syntactic"], ANY_CASE]
ProbeName = Annotated[Literal["multiclass", "binary"], ANY_CASE]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Corpus(Section):
    path: Annotated[list[InputPath], ONE_OR_MORE, Field(min_length=1)]
    language: LanguageCode
    format: Annotated[str, ANY_CASE, _one_of(*FORMATS)] = AUTO


class Dataset(Section):
    path: InputPath
    language: LanguageCode


class Embedding(Section):
    engine: Annotated[Literal["gensim"], ANY_CASE] = "gensim"
    architecture: Annotated[Literal["cbow", "skipgram"], ANY_CASE] = "cbow"
    dimensions: Annotated[Count, Field(le=10_000)] = 300
    window: Count = 10
    epochs: Count = 5
    negatives: Count = 5
    min_count: Count = 5
    sample: Share = 1e-3
    alpha: Annotated[Share, Field(gt=0)] = 0.025
    min_alpha: Share = 0.0001
    threads: Annotated[Count, Field(le=256)] = 1


class Study(Section):
    name: str = "study"
    protocol: Annotated[Literal["paper"], ANY_CASE]
    corpora: Annotated[dict[str, Corpus], Field(min_length=1)]
    datasets: Annotated[dict[str, Dataset], Field(min_length=1)]
    rules: Annotated[list[RuleName], ONE_OR_MORE, Field(min_length=1), DISTINCT] = [
        "sentence",
        "window",
        "syntactic",
    ]
    window: Count = 10
    parser: Annotated[Literal["stanza", "spacy"], ANY_CASE] = "stanza"
    reserve: Annotated[Share, Field(gt=0)] = 0.2
    split_seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    view: Annotated[Literal["raw"], ANY_CASE] = "raw"
    seeds: Annotated[Count, Field(le=1000)] = 1
    embedding: Embedding = Embedding()
    keep_vectors: Annotated[Literal["probed", "all"], ANY_CASE] = "probed"
    probes: Annotated[list[ProbeName], ONE_OR_MORE, Field(min_length=1), DISTINCT] = [
        "multiclass",
        "binary",
    ]

    @model_validator(mode="after")
    def _every_input_is_used(self) -> Self:
        for name, corpus in self.corpora.items():
            if not self.datasets_in(corpus.language):
                raise ValueError(
                    f"the corpus {name!r} has no dataset in its language, {corpus.language}"
                )
        languages = {corpus.language for corpus in self.corpora.values()}
        for name, dataset in self.datasets.items():
            if dataset.language not in languages:
                raise ValueError(
                    f"the dataset {name!r} has no corpus in its language, {dataset.language}"
                )
        return self

    def datasets_in(self, language: str) -> list[str]:
        return [name for name, dataset in self.datasets.items() if dataset.language == language]

    @property
    def parser_in_use(self) -> str | None:
        return self.parser if "syntactic" in self.rules else None
