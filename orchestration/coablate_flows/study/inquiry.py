"""What `explain` is asked, resolved against its study."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from coablate.caller import argument
from coablate.data.arms import BLIND, WITH
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.inputs.fields import ANY_CASE, Section
from coablate_flows.study.dataset_plan import DatasetPlan, plan_dataset
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import CorpusPlan, Plan
from coablate_flows.study.protocols import BLIND_RULE, ROUTES


class Query(Section):
    """The flags of `explain`. A name may be left out where the study has only one."""

    corpus: str | None = None
    dataset: str | None = None
    probe: Annotated[str, ANY_CASE] | None = None
    arm: Annotated[Literal["with", "blind"], ANY_CASE] = "with"
    concept: str | None = None
    verify: bool = True
    parts: int | None = None


@dataclass(frozen=True)
class Inquiry:
    """One lift of one corpus's models, which is to be explained."""

    # Of the study as `narrowed` gives it.
    plan: Plan
    corpus: CorpusPlan
    # With the one probe.
    dataset: DatasetPlan
    arm: str
    # Empty for the whole dataset.
    concept: str
    verify: bool
    # The most parts of a whole dataset that are explained singly. None leaves it to the family.
    parts: int | None = None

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
    study.family.check_goal("explain", study.embedding.engine)
    require((query.parts or 0) >= 0, f"{argument('parts')} must be 0 or more.")
    require(
        not (query.parts and query.concept),
        f"{argument('parts')} divides a whole dataset. Leave it out, or {argument('concept')}.",
    )
    corpus = chosen_name("corpus", query.corpus, study.corpora)
    datasets = study.datasets_in(study.corpora[corpus].language)
    dataset = chosen_name("dataset", query.dataset, datasets)
    probes = [query.probe] if query.probe else study.probes
    narrow = study.of_corpus(corpus).model_copy(
        update={
            "datasets": {dataset: study.datasets[dataset].model_copy(update={"rules": None})},
            # The blind arm's search also tells which sentences hold a concept with a trait.
            "arms": [WITH, BLIND],
            "rules": [BLIND_RULE],
            "routes": ROUTES,
            # An edit's list of sentences may be one that `explain` has yet to write.
            "edits": {},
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


def chosen_name(key: str, given: str | None, names: Collection[str]) -> str:
    if given is None:
        require(len(names) == 1, f"Add {argument(key)}: the study has {', '.join(names)}.")
        return next(iter(names))
    require(given in names, f"{argument(key, given)}: the study has {', '.join(names)}.")
    return given


def inquire(plan: Plan, query: Query) -> Inquiry:
    """`plan` is that of the narrowed study."""
    [corpus], [whole], engine = plan.corpora.values(), plan.datasets.values(), plan.plugins.engine
    require(
        "influence" in engine.offers,
        f"The engine {engine.plugin.name} cannot be explained with these settings, because its "
        "training cannot be differentiated. Use `embedding: {engine: paired, threads: 1}`.",
    )
    asked = [measure for measure in whole.measures if query.probe in (None, measure.name)]
    smooth = [measure.about for measure in asked if "gradient" in measure.about.offers]
    require(
        smooth,
        "`explain` needs a probe that scores this dataset, with a score that changes smoothly with "
        f"the vectors. That rules out {query.probe or ', '.join(m.name for m in asked)}. "
        f"Use {argument('probe', (whole.loaded.leading_probes or ['margin'])[0])}.",
    )
    dataset = plan_dataset(whole.name, whole.language, whole.loaded, plan.study, smooth[:1])
    concept = "" if query.concept is None else _concept(query.concept, dataset)
    return Inquiry(plan, corpus, dataset, query.arm, concept, query.verify, query.parts)


def _concept(given: str, dataset: DatasetPlan) -> str:
    """As the dataset has it. Letter case counts only where the dataset tells two apart by it."""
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
