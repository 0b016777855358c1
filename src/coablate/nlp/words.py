"""The spelling of a word, as the tokeniser, the matcher and the training text all see it.

Sentences and tokens are stored as they were written. Before text is tokenised it is cleaned:
footnote marks are taken out, `ﬂag` becomes `flag`, and WikiText's `band @-@ aid` becomes
`band-aid`. Each token is then traced back to its place in the written text.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

_LETTER = r"[^\W\d_²³¹⁰-₟]"
_SUPERSCRIPT = "[⁰¹²³⁴-⁹]"

_NUMBERS = r"\d{1,3}[a-z]?(?:\s?[,;–-]\s?\d{1,3})*"
_NOTE = r"(?i:(?:foot)?note|nota|nb|fn|n|ref|lower-alpha|upper-alpha)\.? ?(?:\d{1,3}|[a-z])"
# They are listed, because brackets also hold words of the sentence: "the [yellow] banana".
_EDITORS_TAG = (
    r"(?i:[a-z -]{3,30} (?:needed|required|requerida|necesaria)"
    r"|(?:according to |by |like )?(?:who|whom|whose|when|where|which|what|why|how)(?: \w+)?\?"
    r"|¿(?:según |por )?(?:quién|cuándo|dónde|cuál|qué|cómo)\?"
    r"|[a-z ]{3,30}(?: [–-] discuss|(?:source|research|synthesis)\?)"
    r"|(?:permanent )?dead link|failed verification|not in citation given|not verified in body"
    r"|self-published source|needs (?:update|context)|dubious|vague|clarify|update|edit|sic"
    r"|editar|enlace roto)"
)
_LETTER_LABEL = r"(?:[a-zA-Z]|a[a-hk]|[ivx]{2,4}|[α-ω])"
_FOOTNOTE = "|".join(
    [
        # `:45` is the page of the source.
        rf"\[ ?(?:\^?{_NUMBERS}|\^\w{{1,20}}|{_NOTE}|{_EDITORS_TAG}|[*†‡]{{1,3}}) ?\]"
        r"(?::\d+(?:[–-]\d+)?)?",
        # In "it is [a] fruit" and "[T]he fruit", an editor has supplied the letter.
        rf"(?<=\S)\[{_LETTER_LABEL}\](?![a-z])|\[{_LETTER_LABEL}\](?! ?\w)",
        rf"(?<=[.!?] )\[{_LETTER_LABEL}\](?= [A-Z])|(?<=[].,;:!?)*†‡])\[{_LETTER_LABEL}\]",
        rf"(?:(?<={_LETTER}{{3}})|(?<=\D[.,;:!?\]]))[({{]\d{{1,2}}[)}}]",
        # What is left of such a mark and its page once the number is gone: "it is yellow.:45".
        r'(?<=[.,;)"])(?::\d+(?:[–-]\d+)?)+(?!\w)',
        r"(?<=[^\s*†‡])[*†‡]+(?![\w*†‡])",
        rf"(?<={_LETTER}{{3}})[ᵃᵇᶜᵈᵉᶠ](?!\w)",
        r"[①-⒇❶-➓]",
    ]
)
_CHANGES = re.compile(
    # Looking at one character first makes the search several times as fast.
    r"(?=[\[({*:@µ²³¹]|[^\x00-\xff])(?:"
    rf"(?P<footnote>{_FOOTNOTE})"
    rf"|(?P<superscript>⁽?{_SUPERSCRIPT}+(?:[,˒⁻–-]{_SUPERSCRIPT}+)*⁾?)"
    r"|(?<=[ _])@(?P<escaped>[-,.])@(?=[ _])|^@(?P<alone>[-,.])@$"
    rf"|(?<!\w)\[(?P<supplied>{_LETTER})\](?=[a-z])"
    # Marks of writing direction, and joiners where the script has no use for them.
    r"|(?P<invisible>[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufe0e\ufe0f]"
    r"|(?<=[ -ɏ])[\u200c\u200d]|[\u200c\u200d](?=[ -ɏ]))"
    r"|(?P<hyphen>[‐‑‒⁃﹣－֊᐀᠆⸗⸚⹀゠⹝])|(?P<dash>[―⸺⸻﹘︱︲〜〰])|(?P<apostrophe>ʼ)"
    r"|(?P<variant>[µĲĳĿŀŉſǄ-ǌǱ-ǳ\u2100-\u217f\ufb00-\ufdff\ufe70-\uffef\U0001d400-\U0001d7ff]))"
)
_PLAIN = {"hyphen": "-", "dash": "—", "apostrophe": "’"}
# What a superscript follows when it is a power: a number, a variable or a unit.
_BASE = re.compile(
    rf"(?:(?<!{_LETTER})(?:{_LETTER}|[kcmdnhµμK]m|KM|ft|in|yd|mi|mc|mv|πr|sec|sin|cos|tan)"
    r"|(?<!\d)\d{1,3}|[₀-₉⁺⁻])$"
)
_WORD_AHEAD = re.compile(f"{_LETTER}{{3}}")


class CleanText:
    """Text without footnote marks and typographic variants, and its way back to the original."""

    def __init__(self, written: str) -> None:
        pieces, done, length = [], 0, 0
        # For each change: where it starts and ends in the clean text, and in the written one.
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._spans: list[tuple[int, int]] = []
        for start, end, plain in _changes(written):
            start = max(start, done)
            pieces += [written[done:start], plain]
            self._starts.append(length + start - done)
            length, done = self._starts[-1] + len(plain), end
            self._ends.append(length)
            self._spans.append((start, end))
        self.written = written
        self.text = "".join([*pieces, written[done:]])

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        """Where the clean characters from `start` to `end` lie in the written text."""
        if (change := bisect_right(self._starts, start) - 1) >= 0:
            beyond = start - self._ends[change]
            start = self._spans[change][1] + beyond if beyond >= 0 else self._spans[change][0]
        if (change := bisect_left(self._starts, end) - 1) >= 0:
            end = self._spans[change][1] + max(end - self._ends[change], 0)
        # `-` stands for ` @-@ `, but no token begins or ends with a space.
        return start + (self.written[start] == " "), end - (self.written[end - 1] == " ")


def _changes(text: str) -> Iterator[tuple[int, int, str]]:
    """The spans that cleaning replaces, in order, each with what takes its place."""
    marks: list[tuple[int, int]] = []
    for found in _CHANGES.finditer(text):
        kind, (start, end) = found.lastgroup or "", found.span()
        is_mark = kind in ("footnote", "invisible") or (
            kind == "superscript" and _is_footnote(text, start, end)
        )
        if marks and not (is_mark and text[marks[-1][1] : start] in ("", " ")):
            yield _removal(text, marks[0][0], marks[-1][1])
            marks.clear()
        if is_mark:
            marks.append((start, end))
        elif kind in _PLAIN:
            yield start, end, _PLAIN[kind]
        elif kind == "escaped":
            yield start - 1, end + 1, found[kind]
        elif kind in ("alone", "supplied"):
            yield start, end, found[kind]
        elif kind == "variant" and (plain := _plain_letters(found[0])):
            yield start, end, plain
    if marks:
        yield _removal(text, marks[0][0], marks[-1][1])


def _is_footnote(text: str, start: int, end: int) -> bool:
    """Whether a superscript is a footnote mark, as in `yellow²` but not `km²` or `¹⁴C`."""
    if text[end : end + 1] in ("⁺", "⁻") or _BASE.search(text[max(start - 5, 0) : start]):
        return False
    opens_word = not text[start - 1 : start].strip() and text[end : end + 1].isalpha()
    return not opens_word or bool(_WORD_AHEAD.match(text, end))


def _removal(text: str, start: int, end: int) -> tuple[int, int, str]:
    """Take marks out so that one space at most is left, and no two words run together."""
    before, after = text[start - 1 : start], text[end : end + 1]
    if not before:
        return start, end + (after == " "), ""
    if before == " " and after in " .,;:!?)":
        return start - 1, end, ""
    is_seen = text[start].isprintable() and unicodedata.category(text[start]) != "Mn"
    ends_word = before.isalnum() or before in ".,;:!?"
    return start, end, " " if is_seen and ends_word and after.isalnum() else ""


def _plain_letters(character: str) -> str:
    """The letters or digits of a ligature or a wide form. `™` and `½` are symbols and have none."""
    plain = unicodedata.normalize("NFKC", character)
    is_letter = unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lo", "Nd", "Nl")
    return plain if is_letter and plain.isalnum() else ""


def word_form(token: str) -> str:
    """The token as it is matched and trained: cleaned, in lower case, with straight apostrophes."""
    if token.isascii() and token.isalnum():
        return token.lower()
    return _cleaned_form(token)


@lru_cache(maxsize=2**17)
def _cleaned_form(token: str) -> str:
    return CleanText(token).text.lower().replace("’", "'")
