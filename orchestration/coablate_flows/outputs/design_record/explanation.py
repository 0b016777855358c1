"""An explanation's design.json and details/."""

from collections import Counter

import pyarrow as pa

from coablate.data.tables import from_rows
from coablate_flows.outputs.design_record.plugins import plugin_record
from coablate_flows.outputs.explanation.outcome import Explained, allows_reliable
from coablate_flows.outputs.fields import shown_fields
from coablate_flows.results.details import EXPLANATION_DETAILS
from coablate_flows.results.explanation import (
    TOP,
    UNVERIFIED_TOP,
    ExplanationRecord,
    ExplanationWording,
    KnowsRecord,
    PartRecord,
    ReliableCounts,
)
from coablate_flows.results.rows import Row


def explanation_record(explained: Explained) -> ExplanationRecord:
    inquiry, plan = explained.inquiry, explained.inquiry.plan
    sizes = {check.sentences for check in explained.verification.checks if check.selection == TOP}
    words = inquiry.corpus.size(explained.read.counts["words"])
    reliable = explained.ranking.influence[explained.ranking.is_reliable]
    engine, source = plan.plugins.engine_for(words), inquiry.dataset.loaded.source
    return ExplanationRecord(
        study=plan.study.name,
        corpus=inquiry.corpus.name,
        language=inquiry.corpus.language,
        dataset=inquiry.name,
        concept=inquiry.concept or inquiry.focus.label,
        arm=inquiry.arm,
        reserve=plan.study.reserve,
        drawn_words=words if words < explained.read.counts["words"] else None,
        training=engine.description,
        sentences=len(explained.ranking.ids),
        seeds=list(inquiry.seeds),
        lifts=explained.asked.values,
        lift=explained.meaning,
        wording=_wording(explained),
        verify=inquiry.verify,
        knows=KnowsRecord.model_validate(explained.knows) if explained.knows else None,
        unlearnt=explained.unlearnt,
        mend=plan.family.wording.mend,
        cautions=explained.log.cautions,
        top_kinds={size: _kinds(explained, size) for size in sorted(sizes or {UNVERIFIED_TOP})},
        reliable=ReliableCounts(
            supporting=int((reliable > 0).sum()), opposing=int((reliable < 0).sum())
        ),
        may_be_reliable=allows_reliable(explained.knows),
        parts=[
            PartRecord(name=part.score.part, note=part.score.note, lifts=part.values)
            for part in explained.parts
        ],
        main_size=explained.verification.main_size,
        about_decoy=explained.about_decoy,
        plugins=[plugin_record(engine), plugin_record(inquiry.probe)],
        dataset_source=source.phrase if source else "",
        dataset_works=list(source.citations) if source else [],
    )


def explanation_details(explained: Explained, listed: list[Row]) -> dict[str, pa.Table]:
    fields = shown_fields(explained.fields, {row["document"] for row in listed})
    return {
        "listed": pa.Table.from_pylist(listed, EXPLANATION_DETAILS["listed"]),
        "fields": from_rows(EXPLANATION_DETAILS["fields"], list(fields)),
    }


def _wording(explained: Explained) -> ExplanationWording:
    inquiry = explained.inquiry
    if not inquiry.edit:
        return explained.wording
    phrase = inquiry.corpus.edits[inquiry.edit].phrase
    return explained.wording.model_copy(update={"arm": f", without {phrase}"})


def _kinds(explained: Explained, size: int) -> dict[str, int]:
    ranking = explained.ranking
    counts = Counter(ranking.kinds[ranking.supporting[:size]].tolist())
    return {kind: counts[place] for place, kind in enumerate(ranking.kind_names)}
