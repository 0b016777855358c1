"""`explain`, on a corpus in which only the sentences with the pair tell a concept's colour."""

import json
import random
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from coablate import api
from coablate.data import tables
from coablate.errors import InputError
from coablate.settings import Settings
from coablate_flows.cli import explain as command
from coablate_flows.outputs.explanation.files import write_explanation
from coablate_flows.outputs.explanation.outcome import Check
from coablate_flows.outputs.folder import EXPLANATION_FILES, claimed_folder, study_files
from coablate_flows.outputs.reports import write_report
from coablate_flows.pipeline.explanation import explain
from coablate_flows.pipeline.explanation.lift_wording import lift_wording
from coablate_flows.pipeline.runner import recorded_runner
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.explanation.page import page_files
from coablate_flows.results.explanation import (
    BY_KIND,
    ExplanationWording,
    KnowsRecord,
    read_explanation,
)
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Query, inquire, narrowed
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import studies
from support.browser import check_wide_and_narrow, go, settled
from support.planted import COMPANIONS, SCRIPT
from support.sentence_pages import check_without_text
from support.studies import COLOURS, PLACES, TOY_TRAINING, files_in, without_pages

FALSE = f"=The frog fire red wine {SCRIPT}"


def records():
    """Each is one sentence, and its field `kind` says what it holds."""
    chance = random.Random(0)
    for colour, concepts in COLOURS.items():
        for subject in [*concepts * 20, *chance.choices(PLACES, k=300)]:
            first, second = chance.sample(COMPANIONS[colour], 2)
            kind = "trait alone" if subject in PLACES else "concept with its trait"
            yield kind, f"The {subject} {first} {colour} {second}."
        for subject in [*concepts * 30, *chance.choices(PLACES, k=100)]:
            kind = "neither" if subject in PLACES else "concept alone"
            yield kind, f"The {subject} {' '.join(chance.choices(PLACES, k=3))}."
    yield from [("concept with a rival trait", FALSE)] * 6


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    lines = (
        json.dumps({"id": f"d{n}", "kind": k, "text": t}) for n, (k, t) in enumerate(records())
    )
    (folder / "corpus.jsonl").write_text("\n".join(lines))
    pairs = [f"{concept},{colour}" for colour, concepts in COLOURS.items() for concept in concepts]
    (folder / "colour.csv").write_text("\n".join(["concept,trait", *pairs, "unicorn,red"]))
    keys = {
        "corpora": {"toy": {"path": "corpus.jsonl", "language": "en"}},
        "datasets": {"colour": {"path": "colour.csv", "language": "en"}},
        "edits": {"suspects": {"sentences": "out/sentences.csv"}},
        "seeds": 2,
        "embedding": TOY_TRAINING,
    }
    (folder / "study.yaml").write_text(json.dumps(keys))
    return folder / "study.yaml"


@pytest.fixture(scope="module")
def explained(study, warm):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in warm.items():
            patch.setenv(f"COABLATE_{name.upper()}", value)
        return api.explain(study, study.parent / "out", parts=2)


def inquiry(client, path, embedding=(), **flags):
    study = narrowed(load_study(path), Query(**flags))
    study = study.model_copy(update={"embedding": study.embedding.model_copy(update=embedding)})
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    return inquire(plan, Query(**flags))


def explain_here(client, study, out, **flags):
    with recorded_runner(Settings(), "test", client) as runner:
        write_explanation(out, explain(inquiry(client, study, **flags), runner), out.parent)
    return api.Explanation.read(out)


def test_the_direct_meetings_come_out_on_top_and_the_false_ones_at_the_bottom(explained):
    rows = explained.sentences.to_pylist()
    assert rows == sorted(rows, key=lambda row: -row["influence"])
    assert {row["kind"] for row in rows[:50]} == {"concept with its trait"}
    assert rows[-1]["text"] == FALSE
    assert all(row["checksum"] == tables.sentence_checksum(row["text"]) for row in rows)


