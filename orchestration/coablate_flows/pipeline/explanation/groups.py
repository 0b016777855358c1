"""Measures what large groups of sentences taught, by training again without each.

A sum of influences predicts a removal of about 1% of the text. For more, its sign can be wrong.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import PLACEBO, WITH, WITHOUT, Ids, among
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import EstimateEffectsRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.metadata import DOCUMENT
from coablate_flows.interventions.selecting import selection_luck
from coablate_flows.outputs.explanation.outcome import (
    FULL_TEXT,
    ExplainedScore,
    GroupFall,
    Ranking,
)
from coablate_flows.outputs.fields import readable_fields
from coablate_flows.pipeline.explanation.arm import ExplainedArm
from coablate_flows.pipeline.explanation.explainers.base import Explainer
from coablate_flows.pipeline.explanation.falls import values_without
from coablate_flows.results.explanation import BY_KIND

# Each group costs two trainings a seed.
_MOST_FIELDS, _VALUES_OF_A_FIELD = 3, 4
# A placebo may take this share of what is left to it. With more, the seeds' would hardly differ.
_MOST_FOR_A_PLACEBO = 0.8


class _SentenceGroup(NamedTuple):
    by: str
    value: str
    ids: Ids
    has_placebo: bool
    # What its steps and models are called. A field's value may be of any length.
    name: str


def measure_groups(
    explainer: Explainer, score: ExplainedScore, ranking: Ranking, fields: pa.Table
) -> list[GroupFall]:
    arm, source = explainer.arm, explainer.placebo_source()
    if source is None:
        return []
    documents, words = _documents_and_words(arm, arm.runner.artifacts, ranking.ids)
    kinds = [(BY_KIND, kind, ranking.kinds == n) for n, kind in enumerate(ranking.kind_names)]
    is_spared = among(ranking.ids, source.spared)
    groups, wanted = [], {}
    for number, (by, value, members) in enumerate([*kinds, *_largest_values(fields, documents)]):
        if members.all() or not members.any():
            continue
        name, is_documents = f"group {number + 1}", number >= len(kinds)
        others = ~members if is_documents else ~members & ~is_spared
        needed = max(
            members.sum() / max(others.sum(), 1), words[members].sum() / max(words[others].sum(), 1)
        )
        groups.append(
            _SentenceGroup(by, value, ranking.ids[members], needed <= _MOST_FOR_A_PLACEBO, name)
        )
        if groups[-1].has_placebo:
            wanted[name] = ranking.ids[members], is_documents
    return _estimated(explainer, score, groups, arm.placebos(wanted, source.request))


def _documents_and_words(
    arm: ExplainedArm, artifacts: Artifacts, ids: Ids
) -> tuple[pa.ChunkedArray, Any]:
    """Of each of these sentences, which are in the order of their ids."""
    parts = []
    for shard in arm.scanned.training_shards:
        table = artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "document", "text")
        table = table.filter(among(table["id"].to_numpy(), ids))
        words = pc.add(pc.count_substring(table["text"], " "), 1)
        parts.append(table.drop(["text"]).append_column("words", words))
    whole = pa.concat_tables(parts).sort_by("id")
    return whole["document"], whole["words"].to_numpy()


def _largest_values(fields: pa.Table, documents: pa.ChunkedArray) -> Iterator[tuple[str, str, Any]]:
    """Each with its field, and the mask of its sentences."""
    distinct = documents.unique()
    of_sentence = pc.index_in(documents, distinct).to_numpy()
    of_documents = fields.take(pc.index_in(distinct, fields[DOCUMENT])).drop(DOCUMENT)
    for field, values in readable_fields(of_documents)[:_MOST_FIELDS]:
        texts = np.array(values.cast(pa.string()).to_pylist(), object)
        sizes: Counter[str] = Counter()
        for text, size in zip(texts, np.bincount(of_sentence), strict=True):
            sizes[text] += size if text is not None else 0
        for text, _ in (+sizes).most_common(_VALUES_OF_A_FIELD):
            yield field, text, (texts == text)[of_sentence]


def _estimated(
    explainer: Explainer,
    score: ExplainedScore,
    groups: Sequence[_SentenceGroup],
    placebos: dict[tuple[str, int], Artifact],
) -> list[GroupFall]:
    inquiry, runner = explainer.inquiry, explainer.runner
    seeds, artifacts = inquiry.seeds, runner.artifacts
    removals = {(WITH, seed): np.empty(0, np.int64) for seed in seeds}
    removals |= {(f"{g.name} {WITHOUT}", seed): g.ids for g in groups for seed in seeds}
    for (name, seed), made in placebos.items():
        overlay = artifacts.read_table(made.files["placebo"], tables.OVERLAY)
        removals[f"{name} {PLACEBO}", seed] = overlay["removed"].to_numpy()
    lifts = values_without(explainer, score, removals)
    probe, compared = inquiry.probe.plugin.name, [g for g in groups if g.has_placebo]
    effects = {}
    if compared:
        rows = [(name, seed, probe, "", "", True, lift) for (name, seed), lift in lifts.items()]
        items, request = (
            artifacts.put_table(tables.from_rows(tables.ITEMS, rows)),
            EstimateEffectsRequest(),
        )
        for group in compared:
            counts = placebos[group.name, seeds[0]].counts
            request.comparisons.add(
                items=items,
                first=f"{group.name} {PLACEBO}",
                second=f"{group.name} {WITHOUT}",
                contrast=f"{PLACEBO}-{WITHOUT}",
                selection_luck=selection_luck(counts, dose=1, over_items=False),
            )
        [done] = runner.run_stage("effects", {("groups",): request}).values()
        table = artifacts.read_table(done.files["effects"], tables.EFFECTS)
        effects = {compared[row["comparison"]].name: row for row in table.to_pylist()}
    falls = []
    for group in groups:
        label = group.by, group.value, len(group.ids)
        if row := effects.get(group.name):
            figures = row["estimate"], row["ci_low"], row["ci_high"], row["verdict"]
            falls.append(GroupFall(*label, *figures, PLACEBO, row["p"], row["p_holm"]))
        else:
            plain = [lifts[WITH, n] - lifts[f"{group.name} {WITHOUT}", n] for n in seeds]
            falls.append(GroupFall(*label, float(np.mean(plain)), against=FULL_TEXT))
    return falls
