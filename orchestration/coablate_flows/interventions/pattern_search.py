"""Has the parser find the sentences of a corpus that match a pattern."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.errors import require
from coablate.store.artifacts import Artifacts
from coablate.v1 import parser_pb2 as parser
from coablate_flows.design.steps import StepRunner
from coablate_flows.inputs.corpora.conversion.parts import layer_recipe, write_analyses
from coablate_flows.inputs.corpora.shards import own_layer
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.edit import EditedCorpus


class Found(NamedTuple):
    # For each shard, the digest of its `tables.MATCHES`.
    shards: list[str]
    counts: Counter[str]
    # If parts were asked for, the digest of each shard's `tables.NAMED_PARTS`.
    parts: list[str]
    # The names of all the pattern's parts.
    part_names: list[str]

    def tables(self, artifacts: Artifacts) -> Iterator[pa.Table]:
        return (artifacts.read_table(shard, tables.MATCHES) for shard in self.shards)

    def ids(self, artifacts: Artifacts) -> Ids:
        """The matching sentences' ids, in order."""
        return np.unique(np.concatenate([t["id"].to_numpy() for t in self.tables(artifacts)]))

    @property
    def hint(self) -> str:
        """Why nothing may have matched."""
        labels = {name.removeprefix("seen/"): n for name, n in self.counts.items() if "/" in name}
        if not (unseen := sorted(label for label, count in labels.items() if not count)):
            return ""
        return (
            f"No word that was looked at has {', '.join(unseen)}. spaCy's English trees have other "
            "labels than Stanza's and those of Universal Dependencies."
        )


def _backend(name: str) -> parser.ParserBackend.ValueType:
    return parser.ParserBackend.Value(f"PARSER_BACKEND_{name.upper()}")


def check_pattern(
    runner: StepRunner,
    pattern: parser.Pattern,
    source: Source,
    parser_name: str,
    parts: parser.PartNames | None = None,
) -> parser.CheckPatternResponse:
    request = parser.CheckPatternRequest(
        pattern=pattern,
        language=source.corpus.language,
        backend=_backend(parser_name),
        is_annotated=source.is_annotated,
        parts=parts,
    )
    return runner.client.call(request, parser.CheckPatternResponse)


def search_pattern(
    corpus: EditedCorpus, pattern: parser.Pattern, parts: parser.PartNames | None = None
) -> Found:
    language = corpus.source.corpus.language
    needs = check_pattern(corpus.runner, pattern, corpus.source, corpus.parser, parts)
    for notice in needs.notices:
        corpus.notify(notice, may_bias=True)
    analyses = _analyses(corpus, needs) if needs.reads else [""] * len(corpus.shards)
    requests = {
        (corpus.subject, number): parser.MatchPatternRequest(
            sentences=shard,
            analyses=analyses[number],
            pattern=pattern,
            language=language,
            parts=parts,
        )
        for number, shard in enumerate(corpus.shards)
    }
    found = Found([], Counter(), [], list(needs.parts))
    for matched in corpus.runner.run_stage("match", requests).values():
        found.shards.append(matched.files["matches"])
        if parts is not None:
            found.parts.append(matched.files["parts"])
        found.counts.update(dict(matched.counts))
    return found


def _analyses(corpus: EditedCorpus, needs: parser.CheckPatternResponse) -> list[str]:
    runner, read = corpus.runner, corpus.read
    if own_layer(read, "sentences"):
        lacking = {"DEP": "sentences_without_tree", "LEMMA": "words_without_lemma"}
        for name, count in ((n, read.counts.get(lacking.get(n, ""), 0)) for n in needs.reads):
            what = "sentences have no tree" if name == "DEP" else "words have no lemma"
            problem = f"the pattern reads {name}, but in the CoNLL-U {count:,} {what}"
            require(
                name != "DEP" or not count,
                f"{problem}. Give the plain text, which `coablate corpus cat` prints.",
            )
            if count:
                corpus.notify(f"{problem}. Their forms are taken instead")
        step = partial(write_analyses, corpus.source, read)
        stored = runner.run_here("analyze", corpus.name, layer_recipe("analyses", read), step)
        return own_layer(stored, "analyses")
    requests = {
        (corpus.subject, number): parser.AnalyzeShardRequest(
            sentences=shard,
            candidates=needs.candidates,
            language=corpus.source.corpus.language,
            backend=_backend(corpus.parser),
        )
        for number, shard in enumerate(corpus.shards)
    }
    return [done.files["analyses"] for done in runner.run_stage("analyze", requests).values()]
