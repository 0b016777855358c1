"""Refuses the values of a pattern that no word can have, and that would so be passed over."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from coablate.errors import InputError
from coablate.nlp.languages import Language
from coablate.nlp.models import find_spacy_model
from coablate.nlp.punctuation import split_at_punctuation
from coablate.nlp.spacy_pipeline import import_spacy
from coablate_parser.patterns.expressions import END, OPEN, START, alternatives
from coablate_parser.patterns.reading import FORMS, PatternEntry, straight

_PARTS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
# The relations of Universal Dependencies, each of which may have a subtype after a colon.
_RELATIONS = (
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis "
    "punct reparandum root vocative xcomp"
)
_FEATURE = re.compile(r"[A-Z][A-Za-z\[\]]*=[A-Za-z0-9,]+")
# In a regular expression: an escape or a group's name, and a class of characters.
_NO_LITERAL, _CLASS = re.compile(r"\\N\{.*?\}|\\[xuU]\w+|\\.|\(\?P\W\w+"), re.compile(r"\[[^]]*\]")


def refuse_dead_values(entry: PatternEntry, language: Language, has_other_words: bool) -> None:
    """Refuse a value that no word can have.

    `has_other_words` says that a treebank or Stanza gives the words, and not spaCy.
    """
    vocabulary = _vocabulary(str(find_spacy_model(language)), language.is_built_in)
    forms = [value for name in (*FORMS, "NORM") for value in entry.values(name)]
    for expression in (found for name in FORMS for found in entry.expressions(name)):
        forms += vocabulary.words_in(expression)
    split = [form for form in forms if not vocabulary.is_token(form, has_other_words)]
    # `wed` is never a token, but it is the lemma of `wedded`.
    lemmas = entry.values("LEMMA")
    split += [x for x in lemmas if not vocabulary.is_token(x, has_other_words, is_lemma=True)]
    if split:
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
        # A model's features come from its morphologizer, or from rules about its tags.
        sources = " ".join(self.labels.get("morphologizer", ()))
        for file in Path(folder).glob("attribute_ruler/patterns"):
            sources += " " + file.read_bytes().decode("ascii", "replace")
        self.features = set(_features(" ".join(_FEATURE.findall(sources))))

    def words_in(self, expression: str) -> Iterator[str]:
        """The whole words that a regular expression spells out."""
        for text in alternatives(expression):
            word = text.removeprefix(START).removesuffix(END)
            is_whole = text == f"{START}{word}{END}" or (
                "'" in word and word.lower() in self._contractions
            )
            if is_whole and word and {START, END, OPEN, " "}.isdisjoint(word):
                yield word

    def pieces(self, form: str) -> list[str]:
        return [token.text for token in self._nlp.tokenizer(form) if not token.is_space]

    def is_token(self, form: str, has_other_words: bool, is_lemma: bool = False) -> bool:
        if form.lower() in self._in_context:
            return bool(form.strip())
        # `DON'T` stays whole, but `don't` and `cannot` never do. A treebank keeps `wed` whole.
        may_be_word = (has_other_words or is_lemma) and len(form) <= 3 and "'" not in form
        if form.lower() in self._contractions and not may_be_word:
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
        if any(" " in text for text in alternatives(expression)):
            yield f"the REGEX {expression!r} has a space, but looks at one word. Use `regex`"
    yield from _problems_of_shapes(entry)
    yield from _problems_of_features(entry, vocabulary.features, has_other_words)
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


def _problems_of_shapes(entry: PatternEntry) -> Iterator[str]:
    for shape in entry.values("SHAPE"):
        if re.search(r"(.)\1{4}|[^\W_xXd]", shape):
            yield (
                f"no word has the SHAPE {shape!r}. A shape has X, x and d for capitals, small "
                "letters and digits, and at most four alike in a row, as in Xxxxx"
            )


def _features(text: str) -> Iterator[str]:
    """`Case=Acc` and `Case=Dat` for `Case=Acc,Dat`."""
    for feature in text.replace("|", " ").split():
        name, sign, values = feature.partition("=")
        yield from (f"{name}{sign}{value}" for value in values.split(","))


def _problems_of_features(
    entry: PatternEntry, known: set[str], has_other_words: bool
) -> Iterator[str]:
    for feature in _features(" ".join(entry.values("MORPH"))):
        if not known or feature in known or feature == "_":
            continue
        # A treebank has features of its own, so there only a misspelt one is refused.
        meant = sorted(other for other in known if feature.lower().startswith(other.lower()))
        if meant or not has_other_words:
            name = feature.partition("=")[0].lower()
            alike = sorted(other for other in known if other.lower().startswith(f"{name}="))
            choices = " ".join(meant or alike or sorted(known))
            yield f"no word has the MORPH {feature!r}. Use one of {choices}"


def _needs_capital(expression: str) -> bool:
    if re.search(r"\(\?[a-z]*i", expression):
        return False
    plain = _NO_LITERAL.sub("x", expression)
    classes = [found for found in _CLASS.findall(plain) if not found.startswith("[^")]
    return any(map(str.isupper, classes)) or any(map(str.isupper, _CLASS.sub("", plain)))
