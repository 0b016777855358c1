"""A dataset with the probes that score it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coablate.data.arms import BLIND
from coablate.nlp.languages import get_language
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.inputs.datasets.kinds import LoadedDataset, Measure
from coablate_flows.study import protocols
from coablate_flows.study.method import Method

# The seed of the paper's one split into folds.
PROBE_SEED = 33


@dataclass(frozen=True)
class DatasetPlan:
    """A dataset, with what scores it."""

    name: str
    language: str
    loaded: LoadedDataset
    measures: list[Measure]
    # The probes and their settings, without the dataset's pairs and words.
    task: ProbeTask
    # As `task`, with only the probes that answer the three questions. None if it has none.
    questions: ProbeTask | None
    # No rule's arms are scored.
    has_only_questions: bool
    notices: list[str]

    @property
    def needs_nouns(self) -> bool:
        return any("nouns" in measure.about.needs for measure in self.measures)

    @property
    def is_of_single_words(self) -> bool:
        """Whether each word is judged alone, and not as one of a sample of concepts."""
        return "by_word" in self.measures[0].about.offers


def plan_dataset(
    name: str, language: str, loaded: LoadedDataset, method: Method, probes: Sequence[About]
) -> DatasetPlan:
    suited = [probe for probe in probes if loaded.suits(probe)]
    probes = [probe for probe in suited if method.compares_arms or loaded.is_asked_by(probe)]
    has_nouns = get_language(language).wordnet_code is not None
    usable = [probe for probe in probes if has_nouns or "nouns" not in probe.needs]
    measures = loaded.measures(usable)
    notices = [
        f"{measure.name} is left out: its negatives need a WordNet, and none is set"
        for measure in loaded.measures(probes)
        if measure not in measures
    ]
    if method.probes != protocols.PROBES:
        notices += [
            f"{probe.plugin.name} is left out: it does not answer the three questions, and scores "
            "only the arms of a rule or an edit. Name one under `rules`"
            for probe in suited
            if probe not in probes
        ]
    with_lift = [probe for probe in usable if loaded.is_asked_by(probe)]
    questions = None
    if with_lift:
        questions = _probe_task(with_lift, language, method)
    elif BLIND in method.arms and loaded.shuffled_terms():
        notices.append(
            "it gets no blind arms, since none of the study's probes answers the three questions"
        )
    task, notices = _probe_task(usable, language, method), [*loaded.notices, *notices]
    return DatasetPlan(
        name, language, loaded, measures, task, questions, not method.compares_arms, notices
    )


def with_one_probe(dataset: DatasetPlan, probe: About, method: Method) -> DatasetPlan:
    task = _probe_task([probe], dataset.language, method)
    return replace(dataset, measures=dataset.loaded.measures([probe]), task=task, questions=task)


def _probe_task(probes: Sequence[About], language: str, method: Method) -> ProbeTask:
    # The tables' rows follow this order, in which the built-in probes for pairs come first.
    for_pairs = {*protocols.PROBES, "binary"}
    ordered = sorted(probes, key=lambda probe: probe.plugin.name not in for_pairs)
    return ProbeTask(
        plugins=[probe.plugin for probe in ordered],
        seed=PROBE_SEED,
        # The published scores drop the class `orange`, but keep `naranja`.
        drop_self_paired_classes=method.protocol == "paper" and language == "en",
        repeats=method.repeats,
        language=language,
    )
