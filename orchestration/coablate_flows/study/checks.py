"""The checks that come before any work: of the files, and of what is installed."""

from collections.abc import Iterable
from pathlib import Path

from coablate.libraries import library_versions
from coablate.nlp.languages import get_language
from coablate.nlp.models import find_spacy_model, find_stanza_files
from coablate.nlp.wordnet import wordnet_versions
from coablate.settings import Settings
from coablate.store import open_store
from coablate_flows.inputs.corpora.files.finding import refuse_inside
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan, resolve
from coablate_flows.study.plugins import Catalogue, Plugins


def check_files(settings: Settings, study: Study, own_files: Iterable[Path]) -> Inputs:
    """Name a wrong file before any server has started. No corpus may hold the `own_files`."""
    own_files = [*own_files, settings.home]
    for corpus in study.corpora.values():
        refuse_inside(corpus.path, own_files)
    inputs = Inputs.load(study)
    open_store(settings)
    return inputs


def checked_plan(settings: Settings, study: Study, inputs: Inputs, catalogue: Catalogue) -> Plan:
    """The study's plan, once it is known that this machine can carry it out."""
    library_versions("prefect", "matplotlib", "jinja2")
    if settings.all_embedded:
        library_versions("gensim", "numba", "scikit-learn")
    for corpus in study.corpora.values():
        check_installed(settings, corpus.language)
    inputs.check_concepts_occur(study)
    plan = resolve(study, inputs, Plugins.of(study, catalogue))
    for planned in plan.corpora.values():
        check_installed(settings, planned.language, planned.parser_to_load)
    for dataset in plan.datasets.values():
        if settings.all_embedded and dataset.needs_nouns:
            wordnet_versions(get_language(dataset.language))
    return plan


def check_installed(settings: Settings, language: str, parser: str | None = None) -> None:
    """Name a missing spaCy or Stanza model, if the servers run on this machine."""
    if settings.all_embedded:
        library_versions("spacy")
        find_spacy_model(get_language(language))
        if parser == "stanza":
            find_stanza_files(get_language(language))
            library_versions("stanza")
