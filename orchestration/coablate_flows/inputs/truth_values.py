"""True and false, as people and spreadsheets in several languages write them."""

_TRUE = ("true", "verdadero", "vrai", "wahr", "vero", "verdadeiro", "waar")
_FALSE = ("false", "falso", "faux", "falsch", "onwaar")
_YES = ("yes", "y", "t", "+", "x", "sí", "si", "✓", "ja", "oui", "sim", "sì")
_NO = ("no", "n", "f", "-", "nein", "nee", "nej", "non", "não")
_NUMBERS = {1.0: True, 0.0: False, -1.0: False}

_WORDS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_MARKS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


def truth_word(cell: str) -> bool | None:
    """The value of a cell that says TRUE or FALSE in so many words."""
    return _WORDS.get(_text(cell))


def truth_value(cell: str) -> bool | None:
    """The value of a cell that says TRUE or FALSE, yes or no, or 1 or 0."""
    text = _text(cell)
    try:
        return _NUMBERS.get(float(text.replace(",", ".")))
    except ValueError:
        return _WORDS.get(text, _MARKS.get(text))


def _text(cell: str) -> str:
    # A workbook's truth value is a `NotText`.
    return str(getattr(cell, "value", "") or cell).strip().lower()
