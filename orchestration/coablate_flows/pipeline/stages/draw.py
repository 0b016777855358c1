"""Draw: under the key `words`, each seed gets its own documents of a corpus.

A draw is part of the seed's split. So the corpus is read, tagged and searched once, as a whole.
"""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import MAX_DRAWN
from coablate.errors import require
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import Split
from coablate_flows.design.draws import DocumentSizes, Draws
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.read import read_corpora

_STEP, _STEP_VERSION = "documents", 1
_STRETCHES = pa.schema([("document", pa.string()), ("passages", pa.int64()), ("words", pa.int64())])
# A draw that falls further short of `words` gives a notice, and so does a larger share of the
# corpus in documents that are too long to be drawn.
_TOLERANCE = 0.05


@stage(read_corpora)
def draw_documents(walk: Walk) -> dict[str, Draws]:
    """By corpus. The study's first seed is always there, since it chooses the decoys."""
    draws, runner = {}, walk.for_small_steps
    for name, corpus in walk.plan.corpora.items():
        read, wanted = walk[read_corpora][name], corpus.source.corpus.words
        splits = {seed: corpus.splits[seed] for seed in sorted({1, *walk.plan.design.seeds})}
        whole = read.counts["words"]
        if wanted and wanted < whole:
            draws[name] = draw_from(
                runner, name, document_sizes(runner, name, read), wanted, splits
            )
            continue
        draws[name] = Draws(splits, dict.fromkeys(splits, whole), whole, documents={})
        if wanted:
            notice = f"`words` is {wanted:,}, but it has only {whole:,}, so every seed uses it all"
            runner.notify(name, notice, may_bias=True)
    return draws


def draw_from(
    runner: Runner, name: str, sizes: DocumentSizes, wanted: int, splits: dict[int, Split]
) -> Draws:
    """Draws of up to `wanted` words, one for each seed's split."""
    mend = "Raise `words`, or divide the corpus into shorter documents, such as one to a file"
    available, whole = int(sizes.words[sizes.words <= wanted].sum()), int(sizes.words.sum())
    require(
        available,
        f"{name}: `words` draws whole documents, up to {wanted:,} words, but the shortest has "
        f"{sizes.words.min():,}. {mend}.",
    )
    drawn, words, documents = {}, {}, {}
    for seed, split in splits.items():
        is_drawn = sizes.draw(wanted, split)
        drawn[seed] = Split(seed=split.seed, reserve=split.reserve, drawn=sizes.passages(is_drawn))
        words[seed], documents[seed] = int(sizes.words[is_drawn].sum()), int(is_drawn.sum())
        require(
            len(drawn[seed].drawn) <= MAX_DRAWN,
            f"{name}: `words` would draw {documents[seed]:,} documents, and the limit is "
            f"{MAX_DRAWN // 2:,} that do not follow each other. Lower `words`, or join the "
            "documents into longer ones.",
        )
    if available < (1 - _TOLERANCE) * whole:
        notice = f"{1 - available / whole:.0%} of its words are in documents longer than `words`"
        runner.notify(name, f"{notice}, which are never drawn. {mend}", may_bias=True)
    elif (least := min(words.values())) < (1 - _TOLERANCE) * wanted:
        notice = f"a seed gets only {least:,} of the {wanted:,} words, since no other document fits"
        runner.notify(name, f"{notice}. {mend}", may_bias=True)
    return Draws(drawn, words, available, documents)


def document_sizes(runner: Runner, name: str, read: Artifact) -> DocumentSizes:
    recipe = Recipe(_STEP, _STEP_VERSION, {"read": read.key}, {})
    listed = runner.run_here(_STEP, name, recipe, partial(_list_stretches, read))
    return DocumentSizes.of(runner.artifacts.read_table(listed.files["stretches"], _STRETCHES))


def _list_stretches(read: Artifact, work: Work) -> None:
    """Words are counted as the reading counts them, by the spaces between them."""
    shards, parts = text_shards(read), []
    for done, shard in enumerate(shards, 1):
        table = work.artifacts.read_table(shard, tables.TEXT, "document", "text")
        runs = pc.run_end_encode(table["document"].combine_chunks())
        ends = runs.run_ends.to_numpy()
        words = np.cumsum(pc.count_substring(table["text"], " ").to_numpy() + 1)[ends - 1]
        columns = [runs.values, np.diff(ends, prepend=0), np.diff(words, prepend=0)]
        parts.append(pa.table(columns, schema=_STRETCHES))
        work.report_progress(done / len(shards))
    work.save("stretches", pa.concat_tables(parts))
