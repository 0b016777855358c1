"""An explanation's design.json and details/."""

from collections import Counter

import pyarrow as pa

from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.outputs.explanation.outcome import KINDS, Explained
from coablate_flows.outputs.learning import lack_of_learning
from coablate_flows.results.details import EXPLANATION_DETAILS
from coablate_flows.results.explanation import (
    TOP,
    UNVERIFIED_TOP,
    ExplanationRecord,
    KnowsRecord,
    LiftWording,
)
from coablate_flows.results.rows import Row
from coablate_flows.study.inquiry import Inquiry


def explanation_record(explained: Explained) -> ExplanationRecord:
    inquiry, plan = explained.inquiry, explained.inquiry.plan
    sizes = {check.sentences for check in explained.checks if check.selection == TOP}
    is_tested = explained.knows and explained.knows["ci_low"] is not None
    return ExplanationRecord(
        study=plan.study.name,
        corpus=inquiry.corpus.name,
        language=inquiry.corpus.language,
        dataset=inquiry.dataset.name,
        concept=inquiry.concept,
        arm=inquiry.arm,
        reserve=plan.study.reserve,
        training=plan.plugins.engine_for(explained.read.counts["words"]).description,
        sentences=len(explained.ranking.ids),
        seeds=list(inquiry.seeds),
        lifts=explained.lifts,
        lift=lift_wording(inquiry),
        verify=inquiry.verify,
        knows=KnowsRecord.model_validate(explained.knows) if is_tested else None,
        unlearnt=lack_of_learning(explained.log.artifacts, explained.learning),
        mend=plan.family.wording.mend,
        cautions=explained.log.cautions,
        top_kinds={size: _kinds(explained, size) for size in sorted(sizes or {UNVERIFIED_TOP})},
    )


def explanation_details(extremes: list[Row]) -> dict[str, pa.Table]:
    """From the rows of sentences.csv, with `pieces`."""
    rows = [{"pieces": [piece._asdict() for piece in row["pieces"]]} for row in extremes]
    return {"sentences": pa.Table.from_pylist(rows, EXPLANATION_DETAILS["sentences"])}


def _kinds(explained: Explained, size: int) -> dict[str, int]:
    ranking = explained.ranking
    counts = Counter(KINDS[kind] for kind in ranking.kinds[ranking.supporting[:size]])
    return {kind: counts[kind] for kind in KINDS}


def lift_wording(inquiry: Inquiry) -> LiftWording:
    loaded = inquiry.dataset.loaded
    is_special = inquiry.probe.plugin.name in loaded.own_probes
    return LiftWording(
        meaning=_special_meaning(inquiry) if is_special else _plain_meaning(inquiry),
        is_special=is_special,
        is_lean=is_special and bool(loaded.poles),
    )


def _plain_meaning(inquiry: Inquiry) -> str:
    said = Wording().concept_lift if inquiry.concept else Wording().lift
    return (
        f"The lift is {said}, so it is 0 for a model that knows nothing. The score is "
        f"{inquiry.probe.plugin.name}. {inquiry.probe.description}"
    )


def _special_meaning(inquiry: Inquiry) -> str:
    """For a probe that comes with the kind of dataset, whose wording then tells the lift."""
    loaded, probe = inquiry.dataset.loaded, inquiry.probe
    said = loaded.wording.concept_lift if inquiry.concept else loaded.wording.lift
    if not loaded.poles:
        return f"The lift is {said}."
    first, second = loaded.poles
    poles = f"The first attribute set is {first}, and the second {second}."
    if inquiry.concept:
        start, drawn = f"The lift is {said}.", "it"
    elif "by_word" in probe.offers:
        # Such a probe takes all the words alike, even those of two target sets.
        start, drawn = f"The lift is the score itself. {probe.description}", "the targets"
    else:
        return f"The lift is {said}. {poles}"
    return (
        f"{start} {poles} So a supporting sentence draws {drawn} towards {first}, and an "
        f"opposing one towards {second}."
    )
