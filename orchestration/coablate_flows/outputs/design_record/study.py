"""A study's design.json."""

from collections.abc import Iterator

from coablate_flows.design.texts import MAX_SHORTFALL
from coablate_flows.inputs.corpora.conditions import documents_phrase
from coablate_flows.inputs.corpora.speakers import ALL
from coablate_flows.interventions.base import Telling
from coablate_flows.outputs.design_record.details import rankings
from coablate_flows.outputs.design_record.plugins import plugin_record
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.outputs.tables.study.knowledge import unlearnt
from coablate_flows.results.design import (
    CorpusRecord,
    DatasetRecord,
    DatasetWording,
    DrawRecord,
    InterventionRecord,
    MeasureRecord,
    RelationRecord,
    RouteRecord,
    StudyRecord,
    StudySettings,
    UnscoredRecord,
    UnsharedRecord,
)
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.study.design import design_of
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Plugins
from coablate_flows.study.protocols import BLIND_RULE, PAPER


def study_record(tables: StudyTables) -> StudyRecord:
    outcome, plan = tables.outcome, tables.outcome.plan
    ranked: dict[str, set[str]] = {name: set() for name in plan.datasets}
    for group, ranking in rankings(tables).items():
        ranked[group.dataset].update(ranking["concept"].to_pylist())
    return StudyRecord(
        study=_settings(plan.study),
        corpora={name: _corpus(outcome, name) for name in plan.corpora},
        datasets={name: _dataset(name, tables, ranked[name]) for name in plan.datasets},
        interventions=list(_interventions(tables)),
        relations=list(_relations(tables)),
        unscored=[
            UnscoredRecord(corpus=corpus, dataset=dataset, reason=reason)
            for (corpus, dataset), reason in outcome.compared.unscored.items()
        ],
        unshared=[UnsharedRecord(**pair._asdict()) for pair in outcome.compared.unshared],
        routes=list(_routes(plan.study, plan.plugins)),
        engine=plugin_record(plan.plugins.engine),
        family=plan.family.wording,
        has_luck_by_item=plan.family.has_luck_by_item,
        is_pretrained=bool(plan.study.start),
        cautions=outcome.log.cautions,
        unlearnt=unlearnt(tables),
    )


def _interventions(tables: StudyTables) -> Iterator[InterventionRecord]:
    """The blind removal, the rules and the edits, as far as the study has their arms."""
    plan = tables.outcome.plan
    rules = {name: plugin_record(about) for name, about in plan.plugins.rules.items()}
    datasets = {name: dataset.loaded for name, dataset in plan.datasets.items()}
    telling = Telling(plan.family.wording, bool(tables["concepts"]), rules, datasets)
    treatments = design_of(plan.study).treatments
    examples = {t.group.intervention: t for t in treatments if t.edits_text}
    for name in (ANY_TRAIT, *rules, *plan.study.edits):
        if treatment := examples.get(name):
            yield plan.interventions[treatment.group].describe(treatment, telling)


def _relations(tables: StudyTables) -> Iterator[RelationRecord]:
    for treatment in tables.outcome.design.questions:
        made = tables.outcome.made[treatment]
        yield RelationRecord(
            corpus=treatment.corpus,
            dataset=treatment.dataset,
            has_blind_arm=bool(made.by_seed),
            shortfall=made.shortfall if made.has_placebo else None,
        )


def _routes(study: Study, plugins: Plugins) -> Iterator[RouteRecord]:
    if not study.has_ladder:
        return
    for route in study.ladder:
        is_narrowed = route.rule != BLIND_RULE
        yield RouteRecord(
            name=route.name,
            words=plugin_record(route.words.describe()),
            rule=plugin_record(plugins.rules[route.rule]) if is_narrowed else None,
        )


def _settings(study: Study) -> StudySettings:
    return StudySettings(
        name=study.name,
        protocol=study.protocol,
        seeds=study.seeds,
        split_seed=study.split_seed,
        splits_differ=len(set(study.split_seeds.values())) > 1,
        reserve=study.reserve,
        dose=study.dose,
        replacement=list(study.replacement),
        second_order=study.second_order,
        view=study.view,
        parser=study.parser,
        repeats=study.repeats,
        equivalence=study.equivalence,
        published=list(study.published),
        paper_probe=PAPER["probes"][0],
        max_shortfall=MAX_SHORTFALL,
    )


def _corpus(outcome: Outcome, name: str) -> CorpusRecord:
    keys, plugins = outcome.plan.study.corpora[name], outcome.plan.plugins
    words, draws = keys.size(outcome.reads[name].counts["words"]), outcome.draws[name]
    draw = None
    if not draws.is_whole:
        draw = DrawRecord(
            words=list(draws.words.values()), documents=list(draws.documents.values())
        )
    format = plugins.formats.get(name) or outcome.plan.corpora[name].source.cited_format
    return CorpusRecord(
        language=keys.language,
        documents=documents_phrase(keys.where) if keys.where else "",
        speakers=[] if ALL in keys.speakers else list(keys.speakers),
        format=plugin_record(format) if format else None,
        training=plugins.engine_for(words).description,
        draw=draw,
    )


def _dataset(name: str, tables: StudyTables, ranked: set[str]) -> DatasetRecord:
    """`ranked` has the concepts whose traits were ranked."""
    plan = tables.outcome.plan
    loaded, measures, plugins = (
        plan.datasets[name].loaded,
        plan.datasets[name].measures,
        plan.plugins,
    )
    items = [row for row in tables["knowledge_items"] if row["dataset"] == name]
    concepts = ranked | {row["concept"] for row in items}
    traits = {trait for row in items for trait in row["trait"].split("|")}
    axes = {concept: loaded.concept_words(concept) for concept in sorted(concepts)}
    sets = {trait: loaded.trait_words(trait) for trait in sorted(traits)}
    return DatasetRecord(
        kind=loaded.kind,
        has_traits=loaded.has_traits,
        source=loaded.source.phrase if loaded.source else "",
        works=list(loaded.source.citations) if loaded.source else [],
        conditions=list(loaded.conditions),
        predictions=list(loaded.predictions),
        wording=DatasetWording(**loaded.wording._asdict()),
        measures=[
            MeasureRecord(
                about=plugin_record(measure.about),
                is_probe=measure.name in plugins.probes,
                phrase=measure.phrase,
                title=measure.title,
                concept_score=measure.concept_score,
                intervals=measure.intervals,
            )
            for measure in measures
        ],
        effect_probes=dict(loaded.effect_probes),
        caution=loaded.caution,
        clustering=loaded.clustering,
        has_spellings=bool(loaded.spellings),
        has_synonyms=bool(loaded.synonyms),
        axes={concept: words for concept, words in axes.items() if words != [concept]},
        sets={trait: words for trait, words in sets.items() if words != [trait]},
    )
