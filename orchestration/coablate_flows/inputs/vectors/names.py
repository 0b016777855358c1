"""Chooses which of the keys of outside vectors stands for a term that has several spellings."""

from collections.abc import Iterable, Mapping, Set

from coablate.data.text import vocabulary_word
from coablate.errors import InputError
from coablate_flows.inputs.datasets.names.name import Name, Names
from coablate_flows.inputs.datasets.terms import TableCapitals
from coablate_flows.inputs.listings import Listing

_EXAMPLES = 10


def possible_keys(names: Names, has_marks: bool) -> set[str]:
    """The keys under which vectors may have the names.

    `has_marks` says whether the vectors can have such keys as `orange_ADJ`.
    """
    found = {
        key for name in names.values() for lower in (True, False) for key in _keys(name, lower)
    }
    return found | {name.word for name in names.values() if has_marks}


def choose_keys(names: Names, found: Set[str]) -> tuple[dict[str, str], list[str]]:
    """By term, the first of its keys that the vectors have, with notices of the makeshifts."""
    with_capitals = {
        vocabulary_word(spelling.typed)
        for name in names.values()
        for spelling in name.spellings
        if spelling.capitals and spelling.has_capital
    }
    # Vectors that know one such name lack another only because it is rare.
    is_lower_case = with_capitals.isdisjoint(found)
    keys, by_alias, mixed = {}, [], []
    for term, name in sorted(names.items()):
        options = [name.word, *_keys(name, is_lower_case)]
        keys[term] = key = next((option for option in options if option in found), name.word)
        if key.lower() != options[1].lower() and key != name.word:
            by_alias.append(f"{key!r} for {term!r}")
        loses_case = name.main.is_case_sensitive and is_lower_case
        if key != name.word and (name.part_of_speech or loses_case):
            mixed.append(f"{key!r} for {name}")
    lists = {
        "the vectors lack these terms, so an alias's vector is taken": by_alias,
        "these vectors may stand for every use of a word, and not only for the one that the "
        "dataset means": mixed,
    }
    return keys, [Listing(text, items).brief(_EXAMPLES) for text, items in lists.items() if items]


def keys_with_capitals(capitals: Mapping[str, str]) -> set[str]:
    """The keys that `keys_as_written` may choose."""
    return {vocabulary_word(key) for typed in capitals.values() for key in (typed, typed.title())}


def keys_as_written(
    capitals: Mapping[str, str], columns: Iterable[Set[str]], found: Set[str]
) -> dict[str, str]:
    """By term, its key with capitals, if the vectors tell `Bill` from `bill`.

    Each of the `columns` has terms that were typed alike, such as a dataset's concepts.
    """
    keys: dict[str, str] = {}
    for terms in columns:
        typed = {term: vocabulary_word(capitals[term]) for term in terms if term in capitals}
        in_lower_case = {term for term in typed if vocabulary_word(term) in found}
        if all(capitals.get(term, term).isupper() for term in terms):
            # Norms are often printed as LEMON and PARIS, which says nothing of either's spelling.
            lacking = {term: key for term, key in typed.items() if term not in in_lower_case}
            keys |= {term: key if key in found else key.title() for term, key in lacking.items()}
        elif 2 * len(found & {*typed.values()}) >= len(in_lower_case):
            # Vectors that have most of these capitals lack `Rose` only because the name is rare.
            keys |= typed
            # `iPhone` or `4x4` may have escaped the spreadsheet.
            if isinstance(capitals, TableCapitals) and len(typed) >= 0.9 * len(terms):
                doubtful = in_lower_case - capitals.meant
                _refuse_twins(sorted(typed[term] for term in doubtful if typed[term] in found))
    return keys


def _refuse_twins(keys: list[str]) -> None:
    if keys:
        heading = "the vectors have these words both with a capital and without"
        raise InputError(
            "A whole column of the dataset has capitals, which a spreadsheet may have added, and "
            f"{Listing(heading, keys).brief(_EXAMPLES)}. Write ordinary words in lower case. For "
            "names, add a column `case_sensitive` (or `trait_case_sensitive`) that says yes."
        )


def _keys(name: Name, is_lower_case: bool) -> list[str]:
    """A name's keys. Only the term itself may lose its capitals: `us` is no makeshift for `US`."""
    texts = [spelling.capitals or spelling.text for spelling in name.spellings]
    texts[0] = name.main.text if is_lower_case else texts[0]
    return list(map(vocabulary_word, texts))
