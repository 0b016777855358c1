"""A study's design.json."""

from collections.abc import Mapping, Sequence

from coablate_flows.inputs.corpora.conditions import documents_phrase
from coablate_flows.inputs.corpora.speakers import ALL
from coablate_flows.inputs.datasets.kinds import Measure
from coablate_flows.outputs.design_record.family import family_wording
from coablate_flows.outputs.design_record.interventions import interventions
from coablate_flows.outputs.design_record.plugins import plugin_record
from coablate_flows.outputs.outcome import MAX_SHORTFALL
from coablate_flows.outputs.tables.ablation import Results
from coablate_flows.outputs.tables.knowledge import Knowledge
from coablate_flows.results.design import (
    CorpusRecord,
    DatasetRecord,
    DatasetWording,
    MeasureRecord,
    RelationRecord,
    StudyRecord,
    StudySettings,
)
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Plugins
from coablate_flows.study.protocols import PAPER


def study_record(
    study: Study,
    plugins: Plugins,
    measures: Mapping[str, Sequence[Measure]],
    words: Mapping[str, int],
    results: Results,
) -> StudyRecord:
    """`measures` has what scores each dataset, and `words` the size of each corpus."""
    known = results.knowledge
    return StudyRecord(
        study=_settings(study),
        corpora={name: _corpus(study, plugins, name, words[name]) for name in study.corpora},
        datasets={name: _dataset(name, known, measures[name], plugins) for name in measures},
        interventions=list(interventions(study, plugins, bool(results.concepts))),
        relations=[
            RelationRecord(
                corpus=corpus,
                dataset=dataset,
                has_blind_arm=(corpus, dataset) in known.removed,
                shortfall=known.shortfalls.get((corpus, dataset)),
            )
            for corpus, dataset in known.rankings
        ],
        engine=plugin_record(plugins.engine),
        family=family_wording(study.reads_sentences),
        cautions=results.cautions,
        unlearnt=known.unlearnt,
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


def _corpus(study: Study, plugins: Plugins, name: str, words: int) -> CorpusRecord:
    keys = study.corpora[name]
    return CorpusRecord(
        language=keys.language,
        documents=documents_phrase(keys.where) if keys.where else "",
        speakers=[] if ALL in keys.speakers else list(keys.speakers),
        format=plugin_record(plugins.formats[name]) if name in plugins.formats else None,
        training=plugins.engine_for(words).description,
    )


def _dataset(
    name: str, known: Knowledge, measures: Sequence[Measure], plugins: Plugins
) -> DatasetRecord:
    loaded = known.datasets[name]
    items = [row for row in known.items if row["dataset"] == name]
    concepts = {row["concept"] for row in items}
    for (_, dataset), ranking in known.rankings.items():
        if dataset == name:
            concepts.update(ranking["concept"].to_pylist())
    traits = {trait for row in items for trait in row["trait"].split("|")}
    axes = {concept: loaded.concept_words(concept) for concept in sorted(concepts)}
    sets = {trait: loaded.trait_words(trait) for trait in sorted(traits)}
    return DatasetRecord(
        kind=loaded.kind,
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