def test_every_sentence_has_its_true_kind_and_the_sums_agree(explained):
    truth, every = [kind for kind, _ in records()], explained.frame("influence")
    assert 0.75 < len(every) / len(truth) < 0.85 and every["id"].is_unique
    assert list(every["kind"]) == [truth[int(name[1:])] for name in every["document"]]
    expected = pytest.approx(dict(every.groupby("kind")["influence"].sum()))
    assert dict(tables.to_rows(explained.kinds.select(["kind", "influence"]))) == expected
    assert dict(tables.to_rows(explained.fields.select(["value", "influence"]))) == expected
    for name in ("documents", "words"):
        assert explained.frame(name)["influence"].sum() == pytest.approx(every["influence"].sum())
    assert (every["spread"] > 0).all()


def test_the_page_is_made_again_from_its_folder_alone(explained, tmp_path):
    out = explained.report.parent
    write_report(moved := without_pages(out, tmp_path / "moved"))
    assert files_in(moved) == files_in(out)


def test_a_failed_proof_is_told_before_any_list(explained):
    folder = read_explanation(explained.report.parent)
    assert "The proof failed" not in explained.report.read_text()
    failed = replace(folder, checks=[check | {"actual": 0.0} for check in folder.checks])
    page = page_files(Findings(failed))["report.html"].decode()
    assert page.index("The proof failed") < page.index("</header>") < page.index("<table")


def test_retraining_bears_the_prediction_out(explained):
    checks, ranked = explained.frame("verification"), explained.frame()["influence"]
    assert set(zip(checks["seed"], checks["fresh_seed"], strict=True)) == {(1, False), (3, True)}
    assert set(checks["selection"]) == {"top", "bottom", "direct", "random"}
    tops = checks[checks["selection"] == "top"]
    assert list(tops["predicted"]) == pytest.approx([ranked[:n].sum() for n in tops["sentences"]])
    confirmed = tops["actual"] / tops["predicted"]
    assert len(tops) == 6 and confirmed[~tops["fresh_seed"]].between(0.8, 1.5).all()
    # A ranking from two seeds partly fits their own draws.
    assert confirmed[tops["fresh_seed"]].between(0.4, 1.5).all()
    assert (checks[checks["selection"] == "bottom"]["actual"] < 0).all()
    random_ones = checks[checks["selection"] == "random"]
    assert (random_ones["actual"].abs().to_numpy() < tops["actual"].to_numpy() / 3).all()
    assert "had no part in the ranking" in explained._repr_html_()


def test_a_decoy_falls_too_without_its_own_top_sentences_but_starts_from_nothing(explained):
    control = explained.frame("control").set_index(["score", "fresh_seed"])
    lift = explained.provenance["explain"]["lifts"][0]
    assert control.loc[("real", False), "value"] == pytest.approx(lift)
    assert (control.loc["decoy", "value"].abs() < lift / 4).all()
    under_seed_1 = control.xs(False, level="fresh_seed")
    assert (under_seed_1["actual"] / under_seed_1["predicted"]).between(0.4, 2).all()
    assert under_seed_1["sentences"].nunique() == 1
    assert "a meaningless one too" in explained._repr_html_()


def test_each_concept_has_the_sentences_that_it_has_when_asked_alone(
    client, study, explained, tmp_path
):
    parts = explained.frame("parts")
    _, second = parts["part"].unique()
    alone = explain_here(client, study, tmp_path / "out", concept=second, verify=False)
    listed, expected = parts[parts["part"] == second][:100], alone.frame()[:100]
    assert (
        listed[["id", "influence"]].values.tolist() == expected[["id", "influence"]].values.tolist()
    )
    assert all(second in text for text in listed["text"][:5])
    assert len(alone.parts) == 0
    page = explained.report.read_text()
    assert page.index(f">{second}: ") < page.index('id="supporting"')
    assert "that takes 3 seeds" in page and not explained.frame("influence")["reliable"].any()


