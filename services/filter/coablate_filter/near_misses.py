"""The second audit: sentences that an arm keeps, although a loose search finds a pair in them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import Arm, Ids, Purpose, among, random_ranks
from coablate.data.pairings import pairings_of
from coablate.v1.text_pb2 import PairSet
from coablate_filter.loose_search import ALL_FORMS, LooseSearch, Occurrence

SAMPLE_SIZE = 200
# A notice needs this many sentences of one reason, and this many for each that the rule matches.
_NOTICE_COUNT, _NOTICE_SHARE = 5, 0.05
# A search that finds a smaller share of a pattern's matches is not the looser one.
_LEAST_CONFIRMED = 0.5

# Each completes "It was spared because …". docs/removal.md explains them.
RULE = "the rule does not count this meeting"
ACCENT = "a word differs by an accent"
LONGER_WORD = "a word is part of a longer word, address or code"
PARTED = "punctuation parts the words of a term"
LONGER_TERM = "a word is part of a longer term"
OTHER_WORD = "a word was read as a form of another word, such as a verb"
NAME = "a capital letter marks a word as a name"
CAPITALS = "a word lacks the capitals of a case-sensitive term, or has others"
PART_OF_SPEECH = "a word is tagged as another part of speech"
OTHER_TERM = "a word is trained as another term"
# Those of a pattern's audit.
FITS_AUDIT = "the pattern does not match it, though the pattern's own looser search does"
HAS_WORDS = "the pattern does not match it, though it has the pattern's words"
HAS_MOST_WORDS = "the pattern does not match it, though it has all but one of the pattern's words"
# A sentence with several meetings is counted under the earliest of their reasons.
REASONS = (
    tables.UNEXPLAINED,
    RULE,
    PART_OF_SPEECH,
    NAME,
    OTHER_WORD,
    OTHER_TERM,
    CAPITALS,
    LONGER_TERM,
    PARTED,
    LONGER_WORD,
    ACCENT,
    FITS_AUDIT,
    HAS_WORDS,
    HAS_MOST_WORDS,
)
# The reasons that give a notice, each with its wording and its mend.
_SUSPECT = {
    tables.UNEXPLAINED: ("for no known reason", "clean the corpus of whatever hides their words"),
    ACCENT: (f"because {ACCENT}", "spell the dataset's terms as the corpus does"),
}

# A footnote mark, a dash or a missing space must fit none of these: they are what the audit is for.
_ADDRESS = re.compile(r"://|www\.|\w@\w|[a-z]\.(?:com|org|net|edu|gov|html?|pdf|jpe?g|png|svg)\b")
_JOINED_BEFORE = re.compile(r"(?:\d|[^\W_][_'’])$")
_JOINED_AFTER = re.compile(r"\d+[^\W\d_]|_[^\W_]|['’](?![sS]\b)[^\W\d_]")
_PARTING = re.compile(r"[,;:.!?()\"“”«»—–/]")

_Span = tuple[int, int]
_NO_PARTS = tables.PARTS.empty_table()


class _Sentence(NamedTuple):
    text: str
    # Its tokens' starts, and their parts of speech if it has been tagged.
    starts: list[int]
    parts: list[str]
    # Start, end and term.
    joins: list[list[Any]]


class NearMissSearch:
    """Finds the sentences that would be near misses in any arm that has them."""

    def __init__(self, *datasets: PairSet) -> None:
        self._search = LooseSearch(pairings_of(*datasets))

    def find(
        self, sentences: pa.Table, hits: pa.Table, joins: pa.Table, parts: pa.Table = _NO_PARTS
    ) -> pa.Table:
        """Search a shard's text. Its hits, joins and parts serve only to explain what is found."""
        ids, chosen = sentences["id"].to_numpy(), self._search.candidates(sentences["text"])
        hits_in, joins_in = _by_sentence(hits, ids[chosen]), _by_sentence(joins, ids[chosen])
        parts_in, rows = _by_sentence(parts, ids[chosen]), []
        candidates = sentences.select(["id", "document", "text", "starts"]).filter(chosen)
        for id_, document, text, starts in tables.to_rows(candidates):
            edges = [*starts, len(text)]
            seen = [
                (concept, trait, (edges[a], edges[b]), (edges[c], edges[d]))
                for concept, trait, a, b, c, d, _ in hits_in[id_]
            ]
            tags = [tag for (of_sentence,) in parts_in[id_] for tag in of_sentence]
            if meetings := list(self._meetings(_Sentence(text, starts, tags, joins_in[id_]), seen)):
                reason, concept, trait = min(meetings, key=lambda m: (REASONS.index(m[0]), m))
                spans = sorted([concept.span, trait.span])
                rows.append((id_, document, text, concept.term, trait.term, reason, spans))
        return tables.from_rows(tables.NEAR_MISSES, rows)

    def _meetings(
        self, sentence: _Sentence, seen: Sequence[tuple[str, str, _Span, _Span]]
    ) -> Iterator[tuple[str, Occurrence, Occurrence]]:
        """Each concept with each occurrence of its trait, after the reason that they were kept."""
        for a, b in self._search.meetings(sentence.text):
            # Places are compared, so that a far meeting cannot excuse a near one that is missed.
            if any(
                (concept, trait) == (a.term, b.term) and a.overlaps(here) and b.overlaps(there)
                for concept, trait, here, there in seen
            ):
                yield RULE, a, b
            else:
                reason = self._excuse(sentence, a) or self._excuse(sentence, b)
                yield reason or tables.UNEXPLAINED, a, b

    def _excuse(self, sentence: _Sentence, place: Occurrence) -> str:
        """Why the matcher is right to pass over this occurrence, or "" if nothing shows it."""
        (start, end), text, term = place.span, sentence.text, self._search.term(place)
        before, written, after = text[:start], text[start:end], text[end:]

        def is_among(*forms: str) -> bool:
            return self._search.spells(written, place, forms)

        if not is_among(*ALL_FORMS):
            return ACCENT
        if (
            _ADDRESS.search(before.rpartition(" ")[2] + written + after.partition(" ")[0])
            or _JOINED_BEFORE.search(before[-2:])
            or _JOINED_AFTER.match(after)
        ):
            return LONGER_WORD
        if set(_PARTING.findall(written)).difference(term.text, *(a.text for a in term.aliases)):
            return PARTED
        joins = [join for join in sentence.joins if place.overlaps((join[0], join[1]))]
        for first, last, _ in joins:
            if any(map(str.isalnum, text[first:start] + text[end:last])):
                return LONGER_TERM
        is_first = not any(map(str.isalnum, before))
        if term.word and not self._search.fits_capitals(written, place, is_first):
            return CAPITALS
        starts = sentence.starts
        tags = sentence.parts[max(bisect_right(starts, start) - 1, 0) : bisect_left(starts, end)]
        if term.part_of_speech and any(tags) and term.part_of_speech not in tags:
            return PART_OF_SPEECH
        words = {word[1:] for *_, word in joins if word.startswith(tables.VERBATIM)}
        if words - {term.word, written.lower().replace(" ", "_")}:
            return OTHER_TERM
        if is_among("keys"):
            return ""
        if not is_among("keys", "inflections"):
            return OTHER_WORD
        # The capital with which a sentence begins marks nothing, and nor does a word in capitals.
        inside = written.partition(" ")[2] if is_first else written
        return NAME if any(not (w.islower() or w.isupper()) for w in inside.split()) else ""


