import shutil
import unicodedata
from pathlib import Path

import pytest

from coablate_flows.study.file import load_any_study, load_study
from coablate_flows.study.plugins import Catalogue
from support.calls import refusal

STUDY = """\
protocol: paper
corpora:
  wiki: {path: text, language: en}
datasets:
  colour:
    path: ../colour.csv
    language: en
"""


def load(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_study(tmp_path / "mine.yaml")


def test_the_defaults_are_the_papers_and_paths_are_relative_to_the_file(tmp_path):
    study = load(tmp_path, STUDY)
    assert study.corpora["wiki"].path == [tmp_path / "text"]
    assert study.datasets["colour"].path == tmp_path.parent / "colour.csv"
    assert (study.name, study.window, study.parser, study.seeds) == ("mine", 10, "stanza", 1)
    assert (study.embedding.window, study.reserve) == (10, 0.2)


def trained(study, words):
    settings = study.training_settings(words)
    return [settings[key] for key in ("dimensions", "epochs", "sample", "alpha")]


def test_training_follows_the_corpus_unless_the_protocol_or_a_key_says_otherwise(tmp_path):
    controlled = STUDY.replace("protocol: paper", "")
    default = load(tmp_path, controlled)
    assert trained(default, 200_000) == [128, 30, 1e-3, 0.05]
    assert trained(default, 5_000_000) == [128, 15, 3e-5, 0.05]
    assert trained(default, 3 * 10**9) == [128, 5, 3e-5, 0.05]
    named = load(tmp_path, controlled + "embedding: {epochs: 2, sample: 0}")
    assert trained(named, 5_000_000) == [128, 2, 0, 0.05]
    assert trained(load(tmp_path, STUDY), 5_000_000) == [300, 5, 1e-3, 0.025]


@pytest.mark.parametrize(
    ("keys", "arms"),
    [
        ("", 3),
        ("seeds: 2", 3),
        ("rules: sentence", 5),
        ("dose: [0.5, 1]", 5),
        ("edits: {early: {where: {year: 1950}}}", 5),
        ("    rules: window", 5),
        ("arms: [with, without]", 2),
    ],
)
def test_a_study_asks_only_the_three_questions_unless_it_names_a_removal(tmp_path, keys, arms):
    study = load(tmp_path, STUDY.replace("protocol: paper", "") + keys)
    assert len(study.arms) == arms
    assert ("without" in study.arms) == (arms != 3)
    assert "binary" not in study.probes


def test_a_protocol_is_only_a_set_of_defaults(tmp_path):
    def chosen(text):
        study = load(tmp_path, text)
        return study.view, len(study.arms), study.seeds, len(study.probes), study.embedding.engine

    assert chosen(STUDY.replace("protocol: paper", "")) == ("tokens", 3, 5, 5, "paired")
    assert chosen(STUDY + "embedding: {epochs: 2}") == ("raw", 2, 1, 2, "gensim")
    assert chosen(STUDY + "seeds: 3\nembedding: {engine: paired}") == ("raw", 2, 3, 2, "paired")


def test_each_seed_has_its_own_split_unless_the_study_names_one(tmp_path):
    assert load(tmp_path, STUDY + "seeds: 3").split_seeds == {1: 0, 2: 1, 3: 2}
    assert load(tmp_path, STUDY + "seeds: 3\nsplit_seed: 0").split_seeds == {1: 0, 2: 0, 3: 0}


def test_listed_words_are_removed_beside_the_plain_removal(tmp_path):
    assert load(tmp_path, STUDY + "second_order_words: ripe").second_order == [0, "listed"]


def test_a_file_as_people_type_it(tmp_path):
    typed = "\ufeff" + STUDY.replace("paper", "Paper").replace("language: en", "Language: EN")
    typed += "rules: [Sentence, window, syntactic, window]\nembedding: {sample: 1e-3}\n"
    clean = STUDY + "embedding: {sample: 0.001}"
    assert load(tmp_path, typed.replace("\n", "\r\n")) == load(tmp_path, clean)


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace(": ", ":\t").replace("\n", " \t\n\t\n"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: "# My study\n---\n" + unicodedata.normalize("NFD", text),
    ],
)
def test_tabs_no_break_spaces_and_decomposed_accents(tmp_path, retype):
    text = STUDY.replace("colour", "marrón")
    assert load(tmp_path, retype(text)) == load(tmp_path, text)


def test_a_files_name_may_really_be_decomposed(tmp_path):
    (tmp_path / "an\u0303o.csv").touch()
    study = load(tmp_path, STUDY.replace("../colour", "an\u0303o"))
    assert study.datasets["colour"].path.exists()


def aliases(level):
    """Each level repeats the one below 50 times."""
    first = "x0: &a0 {k: v}\n"
    return first + "".join(f"x{n + 1}: &a{n + 1} {level(f'*a{n}')}\n" for n in range(6))


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        (lambda: "#" * 1_000_000, "over the limit of 1 MB"),
        (lambda: "name: " + "[" * 100_000, "too deeply nested"),
        (lambda: aliases(lambda below: "[" + f"{below}, " * 50 + "]"), "20,000 values"),
        (lambda: aliases(lambda below: "{" + f"<<: {below}, " * 50 + "}"), "20,000 values"),
        (lambda: f"name: &a {'n' * 10_000}\nrules: [{'*a, ' * 200}]", "aliases written out"),
    ],
)
def test_the_limits(tmp_path, addition, cause):
    assert cause in refusal(load, tmp_path, STUDY + addition())[1]


