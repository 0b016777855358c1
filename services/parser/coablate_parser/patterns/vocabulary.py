"""Refuses the values of a pattern that no word can have, and that would so be passed over."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from coablate.errors import InputError
from coablate.nlp.languages import Language
from coablate.nlp.models import find_spacy_model
from coablate.nlp.punctuation import split_at_punctuation
from coablate.nlp.spacy_pipeline import import_spacy
from coablate_parser.patterns.reading import FORMS, PatternEntry, straight

_PARTS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
# The relations of Universal Dependencies, each of which may have a subtype after a colon.
_RELATIONS = (
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis "
    "punct reparandum root vocative xcomp"
)
# In a regular expression: an escape or a group's name, and a class of characters.
_NO_LITERAL, _CLASS = re.compile(r"\\N\{.*?\}|\\[xuU]\w+|\\.|\(\?P\W\w+"), re.compile(r"\[[^]]*\]")


def refuse_dead_values(entry: PatternEntry, language: Language, has_other_words: bool) -> None:
    """Refuse a value that no word can have.

    `has_other_words` says that a treebank or Stanza gives the words, and not spaCy.
    """
    vocabulary = _vocabulary(str(find_spacy_model(language)), language.is_built_in)
    forms = [value for name in (*FORMS, "LEMMA", "NORM") for value in entry.values(name)]
    if split := [form for form in forms if not vocabulary.is_token(form, has_other_words)]:
        pieces = " and ".join(map(repr, vocabulary.pieces(split[0]))) or "nothing"
        raise InputError(
            f"{entry.field} has values that cannot be one token, and so never match: "
            f"{', '.join(map(repr, dict.fromkeys(split)))}. {split[0]!r} is read as {pieces}. Give "
            "each token an entry of its own, or use `regex`."
        )
    for problem in _other_problems(entry, vocabulary, has_other_words):
        raise InputError(f"{entry.field}: {problem}.")


class _Vocabulary:
    def __init__(self, folder: str, is_built_in: bool) -> None:
        spacy = import_spacy()
        meta = spacy.util.get_model_meta(folder)
        self.labels: dict[str, list[str]] = meta.get("labels", {})
        self._nlp = spacy.blank(meta["lang"])
        if is_built_in:
            split_at_punctuation(self._nlp)
        rules: dict[str, list[dict[int, Any]]] = self._nlp.tokenizer.rules
        form, norm = spacy.attrs.ORTH, spacy.attrs.NORM
        pieces = [piece for parts in rules.values() for piece in parts]
        # Such as `n't` and `'m`, which are tokens only beside another.
        self._in_context = {straight(piece[form]).lower() for piece in pieces}
        self._contractions = {straight(word).lower() for word, parts in rules.items() if parts[1:]}
        # Such as `not`, for `n't`.
        self.norms = {p[norm] for p in pieces if p.get(norm) not in (None, p[form].lower())}

    def pieces(self, form: str) -> list[str]:
        return [token.text for token in self._nlp.tokenizer(form) if not token.is_space]

    def is_token(self, form: str, has_other_words: bool) -> bool:
        if form.lower() in self._in_context:
            return bool(form.strip())
        # `DON'T` stays whole, but `don't` and `cannot` never do. `id` may be meant for `ID`.
        if form.lower() in self._contractions and (len(form) > 3 or "'" in form):
            return form.isupper()
        if has_other_words:
            # Treebanks differ over hyphens and abbreviations.
            return form.split() == [form]
        return any(self.pieces(cased) == [cased] for cased in (form, form.upper(), form.title()))


@cache
def _vocabulary(folder: str, is_built_in: bool) -> _Vocabulary:
    return _Vocabulary(folder, is_built_in)


def _other_problems(
    entry: PatternEntry, vocabulary: _Vocabulary, has_other_words: bool
) -> Iterator[str]:
    for part in entry.values("POS"):
        if part not in _PARTS.split():
            yield f"no word has the POS {part!r}. Use TAG for such tags, or one of {_PARTS}"
    for norm in vocabulary.norms.intersection(entry.values("NORM")):
        yield f"NORM is the form in lower case here, so {norm!r} takes no contraction. Use LEMMA"
    for name in ("LOWER", "LEMMA"):
        for expression in filter(_needs_capital, entry.expressions(name)):
            yield (
                f"the REGEX {expression!r} has a capital, but {name} has none. Write it in lower "
                "case, or use TEXT"
            )
    for expression in (found for name in FORMS for found in entry.expressions(name)):
        if " " in _CLASS.sub("", _NO_LITERAL.sub("", expression)) and "(?x" not in expression:
            yield f"the REGEX {expression!r} has a space, but looks at one word. Use `regex`"
    if has_other_words:
        return
    known = {*_RELATIONS.split(), *map(str.lower, vocabulary.labels.get("parser", ()))}
    for label in entry.values("DEP"):
        if label.lower().partition(":")[0] not in known:
            yield f"no parser gives the DEP {label!r}. The labels are {' '.join(sorted(known))}"
    if tags := vocabulary.labels.get("tagger"):
        for tag in entry.values("TAG"):
            if tag.upper() not in map(str.upper, tags):
                yield f"no word has the TAG {tag!r}. The tags are {' '.join(tags)}"


def _needs_capital(expression: str) -> bool:
    if re.search(r"\(\?[a-z]*i", expression):
        return False
    plain = _NO_LITERAL.sub("x", expression)
    classes = [found for found in _CLASS.findall(plain) if not found.startswith("[^")]
    return any(map(str.isupper, classes)) or any(map(str.isupper, _CLASS.sub("", plain)))
