"""Tokeniser rules that part words from the punctuation that is glued to them.

By its own rules, spaCy keeps `yellow;the`, `yellow(ish`, `-yellow` and `puerta—dijo` whole. The
rules here cut at every punctuation mark and symbol, except inside such tokens as `3.5`, `1,000`,
`-5`, `U.S.`, `o'clock`, `AT&T`, `F-16`, `ice_cream` and addresses.
"""

import re
import unicodedata
from functools import cache
from typing import Any

_LETTER = r"[^\W\d_]"
# Abbreviations, units and codes are made of shorter pieces.
_WORD = f"{_LETTER}{{3}}"
# A raised number comes out of a PDF or a web page as `yellow3`. `mp3` and `CO2` stay whole.
_GLUED_NUMBER = r"(?=[0-9])(?<=[a-zß-öø-ÿ]{3})[0-9]{1,3}(?:[,–-][0-9]{1,3})*(?!\w)"
_DOMAIN = "com|org|net|edu|gov|gob|mil|int|info|biz|io|tv|eu|uk|fr|ca|au|mx|ar|ru|cn|jp"
_EXTENSION = "js|txt|html?|php|pdf|xml|csv|jpe?g|png|gif|exe|docx?"
# spaCy takes any `word.word` for an address, also where only the space after a stop is missing.
_ADDRESS = re.compile(
    rf"(?i)[a-z]+://|www\.|(?:mailto:)?[\w.+-]+@\w|\w[\w.-]*\.(?:(?:{_DOMAIN}|{_EXTENSION})$|\w+/)"
)


@cache
def _characters(*categories: str) -> str:
    """A regular expression for the characters of these Unicode categories."""
    codes = [c for c in range(0x20000) if unicodedata.category(chr(c)).startswith(categories)]
    members = set(codes)
    firsts, lasts = ([c for c in codes if c + step not in members] for step in (-1, 1))
    ranges = (f"\\U{first:08x}-\\U{last:08x}" for first, last in zip(firsts, lasts, strict=True))
    return f"[{''.join(ranges)}]"


def split_at_punctuation(nlp: Any) -> None:
    # The first test is the quick one, and rules out letters, digits and the charge of `Ca²⁺`.
    mark = rf"(?=[^\w⁺⁻₊₋]|_){_characters('P', 'S', 'Cc')}"
    # Brackets, double quotation marks and the like are inside no word.
    never_inside = rf"(?:(?![‘’]){_characters('Ps', 'Pe', 'Pi', 'Pf')}|[\";!?¡¿…—|•†‡])"
    # The sign of `-5`, the point of `.50`, the last stop of `U.S.`, and the rest of `°C` and `C++`.
    belongs = (
        rf"(?<!\w)[-−+.]\d|(?<=\.{_LETTER})\.(?!\.|{_WORD})|°[CFKcfk]\b"
        rf"|(?<=\b{_LETTER})[+#]|(?<=\b{_LETTER}\+)\+"
    )
    joins = rf"(?<={_LETTER})['’·]{_LETTER}|(?<=[^\W_])_[^\W_]|(?<={_LETTER})-\d"
    loose = f"(?!{belongs}){mark}"
    prefixes = [never_inside, r"-{2,}", rf"{loose}(?={_LETTER}|{mark})"]
    suffixes = [
        never_inside,
        r"-{2,}",
        rf"(?:(?<={mark})|(?<={_WORD})|(?<=[²³₀-₉])){loose}",
        rf"(?<={_LETTER})(?!\.){loose}",
    ]
    infixes = [
        never_inside,
        r"\.{2,}|-{2,}",
        rf"(?<={_LETTER})-(?={_LETTER})|(?<!\d)–|–(?!\d)",
        # The pieces between infixes are not cut again, so these do the suffixes' work too.
        rf"(?<={_LETTER})['’][sS](?={mark})",
        rf"(?!{joins})(?:(?:(?<={mark})|(?<={_WORD})){loose}|{loose}(?={mark}|{_WORD}))",
    ]
    tokenizer = nlp.tokenizer
    own_prefix, own_suffix, own_infix = (
        method.__self__.pattern
        for method in (tokenizer.prefix_search, tokenizer.suffix_search, tokenizer.infix_finditer)
    )
    is_url = tokenizer.url_match
    # spaCy would tokenise all its special cases again after each of the five changes.
    special_cases, tokenizer.rules = tokenizer.rules, {}
    tokenizer.prefix_search = re.compile(f"{own_prefix}|^(?:{'|'.join(prefixes)})").search
    tokenizer.suffix_search = re.compile(rf"{own_suffix}|(?=[\W_])(?:{'|'.join(suffixes)})$").search
    infix = rf"(?=[\W_])(?:{'|'.join(infixes)})|{_GLUED_NUMBER}|{own_infix}"
    tokenizer.infix_finditer = re.compile(infix).finditer
    tokenizer.url_match = lambda text: _ADDRESS.match(text) and is_url(text)
    # No rule cuts a run of plain letters, and most words are spared the searches so.
    tokenizer.token_match = re.compile("[A-Za-zÀ-ÖØ-öø-ÿ]+").fullmatch
    tokenizer.rules = special_cases