def test_names_stay_text_and_anchors_work(tmp_path):
    text = STUDY.replace("  wiki: {", "  no: &a {").replace(
        "datasets:", "  2015: {<<: *a, path: b}\ndatasets:"
    )
    corpora = load(tmp_path, text).corpora
    assert {name: corpus.path[0].name for name, corpus in corpora.items()} == {
        "no": "text",
        "2015": "b",
    }


CHECKOUT = Path(__file__).parents[3]
EXAMPLES = sorted(path.relative_to(CHECKOUT) for path in CHECKOUT.glob("examples/**/*.yaml"))


@pytest.fixture(scope="module")
def checkout_with_data(tmp_path_factory, data):
    """The examples, beside the link `data` that a new checkout lacks."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(CHECKOUT / "examples", folder / "examples")
    (folder / "data").symlink_to(data)
    return folder


@pytest.mark.parametrize("path", [path for path in EXAMPLES if path.parent.name != "patterns"])
def test_the_examples_load(path, checkout_with_data):
    assert load_any_study(checkout_with_data / path).name in (path.stem, path.parent.name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (STUDY + "seed: 3", "line 8: unknown key `seed`. Change it to `seeds`"),
        (STUDY + "embedding:\n  size: 3", "line 9: unknown key `embedding.size`. The keys here"),
        (STUDY.replace("    language", "    langauge"), "line 7: unknown key"),
        (STUDY + "seeds: 0", "line 8: `seeds` is '0', but should be greater than 0"),
        (STUDY + "seeds: yes", "line 8: `seeds`"),
        (STUDY + "reserve: nan", "line 8: `reserve`"),
        (STUDY + "rules: []", "line 8: `rules` is empty"),
        (STUDY + "options: {near: {gap: 2}}", "`options` has near, which the study does not use"),
        (STUDY + "protocol: paper", "line 8: `protocol` is given twice"),
        (STUDY + "dose: [0.5, 50]", "line 8: `dose` is '50'"),
        (STUDY + "arms: [with, placebo]", "should have both with and without"),
        (STUDY + "arms: [with, blind_placebo]", "should have both with and blind"),
        (STUDY + "arms: [blind]", "should have with"),
        (STUDY + "second_order: many", "should be a number of words"),
        (STUDY + "second_order: listed", "Add `second_order_words`"),
        (STUDY + "second_order_words: [ripe, lemon juice]", "should be one word"),
        (STUDY + "embedding: {alpha: 0.001, min_alpha: 0.5}", "the learning rate would rise"),
        (STUDY + "view: lemmas\ntagging: candidates", "needs every sentence tagged"),
        (STUDY + "equivalence: {margin: 0.01}", "`equivalence` has a bound for margin"),
        (STUDY + "equivalence: {binary: 0}", "should be greater than 0"),
        (
            STUDY.replace("paper", "other"),
            "line 1: `protocol` is 'other', but should be 'controlled' or 'paper'",
        ),
        (STUDY.replace("en}", "es}"), "'wiki' has no dataset in its language, es"),
        (STUDY.replace("en}", "fr}"), "line 3: `corpora.wiki.language` is 'fr'"),
        (STUDY.replace("{path: text, language: en}", "text"), "line 3: `corpora.wiki` should have"),
        (STUDY.replace("path: text", "path: "), "line 3: `corpora.wiki.path` should be a path"),
        (STUDY.replace("  wiki", "\twiki"), "line 3"),
        (STUDY + "name: &a [*a]", "too deeply nested"),
        ("", "is not a study"),
        ("My study\n" + STUDY, "start a title with `#`"),
        (STUDY + "[a]: b", "a key here is a list"),
        (STUDY.replace("../colour.csv", '"data\\table.csv"'), "line 6: a backslash here"),
        (STUDY + "    encoding: ansii", "line 8: `datasets.colour.encoding` is 'ansii'"),
        (STUDY + "    name: mcrae-colour", "line 5: in `datasets.colour`, give either a `path`"),
        (STUDY + "  b: {language: en}", "line 8: in `datasets.b`, give either a `path`"),
        (STUDY + "  b: {name: mcrae-color}", "a published dataset, such as mcrae-colour."),
        (STUDY + "  b: {name: mcrae-es-colour, language: en}", "is in es. Delete `language`"),
        (STUDY + "  b: {nmae: mcrae-colour}", "Change it to `name`"),
    ],
)
def test_mistakes_are_named_with_their_line(tmp_path, text, cause):
    status, message = refusal(load, tmp_path, text)
    assert status == "INVALID_ARGUMENT"
    assert message.startswith(str(tmp_path / "mine.yaml"))
    assert cause in message


@pytest.mark.parametrize(
    ("keys", "cause", "known"),
    [
        ("rules:\n- window\n- near", "line 10: `rules` is 'near'", "sentence, syntactic, window"),
        (
            "probes: [margin, Marging]",
            "line 8: `probes` is 'Marging'",
            "binary, lean, margin, multiclass",
        ),
        ("embedding: {engine: glove}", "line 8: `embedding.engine` is 'glove'", "gensim, ngram"),
    ],
)
def test_an_unknown_plug_in_is_named_with_the_known_ones(client, tmp_path, keys, cause, known):
    (tmp_path / "mine.yaml").write_text(STUDY + keys)
    status, message = refusal(load_study, tmp_path / "mine.yaml", "utf-8", Catalogue(client))
    assert status == "INVALID_ARGUMENT"
    assert message.startswith(str(tmp_path / "mine.yaml"))
    assert cause in message and known in message
