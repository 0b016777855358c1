"""What a study file may say of a dataset."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, model_validator

from coablate.errors import InputError, require
from coablate.settings import load_settings
from coablate_flows.inputs.datasets.fetching import Fetched, fetch
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.keys import Aliases, PartsOfSpeech, Spellings
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.inputs.datasets.published import PUBLISHED, published_name
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys, Texts
from coablate_flows.inputs.datasets.sentences.base import ParadigmDataset
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.datasets.sentences.paradigms import has_paradigms, paradigm_files
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset
from coablate_flows.inputs.datasets.sentences.templates import TemplateDataset, checked_template
from coablate_flows.inputs.datasets.triples import TripleDataset
from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset
from coablate_flows.inputs.fields import (
    ANY_CASE,
    DISTINCT,
    ONE_OR_MORE,
    InputPath,
    LanguageCode,
    Rules,
    any_case,
)
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.textfiles import codec_name


class DatasetKind(NamedTuple):
    loaded: type[LoadedDataset]
    # Takes the dataset's keys, its file or folder, and the study's systems for triples.
    read: Callable[["Dataset", Path, Sequence[str]], LoadedDataset]


def _pairs_or_triples(keys: "Dataset", path: Path, systems: Sequence[str]) -> LoadedDataset:
    if path.is_dir():
        return TripleDataset.read(path, keys.encoding, systems)
    return PairDataset.read(path, keys.encoding)


def _paradigm(kind: type[ParadigmDataset]) -> DatasetKind:
    def read(keys: "Dataset", path: Path, systems: Sequence[str]) -> LoadedDataset:
        if keys.paradigms:
            [name] = keys.paradigms
            return kind.read_paradigm(path, name, keys.encoding)
        return kind.read(path, keys.encoding)

    return DatasetKind(kind, read)


# By the key that marks it. The first that is given decides.
_KINDS = {
    "minimal_pairs": _paradigm(MinimalPairsDataset),
    "suite": _paradigm(SuiteDataset),
    "ratings": DatasetKind(
        RatingsDataset,
        lambda keys, path, _: RatingsDataset.read(path, keys, keys.encoding, keys.sets),
    ),
    "sets": DatasetKind(
        WordSetDataset,
        lambda keys, path, _: WordSetDataset.read(
            path, keys.targets, keys.attributes, keys.encoding
        ),
    ),
    "templates": DatasetKind(
        TemplateDataset,
        lambda keys, path, _: TemplateDataset.of(
            PairDataset.read(path, keys.encoding), keys.templates, path
        ),
    ),
}
_UNMARKED = DatasetKind(PairDataset, _pairs_or_triples)


def kind_of(keys: Mapping[str, Any]) -> DatasetKind:
    return next((kind for key, kind in _KINDS.items() if keys.get(key)), _UNMARKED)


class Dataset(RatingsKeys):
    path: InputPath | None = None
    name: Annotated[str, ANY_CASE, AfterValidator(published_name)] | None = None
    ratings: InputPath | None = None
    # Beside `ratings`, it has the traits and the ends of axes that are sets.
    sets: InputPath | None = None
    targets: Texts = []
    attributes: Texts = []
    minimal_pairs: InputPath | None = None
    suite: InputPath | None = None
    # Of a folder or archive of minimal pairs or suites, those to take. By default, all.
    paradigms: Texts = []
    # Beside `path` or `name`, for a language model.
    templates: Annotated[
        list[Annotated[str, AfterValidator(checked_template)]], ONE_OR_MORE, DISTINCT
    ] = []
    language: LanguageCode
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"
    rules: Rules | None = None
    aliases: Aliases = {}
    case_sensitive: Spellings = []
    parts_of_speech: PartsOfSpeech = {}

    @model_validator(mode="before")
    @classmethod
    def _name_implies_language(cls, given: Any) -> Any:
        if isinstance(given, dict) and (name := str(any_case(given.get("name")))) in PUBLISHED:
            return {"language": PUBLISHED[name].language} | given
        return given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        files = self.path, self.name, self.ratings or self.sets, self.minimal_pairs, self.suite
        if sum(map(bool, files)) != 1:
            raise ValueError(
                "give either a `path` or the `name` of a published dataset, or else `sets` or "
                "`ratings`, or `minimal_pairs`, or a `suite`"
            )
        if self.templates and not (self.path or self.name):
            raise ValueError("`templates` is for concepts with their traits. Delete it")
        if self.paradigms and not self.paradigm_path:
            raise ValueError("`paradigms` is for a folder of `minimal_pairs` or suites. Delete it")
        for key in RatingsKeys.model_fields:
            if getattr(self, key) not in (None, [], {}) and not self.ratings:
                raise ValueError(f"`{key}` is for a dataset of `ratings`. Delete it")
        for key in ("targets", "attributes"):
            if self.kind is WordSetDataset and not getattr(self, key):
                raise ValueError(f"`{key}` is missing. Add it, with the names of two of the sets")
            if self.kind is not WordSetDataset and getattr(self, key):
                raise ValueError(f"`{key}` is for a dataset of `sets` alone. Delete it")
        if self.name and self.language != PUBLISHED[self.name].language:
            raise ValueError(
                f"{self.name} is in {PUBLISHED[self.name].language}. Delete `language`"
            )
        if self.name and self.encoding != "utf-8":
            raise ValueError(f"{self.name} is in UTF-8. Delete `encoding`")
        return self

    @property
    def kind(self) -> type[LoadedDataset]:
        """The dataset's kind, as far as the keys tell. Only the files tell pairs from triples."""
        return kind_of(dict(self)).loaded

    @property
    def paradigm_path(self) -> Path | None:
        """The file of its paradigm, or the folder or archive of several."""
        return self.minimal_pairs or self.suite

    def locate(self) -> Fetched:
        """The dataset's file or folder. A named one is downloaded the first time."""
        if path := self.path or self.ratings or self.sets or self.paradigm_path:
            return Fetched(path, [])
        assert self.name
        return fetch(load_settings(), self.name, PUBLISHED[self.name])

    def local_path(self) -> Path:
        return self.locate().path

    def local_paths(self) -> list[Path]:
        return [self.local_path(), *filter(None, [self.sets, self.join])]

    def by_paradigm(self, name: str) -> dict[str, Self]:
        """The dataset by its name, or one for each paradigm if it names a folder or archive."""
        path = self.paradigm_path
        if not path or not has_paradigms(path):
            if path and self.paradigms:
                require(os.path.lexists(path), f"{path} does not exist. Check the path.")
                raise InputError(
                    f"`paradigms` is for a folder or archive, and {path} is none. Check the path."
                )
            return {name: self}
        files = paradigm_files(path)
        for unknown in (paradigm for paradigm in self.paradigms if paradigm not in files):
            listed = Listing(f"{path} has no paradigm {unknown!r}. It has", list(files))
            raise InputError(f"{listed.brief(100)}.")
        if len(self.paradigms) == 1:
            return {name: self}
        return {
            f"{name}/{paradigm}": self.model_copy(update={"paradigms": [paradigm]})
            for paradigm in self.paradigms or files
        }


def by_paradigm(datasets: dict[str, Dataset]) -> dict[str, Dataset]:
    parts = [
        part for name, dataset in datasets.items() for part in dataset.by_paradigm(name).items()
    ]
    for name, count in Counter(name for name, _ in parts).items():
        require(count == 1, f"The dataset {name!r} has the name of a paradigm. Rename it.")
    return dict(parts)
