"""Matches a pattern's entries, with spaCy's two matchers and with RE2."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.analyses import AnalyzedWord
from coablate.errors import InputError
from coablate.nlp.languages import Language
from coablate.nlp.models import find_spacy_model
from coablate.nlp.spacy_pipeline import import_spacy
from coablate_parser.patterns.reading import Entry

# Characters of a sentence, the end excluded.
Span = tuple[int, int]
# No corpus has it.
_MARK = "\0"


class Matchers:
    def __init__(self, entries: Sequence[Entry], language: Language) -> None:
        spacy = import_spacy()
        code = spacy.util.get_model_meta(find_spacy_model(language))["lang"]
        self._vocab = spacy.vocab.create_vocab(code, spacy.util.get_lang_class(code).Defaults)
        self._doc, self._parts = spacy.tokens.Doc, spacy.parts_of_speech.IDS
        self._tokens = spacy.matcher.Matcher(self._vocab, validate=True)
        self._trees = spacy.matcher.DependencyMatcher(self._vocab, validate=True)
        for entry in entries:
            try:
                if entry.is_tree:
                    self._trees.add(entry.field, [entry.parts])
                else:
                    self._tokens.add(entry.field, [entry.parts], greedy="LONGEST")
            except Exception as error:  # It lets a bad REGEX's or RIGHT_ID's own error through.
                said = " ".join(str(error).split())[:400].rstrip(".")
                raise InputError(f"{entry.field} is no pattern that spaCy takes: {said}.") from None

    def spans(self, text: str, words: Sequence[AnalyzedWord]) -> Iterator[Span]:
        doc = self._as_doc(text, words)
        for _, first, end in self._tokens(doc) if len(self._tokens) else ():
            yield words[first].start, words[end - 1].end
        for _, indexes in self._trees(doc) if len(self._trees) else ():
            yield from ((words[index].start, words[index].end) for index in indexes)

    def _as_doc(self, text: str, words: Sequence[AnalyzedWord]) -> Any:
        forms, spaces = [w.form for w in words], [text[w.end : w.end + 1] == " " for w in words]
        if not any(word.lemma for word in words):
            return self._doc(self._vocab, forms, spaces)
        # spaCy would refuse a sentence in which no word has a value that the pattern reads.
        return self._doc(
            self._vocab,
            forms,
            spaces,
            lemmas=[(word.lemma or word.form).lower() for word in words],
            pos=[word.part if word.part and word.part in self._parts else "X" for word in words],
            tags=[word.tag or "_" for word in words],
            morphs=[word.features or "_" for word in words],
            heads=[word.head for word in words],
            deps=[word.label or "_" for word in words],
        )


def regex_spans(sentences: pa.Table, expression: str) -> Iterator[tuple[int, list[Span]]]:
    """Each matching sentence's id, with its matches. RE2 takes time in proportion to the text."""
    found = sentences.filter(pc.match_substring_regex(sentences["text"], expression))
    marked = pc.replace_substring_regex(found["text"], expression, rf"{_MARK}\0{_MARK}")
    for id_, text in zip(found["id"].to_pylist(), marked.to_pylist(), strict=True):
        yield id_, list(pairwise(accumulate(map(len, text.split(_MARK)))))[::2]