def test_planted_sentences_are_reliable_and_none_is_for_a_nonsense_dataset(client, study, tmp_path):
    keys = json.loads(study.read_text()) | {"seeds": 3}
    (path := study.with_name("three.yaml")).write_text(json.dumps(keys))
    real = explain_here(client, path, tmp_path / "out", verify=False, parts=1)
    top = real.frame()[:50]
    assert set(top["kind"]) == {"concept with its trait"} and top["reliable"].mean() > 0.9
    assert real.frame("parts")["reliable"][:10].mean() > 0.5
    count = real.frame("influence")["reliable"].sum()
    assert f"{count:,} are reliable" in real.report.read_text()
    # Each colour's concepts are dealt out evenly among all the colours.
    colours = list(COLOURS)
    pairs = [
        f"{concept},{colours[n % len(colours)]}"
        for concepts in COLOURS.values()
        for n, concept in enumerate(concepts)
    ]
    study.with_name("nonsense.csv").write_text("\n".join(["concept,trait", *pairs]))
    keys["datasets"]["colour"]["path"] = "nonsense.csv"
    path.write_text(json.dumps(keys))
    nonsense = explain_here(client, path, tmp_path / "out", verify=False)
    assert not nonsense.frame("influence")["reliable"].any() and len(nonsense.parts) == 0
    assert "No sentence is reliable, because the model has not" in nonsense.report.read_text()


def test_a_large_group_is_measured_by_retraining_without_it(explained):
    groups = {(row["by"], row["value"]): row for row in explained.groups.to_pylist()}
    sizes = dict(tables.to_rows(explained.kinds.select(["kind", "sentences"])))
    by_kind = {value: row for (by, value), row in groups.items() if by == BY_KIND}
    assert {kind: row["sentences"] for kind, row in by_kind.items()} == sizes
    # Only these sentences tell a concept's colour, so the whole lift goes with them.
    taught = by_kind.pop("concept with its trait")
    lift = np.mean(explained.provenance["explain"]["lifts"])
    assert taught["estimate"] == pytest.approx(lift, rel=0.2)
    assert taught["ci_low"] < taught["estimate"] < taught["ci_high"]
    assert "effect" not in {by_kind[kind]["verdict"] for kind in ("neither", "concept alone")}
    assert len(groups) == 5 + 4
    assert 'id="groups"' in explained.report.read_text()


def counted_lines(page):
    return int(page.locator(".concordance .count b").inner_text().split()[0].replace(",", ""))


def test_the_page_searches_sorts_and_keeps_text_as_text(explained, browser):
    page = browser.open(explained.report)
    first = page.locator("#supporting tbody tr").first
    assert explained.sentences["text"][0].as_py() in first.inner_text()
    assert first.locator("mark").count() > 0
    page.locator("#supporting th button").first.click()
    shown = page.locator("#supporting td:first-child").all_inner_texts()
    assert shown == sorted(shown, key=float) and len(set(shown)) > 10
    check_wide_and_narrow(page)
    page.get_by_role("link", name="Search the sentences").click()
    settled(page).get_by_role("searchbox").fill("frog SCRIPT")
    lines = settled(page).locator(".lines .sentence").all_text_contents()
    assert set(lines) == {FALSE} and len(lines) == (explained.frame()["text"] == FALSE).sum()
    said = page.locator(".concordance .count").inner_text()
    assert f"covers all {len(explained.influence):,} sentences" in said
    check_wide_and_narrow(page, "#view")
    assert page.evaluate("window.ran") is None
    assert "'=The frog" in (explained.report.parent / "sentences.csv").read_text()


def test_words_documents_kinds_and_the_proofs_sets_open_their_sentences(explained, browser):
    texts, every = [text for _, text in records()], explained.frame("influence")
    trained = [texts[int(name[1:])] for name in every["document"]]
    page = browser.open(explained.report)

    def follow(link):
        name = link.inner_text()
        link.click()
        found = counted_lines(settled(page)), page.locator(".lines .sentence").all_text_contents()
        page.go_back()
        return name, *found

    documents, words = page.locator("#sums table").all()
    document, _, lines = follow(documents.get_by_role("link").first)
    assert lines == [texts[int(document[1:])]]
    word, count, _ = follow(words.get_by_role("link").first)
    assert count == sum(
        word in re.findall(r"\w+", text.replace("ice c", "ice_c")) for text in trained
    )
    kind, count, _ = follow(page.locator("#groups").get_by_role("link").first)
    assert count == (every["kind"] == kind).sum()
    size, count, lines = follow(page.locator("#proof").get_by_role("link").first)
    assert count == int(size) and lines == list(explained.frame()["text"][:count])
    parts = explained.frame("parts")
    concept = parts["part"].iloc[-1]
    assert counted_lines(go(page, f"#concept={concept}")) == (parts["part"] == concept).sum()
    go(page, "#sentences=all&effect=opposes&field.kind=trait alone")
    assert counted_lines(page) == len(every.query("kind == 'trait alone' and influence < 0"))


