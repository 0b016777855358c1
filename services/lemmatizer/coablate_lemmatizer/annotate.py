"""Splits passages into sentences, tokens and lemmas."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from coablate.errors import SetupError
from coablate.languages import Language
from coablate.sentences import MAX_SENTENCE_TOKENS
from coablate.spacy_pipeline import forgetting_new_strings, lemmatizer_of, load_spacy
from coablate_lemmatizer.dashes import split_at_dashes

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_lock = threading.Lock()


class AnnotatedSentence(NamedTuple):
    text: str
    tokens: list[str]
    starts: list[int]
    lemmas: list[str]
    # Whether it is a further piece of a sentence that was too long.
    was_cut: bool


class Annotator:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.nlp = load_spacy(language, exclude=["parser", "ner"])
        self.nlp.enable_pipe("senter")
        if language.code == "es":
            split_at_dashes(self.nlp)
        self.lemmatizer = lemmatizer_of(self.nlp)
        # spaCy's English table is WordNet's, but spaCy takes its last entry: `leave` for `leaves`.
        exceptions = self.lemmatizer.lookups.get_table("lemma_exc")
        self.irregular_nouns: dict[str, list[str]] = (
            exceptions["noun"] if language.code == "en" else {}
        )
        self._check_known_sentence()

    def annotate(self, passages: Sequence[str]) -> list[list[AnnotatedSentence]]:
        """The sentences of each normalised passage. The passages are tagged as one batch."""
        docs = self.nlp.pipe(passages, batch_size=max(len(passages), 1))
        return [list(self._sentences(doc)) for doc in docs]

    def _sentences(self, doc: "Doc") -> Iterator[AnnotatedSentence]:
        text = doc.text
        for sentence in _whole_word_sentences(doc):
            for number, piece in enumerate(_pieces(sentence)):
                yield AnnotatedSentence(
                    text[piece.start_char : piece.end_char],
                    [token.text.replace(" ", "_") for token in piece],
                    [token.idx - piece.start_char for token in piece],
                    [self._lemma(token) for token in piece],
                    was_cut=number > 0,
                )

    def _lemma(self, token: "Token") -> str:
        if token.tag_ == "NNS" and token.lower_ in self.irregular_nouns:
            return self.irregular_nouns[token.lower_][0]
        lemma = token.lemma_.lower() or token.lower_
        # `comerlo` comes back as `comer él`, and `EE. UU.` is one token with a space.
        return lemma.replace(" ", "_") if " " in token.text else lemma.partition(" ")[0]

    def _check_known_sentence(self) -> None:
        # A pipeline without its tagger only lower-cases, and in Spanish it does not warn.
        [sentences] = self.annotate([self.language.known_sentence])
        if not any(self.language.known_lemma in sentence.lemmas for sentence in sentences):
            raise SetupError(
                f"The spaCy model {self.language.spacy_model} does not lemmatise. Delete it and "
                f"run `coablate setup --language {self.language.code}`."
            )


def _whole_word_sentences(doc: "Doc") -> Iterator["Span"]:
    """spaCy's sentences, with no opening quotation mark or dash left on the one before."""
    start = 0
    for sentence in doc.sents:
        cut = sentence.start
        # Step back over punctuation that touches the sentence's first word.
        while cut > start and not doc[cut - 1].whitespace_ and doc[cut - 1].is_punct:
            cut -= 1
        if cut > start and not doc[cut - 1].whitespace_:
            cut = sentence.start
        if cut > start:
            yield doc[start:cut]
            start = cut
    if start < len(doc):
        yield doc[start:]


def _pieces(sentence: "Span") -> Iterator["Span"]:
    """Keep the parser's memory and gensim's lines small: cut at a clause, or else at a space."""
    while len(sentence) > MAX_SENTENCE_TOKENS:
        ends = range(MAX_SENTENCE_TOKENS, MAX_SENTENCE_TOKENS // 2, -1)
        spaces = [end for end in ends if sentence[end - 1].whitespace_]
        clauses = [end for end in spaces if sentence[end - 1].is_punct]
        end = (clauses or spaces or [MAX_SENTENCE_TOKENS])[0]
        yield sentence[:end]
        sentence = sentence[end:]
    yield sentence


@cache
def _load(language: Language) -> Annotator:
    return Annotator(language)


@contextmanager
def annotating(language: Language) -> Iterator[Annotator]:
    """The process's annotator for one job. Threads take turns."""
    with _lock:
        annotator = _load(language)
        with forgetting_new_strings(annotator.nlp):
            yield annotator
