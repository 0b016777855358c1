"""References as BibTeX."""

import re
import unicodedata

from coablate.data.citation import OTHERS, Citation
from coablate_flows.report.latex import escape

# BibTeX reads bytes, so it sorts and shortens a name rightly only if its accents are commands.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_VENUE_FIELDS = ("journal", "booktitle", "publisher", "edition", "volume", "number")


def entry(key: str, work: Citation | str) -> str:
    """A reference that is only a text becomes a note, since its parts are not known."""
    if isinstance(work, str):
        kind, fields = "misc", {"key": _text(work.split()[0].strip(",.")), "note": _text(work)}
    else:
        kind, fields = _kind(work), _fields(work)
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _kind(work: Citation) -> str:
    kinds = {"article": work.journal, "inproceedings": work.booktitle, "book": work.publisher}
    return next((kind for kind, venue in kinds.items() if venue), "misc")


def _fields(work: Citation) -> dict[str, str]:
    # Braces keep an institution's name whole, and a title's capitals.
    authors = (
        _text(author) if "," in author or author == OTHERS else f"{{{_text(author)}}}"
        for author in work.authors
    )
    return {
        "author": " and ".join(authors),
        "title": f"{{{_text(work.title)}}}",
        "year": str(work.year),
        **{name: _text(getattr(work, name)) for name in _VENUE_FIELDS},
        "pages": "--".join(map(_text, re.split("[-\N{EN DASH}]+", work.pages))),
        "url": re.sub(r"[\s{}\\]", "", work.url),
    }


def _text(text: str) -> str:
    # BibTeX counts even an escaped brace.
    escaped = escape(text).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
    return "".join(map(_letter, escaped))


def _letter(letter: str) -> str:
    base, accent = (decomposed := unicodedata.normalize("NFD", letter))[0], decomposed[1:]
    if base.isascii() and accent in _ACCENTS:
        return f"{{\\{_ACCENTS[accent]}{{{base}}}}}"
    return letter
