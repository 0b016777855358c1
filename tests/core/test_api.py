import pytest

from coablate import api
from coablate.v1.evaluator_pb2 import ListNounsRequest
from coablate.v1.lemmatizer_pb2 import LemmatizeRequest
from support.servers import service

MICE = LemmatizeRequest(texts=["The mice ran."], language="en")


def test_a_long_call_starts_its_server():
    with api.connect() as services:
        assert services.call(ListNounsRequest(language="en")).counts["nouns"] > 30_000


def test_an_error_of_several_lines_arrives_whole(tmp_path):
    with pytest.raises(api.CoablateError) as raised:
        api.run(tmp_path / "first line\nsecond line.yaml", tmp_path / "out")
    assert raised.value.is_bad_input
    assert "first line\nsecond line.yaml" in str(raised.value)
    assert not str(raised.value).startswith("Error")


def test_a_short_call_to_a_running_server():
    with service("lemmatizer") as (_, address), api.connect(lemmatizer=address) as services:
        assert services.call(MICE).texts[0].sentences[0].tokens[1].lemma == "mouse"
        with pytest.raises(api.CoablateError, match="the evaluator's address"):
            services.call(ListNounsRequest(language="en"))


@pytest.mark.parametrize(
    ("call", "study", "mend"),
    [
        (api.run, {"discriminate": {"vectors": "absent.txt"}}, "Use `api.discriminate`"),
        (
            api.discriminate,
            {key: {"a": {"path": "absent", "language": "en"}} for key in ("corpora", "datasets")},
            "is an ablation study. Use `api.run`",
        ),
    ],
)
def test_the_other_kind_of_study_is_refused_before_its_files_are_read(tmp_path, call, study, mend):
    with pytest.raises(api.CoablateError, match=mend):
        call(study, tmp_path / "out")


def test_an_error_names_the_argument_and_leaves_the_users_words_alone(tmp_path):
    study = {key: {"a": {"path": "absent", "language": "en"}} for key in ("corpora", "datasets")}
    with pytest.raises(api.CoablateError) as raised:
        api.explain(study, tmp_path / "out", dataset="not --corpus")
    assert str(raised.value) == "`dataset='not --corpus'`: the study has a."


def test_a_process_that_dies_gives_an_error(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; os._exit(3)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(api.CoablateError, match="ended with status 3, before it had finished"):
        api.run("study.yaml", tmp_path / "out")
