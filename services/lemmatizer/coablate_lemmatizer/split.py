"""Splits passages into sentences and tokens, which needs no tagger."""

from collections.abc import Container, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from coablate.errors import SetupError
from coablate.nlp.languages import Language
from coablate.nlp.punctuation import split_at_punctuation
from coablate.nlp.spacy_pipeline import import_spacy, load_spacy
from coablate.nlp.words import CleanText
from coablate_lemmatizer import senter
from coablate_lemmatizer.sentences import Tokenized, cleaned_text, sentence_table

if TYPE_CHECKING:
    from spacy.language import Language as Pipeline

_TAGGING = ["tok2vec", "tagger", "morphologizer", "attribute_ruler", "lemmatizer"]
# spaCy's own way to forget words turns off the tokenizer's cache, which halves the speed.
# So the pipeline is loaded anew when it has learnt this many.
_MAX_NEW_WORDS = 200_000
# Of all that spaCy works out about a new word, the senter and `sentence_table` read only these.
_NEEDED_OF_A_WORD = ("NORM", "PREFIX", "SUFFIX", "SHAPE", "IS_PUNCT")


def load_pipeline(language: Language, tagging: bool) -> "Pipeline":
    unused = ["parser", "ner"] if tagging else ["parser", "ner", *_TAGGING]
    nlp = load_spacy(language, exclude=unused)
    if "senter" not in nlp.component_names:
        raise SetupError(
            f"The spaCy model {language.spacy_model} has no `senter` to find sentences with. Use "
            "one whose name ends in _sm, _md or _lg."
        )
    nlp.enable_pipe("senter")
    if language.is_built_in:
        split_at_punctuation(nlp)
    return nlp


@cache
def _splitter(language: Language) -> "tuple[Pipeline, int]":
    nlp = load_pipeline(language, tagging=False)
    nlp.tokenizer.max_cache_size = _MAX_NEW_WORDS  # type: ignore[union-attr]
    if language.is_built_in:
        vocab: Any = nlp.vocab
        needed = (import_spacy().attrs.IDS[name] for name in _NEEDED_OF_A_WORD)
        vocab.lex_attr_getters = {id_: vocab.lex_attr_getters[id_] for id_ in needed}
    return nlp, len(nlp.vocab)


def split(
    language: Language, batches: Sequence[Sequence[str]], whole: Container[int] = ()
) -> pa.Table:
    """The `sentence_table` of batches of normalised passages. Not for several threads.

    `whole` has the passages that are known to be one sentence, numbered through all batches.
    """
    nlp, words_at_first = _splitter(language)
    if len(nlp.vocab) > words_at_first + _MAX_NEW_WORDS:
        _splitter.cache_clear()
    passages: list[Tokenized] = []
    undecided: list[range] = []
    for batch in batches:
        numbers = range(len(passages), len(passages) + len(batch))
        passages += [Tokenized(c, nlp.make_doc(cleaned_text(c))) for c in map(CleanText, batch)]
        if any(number not in whole for number in numbers):
            undecided.append(numbers)
    docs = [[passages[number].doc for number in numbers] for numbers in undecided]
    if language.is_built_in:
        found = senter.quickly(nlp.get_pipe("senter"), docs)
    else:
        found = [list(map(senter.opening_tokens, nlp.pipe(b, batch_size=len(b)))) for b in docs]
    opening: list[list[int]] = [[]] * len(passages)
    for numbers, of_batch in zip(undecided, found, strict=True):
        opening[numbers.start : numbers.stop] = of_batch
    return sentence_table(passages, opening, whole)
