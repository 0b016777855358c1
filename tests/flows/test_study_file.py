from pathlib import Path

import pytest

from coablate_flows.study_file import load_study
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
    assert (study.embedding.dimensions, study.embedding.window, study.reserve) == (300, 10, 0.2)


def test_a_file_as_people_type_it(tmp_path):
    typed = "\ufeff" + STUDY.replace("paper", "Paper").replace("language: en", "Language: EN")
    typed += "rules: [Sentence, window, syntactic, window]\nembedding: {sample: 1e-3}\n"
    assert load(tmp_path, typed.replace("\n", "\r\n")) == load(tmp_path, STUDY)


def test_names_stay_text_and_anchors_work(tmp_path):
    text = STUDY.replace("  wiki: {", "  no: &a {").replace(
        "datasets:", "  2015: {<<: *a, path: b}\ndatasets:"
    )
    corpora = load(tmp_path, text).corpora
    assert {name: corpus.path[0].name for name, corpus in corpora.items()} == {
        "no": "text",
        "2015": "b",
    }


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("examples/**/*.yaml")))
def test_the_examples_load(path):
    assert load_study(path).protocol == "paper"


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
        (STUDY + "rules:\n- window\n- near", "line 10: `rules` is 'near'"),
        (STUDY + "protocol: paper", "line 8: `protocol` is given twice"),
        (STUDY.replace("protocol: paper", ""), "Add `protocol: paper`"),
        (STUDY.replace("paper", "other"), "line 1: `protocol` is 'other', but should be 'paper'"),
        (STUDY.replace("en}", "es}"), "'wiki' has no dataset in its language, es"),
        (STUDY.replace("en}", "fr}"), "line 3: `corpora.wiki.language` is 'fr'"),
        (STUDY.replace("{path: text, language: en}", "text"), "line 3: `corpora.wiki` should have"),
        (STUDY.replace("path: text", "path: "), "line 3: `corpora.wiki.path` should be a path"),
        (STUDY.replace("  wiki", "\twiki"), "line 3"),
        (STUDY + "name: &a [*a]", "too deeply nested"),
        ("", "is not a study"),
    ],
)
def test_mistakes_are_named_with_their_line(tmp_path, text, cause):
    status, message = refusal(load, tmp_path, text)
    assert status == "INVALID_ARGUMENT"
    assert message.startswith(str(tmp_path / "mine.yaml"))
    assert cause in message
