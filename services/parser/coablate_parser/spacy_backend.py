"""Dependency parsing with spaCy."""

from collections.abc import Sequence
from typing import Any

from coablate.data.analyses import AnalyzedWord
from coablate.errors import SetupError
from coablate.nlp.collapse import ROOT, collapse
from coablate.nlp.languages import Language
from coablate.nlp.spacy_pipeline import forgetting_new_strings, load_spacy
from coablate_parser.edges import Edge


class SpacyBackend:
    keeps_tokens = keeps_letters = True

    def __init__(self, language: Language) -> None:
        self._nlp = load_spacy(language, exclude=["senter", "ner"])
        # The Spanish model is trained on Universal Dependencies already.
        self._needs_collapsing = language.code == "en"
        labels = self._nlp.pipe_labels.get("parser", ())
        if not self._needs_collapsing and not {"nsubj", "amod", "case"} <= set(labels):
            raise SetupError(
                f"The trees of {language.spacy_model} are not Universal Dependencies, so the "
                "syntactic rule would mean something else. Parse with Stanza."
            )

    def parse(self, text: str, tokens: Sequence[str], starts: Sequence[int]) -> list[Edge]:
        words = self.analyze(text, tokens, starts)
        heads = [ROOT if word.head == i else word.head for i, word in enumerate(words)]
        labels = [word.label for word in words]
        if self._needs_collapsing:
            return [Edge(*edge) for edge in collapse(heads, labels, [w.lemma for w in words])]
        return [Edge(head, i, labels[i]) for i, head in enumerate(heads) if head != ROOT]

    def analyze(
        self, text: str, tokens: Sequence[str], starts: Sequence[int]
    ) -> list[AnalyzedWord]:
        from spacy.tokens import Doc

        ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        spaces = [text[end : end + 1] == " " for end in ends]
        # The parser must not split the sentence again.
        sentence_starts: list[Any] = [index == 0 for index in range(len(words))]
        with forgetting_new_strings(self._nlp):
            doc = self._nlp(Doc(self._nlp.vocab, words, spaces, sent_starts=sentence_starts))
            return [
                AnalyzedWord(
                    start, end, t.head.i, word, t.lemma_, t.pos_, t.tag_, str(t.morph), t.dep_
                )
                for start, end, word, t in zip(starts, ends, words, doc, strict=True)
            ]