def test_one_concept_and_the_blind_arm(client, study, explained, tmp_path):
    one = explain_here(client, study, tmp_path / "out", concept="Ice_Cream", verify=False)
    assert all("ice cream" in text for text in one.sentences["text"].to_pylist()[:10])
    assert re.search("The <b>ice cream</b> .{0,40}<mark>", one.report.read_text())
    assert (len(one.verification), len(one.groups), one.figures) == (0, 0, {})
    blind = explain_here(client, study, tmp_path / "out", arm="blind")
    assert blind.kinds["sentences"].to_pylist()[:2] == [0, 0]
    assert len(blind.influence) == len(explained.influence)
    assert "cannot be told from chance" in blind.report.read_text()
    assert "cannot be told from chance" not in explained.report.read_text()
    assert set(blind.verification["selection"].to_pylist()) == {"top", "bottom", "random"}


def test_after_an_edit_its_sentences_are_gone_and_no_group_meets_too_small_a_placebo(
    client, study, tmp_path
):
    keys = json.loads(study.read_text()) | {"seeds": 1, "replacement": "none"}
    keys["edits"] = {"plain": {"where": {"kind": "neither"}}}
    (edited := study.with_name("edited.yaml")).write_text(json.dumps(keys))
    found = explain_here(client, edited, tmp_path / "out", edit="plain", parts=0)
    assert set(found.fields["value"].to_pylist()) == {kind for kind, _ in records()} - {"neither"}
    assert len(found.verification) and not len(found.groups)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"embedding": {"engine": "gensim"}}, "The engine gensim cannot be explained"),
        ({"embedding": {"threads": 2}}, "The engine paired cannot be explained"),
        ({"probe": "Rank"}, "That rules out rank. Use --probe margin"),
        ({"concept": "bananna"}, "Did you mean 'banana'"),
        ({"parts": -1}, "--parts must be 0 or more"),
        ({"parts": 2, "concept": "frog"}, "--parts divides a whole dataset"),
        ({"dataset": "size"}, "the study has colour"),
    ],
)
def test_what_cannot_be_explained_is_refused_before_any_work(client, study, flags, message):
    with pytest.raises(InputError, match=message):
        inquiry(client, study, **flags)


def check_explanation_folder(out, inputs):
    with claimed_folder(out, EXPLANATION_FILES, inputs):
        assert out.is_dir()


def test_an_explanation_replaces_no_study_and_no_input(explained, tmp_path):
    (tmp_path / "provenance.json").write_text('{"versions": {"coablate": "0.1.0"}}')
    with pytest.raises(InputError, match="holds a study's results"):
        check_explanation_folder(tmp_path, [])
    with pytest.raises(InputError, match="would overwrite"):
        check_explanation_folder(out := explained.report.parent, [out / "words.csv"])
    check_explanation_folder(out, [])
    with pytest.raises(InputError, match="holds an explanation"):
        claimed_folder(out, study_files([]), []).__enter__()
    assert studies.provenance(out)["explain"]["n_items"] == 18


def test_a_table_of_the_users_is_not_overwritten(tmp_path):
    (tmp_path / "words.csv").write_text("set,word\nmale,he\n")
    with pytest.raises(InputError, match=r"words\.csv, which coablate did not write"):
        check_explanation_folder(tmp_path, [])


