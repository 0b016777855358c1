import json
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import pytest

from coablate.data.pairs import Pair
from coablate.errors import InputError
from coablate.settings import Settings
from coablate_flows.design.experiment import SCORES
from coablate_flows.design.steps import Extent
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.planning.estimate import estimate_stages
from coablate_flows.planning.forecast import forecast
from coablate_flows.planning.progress import Progress
from coablate_flows.planning.sample import glance
from coablate_flows.planning.steps import planned_steps
from coablate_flows.study.design import design_of
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_flows.study.published_scores import read_published
from support import studies

PAPER = Path(__file__).parents[3] / "examples/paper.yaml"


def count_steps(plan, extent):
    return {steps.name: steps.count for _, steps in planned_steps(plan, extent)}


def test_a_plan_knows_what_a_run_has_left_and_measures_the_rest(first_run):
    more_seeds = first_run.study.with_name("more.yaml")
    more_seeds.write_text(first_run.study.read_text() + "seeds: 3\n")
    done = studies.coablate("plan", more_seeds, "--json", home=first_run.home)
    assert done.returncode == 0, done.stderr
    plan, record = json.loads(done.stdout), studies.provenance(first_run.out)
    assert plan["words"] == {"toy": record["corpora"]["toy"]["counts"]["words"]}
    assert [each["rule"] for each in plan["comparisons"]] == ["sentence", "window", "syntactic"]
    stages = {each["stage"]: each for each in plan["stages"]}
    train, evaluate = stages.pop("train"), stages.pop("evaluate")
    assert (train["steps"], train["cached"], evaluate["cached"]) == (12, 4, 0)
    assert min(train["cpu_seconds"], train["memory_bytes"], train["disk_bytes"]) > 0
    # Each of the two new seeds has a split of its own, and three removals under it.
    left = {"resplit": (2, 0), "ablate": (9, 3), "lifts": (1, 0), "learning": (1, 0)}
    left["nearest"] = (4, 0)
    for name, expected in left.items():
        stage = stages.pop(name)
        assert ((stage["steps"], stage["cached"]), stage["cpu_seconds"] > 0) == (expected, True)
    [outlook] = plan["outlook"]
    assert (outlook["can_succeed"], outlook["scored"], len(outlook["concepts"])) == (True, 18, 19)
    for name, stage in stages.items():
        assert stage["steps"] == stage["cached"] == record["stages"][name]["computed"]
        assert stage["cpu_seconds"] == 0


def test_the_papers_grid_has_135_comparisons_and_a_published_score_for_each(data, client):
    study = load_study(PAPER)
    assert len(design_of(study).measured_by(SCORES)) == 135
    sources = {name: Source(corpus, [], []) for name, corpus in study.corpora.items()}
    datasets = dict.fromkeys(study.datasets, PairDataset(pairs=[Pair("a", "b")], digest=""))
    plan = resolve(study, Inputs(sources, datasets, {}), Plugins.of(study, Catalogue(client)))
    models = [count_steps(plan.of_corpus(name), Extent(1))["train"] for name in study.corpora]
    assert models == [31, 31, 31, 16, 16, 16]
    files = {p: data / "published-results" / path.name for p, path in study.published.items()}
    scores = read_published(study.model_copy(update={"published": files}))
    assert len(scores) == 540
    rounded = {(*cell.group, probe, arm): round(s, 2) for (cell, probe, arm), s in scores.items()}
    # From the paper's Tables 5, 6 and 7.
    assert rounded["wiki-en", "mcrae-colour", "window", "multiclass", "without"] == 0.30
    assert rounded["wee-wiki-es", "mcrae-es-size-shape", "syntactic", "multiclass", "with"] == 0.46
    assert rounded["umbc", "norms-components", "window", "binary", "without"] == 0.77


def test_only_a_pattern_that_needs_trees_is_planned_to_be_parsed(client, runner, tmp_path):
    (tmp_path / "plain.yaml").write_text("regex: frog")
    edits = "edits: {plain: {pattern: plain.yaml}, trees: {pattern: passive}}\n"
    text = studies.STUDY.replace("[sentence, window, syntactic]", "[plain, trees]") + edits
    study = load_study(studies.write_study(tmp_path, text))
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    [corpus] = plan.corpora.values()
    edits = corpus.edits.items()
    parsing = {name for name, edit in edits if edit.needs_parser(runner, corpus.source, "spacy")}
    steps = count_steps(plan, extent := Extent(3, parsing_edits=parsing))
    assert (steps["match"], steps["analyze"]) == (6, 3)

    # The first pattern's steps are in the store, and the second's are not.
    begun = Progress(cached=Counter(match=3))
    seen, measured = Mock(seconds_per_word=0), Mock(stages={})
    stages = estimate_stages(plan, 1000, extent, begun, seen, measured)
    assert [(each.steps, each.cached) for each in stages if each.stage == "match"] == [(6, 3)]


def test_published_scores_that_fit_nothing_are_refused(tmp_path, data):
    published = f"published: {{binary: {data}/published-results/results.csv}}\n"
    study = load_study(studies.write_study(tmp_path, studies.STUDY + published))
    with pytest.raises(InputError, match="has no comparison of this study"):
        read_published(study)


def test_every_bad_input_is_named_at_once(client, tmp_path):
    study_file = studies.write_study(tmp_path)
    (tmp_path / "corpus.txt").unlink()
    (tmp_path / "colour.csv").write_text("concept,trait\nfrog,green")
    with pytest.raises(InputError, match=r"(?s)2 of the inputs.*corpus.txt.*only one class"):
        forecast(Settings(), load_study(study_file), study_file, client)


def test_a_corpus_is_sized_from_its_beginning(data):
    seen = glance(Source.find(Corpus(path=[data / "novels-es"], language="es")))
    # The data's own description gives 8.2M words.
    assert (seen.words, seen.is_exact) == (pytest.approx(8.2e6, rel=0.1), False)


def test_an_engines_own_option_decides_the_size_that_is_planned(plan_of):
    options = {"paired": {"dimensions": 1000}}
    plan = plan_of({"The frog is green.": 9}, ["frog,green", "lemon,yellow"], options=options)
    assert plan.training_settings(words=36)["dimensions"] == 1000
