"""Loads spaCy for the two services that use it."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from coablate.libraries import as_if_missing
from coablate.nlp.languages import Language
from coablate.nlp.models import find_spacy_model

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

_import_lock = threading.Lock()


def import_spacy() -> Any:
    """Import spaCy without torch, which would cost each process 3 seconds and 180 MB."""
    with _import_lock, as_if_missing("torch"):
        return importlib.import_module("spacy")


def load_spacy(language: Language, exclude: list[str]) -> "Pipeline":
    folder = find_spacy_model(language)
    # The import takes seconds, which a server that only hands out jobs need not spend.
    spacy = import_spacy()
    from thinc.api import NumpyOps, set_current_ops

    # numpy's matrix product is over twice as fast as the one that thinc brings.
    set_current_ops(NumpyOps(use_blis=False))
    nlp: Pipeline = spacy.load(folder, exclude=exclude)
    if language.is_built_in and nlp.has_pipe("lemmatizer"):
        # The lemmatiser looks words up in these, and they come as lists.
        index = lemmatizer_of(nlp).lookups.get_table("lemma_index")
        for part_of_speech, words in list(index.items()):
            index[part_of_speech] = frozenset(words)
    return nlp


def lemmatizer_of(nlp: "Pipeline") -> Any:
    return nlp.get_pipe("lemmatizer")


@contextmanager
def forgetting_new_strings(nlp: "Pipeline") -> Iterator[None]:
    """Free spaCy's new strings after the block, to bound memory. No Doc may outlive it."""
    with nlp.memory_zone():
        try:
            yield
        finally:
            # A lemmatiser that is trained, and has no rules, keeps none.
            getattr(lemmatizer_of(nlp), "cache", {}).clear()