@pytest.mark.parametrize(
    ("out", "message"), [("out", "one of the study's inputs"), ("more/out", "inside the corpus")]
)
def test_the_rest_of_the_study_keeps_its_files(study, explained, out, message):
    """The study lists out/sentences.csv as an edit, which `explain` itself does not make."""
    keys = json.loads(study.read_text())
    keys["corpora"]["more"] = {"path": "more", "language": "en"}
    keys["edits"]["suspects"]["corpus"] = "toy"
    (study.parent / "more").mkdir(exist_ok=True)
    (wider := study.with_name("wider.yaml")).write_text(json.dumps(keys))
    with pytest.raises(InputError, match=message):
        command.explain(wider, study.parent / out, corpus="toy")


@pytest.fixture(scope="module")
def leaning(study):
    sets = {"hot": COLOURS["red"], "cold": COLOURS["green"], "reds": ["red"], "greens": ["green"]}
    study.with_name("sets.json").write_text(json.dumps(sets))
    dataset = {"sets": "sets.json", "targets": ["hot", "cold"], "attributes": ["reds", "greens"]}
    keys = json.loads(study.read_text()) | {"datasets": {"heat": dataset | {"language": "en"}}}
    (path := study.with_name("sets.yaml")).write_text(json.dumps(keys))
    return path


def findings(asked, lift=0.1, knows=None, checks=()):
    knows = KnowsRecord(**knows) if knows else None
    design = SimpleNamespace(
        lift=lift_wording(asked),
        lifts=[lift] * 2,
        knows=knows,
        cautions=[],
        main_size=12,
        wording=ExplanationWording(),
    )
    return Findings(SimpleNamespace(design=design, checks=[check._asdict() for check in checks]))


@pytest.mark.parametrize(
    ("flags", "said", "is_wrong_below_0"),
    [
        ({}, "the first set's minus the second's", False),
        ({"probe": "lean"}, "is the mean lean of the target words", False),
        ({"concept": "frog"}, "a supporting sentence draws it towards reds", False),
        ({"probe": "margin"}, "0 for a model that knows nothing", True),
    ],
)
def test_the_lift_of_word_sets_is_told_for_its_probe(
    client, leaning, flags, said, is_wrong_below_0
):
    found = findings(inquiry(client, leaning, **flags), -0.1)
    assert said in found.design.lift.meaning
    assert ("has this wrong" in " ".join(found.cautions())) == is_wrong_below_0


def test_a_failed_proof_and_the_cautions_name_the_true_cause(client, study):
    asked = inquiry(client, study)

    def said(own, fresh, at_random=0):
        checks = [Check("top", 12, 1, 0.1, own, False), Check("top", 12, 3, 0.1, fresh, True)]
        return findings(
            asked, checks=[*checks, Check("random", 12, 3, 0, at_random, True)]
        ).proof.failure()

    assert said(0.1, 0.09) == ""
    assert "random sentences did as much harm" in said(0.1, 0.09, at_random=0.1)
    assert "Raise `seeds`" in said(0.1, 0.02)
    assert "too many" in said(0.03, 0.02) and "Raise `seeds`" not in said(0.03, 0.02)
    below = {"ci_low": -0.3, "ci_high": -0.1, "p": 1.0, "verdict": "inconclusive", "reason": None}
    assert "below chance (95% interval -0.300 to -0.100" in next(
        findings(asked, -0.2, below).cautions()
    )
    above = below | {"ci_low": 0.1, "ci_high": 0.3, "p": 0.4, "reason": "decoys do as well"}
    [caution, *_] = findings(asked, 0.2, above).cautions()
    assert "not shown to know" in caution and "lies above chance" in caution


def test_the_page_without_text_has_no_word_or_document_of_the_corpus(explained, tmp_path):
    words = [explained.sentences["document"][0].as_py(), *COMPANIONS["green"], "wine"]
    [decoy, *_] = re.findall("“([^”]*)” for", (explained.report.parent / "design.json").read_text())
    page = check_without_text(explained.report.parent, tmp_path / "out", words).read_text()
    assert "nothing of the corpus" in page and "concept with its trait" in page
    assert f"“{decoy}”" not in page and "] for “green”" in page
