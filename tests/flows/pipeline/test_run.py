"""Whole studies, by the command, through all five services."""

import hashlib
import json
import re
import shutil

import pytest

from coablate.settings import Settings
from support import studies
from support.servers import ask_prefect, wait_until
from support.studies import COLOURS, SENTENCES_PER_PAIR, STUDY, provenance, rows, tables

RULES = ["sentence", "window", "syntactic"]


@pytest.fixture
def rerun(first_run, warm, tmp_path):
    """Runs a study on a store into which the first run's has been copied."""
    shutil.copytree(first_run.home / "store", Settings().home / "store", dirs_exist_ok=True)

    def rerun(study):
        done = studies.run(study, tmp_path / "out", **warm)
        return tmp_path / "out", done

    return rerun


def test_each_rule_removes_the_main_parts_share_of_its_planted_sentences(first_run):
    removals = {row["rule"]: row for row in rows(first_run.out / "removals.csv")}
    removed = list(map(json.loads, (first_run.out / "removed.jsonl").read_text().splitlines()))
    planted = SENTENCES_PER_PAIR * sum(map(len, COLOURS.values()))
    patterns = {
        "sentence": (1, "{c} .*{t}|{t} {c}"),
        "window": (0.75, "{c} near the {t}|{t} {c}"),
        "syntactic": (0.5, "{t} {c}"),
    }
    for rule, (share, pattern) in patterns.items():
        mine = [line for line in removed if line["rule"] == rule]
        assert len(mine) == int(removals[rule]["removed"]) == int(removals[rule]["replaced"])
        assert len(mine) == pytest.approx(0.8 * share * planted, rel=0.1)
        assert removals[rule]["residual"] == "0"
        for line in mine:
            [(concept, trait)] = line["pairs"]
            assert re.search(pattern.format(c=concept, t=trait), line["text"])


def test_the_near_misses_are_the_sentences_that_a_rule_spares(first_run):
    counts = {row["rule"]: int(row["near_misses"]) for row in rows(first_run.out / "removals.csv")}
    samples = rows(first_run.out / "near_misses.csv")
    assert 0 == counts["sentence"] < counts["window"] < counts["syntactic"]
    assert {(row["rule"], row["reason"]) for row in samples} == {
        (rule, "the rule does not count this meeting") for rule in ("window", "syntactic")
    }
    assert all(row["concept"] in row["text"] and row["trait"] in row["text"] for row in samples)


def test_knowledge_that_comes_only_from_cooccurrence_is_lost(first_run):
    results = rows(first_run.out / "results.csv")
    scores = {
        row["arm"]: (float(row["score"]), row["n_items"])
        for row in results
        if (row["rule"], row["probe"]) == ("sentence", "multiclass")
    }
    # The 18 items include `ice cream`, which has a vector only if it was joined.
    assert scores["with"][0] > 0.9
    assert scores["without"][0] < 0.6
    assert scores["with"][1] == scores["without"][1] == "18"
    assert [(row["rule"], row["arm"], row["probe"]) for row in results] == [
        (rule, arm, probe)
        for rule in RULES
        for arm in ("with", "without")
        for probe in ("multiclass", "binary")
    ]
    assert {row["concept"] for row in rows(first_run.out / "left_out.csv")} == {"unicorn"}


def test_the_public_columns_and_the_record(first_run):
    files = tables(first_run.out)
    assert files["removals.csv"].startswith(
        "corpus,dataset,rule,sentences,removed,replaced,residual"
    )
    assert files["results.csv"].startswith("corpus,dataset,rule,arm,seed,probe,score,n_items")
    record = provenance(first_run.out)
    digest = hashlib.sha256((first_run.study.parent / "corpus.txt").read_bytes()).hexdigest()
    assert record["corpora"]["toy"]["files"] == [{"name": "corpus.txt", "sha256": digest}]
    assert record["study"]["parser"] == "spacy"
    assert {"gensim", "en_core_web_sm", "scikit-learn", "wordnet"} <= set(record["versions"])
    assert record["stages"]["train"]["computed"] == 1 + len(RULES)
    assert (record["cached"], record["computed"]) == (0, len(record["steps"]))


def test_results_go_to_standard_output_and_notices_to_standard_error(first_run):
    removed = rows(first_run.out / "removals.csv")[0]["removed"]
    assert re.search(rf"colour, sentence +{removed} +{removed} +0", first_run.done.stdout)
    assert "Notice" not in first_run.done.stdout
    assert "Notice: toy/colour: 1 pair is left out" in first_run.done.stderr


def test_prefect_has_the_run_and_a_task_for_each_stage(first_run, prefect_url):
    def names(kind):
        runs = ask_prefect(f"{prefect_url}/{kind}/filter", {}).json()
        return {run["name"] for run in runs if run["state_type"] == "COMPLETED"}

    assert "planted" in names("flow_runs")
    # The flow reads the corpus itself, and looks at its spellings.
    stages = provenance(first_run.out)["stages"].keys() - {"read", "spelling"}
    # Prefect records tasks in batches, some seconds after they end.
    wait_until(lambda: stages <= names("task_runs"), every=1)


