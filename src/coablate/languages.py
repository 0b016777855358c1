"""What is particular to each language."""

from dataclasses import dataclass

from coablate.errors import InputError


@dataclass(frozen=True)
class Language:
    code: str
    spacy_model: str
    wordnet_code: str
    # A sentence, and a lemma of it that lower-casing alone cannot give.
    known_sentence: str
    known_lemma: str


LANGUAGES = {
    "en": Language("en", "en_core_web_sm", "eng", "The mice were small.", "mouse"),
    "es": Language("es", "es_core_news_md", "spa", "Compró dos manzanas rojas.", "rojo"),
}


def get_language(code: str) -> Language:
    if code not in LANGUAGES:
        raise InputError(f"language {code!r} is not supported. Use {' or '.join(LANGUAGES)}.")
    return LANGUAGES[code]
