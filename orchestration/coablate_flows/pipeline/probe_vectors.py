"""Runs the trait probes on a file of vectors."""

from collections.abc import Mapping, Sequence, Set
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from coablate.caller import argument
from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.decoys import Decoys, decoy_words
from coablate.data.text import vocabulary_word
from coablate.data.vectors import Vectors
from coablate.errors import InputError, require
from coablate.settings import Settings
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.vectors.frequencies import frequencies_of
from coablate_flows.inputs.vectors.names import (
    choose_keys,
    keys_as_written,
    keys_with_capitals,
    possible_keys,
)
from coablate_flows.inputs.vectors.sources import (
    check_source,
    has_keys,
    read_source,
    store_vectors,
    words_of_source,
)
from coablate_flows.outputs.tables.study.knowledge import lean_rows
from coablate_flows.pipeline.measurements.lifts import answers_outside_a_study, lifts_request
from coablate_flows.pipeline.measurements.scores import evaluation_request
from coablate_flows.pipeline.runner import Runner, open_runner
from coablate_flows.pipeline.stages.nouns import nouns_for
from coablate_flows.pipeline.stages.terms import notify_of_datasets
from coablate_flows.results.rows import Row
from coablate_flows.study.dataset_plan import DatasetPlan, plan_dataset
from coablate_flows.study.method import Method
from coablate_flows.study.plugins import Catalogue

# Each probe's score, baselines and answer to `knows`, and by probe the decimals to show. A probe
# that judges each word alone has a row for each.
Probed = tuple[list[dict[str, Any]], dict[str, int]]


class ModelToProbe(NamedTuple):
    """A dataset, and the model as its probes read it."""

    plan: DatasetPlan
    model: Model
    decoys: Decoys
    words: Mapping[str, str] = {}
    nouns: str = ""


def probe_file(
    settings: Settings,
    vector_file: str,
    context_file: str | None,
    dataset: Path,
    loaded: LoadedDataset,
    language: str,
    method: Method,
    strip: Sequence[str] = (),
) -> Probed:
    wanted = loaded.pairs + loaded.asked
    check_source(vector_file)
    concepts, traits = (
        {vocabulary_word(term) for term in terms}
        | keys_with_capitals({t: loaded.capitals[t] for t in loaded.capitals.keys() & terms})
        | possible_keys(
            {t: loaded.names[t] for t in loaded.names.keys() & terms}, has_keys(vector_file)
        )
        for terms in zip(*wanted, strict=True)
    )
    with open_runner(settings, "probe") as runner:

        def read(source: str, words: set[str]) -> Vectors:
            return read_source(source, words, strip, partial(runner.notify, Path(source).name))

        plan = plan_probes(runner, dataset.name, language, loaded, method)
        decoys = _choose_decoys(plan, vector_file, strip, concepts | traits)
        traits |= decoy_words(decoys)
        contexts = read(context_file, traits) if context_file else {}
        nouns = nouns_for(runner, [plan])[plan.name]
        negatives = runner.artifacts.read_optional(nouns, tables.WORDS)["word"].to_pylist()
        vectors = read(vector_file, {*concepts, *traits, *negatives})
        if concepts.isdisjoint(vectors):
            raise InputError(
                f"{vector_file} has no concept of {dataset}, such as {wanted[0].concept!r}. "
                "Check the language and the two files."
            )
        require(
            len({len(vector) for vector in (*vectors.values(), *contexts.values())}) == 1,
            f"The vectors in {context_file} and {vector_file} differ in length. Use one model's.",
        )
        words, notices = _keys_of_terms(loaded, vectors.keys())
        model = Model(
            arm=WITH,
            vectors=store_vectors(runner.artifacts, vectors),
            contexts=store_vectors(runner.artifacts, contexts),
        )
        for notice in notices:
            runner.notify(dataset.name, notice)
        [probed] = probe_models(runner, [ModelToProbe(plan, model, decoys, words, nouns)])
        return probed


