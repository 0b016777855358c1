"""Spells out the alternatives of a regular expression, so that each can be checked as a word."""

from importlib import import_module
from typing import Any

# In an alternative: the word's start, its end, and a stretch that is not spelt out.
START, END, OPEN = "\x02", "\x03", "\0"
_MOST_ALTERNATIVES = 2000


def alternatives(expression: str) -> list[str]:
    """`ab` and `ac` for `a(b|c)`. Any white space that must be there is a space."""
    # Python's own reader of expressions has no public name.
    return _of_sequence(import_module("re._parser").parse(expression))


def _of_sequence(items: Any) -> list[str]:
    texts = [""]
    for kind, value in items:
        choices = _of_item(str(kind), value)
        if len(texts) * len(choices) > _MOST_ALTERNATIVES:
            choices = [OPEN]
        texts = [text + choice for text in texts for choice in choices]
    return texts


def _of_item(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(value)]
    if kind in ("AT", "CATEGORY"):
        marks = {"AT_BEGINNING": START, "AT_END": END, "CATEGORY_SPACE": " "}
        return [marks.get(str(value).removesuffix("_STRING"), OPEN)]
    if kind == "SUBPATTERN":
        return _of_sequence(value[-1])
    if kind == "BRANCH":
        return [text for branch in value[1] for text in _of_sequence(branch)]
    if kind == "IN":
        members = {text for item in value for text in _of_sequence([item])}
        return list(members) if len(members) == 1 else [OPEN]
    if kind.endswith("_REPEAT"):
        least, most, items = value
        once = _of_sequence(items)
        if least:
            return once if most == 1 else [text + OPEN for text in once]
        return ["", *once] if most == 1 and once != [" "] else [OPEN]
    return [OPEN]
