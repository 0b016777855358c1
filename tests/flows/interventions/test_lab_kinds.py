"""A lab's own edits and model family. Only the order of some sentences' words tells a colour."""

import json
import random
import runpy
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest
from pydantic import create_model

from coablate import api
from coablate.errors import SetupError
from coablate.plugins import Options, model_family, rewriting_edit, selecting_edit
from coablate.plugins.families import FAMILIES
from coablate.plugins.interventions import INTERVENTIONS
from coablate.settings import Settings
from coablate.v1.trainer_pb2 import Keep
from coablate_flows.design.experiment import SCORES
from coablate_flows.families.word_vectors import WordVectors
from coablate_flows.interventions import from_plugins
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.provenance import provenance
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.cautions import cautions
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import studies
from support.calls import refusal
from support.planted import COMPANIONS
from support.plugins import EXAMPLES
from support.studies import COLOURS, PLACES, TOY_TRAINING

PAIRS = [(concept, colour) for colour, concepts in COLOURS.items() for concept in concepts[:4]]
# Each sentence of the first kind has `indeed`, and each of the second has `perhaps`.
EDITS = {"telling": {"shuffle": "indeed"}, "idle": {"shuffle": "perhaps"}}


def lines():
    """A telling sentence has every colour's words, but its concept stands among its own."""
    chance = random.Random(0)

    def places(count):
        return chance.choices(PLACES, k=count)

    def around(subject, colour):
        return [*chance.sample(COMPANIONS[colour], 1), subject, colour]

    for concept, colour in PAIRS * 25:
        others = [[*places(3), *around(*places(1), c)] for c in COLOURS if c != colour]
        yield [*around(concept, colour), *others[0], *others[1], "indeed"]
        yield [*places(8), "perhaps"]
    for colour in [*COLOURS] * 100:
        yield around(*places(1), colour)


def write_study(folder, **keys):
    (folder / "corpus.txt").write_text("\n".join(map(" ".join, lines())))
    (folder / "colour.csv").write_text("\n".join(["concept,trait", *map(",".join, PAIRS)]))
    study = {
        "corpora": {"toy": {"path": "corpus.txt", "language": "en", "format": "sentences"}},
        "datasets": {"colour": {"path": "colour.csv", "language": "en"}},
        "edits": EDITS,
        "arms": ["with", "rewritten"],
        "seeds": 3,
        "probes": "margin",
        "embedding": TOY_TRAINING,
    }
    (folder / "study.yaml").write_text(json.dumps(study | keys))
    return folder / "study.yaml"


@pytest.fixture(scope="module")
def examples(tmp_path_factory, warm):
    """As a user runs it, with the example edit and the example section."""
    folder = tmp_path_factory.mktemp("shuffled")
    plugins = ",".join(str(EXAMPLES / name) for name in ("shuffle_edit.py", "seeds_section.py"))
    study, settings = write_study(folder, arms=["with", "rewritten"]), warm | {"plugins": plugins}
    done = studies.run(study, folder / "out", **settings)
    return SimpleNamespace(
        study=study, settings=settings, said=done.stdout, results=api.load(folder / "out")
    )


def test_shuffling_the_telling_sentences_is_an_effect_and_shuffling_others_is_not(examples):
    telling, idle = examples.results.effects.to_pylist()
    assert (telling["rule"], telling["contrast"]) == ("telling", "rewritten-with")
    assert (telling["verdict"], idle["verdict"]) == ("effect", "inconclusive")
    assert -telling["estimate"] > 10 * abs(idle["estimate"])


def test_the_report_tells_of_the_example_edit_and_has_the_example_section(examples):
    page, methods = examples.results.report.read_text(), studies.methods_of(examples.results)
    assert "The edit <i>telling</i> rewrites the sentences picked by shuffle: indeed." in page
    assert "A rewriting has no placebo." in page and '<section id="seeds">' in page
    assert "were put in a random order" in methods and "Each kept its place" in methods
    assert "That is an effect." in " ".join(examples.said.split())
    [recorded, _] = (p for p in examples.results.provenance["plugins"] if p["name"] == "shuffle")
    assert (recorded["kind"], recorded["options"]) == ("intervention", {"shuffle": "indeed"})
    assert recorded["version"].startswith("1+")


def test_plan_finds_every_step_of_the_example_edit_in_the_store(examples):
    done = studies.coablate("plan", examples.study, "--json", **examples.settings)
    assert done.returncode == 0, done.stderr
    plan = json.loads(done.stdout)
    steps = {stage["stage"]: (stage["steps"], stage["cached"]) for stage in plan["stages"]}
    assert (steps["ablate"], steps["train"], plan["cpu_seconds"]) == ((6, 6), (9, 9), 0)
    assert "That makes 300 sentences" in plan["edits"][0]["about"]


@pytest.fixture
def planned(monkeypatch, client, tmp_path):
    """Resolves a study here, with registers that forget what the test puts in them."""
    for register in (INTERVENTIONS, FAMILIES):
        monkeypatch.setattr(register, "_plugins", dict(register.installed()))

    def plan(**keys):
        study = load_study(write_study(tmp_path, **keys))
        runner = Runner(Settings(), client, partial(on_threads, 1), quiet=True)
        return resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client))), runner

    yield plan
    from_plugins._kind.cache_clear()


