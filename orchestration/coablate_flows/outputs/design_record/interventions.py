"""The rules, the blind removal and the edits of a study, for design.json."""

from collections.abc import Iterator, Mapping

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate_flows.inputs.edits.base import Edit, Selection
from coablate_flows.outputs.design_record.plugins import plugin_record
from coablate_flows.results import design
from coablate_flows.results.design import ContrastRecord, InterventionRecord
from coablate_flows.results.rows import BLIND_REMOVAL
from coablate_flows.study.cells import blind_cell, contrasts_of
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Plugins


def interventions(
    study: Study, plugins: Plugins, has_concepts: bool
) -> Iterator[InterventionRecord]:
    if BLIND in study.arms:
        yield _blind(study)
    for name, about in plugins.rules.items():
        phrase = "the sentences in which a concept meets its own trait"
        removal = _removal(study, name, design.RULE, phrase)
        yield removal.model_copy(update={"plugin": plugin_record(about)})
    for name, edit in study.edits.items():
        yield _edit(study, name, edit, has_concepts)


def _contrasts(arms_by_name: Mapping[str, tuple[str, str]]) -> list[ContrastRecord]:
    return [
        ContrastRecord(name=name, first=first, second=second)
        for name, (first, second) in arms_by_name.items()
    ]


def _blind(study: Study) -> InterventionRecord:
    control = BLIND_PLACEBO if BLIND_PLACEBO in study.arms else WITH
    [contrast] = _contrasts({f"{control}-{BLIND}": (control, BLIND)})
    return InterventionRecord(
        name=BLIND_REMOVAL,
        kind=design.BLIND_KIND,
        arms=study.blind_arms,
        contrasts=[contrast],
        main_contrast=contrast.name,
        verb="takes out",
        phrase="the sentences in which a concept meets any trait of its dataset",
        replacement=blind_cell("", "", study).replacement,
    )


def _removal(study: Study, name: str, kind: str, phrase: str) -> InterventionRecord:
    contrasts = _contrasts(contrasts_of(study))
    return InterventionRecord(
        name=name,
        kind=kind,
        arms=study.rule_arms,
        contrasts=contrasts,
        main_contrast=contrasts[-1].name,
        verb="takes out",
        phrase=phrase,
    )


def _edit(study: Study, name: str, edit: Edit, has_concepts: bool) -> InterventionRecord:
    method = edit.method(name, study.reads_sentences)
    if isinstance(edit, Selection):
        return _removal(study, name, design.SELECTION, edit.phrase).model_copy(
            update={
                "method": method,
                "caution": edit.caution,
                "placebo_phrase": edit.placebo_phrase(has_concepts),
                "whole_documents": edit.whole_documents,
            }
        )
    contrasts = _contrasts(edit.own_contrasts)
    return InterventionRecord(
        name=name,
        kind=design.INSERTION,
        arms=list(dict.fromkeys([WITH, *edit.own_arms])),
        contrasts=contrasts,
        main_contrast=contrasts[-1].name,
        verb="puts in",
        phrase=edit.phrase,
        method=method,
        caution=edit.caution,
    )
