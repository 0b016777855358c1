"""WordNet's nouns, from which a probe can draw negative examples."""

import threading
import warnings
from functools import cache

from coablate.data.text import is_plain_word
from coablate.nlp.languages import Language
from coablate.nlp.models import find_wordnet
from coablate.nlp.wordnet import open_wordnet, wordnet_versions

_wordnet_lock = threading.Lock()


@cache
def list_nouns(language: Language) -> frozenset[str]:
    wordnet_versions(language)
    if language.code == "en":
        # NLTK's reader would take seconds to give the first word of each of these lines.
        index = (find_wordnet() / "index.noun").read_text(encoding="utf-8").splitlines()
        return frozenset(filter(is_plain_word, (line.partition(" ")[0] for line in index)))
    # NLTK warns of each translation whose synset WordNet lacks.
    with _wordnet_lock, warnings.catch_warnings(action="ignore"):
        names = open_wordnet(language).all_lemma_names("n", language.wordnet_code)
        return frozenset(filter(is_plain_word, names))
