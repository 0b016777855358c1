"""Prepares a study's edits: finds the sentences that each removes, or reads those it inserts."""

import re
from collections.abc import Callable, Mapping, Sequence, Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.views import read_view
from coablate.errors import CoablateError, require
from coablate.store.artifacts import file_digest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.edits.base import EditedCorpus, Selection
from coablate_flows.inputs.edits.kinds.insert import Insertion
from coablate_flows.outputs.outcome import PreparedEdit
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.parse import check_parser_loads
from coablate_flows.pipeline.stages.terms import Terms, analyze
from coablate_flows.study.plan import CorpusPlan

# Takes a text through the stages that the corpus goes through, up to the scan.
Prepare = Callable[[str, Source], Sequence[TrainingShard]]


def check_edits(runner: Runner, corpus: CorpusPlan) -> None:
    """What only a service can tell, which must not wait until the corpus has been split."""
    for name, edit in corpus.edits.items():
        try:
            if edit.needs_parser(runner, corpus.source):
                check_parser_loads(runner, corpus.language, corpus.source.parser(corpus.parser))
        except CoablateError as error:
            raise error.about(f"{corpus.name}/{name}") from None


def prepare_edits(
    runner: Runner,
    for_searches: Runner,
    corpus: CorpusPlan,
    read: Artifact,
    shards: Sequence[str],
    terms: Mapping[str, Terms],
    prepare: Prepare,
) -> dict[str, PreparedEdit]:
    """`shards` are the corpus's sentences."""
    prepared = {}
    for name, edit in corpus.edits.items():
        subject = f"{corpus.name}/{name}"
        try:
            if isinstance(edit, Selection):
                own = for_searches if edit.searches else runner
                where = corpus.name, corpus.source, shards, subject, read, corpus.parser
                ids = edit.select(EditedCorpus(own, *where))
                table = pa.table([np.unique(ids)], schema=tables.SELECTION)
                prepared[name] = PreparedEdit(runner.artifacts.put_table(table), len(table))
            elif isinstance(edit, Insertion):
                table = _as_trained(runner, corpus, prepare(subject, edit.text(corpus.source)))
                require(len(table), f"{edit.insert} has no word to insert. Check the path.")
                prepared[name] = _insertion(runner, corpus, name, table, terms)
        except CoablateError as error:
            raise (error if str(error).startswith(subject) else error.about(subject)) from None
        files = [{"name": file.name, "sha256": file_digest(file)} for file in edit.files]
        prepared[name] = prepared[name]._replace(files=files)
    return prepared


def _as_trained(runner: Runner, corpus: CorpusPlan, shards: Sequence[TrainingShard]) -> pa.Table:
    """`tables.INSERTED`, of the sentences that have a word."""
    rows = []
    for shard in shards:
        view = read_view(runner.artifacts, shard, corpus.view)
        words = np.split(np.array(view.words, object)[view.codes], view.offsets[1:-1])
        by_id = dict(zip(view.ids.tolist(), words, strict=True))
        table = runner.artifacts.read_table(
            shard.sentences, tables.SENTENCES, "id", "text", "tokens"
        )
        rows += [(text, len(tokens), list(by_id[n])) for n, text, tokens in tables.to_rows(table)]
    return tables.from_rows(tables.INSERTED, (row for row in rows if row[-1]))


def _has_term(text: str, term: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text))


def _insertion(
    runner: Runner, corpus: CorpusPlan, name: str, table: pa.Table, terms: Mapping[str, Terms]
) -> PreparedEdit:
    words = set(pc.list_flatten(table["words"]).to_pylist())
    text = "\n".join(table["text"].to_pylist()).lower()
    every_term, concepts = PairSet(), {}
    for dataset in corpus.datasets:
        loaded, own = dataset.loaded, terms[dataset.name].words
        pairs = loaded.pairs + loaded.asked
        every_term.MergeFrom(
            analyze(runner, pairs + loaded.synonyms, corpus.language, loaded.names)
        )
        # A language model learns of a concept from `Wugs` and `wugs.` too.
        concepts[dataset.name] = {
            concept
            for concept in {pair.concept for pair in pairs}
            if (_has_term(text, concept) if loaded.reads_sentences else own[concept] in words)
        }
        if name in corpus.rules[dataset.name] and pairs and not concepts[dataset.name]:
            runner.notify(
                f"{corpus.name}/{dataset.name}/{name}",
                "the inserted text has none of the dataset's concepts in the very form that is "
                f"scored, such as {own[pairs[0].concept]!r}, so its curve is that of all of them",
                may_bias=True,
            )
    return PreparedEdit(
        runner.artifacts.put_table(table), len(table), (), words, every_term, concepts
    )


def added_words(
    corpus: CorpusPlan, edits: Mapping[str, PreparedEdit], dataset: str
) -> list[Set[str]]:
    """For each rule and edit of a dataset, the words that it adds to the vocabulary."""
    names = corpus.rules.get(dataset, ())
    distinct = {frozenset(edits[name].words if name in edits else ()) for name in names}
    return sorted(distinct, key=len) or [frozenset()]
