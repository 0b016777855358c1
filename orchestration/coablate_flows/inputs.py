"""A study's inputs, and the checks that need no work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coablate.artifacts import file_digest
from coablate.datasets import Pair, read_synonyms
from coablate.errors import InputError
from coablate.languages import get_language
from coablate.models import library_versions
from coablate.wordnet import wordnet_versions
from coablate_flows.corpora.files import refuse_inside
from coablate_flows.corpora.shards import Source
from coablate_flows.pairs import read_classes
from coablate_flows.study import EVERY_TRAIT, Study
from coablate_flows.text_stages import check_installed


@dataclass(frozen=True)
class Inputs:
    sources: dict[str, Source]
    pairs: dict[str, list[Pair]]
    synonyms: dict[str, list[Pair]]
    dataset_digests: dict[str, str]

    @classmethod
    def load(cls, study: Study) -> "Inputs":
        inputs = cls(
            {name: Source.find(each.path, each.format) for name, each in study.corpora.items()},
            {name: read_classes(each.path) for name, each in study.datasets.items()},
            {
                name: read_synonyms(each.path) if study.synonyms else []
                for name, each in study.datasets.items()
            },
            {name: file_digest(each.path) for name, each in study.datasets.items()},
        )
        traits = {pair.trait for pairs in inputs.pairs.values() for pair in pairs}
        for unknown in sorted(study.second_order_words.keys() - traits - {EVERY_TRAIT}):
            raise InputError(
                f"`second_order_words` names {unknown!r}, which is a trait of no dataset. "
                "`coablate dataset show FILE` lists a file's traits."
            )
        return inputs


def check_before_starting(study: Study, own_files: Sequence[Path]) -> None:
    """Name a wrong file or a missing model before any server has started."""
    datasets = [dataset.path for dataset in study.datasets.values()]
    for corpus in study.corpora.values():
        refuse_inside(corpus.path, [*own_files, *datasets])
    Inputs.load(study)
    library_versions("prefect", "gensim", "numba", "scikit-learn", "matplotlib", "jinja2")
    for corpus in study.corpora.values():
        check_installed(corpus.language, study.parser_in_use)
        if "binary" in study.probes:
            wordnet_versions(get_language(corpus.language))
