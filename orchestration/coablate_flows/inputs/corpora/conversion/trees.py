"""Converts a treebank's words to the pipeline's tokens, which are stretches of the text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coablate.data.analyses import AnalyzedWord
from coablate.data.text import vocabulary_word
from coablate.nlp.collapse import ROOT, collapse
from coablate.plugins import Annotation, Paragraph
from coablate.rpc.request_checks import MAX_SENTENCE_TOKENS

# For a treebank without lemmas.
_FORMS_OF_BE = {"am", "is", "are", "was", "were", "been", "being", "'s", "'re", "'m"}


class Word(NamedTuple):
    # From 1. The root's head is 0, and a word of an unparsed sentence has none.
    id: int
    form: str
    lemma: str
    head: int | None
    label: str
    part_of_speech: str = ""
    tag: str = ""
    features: str = ""


_BLANK = Word(0, "", "", None, "")


class SurfaceToken(NamedTuple):
    form: str
    space_after: bool
    words: list[Word]


class _Token(NamedTuple):
    start: int
    form: str
    words: list[Word]


def annotate(surface: Sequence[SurfaceToken], text: str, counts: Counter[str]) -> list[Paragraph]:
    """The sentence, in several pieces if it is too long. `text` is used if it fits the tokens."""
    if blank := sum(not token.form for token in surface):
        counts["dropped_blank_tokens"] += blank
    visible = [token for token in surface if token.form]
    if not (starts := _starts(visible, text)):
        # A blank token stands for a space.
        spaced = (
            f"{token.form} " if token.space_after or not token.form else token.form
            for token in surface
        )
        text = " ".join("".join(spaced).split())
        starts = _starts(visible, text)
    tokens = [token for pair in zip(starts, visible, strict=True) for token in _tokens(*pair)]
    has_tree = all(word.head is not None for token in surface for word in token.words)
    pieces = [
        _piece(tokens[first : first + MAX_SENTENCE_TOKENS], text, has_tree)
        for first in range(0, len(tokens), MAX_SENTENCE_TOKENS)
    ]
    counts["long_sentence_cuts"] += max(len(pieces) - 1, 0)
    counts["sentences_without_tree"] += not has_tree
    return pieces


def collapsed(sentence: Paragraph) -> Paragraph:
    """A sentence with spaCy's English labels, with the tree that the spaCy back end would give."""
    annotation = sentence.annotation
    if annotation is None or annotation.edges is None:
        return sentence
    heads, labels = [ROOT] * len(annotation.tokens), ["ROOT"] * len(annotation.tokens)
    for head, dependent, label in annotation.edges:
        heads[dependent], labels[dependent] = head, label.lower()
    lemmas = ["be" if lemma in _FORMS_OF_BE else lemma for lemma in annotation.lemmas]
    return sentence._replace(annotation=annotation._replace(edges=collapse(heads, labels, lemmas)))


def _starts(tokens: Sequence[SurfaceToken], text: str) -> list[int]:
    """Each token's offset in the text, or nothing if the tokens do not make it up."""
    starts, position = [], 0
    for token in tokens:
        position += text.startswith(" ", position)
        if not text.startswith(token.form, position):
            return []
        starts.append(position)
        position += len(token.form)
    return starts if position == len(text) else []


def _tokens(start: int, token: SurfaceToken) -> Iterator[_Token]:
    """Split a multi-word token if its words spell it: `do` and `n't`, but not `de` and `el`."""
    forms = [word.form for word in token.words]
    if "".join(forms) != token.form or not all(forms):
        yield _Token(start, token.form, token.words)
        return
    for word in token.words:
        yield _Token(start, word.form, [word])
        start += len(word.form)


def _piece(tokens: Sequence[_Token], text: str, has_tree: bool) -> Paragraph:
    origin, end = tokens[0].start, tokens[-1].start + len(tokens[-1].form)
    place = {word.id: index for index, token in enumerate(tokens) for word in token.words}
    edges = [
        (place[word.head], index, word.label)
        for index, token in enumerate(tokens)
        for word in token.words
        if word.head in place and place[word.head] != index
    ]
    annotation = Annotation(
        [vocabulary_word(token.form) for token in tokens],
        [token.start - origin for token in tokens],
        [vocabulary_word((_head(token).lemma or token.form).lower()) for token in tokens],
        edges if has_tree else None,
        [_head(token).part_of_speech for token in tokens],
        _own_words(tokens),
    )
    return Paragraph(text[origin:end], True, annotation)


def _own_words(tokens: Sequence[_Token]) -> list[AnalyzedWord]:
    """The words of one piece of a long sentence. One whose head is in another becomes a root."""
    placed = [(t.start - tokens[0].start, t, word) for t in tokens for word in t.words if word.form]
    indexes: dict[int | None, int] = {word.id: n for n, (*_, word) in enumerate(placed)}
    return [
        AnalyzedWord(
            start,
            start + len(token.form),
            indexes.get(word.head, number),
            *(word.form, word.lemma, word.part_of_speech, word.tag, word.features, word.label),
        )
        for number, (start, token, word) in enumerate(placed)
    ]


def _head(token: _Token) -> Word:
    """A token's head word, or a blank one: the verb in `transmitiéndose`."""
    ids = [word.id for word in token.words]
    return next((word for word in token.words if word.head not in ids), _BLANK)