class NearMisses:
    """Counts one arm's near misses, and keeps a seeded sample for each reason."""

    def __init__(self, arm: Arm, matched: int) -> None:
        """Start the counts. `matched` counts the main part's sentences that the rule matches."""
        self._arm, self._matched = arm, matched
        self._counts: Counter[str] = Counter()
        self._samples: dict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def add(self, found: pa.Table) -> None:
        """Count some of what `NearMissSearch` finds among the sentences that are no match."""
        found = found.filter(self._arm.has(found["id"].to_numpy()))
        for reason in found["reason"].unique().to_pylist():
            of_reason = found.filter(pc.field("reason") == reason)
            self._counts[reason] += len(of_reason)
            rows = self._samples[reason] + tables.to_rows(
                of_reason.take(self._first(of_reason["id"]))
            )
            self._samples[reason] = [rows[n] for n in self._first([row[0] for row in rows])]

    def _first(self, ids: Sequence[int]) -> NDArray[np.intp]:
        ranks = random_ranks(np.array(ids), self._arm.split, Purpose.ORDER)
        return np.argsort(ranks)[:SAMPLE_SIZE]

    def counts(self) -> dict[str, int]:
        """The sentences in all, and by reason. Each sentence has one reason."""
        by_reason = {f"near_misses/{reason}": count for reason, count in self._counts.items()}
        return {"near_misses": self._counts.total(), **by_reason}

    def sample(self) -> pa.Table:
        """The sample: the unexplained first, and each reason's sentences in a random order."""
        rows = (row for reason in REASONS for row in self._samples.get(reason, ()))
        return tables.from_rows(tables.NEAR_MISSES, rows)

    def notices(self) -> list[str]:
        matched = self._matched
        return [
            f"the removal may be incomplete: the rule matches {matched:,} sentences, but "
            f"{self._counts[reason]:,} more seem to hold a pair and were kept {why}, such as "
            f"{_excerpt(self._samples[reason][0])}. Read them in near_misses.csv, and {mend}"
            for reason, (why, mend) in _SUSPECT.items()
            if self._counts[reason] >= max(_NOTICE_COUNT, _NOTICE_SHARE * matched)
        ]


def pattern_notices(found: pa.Table, matched: int, confirmed: int) -> Iterator[str]:
    """`confirmed` counts the pattern's matches that the looser search finds too."""
    if confirmed < matched * _LEAST_CONFIRMED:
        yield (
            f"the looser search finds only {confirmed:,} of the pattern's own {matched:,} matches, "
            "so it cannot show what the pattern misses. Give the pattern's file a wider `audit`"
        )
    if len(found) >= max(_NOTICE_COUNT, _NOTICE_SHARE * matched):
        likeliest = min(found["reason"].unique().to_pylist(), key=REASONS.index)
        [example] = tables.to_rows(found.filter(pc.field("reason") == likeliest).slice(0, 1))
        yield (
            f"the removal may be incomplete: the pattern matches {matched:,} sentences of the "
            f"corpus, and a looser search finds {len(found):,} more, such as {_excerpt(example)}. "
            "Not all of those have the construction. Read them with `coablate find "
            "--near-misses`, or in the near_misses.csv that `run` writes"
        )


def _by_sentence(table: pa.Table, ids: Ids) -> dict[int, list[list[Any]]]:
    rows = defaultdict(list)
    for id_, *rest in tables.to_rows(table.filter(among(table["id"].to_numpy(), ids))):
        rows[id_].append(rest)
    return rows


def _excerpt(sample: tuple[Any, ...]) -> str:
    text = sample[tables.NEAR_MISSES.get_field_index("text")]
    return f"“{text[:150]}…”" if len(text) > 150 else f"“{text}”"