def _keys_of_terms(loaded: LoadedDataset, found: Set[str]) -> tuple[dict[str, str], list[str]]:
    """By term, its key among those found, unless that is simply the term. Then the notices."""
    columns = [set(terms) for terms in zip(*loaded.pairs, *loaded.asked, strict=True)]
    written = keys_as_written(loaded.capitals, columns, found)
    named, notices = choose_keys(loaded.names, found)
    # A term that has aliases, and is not case-sensitive, still has its own capitals first.
    for term in written.keys() & named.keys():
        if written[term] not in found or loaded.names[term].main.is_case_sensitive:
            del written[term]
    if twins := sorted(key for term, key in written.items() if vocabulary_word(term) in found):
        heading = "the vectors tell capitals apart, so these words are looked up as written"
        notices.append(Listing(heading, twins).brief(10))
    return named | written, notices


def _choose_decoys(plan: DatasetPlan, source: str, strip: Sequence[str], keys: Set[str]) -> Decoys:
    """`keys` has every key under which one of the dataset's terms may be found."""
    if not plan.questions:
        return {}
    loaded, frequencies = plan.loaded, frequencies_of(words_of_source(source, strip), plan.language)
    words = {term: vocabulary_word(term) for term in loaded.terms}
    words |= _keys_of_terms(loaded, keys & frequencies.keys())[0]
    return loaded.choose_decoys({key: key for key in keys} | words, frequencies)


def plan_probes(
    runner: Runner, name: str, language: str, loaded: LoadedDataset, method: Method
) -> DatasetPlan:
    catalogue = Catalogue(runner.client)
    probes = [catalogue.describe("probe", probe, method) for probe in method.probes]
    for probe in (probe for probe in probes if not loaded.suits(probe)):
        raise InputError(
            f"The probe {probe.plugin.name} cannot score this dataset. Change {argument('probes')}."
        )
    no_blind_arms = method.model_copy(update={"arms": method.grid.rule_arms})
    return plan_dataset(name, language, loaded, no_blind_arms, probes)


def probe_models(runner: Runner, asked: Sequence[ModelToProbe]) -> list[Probed]:
    """One result for each dataset. Their answers to `knows` are corrected together."""
    notify_of_datasets(runner, (entry.plan for entry in asked))
    evaluations = {
        (plan.name,): evaluation_request(runner, plan, words, nouns, [model])
        for plan, model, _, words, nouns in asked
    }
    measurements = {
        (plan.name,): lifts_request(plan, words, [model], decoys, family=len(asked))
        for plan, model, decoys, words, _ in asked
        if plan.questions
    }
    scored, lifts = (
        runner.run_stage("evaluate", evaluations),
        runner.run_stage("lifts", measurements),
    )
    judged = answers_outside_a_study(runner, "probe", list(lifts.values()), equivalence={})
    answers = dict(zip(lifts, judged, strict=True))
    return [
        _probed(runner, plan, scored[key], lifts.get(key), answers.get(key, []))
        for plan, *_ in asked
        for key in [(plan.name,)]
    ]


def _probed(
    runner: Runner, plan: DatasetPlan, scored: Artifact, lifts: Artifact | None, answers: list[Row]
) -> Probed:
    columns: tuple[str, ...] = ("question", "estimate", "ci_low", "ci_high", "p", "verdict")
    columns += ("p_concepts", "p_traits", "reason")
    if not plan.loaded.has_traits:
        columns += ("p_holm", "over_unigram", "over_unigram_low", "over_unigram_high")
    known = {row["probe"]: {name: row[name] for name in columns} for row in answers}
    leans = lean_rows(runner.artifacts, lifts.files, plan.loaded) if lifts else []
    for notice in scored.notices:
        runner.notify(plan.name, notice)
    rows = [
        {name: row[name] for name in ("probe", "score", "n_items")}
        | {f"baseline_{name}": score for name, score in row["baselines"]}
        | known.get(row["probe"], {})
        for row in runner.artifacts.read_table(scored.files["scores"], tables.SCORES).to_pylist()
        if not (leans and row["probe"] == leans[0]["probe"])
    ]
    rows += [
        {name: row[name] for name in ("probe", "concept", "towards", "away_from")}
        | {"score": row["lean"]}
        for row in leans
    ]
    return rows, {measure.name: measure.about.decimals for measure in plan.measures}