class Marked(Options):
    mark: str


def exported(plan, runner, arm, path, as_trained=False):
    condition = choose_condition(plan.study, arm, {"rule": next(iter(plan.study.edits))})
    ExportedArm(plan, runner, condition, 2).corpus(path, as_trained, as_json=False)
    return path.read_text().splitlines()


def test_a_rewritten_sentence_keeps_its_place_and_its_words(planned, tmp_path):
    runpy.run_path(str(EXAMPLES / "shuffle_edit.py"))
    plan, runner = planned()
    before, after = (exported(plan, runner, a, tmp_path / a, True) for a in ("with", "rewritten"))
    assert [Counter(line.split()) for line in after] == [Counter(line.split()) for line in before]
    assert [a != b for a, b in zip(before, after, strict=True)] == ["indeed" in a for a in before]


def test_a_new_text_stays_one_sentence_whatever_it_is(planned, tmp_path):
    @rewriting_edit("mark", options=Marked)
    def mark(sentence, options):
        """Some sentences became two, and some nothing."""
        if "perhaps" in sentence.text:
            return options.mark
        return "" if "indeed" in sentence.text else sentence.text

    plan, runner = planned(edits={"marked": {"mark": "It fell.\nA Wug rose!"}})
    before, after = (exported(plan, runner, a, tmp_path / a, True) for a in ("with", "rewritten"))
    new = {"perhaps": "it fell a wug rose", "indeed": ""}
    assert after == [new.get(line.split()[-1], line) for line in before]


def test_a_concept_that_a_rewriting_makes_too_rare_is_named_first(planned, tmp_path):
    @rewriting_edit("mark", options=Marked)
    def mark(sentence, options):
        """Some sentences were emptied."""
        return "" if options.mark in sentence.text else sentence.text

    outcome = run_study(*planned(edits={"silent": {"mark": "frog"}}, seeds=2))
    lookup = write_outputs(tmp_path / "out", outcome)
    assert "silent leaves out" in cautions(lookup)[0] and "changed: frog." in cautions(lookup)[0]
    [removal] = lookup.rows("removals")
    assert (removal["matched"], removal["with_pair"]) == (25, None)


def test_a_selecting_function_gets_a_placebo_and_a_family_its_say(planned, tmp_path):
    @selecting_edit("mark", options=Marked)
    def mark(sentence, options):
        """Some sentences had a word."""
        return options.mark in sentence.text

    class Frugal(WordVectors):
        def keep(self, work, text, condition, nouns):
            return Keep(words=sorted(work.words["toy"]["colour"].values()))

    model_family("frugal", engines=["paired"], description="It keeps the terms alone.")(
        lambda: Frugal()
    )
    keys = {"arms": ["with", "without", "placebo"], "replacement": "none", "seeds": 2}
    plan, runner = planned(edits={"frogs": {"mark": "frog"}}, **keys)
    outcome = run_study(plan, runner)
    assert not any("frog" in line for line in exported(plan, runner, "without", tmp_path / "arm"))
    assert [(c.name, c.is_tested) for c in outcome.design.contrasts] == [
        ("with-without", False),
        ("with-placebo", True),
        ("placebo-without", True),
    ]
    [removed] = StudyTables(outcome).removed(SCORES).values()
    assert len(removed) > 10 and all("frog" in text for text in removed["text"].to_pylist())
    stored = {step.artifact.counts["vectors"] for step in runner.log.stages["train"].steps.values()}
    assert stored == {15, 14}
    assert {"kind": "family", "name": "frugal"}.items() <= provenance(outcome)["plugins"][
        -1
    ].items()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (lambda sentence: None, "TypeError: it returned None."),
        (lambda sentence: {}["gone"], "KeyError: 'gone'."),
        (lambda sentence: sentence.text, "toy/marked: the edit changes no sentence of the corpus."),
    ],
)
def test_a_mistake_in_an_edits_function_is_named(planned, answer, said):
    rewriting_edit("mark", options=Marked, description="It errs.")(lambda s, _: answer(s))
    assert said in refusal(run_study, *planned(edits={"marked": {"mark": "x"}}))[1]


def test_an_edits_keys_are_checked_against_its_options(planned):
    runpy.run_path(str(EXAMPLES / "shuffle_edit.py"))
    wrong = partial(planned, edits={"mixed": {"shuffle": "("}})
    assert "`edits.mixed.shuffle` is '(', but should be a valid regular" in refusal(wrong)[1]
    misspelt = partial(planned, edits={"mixed": {"shufle": "a"}})
    assert "Change it to `shuffle`" in refusal(misspelt)[1]
    with pytest.raises(SetupError, match="needs `options` with a field named other"):
        rewriting_edit("other", options=Marked, description="It is misnamed.")(lambda: None)
    clashing = create_model("Clashing", __base__=Marked, words=(int, 3))
    selecting_edit("mark", options=clashing, description="It clashes.")(lambda s, _: True)
    assert "has an option `words`, a name that" in refusal(planned)[1]
