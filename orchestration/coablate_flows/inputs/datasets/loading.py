"""Reads a study's dataset, as the kind that its files are."""

from collections.abc import Sequence
from dataclasses import replace

from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.conflicts import refuse_conflicts
from coablate_flows.inputs.datasets.names.keys import with_keys
from coablate_flows.inputs.datasets.section import Dataset, kind_of


def load_dataset(dataset: Dataset, systems: Sequence[str] = ()) -> LoadedDataset:
    """Read a dataset of any kind.

    Under `path` or `name`, a file holds pairs, and a folder holds triples for the `systems`.
    """
    path, notices = dataset.locate()
    loaded = kind_of(dict(dataset)).read(dataset, path, systems)
    loaded = _named(loaded, dataset, dataset.name or str(path))
    return replace(loaded, notices=[*notices, *loaded.notices])


def _named(loaded: LoadedDataset, keys: Dataset, where: str) -> LoadedDataset:
    """The dataset with the names that the study file gives to its terms."""
    terms = loaded.terms | {word for _, word in loaded.synonyms}
    given = keys.aliases, keys.case_sensitive, keys.parts_of_speech
    if any(given):
        loaded = loaded.with_names(with_keys(loaded.names, terms, *given, where))
        refuse_conflicts({where: loaded})
    return loaded
