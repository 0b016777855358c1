"""The ablation study, stage by stage."""

from dataclasses import dataclass
from typing import NamedTuple

from coablate.text import is_plain_word, vocabulary_word
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1 import trainer_pb2 as trainer
from coablate.v1.filter_pb2 import AblateRequest, PairSet
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import Split
from coablate_flows import pairs, text_stages
from coablate_flows.corpora.shards import text_shards
from coablate_flows.inputs import Inputs
from coablate_flows.runner import Runner
from coablate_flows.study import Study
from coablate_flows.vocabulary_checks import VocabularyCheck

# The seed of the paper's one split into folds.
PROBE_SEED = 33


class Cell(NamedTuple):
    corpus: str
    dataset: str
    rule: str


@dataclass(frozen=True)
class Outcome:
    inputs: Inputs
    corpora: dict[str, Artifact]
    datasets: dict[str, PairSet]
    removals: dict[Cell, Artifact]
    evaluations: dict[Cell, Artifact]


def training_seeds(study: Study) -> range:
    return range(1, study.seeds + 1)


class Ablation:
    def __init__(self, study: Study, runner: Runner) -> None:
        self._study = study
        self._runner = runner
        self._inputs = Inputs.load(study)
        self._split = Split(seed=study.split_seed, reserve=study.reserve)
        self._cells = [
            Cell(name, dataset, rule)
            for name, corpus in study.corpora.items()
            for dataset in study.datasets_in(corpus.language)
            for rule in study.rules
        ]

    def run(self) -> Outcome:
        study, runner = self._study, self._runner
        corpora = {name: self._read(name) for name in study.corpora}
        datasets = {
            name: pairs.analyze(runner, name, self._inputs.pairs[name], dataset.language)
            for name, dataset in study.datasets.items()
        }
        languages = sorted({corpus.language for corpus in study.corpora.values()})
        for language in languages:
            text_stages.check_parser_loads(runner, language, study.parser_in_use)
        nouns = self._list_nouns(languages)
        searches = {
            name: text_stages.Search(
                corpus.language,
                corpora[name],
                {dataset: datasets[dataset] for dataset in study.datasets_in(corpus.language)},
            )
            for name, corpus in study.corpora.items()
        }
        scanned = text_stages.scan_corpora(runner, searches, study.parser_in_use)
        for name, corpus in scanned.items():
            for check in self._vocabulary_checks(name):
                check.before_training(corpus.training_shards, self._split)
        # Every removal is made and audited before any hours are spent on training.
        removals = self._ablate(scanned, datasets)
        models = self._train(scanned, removals, nouns)
        return Outcome(self._inputs, corpora, datasets, removals, self._evaluate(models, nouns))

    def _read(self, corpus: str) -> Artifact:
        read = text_stages.read_corpus(self._runner, corpus, self._inputs.sources[corpus])
        for check in self._vocabulary_checks(corpus):
            check.before_tagging(text_shards(read))
        return read

    def _vocabulary_checks(self, corpus: str) -> list[VocabularyCheck]:
        artifacts, min_count = self._runner.artifacts, self._study.embedding.min_count
        return [
            VocabularyCheck(artifacts, corpus, dataset, self._inputs.pairs[dataset], min_count)
            for dataset in self._study.datasets_in(self._language(corpus))
        ]

    def _list_nouns(self, languages: list[str]) -> dict[str, str]:
        if "binary" not in self._study.probes:
            return dict.fromkeys(languages, "")
        requests = {(code,): evaluator.ListNounsRequest(language=code) for code in languages}
        listed = self._runner.run_stage("nouns", requests)
        return {code: artifact.files["nouns"] for (code,), artifact in listed.items()}

    def _ablate(
        self, scanned: dict[str, text_stages.ScannedCorpus], datasets: dict[str, PairSet]
    ) -> dict[Cell, Artifact]:
        requests = {
            cell: AblateRequest(
                shards=scanned[cell.corpus].shards(cell.dataset, cell.rule),
                rule=text_stages.rule_message(cell.rule, self._study.window),
                dataset=datasets[cell.dataset],
                split=self._split,
            )
            for cell in self._cells
        }
        removals = self._runner.run_stage("ablate", requests)
        for cell, removal in removals.items():
            if not removal.counts["removed"]:
                notice = "no sentence matches, so both arms have the same text"
                self._runner.notify("/".join(cell), notice)
        return removals

    def _train(
        self,
        scanned: dict[str, text_stages.ScannedCorpus],
        removals: dict[Cell, Artifact],
        nouns: dict[str, str],
    ) -> dict[Cell, list[evaluator.Model]]:
        settings = self._study.embedding.model_dump()
        settings["engine"] = f"ENGINE_{settings['engine'].upper()}"
        settings["architecture"] = f"ARCHITECTURE_{settings['architecture'].upper()}"
        requests: dict[tuple[str, ...], trainer.TrainRequest] = {}
        subjects: dict[Cell, list[tuple[str, int, tuple[str, ...]]]] = {}
        for cell, removal in removals.items():
            for seed in training_seeds(self._study):
                # One `with` model serves all of a corpus's cells, and any that removes nothing.
                for arm in ("with", "without"):
                    ablated = arm == "without" and removal.counts["removed"] > 0
                    subject = (*(cell if ablated else [cell.corpus]), f"seed {seed}")
                    requests[subject] = trainer.TrainRequest(
                        shards=scanned[cell.corpus].training_shards,
                        split=self._split,
                        overlay=removal.files["overlay"] if ablated else "",
                        embedding=trainer.Embedding(**settings),
                        seed=seed,
                        keep=self._keep(cell, ablated, nouns[self._language(cell.corpus)]),
                    )
                    subjects.setdefault(cell, []).append((arm, seed, subject))
        trained = self._runner.run_stage("train", requests)
        return {
            cell: [
                evaluator.Model(arm=arm, seed=seed, vectors=trained[subject].files["vectors"])
                for arm, seed, subject in models
            ]
            for cell, models in subjects.items()
        }

    def _keep(self, cell: Cell, ablated: bool, nouns: str) -> trainer.Keep:
        if self._study.keep_vectors == "all":
            return trainer.Keep(everything=True)
        if ablated:
            return trainer.Keep(words=self._words([cell.dataset]), word_list=nouns)
        # The `with` model keeps every plain word, so that it also serves datasets added later.
        words = self._words(self._study.datasets_in(self._language(cell.corpus)))
        return trainer.Keep(plain_words=True, words=[w for w in words if not is_plain_word(w)])

    def _evaluate(
        self, models: dict[Cell, list[evaluator.Model]], nouns: dict[str, str]
    ) -> dict[Cell, Artifact]:
        requests = {
            cell: evaluator.EvaluateRequest(
                models=models[cell],
                nouns=nouns[self._language(cell.corpus)],
                task=evaluator.ProbeTask(
                    pairs=pairs.messages(self._inputs.pairs[cell.dataset]),
                    probes=[
                        evaluator.Probe.Value(f"PROBE_{p.upper()}") for p in self._study.probes
                    ],
                    seed=PROBE_SEED,
                    # The published scores drop the class `orange`, but keep `naranja`.
                    drop_self_paired_classes=self._language(cell.corpus) == "en",
                ),
            )
            for cell in self._cells
        }
        evaluations = self._runner.run_stage("evaluate", requests)
        rules_by_notice: dict[tuple[str, str, str], list[str]] = {}
        for cell, evaluation in evaluations.items():
            for notice in evaluation.notices:
                rules_by_notice.setdefault((cell.corpus, cell.dataset, notice), []).append(
                    cell.rule
                )
        for (corpus, dataset, notice), rules in rules_by_notice.items():
            which = "" if rules == self._study.rules else f"/{','.join(rules)}"
            self._runner.notify(f"{corpus}/{dataset}{which}", notice)
        return evaluations

    def _language(self, corpus: str) -> str:
        return self._study.corpora[corpus].language

    def _words(self, datasets: list[str]) -> list[str]:
        terms = {term for name in datasets for pair in self._inputs.pairs[name] for term in pair}
        return sorted(map(vocabulary_word, terms))
