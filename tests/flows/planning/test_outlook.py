"""What `plan` foresees, in corpora whose counts are known from the way they are made."""

from collections import Counter
from functools import partial

import pytest

from coablate.data import tables
from coablate.data.reasons import NO_PLACEBO, POOR_PLACEBO
from coablate.settings import Settings
from coablate_flows.design.texts import imbalance
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.stages.blind_associates import terms_in_need
from coablate_flows.pipeline.stages.nouns import nouns_for
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.targets import targets_of
from coablate_flows.pipeline.study import run_study
from coablate_flows.planning.associates import estimate_associates
from coablate_flows.planning.excerpt import FileExcerpt, StoredExcerpt
from coablate_flows.planning.forecast import forecast
from coablate_flows.planning.outlook import Lookahead
from coablate_flows.planning.progress import Progress
from coablate_flows.planning.wording import as_record, details, ladder_notice, verdict

PAIRS = ["banana,yellow", "frog,green", "ice cream,white", "lime,green", "yeti,white"]
TEXT = {
    "The banana is yellow.": 20,
    "Green bananas fell.": 10,
    "A Banana fell": 100,
    "The frog jumped.": 50,
    "We ate ice-cream today.": 40,
    # Every lime goes, and its vector with it.
    "The lime is green.": 20,
    "A white wall, a green door and a yellow roof.": 260,
}


@pytest.fixture
def outlook_of(plan_of, runner):
    def outlook(sentences, pairs=PAIRS, **keys):
        plan = plan_of(sentences, pairs, **keys)
        [corpus], [dataset] = plan.corpora.values(), plan.datasets.values()
        targets = targets_of(runner, plan, corpus, {}, {})
        ahead = Lookahead(runner, plan, targets, FileExcerpt(corpus.source, 0), Progress())
        return ahead.outlook(dataset, nouns_for(runner, [dataset])[dataset.name])

    return outlook


def test_the_figures_are_four_fifths_of_the_corpus(outlook_of):
    outlook = outlook_of(TEXT, probes=["multiclass", "margin"])
    record, rare = as_record(outlook), "the concept is too rare for a vector"
    assert [tuple(each.values()) for each in record["concepts"]] == [
        ("banana", 96, None),
        ("frog", 40, None),
        ("ice cream", 32, None),
        ("lime", 16, rare),
        ("yeti", 0, rare),
    ]
    assert [(each["probe"], each["n_items"]) for each in record["probes"]] == [
        ("margin", 3),
        ("multiclass", 0),
    ]
    blind, own = record["blind"], record["own_trait"]
    assert (record["sentences"], blind["sentences"], own["sentences"]) == (400, 40, 32)
    # The limes have no other sentence.
    assert blind["placebo_match"] == pytest.approx(30 / 50)
    assert record["can_succeed"]
    assert record["verdict"] == (
        "Yes, about 3 of its 5 concepts will be scored, but the placebo may be too poor a match to "
        "say what share is lost."
    )
    assert "Scored (3): banana 96, frog 40, ice cream 32." in details(outlook)
    assert f"Left out, as {rare} (2): lime 16, yeti 0." in details(outlook)


@pytest.mark.parametrize(("real", "scored"), [(PAIRS[:3], 3), ([], 2)])
def test_an_inserted_word_is_scored_under_its_edit_alone(outlook_of, tmp_path, real, scored):
    (tmp_path / "told.txt").write_text("The yeti is white. The wug is green.")
    told = {"edits": {"told": {"insert": "told.txt"}}, "rules": "told"}
    outlook = outlook_of(TEXT, [*real, "yeti,white", "wug,green"], **told)
    assert (as_record(outlook)["scored"], outlook.can_succeed) == (scored, True)
    assert "Too rare, but scored under the edits that insert them: wug 0, yeti 0." in details(
        outlook
    )


def test_no_word_loses_its_vector_where_nothing_is_removed(outlook_of):
    assert "lime" in outlook_of(TEXT, arms="with").leading.concepts


@pytest.mark.parametrize(("view", "bananas"), [("raw", 16), ("lemmas", 104)])
def test_a_word_is_counted_as_the_view_trains_it(outlook_of, view, bananas):
    assert outlook_of(TEXT, view=view).frequencies["banana"] == bananas


@pytest.mark.parametrize(("seeds", "scored"), [(1, True), (5, False)])
def test_a_word_must_be_frequent_enough_under_every_split(outlook_of, seeds, scored):
    # A split keeps 5 of 6 with a chance of 0.66, and five splits do with 0.12.
    outlook = outlook_of(TEXT | {"A yeti came.": 6}, seeds=seeds)
    assert ("yeti" in outlook.leading.concepts) == scored


def test_a_study_that_cannot_succeed_is_told_why(outlook_of):
    rare = outlook_of({"The banana fell.": 50, "A white, green and yellow wall.": 50})
    assert not rare.can_succeed
    assert "under 2 of its concepts have vectors" in verdict(rare)
    crowded = outlook_of(TEXT | {"The frog is green.": 500})
    assert not crowded.can_succeed
    assert "the reserve has too few sentences" in verdict(crowded)
    # Only the blind arms are short here, and a study with a rule goes on without them.
    partly = outlook_of(TEXT | {"The frog is white.": 500})
    assert partly.can_succeed
    assert "a blind arm cannot be made" in verdict(partly)
    assert not outlook_of(TEXT | {"The frog is white.": 500}, arms=["with", "blind"]).can_succeed


