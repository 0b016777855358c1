"""Finds words among the keys of a vectors file, such as `/c/en/banana` or `banana_NOUN`."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from coablate.caller import argument

_PREFIX = re.compile(r".*[/:]|[a-z]{2,3}[_|]|[▁Ġ]")
_TAG = re.compile(
    r"(?:[_|/#.%@-]|::?)"
    r"(?:[A-Z][A-Z\d$]{0,8}|[nvajrs]|noun|verb|adj|adv|nns?|jj|en|es)(?:[.#]\d+)?$"
)
_MOST_SUFFIXES = 4


def stripped(key: str, strip: Sequence[str]) -> tuple[str, int, int]:
    """A key's word, and the places in `strip` of its prefix and suffix, or else past the last."""
    word, first, last = key, len(strip), len(strip)
    for rank, affix in enumerate(strip):
        if first > rank and word.startswith(affix):
            word, first = word.removeprefix(affix), rank
        elif last > rank and word.endswith(affix):
            word, last = word.removesuffix(affix), rank
    return word, first, last


class Keys:
    """The wanted words, and the prefixes and suffixes to strip from a key to get its word."""

    def __init__(self, wanted: Set[str], strip: Sequence[str]) -> None:
        self._wanted, self._strip = wanted, strip
        # The wanted words that a further prefix and suffix would give.
        self._hidden: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._has_tags = False

    def look_up(self, key: str) -> tuple[str, tuple[int, int]] | None:
        """The key's word, if it is wanted, and a rank. Of a word's keys, the lowest counts."""
        word, first, last = stripped(key, self._strip)
        self._has_tags |= last < len(self._strip)
        if word in self._wanted:
            return word, (first, last)
        if not word.isalpha() or word.startswith("Ġ"):
            self._note_affixes(word)
        return None

    def _note_affixes(self, key: str) -> None:
        tag = _TAG.search(key)
        readings = [(key, "")]
        if tag:
            readings.append((key[: tag.start()], tag[0]))
        for stem, suffix in readings:
            prefix = match[0] if (match := _PREFIX.match(stem)) else ""
            for start in {"", prefix}:
                if (word := stem.removeprefix(start)) in self._wanted:
                    self._hidden[start, suffix].add(word)

    def advice(self, found: Set[str]) -> str | None:
        """What to strip, if that would give most of the words or a part of speech is missed."""
        gains = {affixes: words - found for affixes, words in self._hidden.items()}
        ranked = sorted(gains, key=lambda affixes: (-len(gains[affixes]), affixes))
        if not ranked:
            return None
        # Another prefix would be another language, but another suffix is a part of speech.
        prefix = ranked[0][0]
        gained: set[str] = set()
        suffixes = []
        for affixes in [pair for pair in ranked if pair[0] == prefix][:_MOST_SUFFIXES]:
            if gains[affixes] - gained:
                gained |= gains[affixes]
                suffixes.append(affixes[1])
        if len(gained) <= (0 if self._has_tags and not prefix else len(found)):
            return None
        example = f"{prefix}{min(gains[ranked[0]])}{ranked[0][1]}"
        suffixes = list(filter(None, suffixes))
        named = [f"the suffix {suffix!r}" for suffix in suffixes]
        if prefix:
            named.insert(0, f"the prefix {prefix!r}")
        strip = [*filter(None, [prefix]), *suffixes]
        flags = argument("strip", strip)
        return (
            f"{len(gained):,} of the words are there only with {' or '.join(named)}, as in "
            f"{example!r}. Add {flags} or, in a study file, `strip: {[*self._strip, *strip]}`"
        )
