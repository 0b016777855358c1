"""The Parquet tables that pass through the store. docs/development.md says who writes each."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

_ID = ("id", pa.int64())
_STRINGS = pa.list_(pa.string())
_INDICES = pa.list_(pa.int32())
_PAIR = [("concept", pa.string()), ("trait", pa.string())]
_MODEL_PROBE = [("arm", pa.string()), ("seed", pa.int64()), ("probe", pa.string())]

# Passages are numbered through the whole corpus. spaCy takes a batch at a time, and a batch never
# spans two shards, so even rounding errors do not depend on the shard size.
TEXT = pa.schema(
    [
        ("passage", pa.int64()),
        ("batch", pa.int64()),
        ("document", pa.string()),
        ("text", pa.string()),
    ]
)
SENTENCES = pa.schema(
    [
        _ID,
        ("document", pa.string()),
        ("text", pa.string()),
        ("tokens", _STRINGS),
        ("starts", _INDICES),
    ]
)
LEMMAS = pa.schema([_ID, ("lemmas", _STRINGS)])
# The parts of speech, as tags of Universal Dependencies.
PARTS = pa.schema([_ID, ("parts", _STRINGS)])
PARTS_OF_SPEECH = {
    "NOUN": "noun",
    "PROPN": "proper noun",
    "VERB": "verb",
    "ADJ": "adjective",
    "ADV": "adverb",
    "PRON": "pronoun",
    "DET": "determiner",
    "ADP": "adposition",
    "NUM": "numeral",
    "AUX": "auxiliary",
    "CCONJ": "coordinating conjunction",
    "SCONJ": "subordinating conjunction",
    "PART": "particle",
    "INTJ": "interjection",
}
EDGES = pa.schema([_ID, ("heads", _INDICES), ("dependents", _INDICES), ("labels", _STRINGS)])
# For patterns. A sentence's words, which need not be its tokens, each with the characters that it
# stands for, and the fields of `AnalyzedWord`.
ANALYSES = pa.schema(
    [
        _ID,
        *((name, _INDICES) for name in ("starts", "ends", "heads")),
        *((name, _STRINGS) for name in ("forms", "lemmas", "parts", "tags", "features", "labels")),
    ]
)

# One row per occurrence of a concept and occurrence of its trait in one sentence. Spans are token
# indices with the end excluded; `words_apart` is their distance in the words that are trained on.
HITS = pa.schema(
    [
        _ID,
        *_PAIR,
        ("concept_start", pa.int32()),
        ("concept_end", pa.int32()),
        ("trait_start", pa.int32()),
        ("trait_end", pa.int32()),
        ("words_apart", pa.int32()),
    ]
)
# Every sentence, with its length in tokens and the concepts whose forms it holds.
MENTIONS = pa.schema([_ID, ("length", pa.int32()), ("concepts", _STRINGS)])
# The characters of a sentence's text that become one word, the end excluded.
JOINS = pa.schema([_ID, ("start", pa.int32()), ("end", pa.int32()), ("term", pa.string())])
# No term begins with a space. A join's `term` that does is the very word to train, in every view.
VERBATIM = " "
MATCHES = pa.schema(
    [
        _ID,
        ("document", pa.string()),
        ("text", pa.string()),
        ("pairs", pa.list_(_STRINGS)),
        # The start and end, in characters, of each word that takes part in a pair.
        ("spans", pa.list_(_INDICES)),
    ]
)
# A row for each match of a pattern: its start and end in characters, and those of the parts that
# were asked for. One that cannot be rearranged has none of them, but the reason.
NAMED_PARTS = pa.schema(
    [_ID, ("span", _INDICES), ("parts", pa.list_(_INDICES)), ("obstacle", pa.string())]
)
# Kept sentences in which a loose search finds a pair, and the rule none. `reason` completes
# "It was spared because …", and `spans` is as in MATCHES.
NEAR_MISSES = pa.schema(
    [
        _ID,
        ("document", pa.string()),
        ("text", pa.string()),
        *_PAIR,
        ("reason", pa.string()),
        ("spans", pa.list_(_INDICES)),
    ]
)
# Every sentence. The last two are what the audit's fresh scan finds: a match, or else a meeting
# that the rule's `residual` counts.
SURVEYED = pa.schema([_ID, *((name, pa.bool_()) for name in ("has_hit", "matches", "is_near"))])
UNEXPLAINED = "of no known reason"
ASSOCIATES = pa.schema(
    [
        ("trait", pa.string()),
        ("word", pa.string()),
        ("sentences", pa.int64()),
        ("log_likelihood_ratio", pa.float64()),
    ]
)
# How many sentences of the main part hold a concept, and how many of them each arm loses.
CONCEPTS = pa.schema(
    [
        ("concept", pa.string()),
        ("sentences", pa.int64()),
        ("removed", pa.int64()),
        ("placebo_removed", pa.int64()),
    ]
)
OVERLAY = pa.schema([("removed", pa.int64()), ("replacement", pa.int64())])
SELECTION = pa.schema([_ID])
# A user's sentences, each with its length in tokens and the words that are trained on.
INSERTED = pa.schema([("text", pa.string()), ("length", pa.int32()), ("words", _STRINGS)])
# The new texts of a corpus's sentences.
REWRITTEN = pa.schema([_ID, *INSERTED])
# An overlay that inserts has a further row for each new sentence, which removes nothing. It gives
# the sentence an id, and the count that each of its words is taken to have at least. That is 0
# for a rewriting.
INSERTING_OVERLAY = pa.schema(
    [*OVERLAY, ("text", pa.string()), ("words", _STRINGS), ("min_count", pa.int64())]
)

WORDS = pa.schema([("word", pa.string())])
VOCABULARY = pa.schema([("word", pa.string()), ("count", pa.int64())])
# Not Parquet but Arrow's own file format, which can be memory-mapped.
ENCODED = pa.schema([_ID, ("words", _INDICES)])
VECTORS = pa.schema(
    [("word", pa.string()), ("count", pa.int64()), ("vector", pa.list_(pa.float32()))]
)

TEXTS = pa.schema([("text", pa.string())])
# A language model's natural log-probability of each, which is null if the sentence is too long for
# it. The number of `tokens` is null if it is not known.
SENTENCE_SCORES = pa.schema([*TEXTS, ("log_probability", pa.float64()), ("tokens", pa.int64())])
# With the surprisal in bits of each word of `text.split()`, or null if those are not known.
WORD_SCORES = pa.schema([*SENTENCE_SCORES, ("surprisals", pa.list_(pa.float32()))])

SCORES = pa.schema(
    [
        *_MODEL_PROBE,
        ("score", pa.float64()),
        ("n_items", pa.int64()),
        ("baselines", pa.map_(pa.string(), pa.float64())),
    ]
)
ITEMS = pa.schema([*_MODEL_PROBE, *_PAIR, ("related", pa.bool_()), ("score", pa.float64())])
# Minimal pairs that have one `cluster` are no independent samples.
CLUSTERED_ITEMS = pa.schema([*ITEMS, ("cluster", pa.int64())])
LEFT_OUT = pa.schema([("probe", pa.string()), *_PAIR, ("reason", pa.string())])
EFFECTS = pa.schema(
    [
        ("comparison", pa.int64()),
        ("probe", pa.string()),
        *((name, pa.float64()) for name in ("estimate", "ci_low", "ci_high")),
        ("verdict", pa.string()),
        *((name, pa.float64()) for name in ("p", "p_holm", "detectable", "equivalence_bound")),
        ("n_items", pa.int64()),
        ("n_seeds", pa.int64()),
    ]
)
# Half the width that a 95% interval would have with twice the seeds, and with any number of them.
_FORECAST = [
    *((name, pa.float64()) for name in ("half_width_doubled", "half_width_limit")),
    ("limited_by", pa.string()),
]
FORECAST_EFFECTS = pa.schema([*EFFECTS, *_FORECAST])
# Two corpora's lifts on the same items, and the parts of their difference's variance.
DIFFERENCES = pa.schema(
    [
        *((name, pa.string()) for name in ("probe", "question")),
        *((name, pa.float64()) for name in ("first_lift", "second_lift")),
        *((name, pa.int64()) for name in ("n_items", "seeds", "items")),
        *((n, pa.float64()) for n in ("by_seed", "by_item", "item_noise", "by_text", "seed_sets")),
    ]
)
JUDGED_DIFFERENCES = pa.schema(
    [
        *FORECAST_EFFECTS,
        ("question", pa.string()),
        *((name, pa.float64()) for name in ("first_lift", "second_lift")),
    ]
)
# An item's score, its mean score with shuffled traits, and its lift.
LIFTS = pa.schema(
    [*_MODEL_PROBE, *_PAIR, *((n, pa.float64()) for n in ("score", "chance", "lift"))]
)
# For a dataset without traits. `unigram` is the item's score by word frequencies alone, if they
# are known, and `cluster` is null unless the items form clusters.
PARADIGM_LIFTS = pa.schema([*LIFTS, ("unigram", pa.float64()), ("cluster", pa.int64())])
# `p` is that of the shuffles. Stored results may have these columns alone.
SHUFFLE_TESTS = pa.schema([("probe", pa.string()), ("question", pa.string()), ("p", pa.float64())])
# `p_traits` is that of the decoys. It is null if there are none, or if the probe reads no trait.
# Where items are not scored independently, `dependence` multiplies the variance between them, and
# the standard error is at least `least_error`.
TESTS = pa.schema(
    [
        *SHUFFLE_TESTS,
        ("p_traits", pa.float64()),
        ("reads_traits", pa.bool_()),
        ("dependence", pa.float64()),
        ("least_error", pa.float64()),
    ]
)
# Of so many `pairs` of neighbouring words that a model was not trained on: the share that it puts
# `nearer` than two random words, and the mean cosine of those, its `crowding`.
LEARNING = pa.schema([("pairs", pa.int64()), ("nearer", pa.float64()), ("crowding", pa.float64())])
# The lift in each bootstrap sample of the concepts. All models share the samples.
RESAMPLES = pa.schema([*_MODEL_PROBE, ("lifts", pa.list_(pa.float64()))])
# A word's mean over the seeds. In the arm `with`, the reference is of words of like frequency:
# their mean, their middle 95%, and the share of them that lie below the word.
LEANS = pa.schema(
    [
        *((name, pa.string()) for name in ("probe", "arm", "concept", "trait")),
        *((name, pa.float64()) for name in ("lean", "ci_low", "ci_high")),
        *((name, pa.int64()) for name in ("n_seeds", "occurrences", "n_reference")),
        *((f"reference_{name}", pa.float64()) for name in ("mean", "low", "high", "below")),
    ]
)
# A trait's place among all traits, by its cosine with the concept. The nearest has the rank 1.
RANKINGS = pa.schema([("arm", pa.string()), *_PAIR, ("rank", pa.int64()), ("cosine", pa.float64())])
# `related` says whether the trait is the concept's own.
MARKED_RANKINGS = pa.schema([*RANKINGS, ("related", pa.bool_())])
# A term's nearest words. It has so many `occurrences`, and they were sought among so many
# `candidates`, of which `other_words` are none of the dataset's.
NEIGHBOURS = pa.schema(
    [
        *((name, pa.string()) for name in ("arm", "term", "neighbour")),
        ("rank", pa.int64()),
        ("cosine", pa.float64()),
        *((name, pa.int64()) for name in ("occurrences", "candidates", "other_words")),
    ]
)
# The lift that is explained, in each model.
VALUES = pa.schema([("arm", pa.string()), ("seed", pa.int64()), ("value", pa.float64())])
# A language model's score, as weights on sentences' log-probabilities and words' surprisals.
SENTENCE_GRADIENT = pa.schema(
    [
        ("text", pa.string()),
        ("log_probability", pa.float64()),
        ("surprisals", pa.list_(pa.float64())),
    ]
)
# By how much a score is predicted to fall without a sentence, and the same summed by the word that
# was being predicted. MARKS has the words with the largest parts in the most influential sentences.
INFLUENCES = pa.schema([_ID, ("influence", pa.float64())])
WORD_INFLUENCES = pa.schema(
    [("word", pa.string()), ("count", pa.int64()), ("influence", pa.float64())]
)
MARKS = pa.schema([_ID, ("word", pa.string()), ("influence", pa.float64())])
KNOWLEDGE = pa.schema(
    [
        ("number", pa.int64()),
        *((name, pa.string()) for name in ("probe", "question")),
        *((name, pa.float64()) for name in ("estimate", "ci_low", "ci_high", "p")),
        ("verdict", pa.string()),
        *((name, pa.float64()) for name in ("p_holm", "equivalence_bound")),
        *((name, pa.int64()) for name in ("n_items", "n_seeds")),
        *((name, pa.float64()) for name in ("p_concepts", "p_traits")),
        ("reason", pa.string()),
        *((f"over_unigram{end}", pa.float64()) for end in ("", "_low", "_high")),
        *_FORECAST,
    ]
)


def sentence_id(passage: Any, index: Any) -> Any:
    """A sentence's id, from its passage's number and its index. Both may be arrays."""
    # A passage is far too short for 2**16 sentences.
    return passage << 16 | index


def sentence_checksum(text: str) -> str:
    """A checksum that shows, beside an id, whether it still names the same sentence."""
    # The letter keeps a spreadsheet from reading it as a number.
    return f"s{zlib.crc32(text.encode()):08x}"


def passage_of(sentence: Any) -> Any:
    """The passage's number, from a sentence's id or from an array of them."""
    return sentence >> 16


def from_rows(schema: pa.Schema, rows: Iterable[Sequence[Any]]) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table([list(c) for c in columns], schema=schema) if columns else schema.empty_table()


def in_chunks(pieces: Iterable[pa.Table], rows: int = 250_000) -> Iterator[pa.Table]:
    """Join small tables, so that work which is done once for a table is seldom repeated."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= rows:
            yield pa.concat_tables(held).combine_chunks()
            held, size = [], 0
    if held:
        yield pa.concat_tables(held).combine_chunks()


def to_rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