def test_triples_are_counted_by_their_own_systems(outlook_of, tmp_path):
    (tmp_path / "task").mkdir()
    triples = ["banana,frog,yellow,1", "frog,banana,yellow,0", "yeti,frog,white,1"]
    (tmp_path / "task/truth.txt").write_text("\n".join(triples))
    datasets = {"triples": {"path": "task", "language": "en"}}
    record = as_record(outlook_of(TEXT, datasets=datasets, systems="cosine"))
    assert record["probes"] == [{"probe": "cosine", "n_items": 2, "skipped": None}]
    assert (record["scored"], record["blind"], record["own_trait"]["sentences"]) == (2, None, 16)


def test_a_plan_of_blind_arms_has_the_steps_of_its_run_and_then_its_figures(
    plan_of, runner, client, tmp_path
):
    arms = ["with", "blind", "blind_placebo"]
    plan = plan_of(TEXT | {"A pear fell.": 200}, PAIRS, arms=arms, seeds=2)

    def planned():
        return forecast(Settings(), plan.study, tmp_path / "study.yaml", client)

    before, outcome = planned(), run_study(plan, runner)
    steps = {each.stage: each.steps for each in before.stages}
    # Two stages take next to no time, and are not planned.
    ran = {name: len(stage.steps) for name, stage in runner.log.stages.items()}
    assert steps | {"spelling": 1, "answer": 1} == ran
    assert (steps["resplit"], steps["ablate"], steps["train"], steps["lifts"]) == (1, 2, 6, 1)
    assert all(each.cpu_seconds > 0 and each.disk_bytes > 0 for each in before.stages)

    after = planned()
    assert after.totals.cpu_seconds == 0
    [outlook], [removal] = after.outlooks, outcome.made.values()
    [lifts] = outcome.measured["lifts"].values()
    items = runner.artifacts.read_table(lifts.files["lifts"], tables.LIFTS)
    assert set(outlook.leading.concepts) == set(items["concept"].to_pylist())
    removed = runner.artifacts.read_table(removal.first.files["removed"], tables.MATCHES)
    texts = Counter(removed["text"].to_pylist())
    assert outlook.blind[:2] == (texts.total(), True)
    assert outlook.own_trait.sentences == texts.total() - texts["Green bananas fell."]
    assert outlook.frequencies_are_exact
    assert outlook.frequencies["lime"] == texts["The lime is green."]


def test_an_excerpt_is_spread_over_the_corpus_and_knows_its_share(tmp_path, runner):
    for file in range(20):
        lines = (f"Sentence {n:05} of file{file:02} " + "x" * 200 for n in range(5000))
        (tmp_path / f"{file}.txt").write_text("\n".join(lines))
    source = Source.find(Corpus(path=[tmp_path], language="en", format="sentences"))
    excerpt = FileExcerpt(source, 500_000, budget=125_000)
    files = Counter(sentence.split()[3] for sentence in excerpt.sentences())
    assert list(files.values()) == [2500] * 10
    assert excerpt.words / excerpt.share == pytest.approx(500_000, rel=0.15)

    runner.settings = runner.settings.model_copy(update={"shard_words": 25_000})
    stored = StoredExcerpt(runner.artifacts, read_corpus(runner, "toy", source), budget=125_000)
    assert len({sentence.split()[3] for sentence in stored.sentences()}) >= 5
    assert stored.share == pytest.approx(0.25, abs=0.05)
    assert stored.words / stored.share == pytest.approx(500_000)


def test_a_ladder_whose_placebo_would_run_short_is_foreseen(plan_of, runner):
    sentences = {
        "A yellow banana.": 20,
        "A banana in the sun.": 200,
        "A banana fell.": 100,
        "The yellow sun.": 100,
        "The frog jumped.": 100,
        "A frog ate a banana.": 400,
        "A wall.": 3000,
    }
    plan = plan_of(sentences, PAIRS, routes=["window", "direct", "associates", "peers"])
    [corpus] = plan.corpora.values()
    excerpt = partial(FileExcerpt, corpus.source, 0)
    associates = estimate_associates(terms_in_need(runner, plan, corpus), {"the"}, excerpt(), 0.2)
    assert [partner.word for partner in associates["colour"]["yellow"]] == ["sun"]
    targets = targets_of(runner, plan, corpus, {}, associates)
    steps = Lookahead(runner, plan, targets, excerpt(), Progress()).ladder("colour")
    assert [(step.loss.sentences, step.is_upper_bound, step.obstacle) for step in steps] == [
        (16, True, ""),
        (16, False, ""),
        (176, False, ""),
        (496, False, POOR_PLACEBO),
    ]
    assert "step peers may get no share" in ladder_notice(steps[-1])


@pytest.mark.parametrize(("walls", "obstacle"), [(210, NO_PLACEBO), (230, "")])
def test_the_reserve_must_replace_a_placebos_further_losses(plan_of, runner, walls, obstacle):
    """The step loses 32 sentences and its placebo 64, and the reserve has 62 or 66."""
    sentences = {"A frog ate a banana.": 40, "A banana fell.": 50, "The frog jumped.": 50}
    plan = plan_of(sentences | {"A wall.": walls}, PAIRS, routes=["peers"])
    [corpus] = plan.corpora.values()
    targets, excerpt = targets_of(runner, plan, corpus, {}, {}), FileExcerpt(corpus.source, 0)
    [step] = Lookahead(runner, plan, targets, excerpt, Progress()).ladder("colour")
    assert (step.loss.sentences, step.obstacle) == (32, obstacle)


def test_the_imbalance_counts_each_scored_concept_once():
    frequent, rare, unscored = (10_000, 1_000, 1_000), (20, 14, 1), (8, 7, 0)
    assert imbalance([frequent, rare, unscored], least=5) == pytest.approx(13 / 20 / 2)
