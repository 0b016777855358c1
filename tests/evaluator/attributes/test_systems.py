"""Through the evaluator's server."""

import json
import random

import pytest

from coablate.data import triples
from coablate.data.triples import Triple, TripleSet, put_split, word_pairs
from coablate.settings import Settings
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1.trainer_pb2 import WordVector
from coablate_flows.inputs.datasets import pairs
from coablate_flows.inputs.datasets.triple_files import TaskFolder
from coablate_flows.outputs.discrimination import write_outputs
from coablate_flows.outputs.outcome import Entry
from coablate_flows.outputs.tables.discrimination import answer_rows, paper_tables, score_rows
from coablate_flows.pipeline.discrimination import compare_systems
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.discrimination import Problem, from_flags
from support.calls import refusal
from support.studies import coablate

SMALL_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
GLOVE = "vectors/glove.6B.50d.semeval10.txt"
OWN = TripleSet(
    [Triple("cheek", "brow", "red"), Triple("bike", "banana", "wheels"), Triple("a", "b", "c")],
    [True, True, False],
)


@pytest.fixture(scope="module")
def compare(client, data):
    def compare(systems, folder=data / "semeval2018-task10", typed=None, **flags):
        chosen = from_flags(vectors=[str(data / GLOVE)], data=folder, systems=systems, **flags)
        runner = Runner(Settings(), client, lambda *arguments: on_threads(2, *arguments))
        return compare_systems(Problem.load(chosen, typed), runner)

    return compare


@pytest.fixture(scope="module")
def task(data):
    return TaskFolder.read(data / "semeval2018-task10")


def write_task(folder, **splits):
    folder.mkdir()
    for name, (rows, labels) in splits.items():
        lines = [f"{','.join(row)},{int(label)}\n" for row, label in zip(rows, labels, strict=True)]
        (folder / f"{name}.txt").write_text("".join(lines))
    return folder


def first(split, count):
    return TripleSet(split.triples[:count], split.labels[:count])


def test_the_papers_figures_on_glove_50(compare):
    rows = score_rows(compare("cosine,two-step,diff-lr,diff-svm-g,v1-lr,v4-svm-g"))
    f1 = {(row["system"], row["split"]): row["f1"] for row in rows}
    assert f1["cosine", "validation"] == pytest.approx(0.5765, abs=0.001)
    published = {"two-step": 0.5937, "diff-lr": 0.5742, "diff-svm-g": 0.5901}
    for system, score in (published | {"v1-lr": 0.6083, "v4-svm-g": 0.6102}).items():
        assert f1[system, "test"] == pytest.approx(score, abs=0.02)
    unknown = {row["split"]: round((1 - row["coverage"]) * row["n_triples"]) for row in rows}
    assert (unknown["validation"], unknown["test"]) == (1, 3)
    assert all(row["ci_low"] < row["f1"] < row["ci_high"] for row in rows)


def test_test_labels_change_no_answer_of_any_system(compare, task, tmp_path):
    given = {name: first(task.splits[name], 100) for name in ("train", "validation")}
    test = TripleSet(*(column[-40:] for column in task.splits["validation"]))
    answers, scores = [], []
    for name, labels in (("true", test.labels), ("flipped", [not each for each in test.labels])):
        folder = write_task(tmp_path / name, **given, truth=(test.triples, labels))
        outcome = compare("paper,light,best", folder, language_models=[SMALL_MODEL])
        answers.append([answer_rows(outcome, entry, "test") for entry in outcome.fitted])
        scores.append([row["recall"] for row in score_rows(outcome) if row["split"] == "test"])
    assert len(answers[0]) == 34
    assert answers[0] == answers[1]
    assert scores[0] == pytest.approx([1 - recall for recall in scores[1]])

    tables = dict(paper_tables(score_rows(outcome)))
    assert [len(table.rows) for table in tables.values()] == [2, 7, 12, 3]
    retrained = [row | {"trained_on": "train"} for row in score_rows(outcome)]
    assert dict(paper_tables(retrained))["table-5"].caption.endswith("but trained on train")
    out = tmp_path / "out"
    write_outputs(out, outcome)
    lines = (out / "answers/glove.6B.50d.semeval10/best.test.txt").read_text().splitlines()
    assert [line[:-2] for line in lines] == list(map(",".join, test.triples))
    assert [line[-1] == "1" for line in lines] == [row["answer"] for row in answers[0][-1]]
    (out / "tables/mine.tex").write_text("mine")
    write_outputs(out, compare("cosine", folder, test=False))
    left = {path.name for path in out.rglob("*.t*")}
    assert left == {"cosine.validation.txt", "mine.tex"}


def test_plain_folds_flatter_a_classifier_that_can_learn_the_attributes(compare, task, tmp_path):
    chance = random.Random(0)
    words = sorted({triple.first for triple in task.splits["train"].triples})
    rows = [Triple(*chance.sample(words, 2), chance.choice(words[:60])) for _ in range(600)]
    labels = [words.index(row.attribute) % 2 for row in rows]
    folder = write_task(tmp_path / "task", validation=(rows, labels))
    f1 = {row["folds"]: row["f1"] for row in score_rows(compare("v2-lr", folder, folds="both"))}
    assert f1["plain"] > 0.9
    assert f1["grouped"] < 0.65


