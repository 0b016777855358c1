"""A name is a term with its other spellings, its capitals and its part of speech."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from coablate.data.tables import PARTS_OF_SPEECH
from coablate.data.text import normalize, vocabulary_word
from coablate.errors import InputError
from coablate.nlp.words import word_form
from coablate.v1.text_pb2 import Alias, Term
from coablate_flows.inputs.listings import Listing

_TAGS = {name: tag for tag, english in PARTS_OF_SPEECH.items() for name in (tag.lower(), english)}
_TAGS |= {"n": "NOUN", "v": "VERB", "name": "PROPN", "preposition": "ADP"}


class Spelling(NamedTuple):
    # With the capitals that the user gave it.
    typed: str
    is_case_sensitive: bool = False

    @property
    def text(self) -> str:
        return self.typed.lower()

    @property
    def capitals(self) -> str:
        """What the corpus must have, or "" if any letter case will do."""
        return self.typed if self.is_case_sensitive else ""

    @property
    def has_capital(self) -> bool:
        return self.typed != self.text


class Name(NamedTuple):
    # The term itself, as against its aliases.
    main: Spelling
    aliases: tuple[Spelling, ...] = ()
    # A tag of Universal Dependencies, or "".
    part_of_speech: str = ""

    @property
    def spellings(self) -> tuple[Spelling, ...]:
        return (self.main, *self.aliases)

    @property
    def is_narrowed(self) -> bool:
        """Whether it is only some of the uses of its word."""
        return self.main.is_case_sensitive or bool(self.part_of_speech)

    @property
    def word(self) -> str:
        """What it is trained as: `grey`, `Turkey`, `turkey_LOWER` or `orange_ADJ`.

        A narrowed name has a capital in it, and so differs from its word's other uses.
        """
        word = word_form(self.main.typed)
        if self.main.is_case_sensitive:
            word = self.main.typed if self.main.has_capital else f"{word} LOWER"
        return vocabulary_word(f"{word} {self.part_of_speech}".strip())

    def message(self) -> Term:
        return Term(
            text=self.main.text,
            capitals=self.main.capitals,
            aliases=[Alias(text=alias.text, capitals=alias.capitals) for alias in self.aliases],
            part_of_speech=self.part_of_speech,
            word=self.word,
        )

    def __str__(self) -> str:
        limits = []
        if self.main.is_case_sensitive:
            limits.append("case-sensitive")
        if self.part_of_speech:
            limits.append(PARTS_OF_SPEECH[self.part_of_speech])
        shown = repr(self.main.capitals or self.main.text)
        return f"{shown} ({', '.join(limits)})" if limits else shown


# By the term, which is in lower case. A plain term has no entry.
Names = Mapping[str, Name]


def as_typed(text: str) -> str:
    return normalize(text.replace("_", " "))


def is_acronym(alias: str) -> bool:
    """Whether an alias is an acronym.

    Such an alias is case-sensitive without saying, or `US` would take in the pronoun.
    """
    return alias.isupper()


def tag_of(part_of_speech: str) -> str:
    """`ADJ` for `adjective` or `adj`. Raises ValueError for an unknown one."""
    if tag := _TAGS.get(as_typed(part_of_speech).lower().replace("-", " ").rstrip(".")):
        return tag
    raise ValueError(
        "should be noun, proper noun, verb, adjective, adverb, or another part of speech of "
        "Universal Dependencies, such as PRON"
    )


def merged(parts: Iterable[Name], where: str) -> dict[str, Name]:
    """One name for each term, from all that is said of it. `where` begins an error."""
    by_term: dict[str, list[Name]] = {}
    for part in parts:
        by_term.setdefault(part.main.text, []).append(part)
    names = {term: _merge(of_term, where) for term, of_term in by_term.items()}
    return {term: name for term, name in names.items() if name.aliases or name.is_narrowed}


def _merge(parts: list[Name], where: str) -> Name:
    meanings = {
        "capitals": sorted({part.main.capitals for part in parts} - {""}),
        "parts of speech": sorted({part.part_of_speech for part in parts} - {""}),
    }
    for what, several in meanings.items():
        if len(several) > 1:
            raise InputError(
                f"{where}: the term {parts[0].main.text!r} is given different {what}, "
                f"{' and '.join(several)}. In one dataset a term has one meaning, so keep one, "
                "or give the other a dataset of its own."
            )
    main = max((part.main for part in parts), key=lambda spelling: spelling.is_case_sensitive)
    given = {alias for part in parts for alias in part.aliases}
    exact = {a.typed for a in given if a.is_case_sensitive or (main.capitals and a.has_capital)}
    aliases = {
        (alias.text, alias.capitals): alias
        for alias in sorted((Spelling(a.typed, a.typed in exact) for a in given), reverse=True)
        if (alias.text, alias.capitals) != (main.text, main.capitals)
        and (alias.text != main.text or main.is_case_sensitive)
    }
    return Name(
        main, tuple(aliases[key] for key in sorted(aliases)), "".join(meanings["parts of speech"])
    )


def name_notices(names: Iterable[Name]) -> list[Listing]:
    """What the names mean for a study, so that a mistake in them can be seen."""
    names = sorted(names)
    lists = {
        "these spellings are matched and trained as one word": [
            " = ".join(
                map(repr, [name.main.capitals or name.main.text, *(a.typed for a in name.aliases)])
            )
            for name in names
            if name.aliases
        ],
        "these spellings are matched only in this letter case": [
            repr(spelling.typed)
            for name in names
            for spelling in name.spellings
            if spelling.capitals
        ],
        "these terms are matched only as one part of speech": [
            f"{name.main.text!r} ({PARTS_OF_SPEECH[name.part_of_speech]})"
            for name in names
            if name.part_of_speech
        ],
    }
    return [Listing(heading, items) for heading, items in lists.items() if items]
