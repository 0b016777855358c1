"""Lemmatises sentences with spaCy's tagger."""

import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from coablate.data import tables
from coablate.errors import SetupError
from coablate.nlp.languages import Language
from coablate.nlp.spacy_pipeline import forgetting_new_strings, lemmatizer_of
from coablate.nlp.words import CleanText, word_form
from coablate_lemmatizer.sentences import (
    SplitSentence,
    Tokenized,
    cleaned_text,
    sentence_table,
    written_places,
)
from coablate_lemmatizer.senter import opening_tokens
from coablate_lemmatizer.split import load_pipeline

if TYPE_CHECKING:
    from spacy.tokens import Token

_lock = threading.Lock()
# The tagger sees four tokens to each side, and the outermost must be tokenised as in the passage.
_CONTEXT_WORDS = 6


def _part_of_speech(token: "Token") -> str:
    return token.pos_


class Annotator:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.nlp = load_pipeline(language, tagging=True)
        if not self.nlp.has_pipe("lemmatizer"):
            raise SetupError(f"The spaCy model {language.spacy_model} has no lemmatiser.")
        self.lemmatizer = lemmatizer_of(self.nlp)
        # spaCy's English table is WordNet's, but spaCy takes its last entry: `leave` for `leaves`.
        self.irregular_nouns: dict[str, list[str]] = (
            self.lemmatizer.lookups.get_table("lemma_exc")["noun"] if language.code == "en" else {}
        )
        if language.known_sentence:
            self._check_known_sentence()

    def annotate(
        self, passages: Sequence[str], whole: Container[int] = (), parts: bool = False
    ) -> list[list[tuple[SplitSentence, list[str]]]]:
        """The sentences that `split` gives, with their lemmas or their parts of speech.

        They are tagged as one batch.
        """
        label = _part_of_speech if parts else self.lemma
        cleaned = list(map(CleanText, passages))
        docs = list(self.nlp.pipe(map(cleaned_text, cleaned), batch_size=max(len(passages), 1)))
        tokenized = list(map(Tokenized, cleaned, docs))
        table = sentence_table(tokenized, list(map(opening_tokens, docs)), whole)
        found: list[list[tuple[SplitSentence, list[str]]]] = [[] for _ in passages]
        for *fields, number in tables.to_rows(table.select([*SplitSentence._fields, "passage"])):
            sentence = SplitSentence(*fields)
            span = docs[number][sentence.first : sentence.first + len(sentence.tokens)]
            found[number].append((sentence, list(map(label, span))))
        return found

    def tag_in_context(
        self,
        text: str,
        tokens: Sequence[str],
        starts: Sequence[int],
        before: str,
        after: str,
        parts: bool = False,
    ) -> list[str]:
        """One sentence's lemmas or parts of speech, from it and a few words to either side.

        It is tagged in no batch, so that other candidates cannot change even a rounding error.
        """
        left = "".join(f"{word} " for word in before.split()[-_CONTEXT_WORDS:])
        right = "".join(f" {word}" for word in after.split()[:_CONTEXT_WORDS])
        clean = CleanText(left + text + right)
        doc = self.nlp(clean.text, disable=["senter"])
        label = _part_of_speech if parts else self.lemma
        labels = {
            (start - len(left), end - start): label(token)
            for token, (start, end) in zip(doc, written_places(doc, clean), strict=True)
        }
        return [
            labels.get((start, len(token)), "" if parts else word_form(token))
            for token, start in zip(tokens, starts, strict=True)
        ]

    def lemma(self, token: "Token") -> str:
        if token.tag_ == "NNS" and token.lower_ in self.irregular_nouns:
            return self.irregular_nouns[token.lower_][0]
        lemma = token.lemma_.lower() or token.lower_
        # `comerlo` comes back as `comer él`, and `EE. UU.` is one token with a space.
        return lemma.replace(" ", "_") if " " in token.text else lemma.partition(" ")[0]

    def _check_known_sentence(self) -> None:
        # A pipeline without its tagger only lower-cases, and in Spanish it does not warn.
        [sentences] = self.annotate([self.language.known_sentence])
        if not any(self.language.known_lemma in lemmas for _, lemmas in sentences):
            raise SetupError(
                f"The spaCy model {self.language.spacy_model} does not lemmatise. Delete it and "
                f"run `coablate setup --language {self.language.code}`."
            )


@cache
def _load(language: Language) -> Annotator:
    return Annotator(language)


@contextmanager
def annotating(language: Language) -> Iterator[Annotator]:
    """Lend the process's annotator to one job at a time."""
    with _lock:
        annotator = _load(language)
        with forgetting_new_strings(annotator.nlp):
            yield annotator
