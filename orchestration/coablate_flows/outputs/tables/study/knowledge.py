"""The tables of the lifts, and of the three questions that they answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean

from coablate.data import tables
from coablate.data.reasons import LEARNT_TOO_LITTLE
from coablate.store.artifacts import Artifacts
from coablate_flows.design.experiment import LIFTS
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.outputs.learning import lack_of_learning
from coablate_flows.outputs.tables.study.base import StudyTables, group_columns, table
from coablate_flows.results.rows import Relation, Row, relation_of

_QUESTIONS = ("knows", "survives", "lost", "share")


def _answers(study: StudyTables) -> list[Row]:
    """The evaluator's answers for every step, which know nothing of how much a model has learnt."""
    outcome = study.outcome
    if LIFTS not in outcome.judged:
        return []
    groups = [treatment.group for treatment in outcome.design.questions]
    rows = study.read(outcome.judged[LIFTS], "knowledge", tables.KNOWLEDGE)
    return [group_columns(groups[row["number"]]) | row for row in rows]


def unlearnt(study: StudyTables) -> dict[str, str]:
    """By corpus, why its model has learnt too little to be asked, if it has."""
    answers, reasons = _answers(study), {}
    for corpus, measured in study.outcome.learning.items():
        lack = lack_of_learning(study.artifacts, measured)
        if lack and not _knows_any(study, [row for row in answers if row["corpus"] == corpus]):
            reasons[corpus] = lack
    return reasons


def _knows_any(study: StudyTables, answers: list[Row]) -> bool:
    """Whether a dataset's leading probe finds knowledge, which shows that the model has learnt."""
    return "yes" in known_verdicts(study, answers).values()


def known_verdicts(study: StudyTables, answers: list[Row]) -> dict[Relation, str]:
    """The verdicts of `knows`, each under the first of its dataset's probes that gave one."""
    by_probe: dict[Relation, dict[str, str]] = defaultdict(dict)
    for row in answers:
        if row["question"] == "knows":
            by_probe[relation_of(row)][row["probe"]] = row["verdict"]
    datasets = study.outcome.plan.datasets
    return {
        relation: next(
            verdicts[m.name] for m in datasets[relation[1]].measures if m.name in verdicts
        )
        for relation, verdicts in by_probe.items()
    }


@table("knowledge")
def knowledge(study: StudyTables) -> Iterator[Row]:
    return (row for row in all_answers(study) if row["question"] in _QUESTIONS)


def all_answers(study: StudyTables) -> Iterator[Row]:
    """The answers to the three questions, and those of a ladder's steps, such as `lost/peers`."""
    doubted = unlearnt(study)
    for row in _answers(study):
        if row["corpus"] in doubted and row["verdict"] in ("no", "inconclusive"):
            row.update(verdict="inconclusive", reason=LEARNT_TOO_LITTLE)
        yield row


@table("knowledge_items")
def knowledge_items(study: StudyTables) -> Iterator[Row]:
    for group, measured in study.outcome.measured[LIFTS].items():
        columns = group_columns(group) | {"unigram": None}
        has_traits = study.outcome.plan.datasets[group.dataset].loaded.has_traits
        schema = tables.LIFTS if has_traits else tables.PARADIGM_LIFTS
        yield from (columns | row for row in study.read(measured, "lifts", schema))


@table("knowledge_scores")
def knowledge_scores(study: StudyTables) -> Iterator[Row]:
    """Each model's means over its items."""
    keys = ("corpus", "dataset", "arm", "seed", "probe")
    by_model: dict[tuple[object, ...], list[Row]] = {}
    for row in study["knowledge_items"]:
        by_model.setdefault(tuple(row[key] for key in keys), []).append(row)
    for model, rows in by_model.items():
        means = {name: fmean(row[name] for row in rows) for name in ("score", "chance", "lift")}
        unigram = None if rows[0]["unigram"] is None else fmean(row["unigram"] for row in rows)
        yield (
            dict(zip(keys, model, strict=True)) | means | {"n_items": len(rows), "unigram": unigram}
        )


@table("leans")
def leans(study: StudyTables) -> Iterator[Row]:
    for group, measured in study.outcome.measured[LIFTS].items():
        dataset = study.outcome.plan.datasets[group.dataset].loaded
        for row in lean_rows(study.artifacts, measured.files, dataset):
            yield group_columns(group) | row


def lean_rows(artifacts: Artifacts, files: Mapping[str, str], dataset: LoadedDataset) -> list[Row]:
    """From the files of MeasureLifts."""
    poles = dict(zip(("towards", "away_from"), dataset.poles or (None, None), strict=True))
    rows = artifacts.read_optional(files.get("leans", ""), tables.LEANS).to_pylist()
    return [row | poles for row in rows]
