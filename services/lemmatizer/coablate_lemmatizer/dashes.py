"""Dialogue dashes. spaCy's Spanish tokenizer keeps `puerta—dijo` and `-Roja` as one token."""

import re
from typing import Any

_DASH = "[-–—]"
_MARK = r"[.,;:!?¡¿…«»“”\"()]"
_LETTER = r"[^\W\d_]"


def split_at_dashes(nlp: Any) -> None:
    tokenizer = nlp.tokenizer
    prefix = rf"^-+(?={_LETTER}|{_MARK})"
    suffix = rf"(?:(?<={_LETTER})|(?<={_MARK}))-+$"
    infixes = [
        rf"[–—]|--+|(?:(?<={_LETTER})|(?<={_MARK}))-(?={_LETTER}|{_MARK})",
        # The pieces around an infix are not split again, so marks beside a dash are infixes too.
        rf"{_MARK}(?={_MARK}{{0,4}}{_DASH})",
        rf"(?:(?<={_DASH})|(?<={_DASH}{_MARK})){_MARK}",
    ]
    tokenizer.prefix_search = _extended(tokenizer.prefix_search, prefix).search
    tokenizer.suffix_search = _extended(tokenizer.suffix_search, suffix).search
    tokenizer.infix_finditer = _extended(tokenizer.infix_finditer, *infixes).finditer


def _extended(method: Any, *patterns: str) -> re.Pattern[str]:
    return re.compile("|".join([*patterns, method.__self__.pattern]))
