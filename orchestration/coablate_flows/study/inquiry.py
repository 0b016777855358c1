"""What `explain` is asked, resolved against its study."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from coablate.caller import argument
from coablate.data.arms import BLIND, WITH, WITHOUT
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.inputs.datasets.section import Dataset
from coablate_flows.inputs.fields import ANY_CASE, Section
from coablate_flows.interventions.edit import Edit
from coablate_flows.interventions.selecting import SelectingEdit
from coablate_flows.study.dataset_plan import DatasetPlan, with_one_probe
from coablate_flows.study.focus import Focus, chosen_focus
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import CorpusPlan, Plan
from coablate_flows.study.protocols import BLIND_RULE, ROUTES


class Query(Section):
    """The flags of `explain`. A name may be left out where the study has only one."""

    corpus: str | None = None
    dataset: str | None = None
    probe: Annotated[str, ANY_CASE] | None = None
    arm: Annotated[Literal["with", "blind"], ANY_CASE] = "with"
    edit: Annotated[str, ANY_CASE] | None = None
    concept: str | None = None
    item: int | None = None
    region: str | None = None
    verify: bool = True
    parts: int | None = None


@dataclass(frozen=True)
class Inquiry:
    """One score of one corpus's models, which is to be explained."""

    # Of the study as `narrowed` gives it.
    plan: Plan
    corpus: CorpusPlan
    # As the study names it: a dataset, or a folder or archive of paradigms.
    name: str
    # That dataset, or those paradigms, whose mean score is explained. Each has the one probe.
    datasets: Sequence[DatasetPlan]
    arm: str
    # For the arm `without`, the edit's name.
    edit: str
    # Empty for the whole dataset.
    concept: str
    focus: Focus
    verify: bool
    # The most parts of a whole dataset that are explained singly. None leaves it to the family.
    parts: int | None = None

    @property
    def dataset(self) -> DatasetPlan:
        """The first. All are of one kind."""
        return self.datasets[0]

    @property
    def probe(self) -> About:
        return self.dataset.measures[0].about

    @property
    def seeds(self) -> list[int]:
        """The seeds that rank the sentences."""
        return list(self.plan.design.seeds)

    @property
    def fresh_seed(self) -> int:
        return self.seeds[-1] + 1


def narrowed(study: Study, query: Query) -> Study:
    """The study with one corpus and one dataset, and with one split for all its seeds."""
    require((query.parts or 0) >= 0, f"{argument('parts')} must be 0 or more.")
    for flag in ("concept", "item", "region"):
        require(
            not query.parts or getattr(query, flag) is None,
            f"{argument('parts')} divides a whole dataset. Leave it out, or {argument(flag)}.",
        )
    corpus = chosen_name("corpus", query.corpus, study.corpora)
    datasets = _chosen_datasets(query.dataset, study.of_corpus(corpus).datasets)
    edits = _chosen_edit(query, study, corpus)
    probes = [query.probe] if query.probe else study.probes
    narrow = study.of_corpus(corpus).model_copy(
        update={
            "datasets": {n: study.datasets[n].model_copy(update={"rules": None}) for n in datasets},
            # The blind arm's search also tells which sentences hold a concept with a trait.
            "arms": [WITH, WITHOUT, BLIND] if edits else [WITH, BLIND],
            "rules": list(edits) or [BLIND_RULE],
            # Another edit's list of sentences may be one that `explain` has yet to write.
            "edits": edits,
            "dose": [1.0],
            "replacement": study.replacement[:1],
            "routes": ROUTES,
            "probes": probes,
            "split_seed": study.split_seeds[1],
            "second_order": [0],
            "second_order_words": {},
        }
    )
    used = {*narrow.probes_in_use, study.embedding.engine}
    by_name = {key: getattr(study, key) for key in ("options", "equivalence")}
    return narrow.model_copy(
        update={key: {n: given[n] for n in given if n in used} for key, given in by_name.items()}
    )


def _chosen_datasets(given: str | None, datasets: Mapping[str, Dataset]) -> list[str]:
    """One dataset, or all the paradigms of a folder or archive."""
    by_whole: dict[str, list[str]] = defaultdict(list)
    for name, dataset in datasets.items():
        by_whole[_whole_name(name, dataset)].append(name)
    if given is None or given in by_whole:
        return by_whole[chosen_name("dataset", given, by_whole)]
    return [chosen_name("dataset", given, datasets)]


