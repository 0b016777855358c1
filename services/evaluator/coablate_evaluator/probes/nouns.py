"""WordNet's nouns, from which a probe can draw negative examples.

They are read straight from its files, since NLTK's reader would take seconds to open.
"""

from collections.abc import Iterator, Set
from functools import cache

from coablate.data.text import is_plain_word
from coablate.nlp.languages import Language
from coablate.nlp.models import find_omw, find_wordnet
from coablate.nlp.wordnet import wordnet_versions

_OFFSET_DIGITS = 8


@cache
def list_nouns(language: Language) -> frozenset[str]:
    wordnet_versions(language)
    index = (find_wordnet() / "index.noun").read_text(encoding="utf-8")
    if language.code == "en":
        nouns = (line.partition(" ")[0] for line in index.splitlines())
        return frozenset(filter(is_plain_word, nouns))
    offsets = (field for field in index.split() if len(field) == _OFFSET_DIGITS and field.isdigit())
    synsets = {f"{offset}-n" for offset in offsets}
    return frozenset(filter(is_plain_word, _translations(language, synsets)))


def _translations(language: Language, synsets: Set[str]) -> Iterator[str]:
    """The lemmas of those synsets in the Open Multilingual Wordnet, as NLTK would give them."""
    code = language.wordnet_code
    # Italian has two tables.
    table = min(find_omw(language).glob(f"*/wn-data-{code}.tab"))
    for line in table.read_text(encoding="utf-8").splitlines():
        match line.strip().split("\t"):
            case [synset, label, *_, lemma] if synset in synsets:
                if label in ("lemma", f"{code}:lemma"):
                    yield lemma.strip().replace(" ", "_")