def test_a_second_run_computes_nothing_even_from_another_folder(first_run, rerun, tmp_path):
    out, done = rerun(studies.write_study(tmp_path / "moved"))
    assert provenance(out)["computed"] == 0
    assert provenance(out)["cached"] == provenance(first_run.out)["computed"]
    assert tables(out) == tables(first_run.out)
    assert done.stdout == first_run.done.stdout


def test_adding_a_dataset_repeats_no_tagging_parsing_or_training(first_run, rerun, tmp_path):
    added = '  "=places[b]": {path: places.csv, language: en}\nrules:'
    study = studies.write_study(tmp_path, STUDY.replace("rules:", added))
    places = {"river": ("frog", "fern", "lemon"), "tower": ("brick", "ruby", "poppy")}
    pairs = [f"{concept},{place}" for place, concepts in places.items() for concept in concepts]
    (tmp_path / "places.csv").write_text("\n".join(["concept,trait", *pairs, "canary,castle"]))
    out, done = rerun(study)
    computed = [step for step in provenance(out)["steps"] if not step["cached"]]
    assert {step["stage"] for step in computed if "places" not in step["subject"]} == {
        "scan",
        "effects",
        "answer",
    }
    # The frog by the green river is a candidate for both datasets.
    tagging = provenance(out)["stages"]["tag"]["counts"]
    assert 0 < tagging["tagged"] < tagging["candidates"]
    scores = [row for row in rows(out / "results.csv") if row["dataset"] == "colour"]
    assert scores == rows(first_run.out / "results.csv")
    assert "the class has under 3 concepts" in done.stderr
    assert rows(out / "removals.csv")[-1]["dataset"] == "'=places[b]"
    assert "=places[b]" in done.stdout


def test_a_spanish_study_with_two_seeds(data, warm, tmp_path):
    parts = {"puertas": ["granero", "casa", "iglesia"], "mango": ["hacha", "cuchillo", "machete"]}
    pairs = [f"{concept},{trait}" for trait, concepts in parts.items() for concept in concepts]
    (tmp_path / "parts.csv").write_text("\n".join(["concept,trait", *pairs, "naranja,naranja"]))
    lines = [f"Ayer dije {word} otra vez." for pair in pairs for word in pair.split(",")]
    (tmp_path / "barn.txt").write_text("\n".join([*lines, "Cerró la puerta del granero"] * 10))
    study = {
        "protocol": "paper",
        "corpora": {
            "novel": {
                "path": [str(data / "novels-es/nh0001.txt.bz2"), "barn.txt"],
                "language": "es",
            }
        },
        "datasets": {
            "parts": {"path": "parts.csv", "language": "es"},
        },
        "rules": "syntactic",
        "parser": "spacy",
        "seeds": 2,
        "embedding": {"dimensions": 10, "min_count": 1},
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    done = studies.run(tmp_path / "study.yaml", tmp_path / "out", **warm)
    assert "'naranja' is its own trait" in done.stderr
    assert re.search(r"omw (1\.4|2\.0)", (tmp_path / "out/report.html").read_text())
    assert "Cerró la puerta del granero" in tables(tmp_path / "out")["removed.jsonl"]
    results = rows(tmp_path / "out/results.csv")
    assert {(row["seed"], row["probe"]) for row in results} == {
        (seed, probe) for seed in "12" for probe in ("multiclass", "binary")
    }


def test_a_run_tells_of_duplicates_and_of_text_without_sentences_and_can_drop(warm, tmp_path):
    corpora = "  single: {path: corpus.txt, language: en, duplicates: drop}\ndatasets:"
    study = STUDY.replace("datasets:", corpora).replace(", window, syntactic", "")
    keys = "reserve: 0.4\nprobes: margin\n"
    study = studies.write_study(tmp_path, study.replace("epochs: 20", "epochs: 1") + keys)
    pairs = [f"{concept},{colour}" for colour, listed in COLOURS.items() for concept in listed[:2]]
    (tmp_path / "colour.csv").write_text("\n".join(["concept,trait", *pairs]))
    lines = sorted(set((tmp_path / "corpus.txt").read_text().splitlines()))
    run_on = " ".join(f"fig{number:04}" for number in range(2400))
    (tmp_path / "corpus.txt").write_text("\n".join([*lines, *lines, run_on]))
    done = studies.run(study, tmp_path / "out", **warm)
    for said in (" ".join(done.stderr.split()), "\n".join(provenance(tmp_path / "out")["notices"])):
        assert "toy: 50% of its sentences are duplicates" in said
        assert said.count("are duplicates") == 1
        assert re.search(r"toy: \d+% of its text has no sentences", said)
    twice, once = rows(tmp_path / "out/removals.csv")
    planted = SENTENCES_PER_PAIR * len(pairs)
    assert (int(twice["matched"]), int(once["matched"])) == (2 * planted, planted)
