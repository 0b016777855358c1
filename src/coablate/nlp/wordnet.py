"""Opens NLTK's WordNet reader on the data that `coablate setup` installed."""

import re
import warnings
from typing import Any

from coablate.errors import SetupError
from coablate.libraries import as_if_missing, library_versions
from coablate.nlp.languages import Language
from coablate.nlp.models import find_omw, find_wordnet, nltk_folder


def wordnet_versions(language: Language) -> dict[str, str]:
    if language.wordnet_code is None:
        raise SetupError(f"COABLATE_LANGUAGES names no WordNet for {language.code}.")
    with (find_wordnet() / "index.noun").open(encoding="utf-8") as index:
        release = re.search(r"WordNet (\S+) Copyright", index.read(4096))
    versions = {**library_versions("nltk"), "wordnet": release[1] if release else "unknown"}
    if language.code != "en":
        versions["omw"] = find_omw(language).name.removeprefix("omw-")
    if not language.is_built_in:
        versions[f"wordnet-{language.code}"] = language.wordnet_code
        if not any(find_omw(language).glob(f"*/wn-data-{language.wordnet_code}.tab")):
            raise SetupError(
                f"The Open Multilingual Wordnet has no language {language.wordnet_code!r}. Correct "
                "or delete `wordnet` in COABLATE_LANGUAGES."
            )
    return versions


def open_wordnet() -> Any:
    """A new reader of the English one, which is not safe to share between threads."""
    folder = find_wordnet()
    with as_if_missing("scipy", "sklearn"):
        import nltk
        from nltk.corpus.reader import WordNetCorpusReader

    # NLTK reads only below these folders.
    if str(nltk_folder()) not in nltk.data.path:
        nltk.data.path.insert(0, str(nltk_folder()))

    class EnglishReader(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self) -> None:
            """Skip the map that only translations need, which halves the time to open."""

    with warnings.catch_warnings(action="ignore"):
        return EnglishReader(str(folder), None)