def test_light_learns_and_a_triple_alone_gets_the_same_answer(compare, task, tmp_path):
    splits = {"validation": first(task.splits["validation"], 600)}
    folder = write_task(tmp_path / "task", **splits, truth=OWN)
    outcome = compare("light", folder)
    assert score_rows(outcome)[0]["f1"] > 0.64
    entry = Entry("glove.6B.50d.semeval10", "light", "grouped")
    among_others = answer_rows(outcome, entry, "test")[1]
    [bicycle] = answer_rows(compare("light", folder, [",".join(OWN.triples[1])]), entry, "triples")
    assert bicycle["score"] == pytest.approx(among_others["score"], abs=1e-5)
    evidence = {each["name"]: (each["first"], each["second"]) for each in bicycle["evidence"]}
    # WordNet: "a motor vehicle with two wheels and a strong frame".
    assert evidence["in definition"] == (1, 0)
    assert bicycle["answer"]
    [itself] = answer_rows(
        compare("v1-nb", folder, ["car,car,wheels"]),
        entry._replace(system="v1-nb"),
        "triples",
    )
    assert not itself["answer"]


def messages(split):
    labels = split.labels or [None] * len(split.triples)
    return [
        evaluator.Triple(**triple._asdict(), label=label)
        for triple, label in zip(split.triples, labels, strict=True)
    ]


def test_a_lab_tool_gets_an_answer_with_its_evidence(client):
    vectors = {"apple": [3, 4], "ice_cream": [0, 2], "red": [1, 0], "blank": [0, 0]}
    asked = [("apple", "ice cream", "red"), ("ice cream", "apple", "red"), ("blank", "x", "red")]
    request = evaluator.JudgeTriplesRequest(
        system="cosine",
        triples=messages(TripleSet(list(map(Triple._make, asked)))),
        vectors=[WordVector(word=word, values=row) for word, row in vectors.items()],
    )
    yes, no, guess = client.send(request).judgements
    assert (yes.answer, no.answer, list(guess.unknown)) == (True, False, ["blank", "x"])
    [evidence] = yes.evidence
    assert (evidence.name, evidence.first, evidence.second) == ("cosine", pytest.approx(0.6), 0)
    for system, named in [("v9-lr", "system"), ("v1-lr", "training"), ("best", "readings")]:
        request.system = system
        status, message = refusal(client.send, request)
        assert (status, named in message) == ("INVALID_ARGUMENT", True)


def test_a_lab_tool_can_use_best_without_the_store(client, artifacts, task, glove):
    training = first(task.splits["validation"], 60)
    asked = TripleSet([Triple("banana", "hammer", "fruit")])
    questions = pairs.messages(word_pairs(training.triples + asked.triples))
    readings = client.send(evaluator.AskLanguageModelRequest(model=SMALL_MODEL, pairs=questions))
    listing = evaluator.ListSystemWordsRequest(
        system="best", triples=messages(training) + messages(asked)
    )
    words = set(client.send(listing).words) & glove.keys()
    request = evaluator.JudgeTriplesRequest(
        system="best",
        triples=messages(asked),
        training=messages(training),
        vectors=[WordVector(word=word, values=glove[word]) for word in words],
        readings=[readings.files["readings"]],
    )
    [judgement] = client.send(request).judgements
    assert judgement.evidence[0].name.endswith(SMALL_MODEL)
    assert judgement.evidence[0].first > judgement.evidence[0].second + 1
    request.triples[0].attribute = "yellow"
    assert "readings has nothing" in refusal(client.send, request)[1]


@pytest.mark.parametrize(
    ("model", "status"), [("../spacy", "INVALID_ARGUMENT"), ("no/such", "FAILED_PRECONDITION")]
)
def test_only_an_installed_language_model_is_opened(client, model, status):
    request = evaluator.AskLanguageModelRequest(model=model, pairs=pairs.messages([("a", "b")]))
    assert refusal(client.send, request)[0] == status


def test_stored_triples_keep_their_order_and_labels(artifacts, task):
    for split in (first(task.splits["test"], 9), TripleSet(task.splits["test"].triples[:9])):
        assert triples.get_split(artifacts, put_split(artifacts, split)) == split


def test_the_command_on_a_users_own_triples(data, tmp_path):
    (tmp_path / "mine.csv").write_text("Cheek;Brow;Red\nbanana;hammer;fruit\nkiwano;dog;red\n")
    options = ["discriminate", "--vectors", data / GLOVE, "--systems", "Cosine"]
    done = coablate(*options, "--triples", tmp_path / "mine.csv")
    assert done.stdout.splitlines()[1] == "banana,hammer,fruit,1"
    assert "1 of the 3 answers are guesses, for lack of a vector: kiwano" in done.stderr
    done = coablate(*options, "--triple", "Hammer, banana, fruit", "--json")
    assert json.loads(done.stdout).items() >= {"first": "hammer", "answer": False}.items()
    done = coablate(*options[:-1], "cosine,v4-svm")
    assert (done.returncode, "--systems has 'v4-svm'" in done.stderr) == (2, True)
