"""A study's arms with aliases, a case-sensitive term and a part of speech, up to the training."""

from collections import Counter
from functools import partial

import pytest

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH, WITHOUT
from coablate.settings import Settings
from coablate.v1.text_pb2 import VIEW_TOKENS, PairSet
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.find import find_matches
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.terms import analyze_all
from coablate_flows.planning.census import Census, Meetings
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.method import Method
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support.calls import refusal

STUDY = """\
corpora:
  toy: {path: corpus.txt, language: en}
datasets:
  flags:
    path: flags.csv
    language: en
    aliases: {USA: [United States, US], grey: gray}
    case_sensitive: [Turkey, US]
    parts_of_speech: {orange: adjective}
  birds: {path: birds.csv, language: en}
rules: sentence
probes: margin
seeds: 1
"""
# Each sentence as it is trained, and the first arm that loses it.
SENTENCES = {
    "The United States is gray.": ("the usa is grey", WITHOUT),
    "The US is grey.": ("the usa is grey", WITHOUT),
    "Turkey is very orange.": ("Turkey is very orange_ADJ", WITHOUT),
    "Turkey is gray.": ("Turkey is grey", BLIND),
    "The turkey is gray.": ("the turkey is grey", None),
    "He gave us a gray hat.": ("he gave us a grey hat", None),
    "Turkey sold an orange.": ("Turkey sold an orange", None),
    "The United States won.": ("the usa won", None),
}
CONLLU = """\
1\tbears\tbear\t{}\t_\t_\t0\troot\t_\t_
2\tbrown\tbrown\t{}\t_\t_\t1\tdep\t_\t_

"""


@pytest.fixture(scope="module")
def plan(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "corpus.txt").write_text("\n".join([*SENTENCES] * 20 + ["It rained."] * 500))
    (folder / "flags.csv").write_text("concept,trait\nUSA,grey\nTurkey,orange\n")
    (folder / "birds.csv").write_text("concept,trait\nturkey,grey\nhat,red\n")
    (folder / "study.yaml").write_text(STUDY)
    study = load_study(folder / "study.yaml")
    return resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))


@pytest.fixture
def runner(client):
    return Runner(Settings(), client, partial(on_threads, 1), quiet=True)


def test_every_arm_has_the_one_word_and_loses_just_its_sentences(plan, runner, tmp_path):
    def lines(arm, dataset="flags"):
        condition = choose_condition(plan.study, arm, {"dataset": dataset})
        ExportedArm(plan, runner, condition, 1).corpus(tmp_path / "arm.txt", True, False)
        return Counter((tmp_path / "arm.txt").read_text().splitlines())

    def trained(*losing):
        return {words for words, arm in SENTENCES.values() if arm not in losing} | {"it rained"}

    whole = lines(WITH)
    assert set(whole) == trained()
    assert set(lines(WITHOUT)) == trained(WITHOUT)
    assert set(lines(BLIND)) == trained(WITHOUT, BLIND)
    # The placebo takes sentences about the countries, and none for the bird or the pronoun.
    lost = whole - lines(BLIND_PLACEBO)
    assert {"the usa won", "Turkey sold an orange"} <= set(lost)
    # The birds have no aliases of their own, and `Turkey` is not theirs.
    assert set(lines(WITHOUT, "birds")) == trained() - {"the turkey is grey"}
    assert not any("sample of the corpus" in notice for notice in runner.log.notices)
    steps = runner.log.stages["spelling"].steps
    again = Runner(Settings(), runner.client, partial(on_threads, 1), quiet=True)
    ExportedArm(plan, again, choose_condition(plan.study, WITH, {}), 1)
    assert {key: step.cached for key, step in again.log.stages["spelling"].steps.items()} == (
        dict.fromkeys(steps, True)
    )


@pytest.mark.parametrize(("spellings", "kept"), [(True, set()), (False, {"the mouse is gray"})])
def test_the_blind_arm_loses_other_spellings_and_keeps_a_concepts_own_plural(
    client, runner, tmp_path, spellings, kept
):
    meetings = ["The mouse is grey.", "The mouse is gray.", "The car has doors."]
    others = ["A door like other doors.", "The mouse ran.", *["It rained."] * 20]
    (tmp_path / "corpus.txt").write_text("\n".join([*meetings, *others] * 20))
    (tmp_path / "flags.csv").write_text("concept,trait\nmouse,grey\ncar,doors\ndoor,hinges\n")
    keys = f"{STUDY.partition('    aliases')[0]}spellings: {spellings}\nseeds: 1"
    (tmp_path / "study.yaml").write_text(keys)
    study = load_study(tmp_path / "study.yaml")
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    arm = ExportedArm(plan, runner, choose_condition(study, BLIND, {}), 1)
    arm.corpus(tmp_path / "arm.txt", True, False)
    lines = set((tmp_path / "arm.txt").read_text().splitlines())
    assert lines == {"a door like other doors", "the mouse ran", "it rained", *kept}


def test_a_plans_count_knows_aliases_and_capitals(plan, runner):
    flags, birds = (
        analyze_all(runner, each.loaded.pairs, "en", each.loaded.names)
        for each in plan.datasets.values()
    )
    meetings = Meetings(PairSet(pairs=flags))
    terms = [term for pair in flags + birds for term in (pair.concept, pair.trait)]
    census = Census(terms, [meetings], VIEW_TOKENS)
    census.read(SENTENCES)
    words = [("usa", "usa"), ("grey", "grey"), ("turkey", "Turkey"), ("turkey", "turkey")]
    assert [census.count(*each) for each in words] == [3, 5, 3, 1]
    # Without a tagger, the fruit counts as the colour.
    assert meetings.sentences == {frozenset(["usa"]): 2, frozenset(["turkey"]): 2}


def test_a_treebanks_own_tags_serve_and_one_without_them_is_refused(services, tmp_path):
    (tmp_path / "a.csv").write_text("concept,trait,concept_part_of_speech\nbear,brown,noun\n")
    dataset = PairDataset.read(tmp_path / "a.csv", for_probes=False)

    def found(*tags):
        (tmp_path / "a.conllu").write_text("".join(CONLLU.format(*each) for each in tags))
        source = Source.find(Corpus(path=tmp_path / "a.conllu", language="en"))
        method = Method.model_validate({"rules": "sentence"})
        ids = find_matches(Settings(**services), source, "a", dataset, method)["id"].to_pylist()
        return [id_ >> 16 for id_ in ids]

    assert found(("VERB", "ADJ"), ("NOUN", "ADJ"), ("PROPN", "ADJ")) == [1]
    assert "the column UPOS" in refusal(found, ("_", "_"))[1]
