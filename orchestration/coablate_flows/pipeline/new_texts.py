"""Divides the new texts of rewritten sentences into tokens, just as their corpus was divided."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import among
from coablate.data.passages import TEXT_WITH_SENTENCES
from coablate.data.text import cut_passages, vocabulary_word
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.pipeline.stages.split import SplitCorpus

_IN_A_BATCH, _IN_A_SHARD = 100, 10_000
_LETTER = r"[^\W_]"
_NEW_TOKEN = rf"{_LETTER}+(?:[-'’.]{_LETTER}+)*|\S"


def as_read(artifacts: Artifacts, texts: Mapping[int, str]) -> Artifact:
    """The texts as the step `read` would give them. Each is one sentence, and one document."""
    pieces = [(str(id_), piece) for id_, text in texts.items() for piece in cut_passages(text)]
    rows = [(n, n // _IN_A_BATCH, *piece, True) for n, piece in enumerate(pieces)]
    shards = (rows[start : start + _IN_A_SHARD] for start in range(0, len(rows), _IN_A_SHARD))
    digests = (artifacts.put_table(tables.from_rows(TEXT_WITH_SENTENCES, part)) for part in shards)
    return Artifact(files={f"text/{number}": digest for number, digest in enumerate(digests)})


class _Tags(NamedTuple):
    lemma: str
    part_of_speech: str


def with_treebank_tokens(
    artifacts: Artifacts, corpus: SplitCorpus, texts: Mapping[int, str]
) -> SplitCorpus:
    """The texts as a corpus, for one that has tokens and lemmas of its own.

    spaCy's would make the arms differ in those too. So a token of the old sentence keeps its tags,
    and any other gets those that its form most often has. Each text has its id as its document.
    """
    usual, ids = _usual_tags(artifacts, corpus), np.fromiter(texts, np.int64)
    layers: dict[str, list[str]] = {"sentences": [], "lemmas": [], "parts": []}
    for table in _tagged_shards(artifacts, corpus):
        sentences: list[tuple[Any, ...]] = []
        lemmas: list[tuple[Any, ...]] = []
        parts: list[tuple[Any, ...]] = []
        rewritten = table.filter(among(table["id"].to_numpy(), ids))
        for id_, _, text, tokens, starts, *tags in tables.to_rows(rewritten):
            forms = (token.lower() for token in tokens)
            old = dict(zip(forms, map(_Tags, *tags), strict=True))
            if placed := list(tokens_like(texts[id_], text, tokens, starts)):
                new_starts, new_tokens = zip(*placed, strict=True)
                forms = (token.lower() for token in new_tokens)
                new_tags = [old.get(form) or usual.get(form, _Tags(form, "X")) for form in forms]
                sentences.append((id_, str(id_), texts[id_], new_tokens, new_starts))
                lemmas.append((id_, [tag.lemma for tag in new_tags]))
                parts.append((id_, [tag.part_of_speech for tag in new_tags]))
        if sentences:
            for layer, schema, rows in [
                ("sentences", tables.SENTENCES, sentences),
                ("lemmas", tables.LEMMAS, lemmas),
                ("parts", tables.PARTS, parts),
            ]:
                layers[layer].append(artifacts.put_table(tables.from_rows(schema, rows)))
    return replace(
        corpus,
        sentences=layers["sentences"],
        lemmas=layers["lemmas"],
        parts=layers["parts"] if corpus.parts else [],
        edges=[],
    )


def _tagged_shards(artifacts: Artifacts, corpus: SplitCorpus) -> Iterator[pa.Table]:
    """Each shard's `tables.SENTENCES` with `lemmas` and `parts`, which are X if not known."""
    for number, shard in enumerate(corpus.sentences):
        table = artifacts.read_table(shard, tables.SENTENCES)
        lemmas = artifacts.read_table(corpus.lemmas[number], tables.LEMMAS)["lemmas"]
        known = dict(tables.to_rows(artifacts.read_optional(corpus.parts_of(number), tables.PARTS)))
        lengths = zip(
            table["id"].to_pylist(), pc.list_value_length(lemmas).to_pylist(), strict=True
        )
        parts = [known.get(id_) or ["X"] * length for id_, length in lengths]
        yield table.append_column("lemmas", lemmas).append_column("parts", [parts])


def _usual_tags(artifacts: Artifacts, corpus: SplitCorpus) -> dict[str, _Tags]:
    """By a token in lower case, its commonest tags."""
    counts: dict[str, Counter[_Tags]] = defaultdict(Counter)
    names = ["tokens", "lemmas", "parts"]
    for table in _tagged_shards(artifacts, corpus):
        flat = pa.table([pc.list_flatten(table[name]) for name in names], names)
        counted = flat.group_by(names, use_threads=False).aggregate([([], "count_all")])
        for token, lemma, part, count in tables.to_rows(counted.select([*names, "count_all"])):
            counts[token.lower()][_Tags(lemma, part)] += count
    return {form: max(sorted(tags), key=tags.__getitem__) for form, tags in counts.items()}


def tokens_like(
    text: str, old_text: str, old_tokens: Sequence[str], old_starts: Sequence[int]
) -> Iterator[tuple[int, str]]:
    """A new text's tokens after their starts. It is cut wherever it has an old one.

    An old token may touch a letter only as it did before, as "is" and "n't" do.
    """
    choices = []
    for start, token in zip(old_starts, old_tokens, strict=True):
        end = start + len(token)
        choice = re.escape(old_text[start:end])
        if token[0].isalnum() and not old_text[start - 1 : start].isalnum():
            choice = f"(?<!{_LETTER}){choice}"
        if token[-1].isalnum():
            rest_of_word = "".join(takewhile(str.isalnum, old_text[end:]))
            choice += f"(?=(?:{rest_of_word})?(?!{_LETTER}))"
        choices.append((-len(token), choice))
    known = re.compile("|".join(choice for _, choice in sorted(choices)), re.IGNORECASE)
    done = 0
    for start, end in [*(found.span() for found in known.finditer(text)), (len(text), len(text))]:
        yield from (
            (done + new.start(), new[0]) for new in re.finditer(_NEW_TOKEN, text[done:start])
        )
        if start < end:
            yield start, vocabulary_word(text[start:end])
        done = end
