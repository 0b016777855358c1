"""Loads spaCy for the two services that use it."""

from typing import TYPE_CHECKING

from coablate.languages import Language
from coablate.models import find_spacy_model

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline


def load_spacy(language: Language, exclude: list[str]) -> "Pipeline":
    folder = find_spacy_model(language)
    # The import takes seconds, which a server that only hands out jobs need not spend.
    import spacy

    return spacy.load(folder, exclude=exclude)