def _whole_name(name: str, dataset: Dataset) -> str:
    """For a paradigm of a folder or archive, the name of that."""
    return name.removesuffix(f"/{dataset.paradigms[0]}") if dataset.paradigms else name


def _chosen_edit(query: Query, study: Study, corpus: str) -> dict[str, Edit]:
    if query.edit is None:
        return {}
    require(query.arm == WITH, f"{argument('edit')} chooses the arm. Leave {argument('arm')} out.")
    edits = {name: edit for name, edit in study.edits.items() if edit.corpus in (None, corpus)}
    require(edits, f"{argument('edit', query.edit)}: the study has no edit of {corpus}.")
    edit = edits[chosen_name("edit", query.edit, edits)]
    require(
        isinstance(edit, SelectingEdit),
        f"{argument('edit', query.edit)}: only an edit that removes sentences can be explained.",
    )
    return {query.edit: edit}


def chosen_name(key: str, given: str | None, names: Collection[str]) -> str:
    if given is None:
        require(len(names) == 1, f"Add {argument(key)}: the study has {', '.join(names)}.")
        return next(iter(names))
    require(given in names, f"{argument(key, given)}: the study has {', '.join(names)}.")
    return given


def inquire(plan: Plan, query: Query) -> Inquiry:
    """`plan` is that of the narrowed study."""
    [corpus], engine = plan.corpora.values(), plan.plugins.engine
    wholes = list(plan.datasets.values())
    whole = wholes[0]
    require(
        "influence" in engine.offers,
        f"The engine {engine.plugin.name} cannot be explained with these settings, because its "
        "training cannot be differentiated. " + plan.family.to_explain,
    )
    measures = whole.measures
    if not whole.loaded.has_traits:
        # A paradigm's gaps answer no question, so a study without edits leaves them out.
        measures = whole.loaded.measures(
            [*filter(whole.loaded.suits, plan.plugins.probes.values())]
        )
    asked = [measure for measure in measures if query.probe in (None, measure.name)]
    smooth = [measure.about for measure in asked if "gradient" in measure.about.offers]
    require(
        smooth,
        "`explain` needs a probe that scores this dataset, with a score that changes smoothly with "
        f"the model. That rules out {query.probe or ', '.join(m.name for m in asked)}. "
        f"Use {argument('probe', (whole.loaded.own_probes or ['margin'])[0])}.",
    )
    require(
        query.arm == WITH or whole.loaded.has_traits,
        f"{argument('arm', query.arm)}: a paradigm has no such arm. Use {argument('edit')}.",
    )
    datasets = [with_one_probe(dataset, smooth[0], plan.study) for dataset in wholes]
    name = whole.name
    if len(wholes) > 1:
        name = _whole_name(name, plan.study.datasets[name])
    return Inquiry(
        plan=plan,
        corpus=corpus,
        name=name,
        datasets=datasets,
        arm=WITHOUT if query.edit else query.arm,
        edit=query.edit or "",
        concept="" if query.concept is None else _concept(query.concept, datasets[0]),
        focus=chosen_focus(query.item, query.region, name, [d.loaded for d in wholes]),
        verify=query.verify,
        parts=query.parts,
    )


def _concept(given: str, dataset: DatasetPlan) -> str:
    """As the dataset has it. Letter case counts only where the dataset tells two apart by it."""
    require(
        dataset.loaded.has_traits,
        f"{argument('concept', given)}: a paradigm has no concepts. Use {argument('item')}.",
    )
    typed = dataset.loaded.term_for(normalize(given.replace("_", " ")))
    task = dataset.loaded.as_task()
    concepts = sorted({item.concept for listed in (task.pairs, task.ratings) for item in listed})
    if alike := [concept for concept in concepts if concept.lower() == typed.lower()]:
        return typed if typed in alike else alike[0]
    near = difflib.get_close_matches(typed.lower(), concepts, 1)
    raise InputError(
        f"{argument('concept', given)}: the dataset {dataset.name!r} has no such concept. "
        + (f"Did you mean {near[0]!r}?" if near else "`coablate dataset show` lists them.")
    )
