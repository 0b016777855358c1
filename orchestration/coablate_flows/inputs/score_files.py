"""Reads the scores that another trainer's models gave: ours, or lm-evaluation-harness's logs."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.record_files import Columns, read_records
from coablate_flows.inputs.sheets import unescaped

_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet")
_OURS, _LOGGED = ("text", "log_probability"), ("arguments", "filtered_resps")
# One model's scores of one sentence differ by less than this, even in 16 bits.
_ROUNDING = 1
# Natural logarithms would make it 0.69, or a little more with the ends of the words.
_LEAST_SHARE = 0.85
# Rounding can put a certain word a little below 0.
_LEAST_BITS, _MOST_BITS = -0.1, 1e30

_COLUMNS = Columns(
    [*_OURS, *_LOGGED, "tokens", "surprisals"],
    lambda names: any(set(both) <= set(names) for both in (_OURS, _LOGGED)),
    "has no columns `text` and `log_probability`, and is no log of lm-evaluation-harness's "
    "--log_samples. Write those two columns.",
    'Give each sentence a line such as {"text": "Dogs bark.", "log_probability": -21.5}',
)


class SentenceScore(NamedTuple):
    log_probability: float
    tokens: int | None
    # In bits, one for each word.
    surprisals: list[float] | None


def score_files(folder: Path) -> dict[str, list[Path]]:
    """By the name of an arm: its file, or the files anywhere in its folder."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        is_table = path.is_file() and not {*_ENDINGS}.isdisjoint(map(str.lower, path.suffixes))
        if is_table and not any(part.startswith((".", "~$")) for part in parts):
            found.setdefault(parts[0].partition(".")[0].lower(), []).append(path)
    return found


class Scores(NamedTuple):
    by_sentence: dict[str, SentenceScore]
    # By sentence, how its score was made, in words. Scores of two manners cannot be compared.
    manners: dict[str, str]


def read_scores(files: Sequence[Path], wanted: Collection[str]) -> Scores:
    """Read the scores of those wanted sentences that the files have."""
    scores = Scores({}, {})
    alike = defaultdict(list)
    for sentence in wanted:
        alike[normalize(sentence)].append(sentence)
    records = (record for file in files for record in read_records(file, _COLUMNS))
    for place, record in records:
        for maker, written, value, tokens in _rows(place, record):
            if not (text := _sentence(written, wanted, alike)):
                continue
            by_word = _surprisals(place, text, record.get("surprisals"))
            score = SentenceScore(_log_probability(place, value), _count(place, tokens), by_word)
            first = scores.by_sentence.setdefault(text, score).log_probability
            require(
                abs(first - score.log_probability) < _ROUNDING,
                f"{place}: {text[:80]!r} has both the scores {first:g} and {value}. Keep only one "
                "model's scores for each arm.",
            )
            has_space = written[:1].isspace() and not text[:1].isspace()
            manner = f"{maker}, after a space" if has_space else maker
            earlier = scores.manners.setdefault(text, manner)
            require(
                earlier == manner,
                f"{place}: {text[:80]!r} was scored both by {earlier} and by {manner}. Keep only "
                "one of those files.",
            )
    _check_bits(files[0], scores.by_sentence.values())
    return scores


def _check_bits(file: Path, scores: Collection[SentenceScore]) -> None:
    """A sentence's words add up to about its own surprisal, which is 1.44 times as much in bits."""
    with_words = [score for score in scores if score.surprisals]
    of_words = sum(sum(score.surprisals or ()) for score in with_words)
    of_sentences = -sum(score.log_probability for score in with_words) / math.log(2)
    if of_words < _LEAST_SHARE * of_sentences:
        raise InputError(
            f"{file}: the words' `surprisals` add up to only {of_words / of_sentences:.0%} of what "
            "the sentences' `log_probability` says. Give them in bits, which are logarithms to "
            "the base 2, and the log-probability as a natural logarithm."
        )


def _sentence(written: str, wanted: Collection[str], alike: Mapping[str, list[str]]) -> str:
    """The wanted sentence that a row means. A spreadsheet may have changed its spaces."""
    for text in (written, written.removeprefix(" "), unescaped(written)):
        if text in wanted:
            return text
    found = alike.get(normalize(written)) or alike.get(unescaped(normalize(written)), [])
    return found[0] if len(found) == 1 else ""


def _rows(place: str, record: Mapping[str, Any]) -> Iterator[tuple[str, str, Any, Any]]:
    """A record's scores, each as what scored it, its text, log-probability and number of tokens."""
    if "arguments" not in record or "log_probability" in record:
        text = str(record.get("text"))
        yield "a script", text, record.get("log_probability"), record.get("tokens")
        return
    try:
        # Its later versions name the entries of these lists.
        asked = [tuple(_values(argument)) for argument in _values(record["arguments"])]
        answers = zip(asked, record["filtered_resps"], strict=True)
        rows = [(str(before), str(text), log) for (before, text), (log, _) in answers]
    except (TypeError, ValueError):
        raise InputError(f"{place} is not from a task that scores whole sentences.") from None
    for before, text, log in rows:
        require(
            not before.strip(),
            f"{place}: the sentence was scored after other text. Run the task with no prompt and "
            "with --num_fewshot 0.",
        )
        yield "lm-evaluation-harness", before + text, log, None


def _values(listed: Any) -> Any:
    return listed.values() if isinstance(listed, dict) else listed


def _number(value: object) -> float:
    try:
        return float(str(value).replace(",", ".").replace("−", "-").lstrip("'"))
    except ValueError:
        return math.nan


def _log_probability(place: str, value: object) -> float:
    require(
        -math.inf < (number := _number(value)) <= 0,
        f"{place}: the log-probability is {str(value)[:40]!r}, but should be a number below 0: the "
        "sum over the sentence's tokens, and not a loss.",
    )
    return number


def _surprisals(place: str, text: str, value: object) -> list[float] | None:
    """A list, or its numbers in one cell, with spaces between them or as Python prints a list."""
    if value is None or value == "":
        return None
    cells = value if isinstance(value, list) else str(value).strip("[] ").replace(", ", " ").split()
    numbers, words = list(map(_number, cells)), len(text.split())
    if len(numbers) != words or not all(_LEAST_BITS < number < _MOST_BITS for number in numbers):
        raise InputError(
            f"{place}: `surprisals` should have {words} numbers that are not below 0, with spaces "
            f"between them: one for each word of {text[:80]!r}, as its spaces divide it."
        )
    return numbers


def _count(place: str, value: object) -> int | None:
    if value in (None, ""):
        return None
    number = _number(value)
    require(0 < number < 2**31 and number.is_integer(), f"{place}: `tokens` should be a count.")
    return int(number)
