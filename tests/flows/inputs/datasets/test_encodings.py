import pytest
from hypothesis import given
from hypothesis import strategies as st

from coablate.errors import InputError
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.textfiles import decode
from coablate_flows.study.file import load_study
from support.calls import refusal

TEXT = "concept,trait\nlimón,verde\n"


@pytest.mark.parametrize(
    ("saved", "stated"),
    [
        ("utf-8-sig", "UTF8"),
        ("utf-8", "utf-8-sig"),
        ("cp1252", "Windows-1252"),
        ("latin-1", "latin-1"),
        ("mac-roman", "macintosh"),
        ("utf-16", "utf-16"),
        ("utf-16-be", "utf-16-be"),
    ],
)
def test_the_stated_encoding_is_read(saved, stated):
    assert decode(TEXT.replace("\n", "\r\n").encode(saved), stated, "a.csv") == TEXT


@pytest.mark.parametrize(
    ("saved", "stated", "cause"),
    [
        ("cp1252", "utf-8", "a.csv, line 2 is not UTF-8 text"),
        ("utf-8", "latin-1", "a.csv is UTF-8 text, not LATIN-1"),
        ("utf-8", "utf-16", "a.csv is UTF-8 text, not UTF-16"),
        ("utf-8-sig", "cp1252", "a.csv is UTF-8 text, not CP1252"),
        ("utf-16", "utf-8", "a.csv is UTF-16 text, not UTF-8"),
        ("utf-16", "latin-1", "a.csv is UTF-16 text, not LATIN-1"),
        ("utf-32", "utf-16", "a.csv is UTF-32 text, not UTF-16"),
        ("utf-16-le", "cp1252", "a.csv, line 1 is not CP1252 text"),
        ("utf-16-be", "utf-16", "a.csv, line 1 is not UTF-16 text"),
        ("utf-16-be", "utf-16-le", "a.csv, line 1 is not UTF-16-LE text"),
        ("cp1252", "utf-16-le", "a.csv, line 1 is not UTF-16-LE text"),
        ("mac-roman", "latin-1", "a.csv, line 2 is not LATIN-1 text"),
        *[("utf-8", name, "should be an encoding") for name in ("ansii", "", "base64", "idna")],
    ],
)
def test_another_encoding_is_refused_with_the_option(saved, stated, cause):
    _, message = refusal(decode, TEXT.encode(saved), stated, "a.csv")
    assert cause in message
    assert message.startswith("--encoding is") or "`--encoding`" in message


UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@given(st.text("añüé,\n"), st.sampled_from(UNICODE), st.sampled_from([*UNICODE, "cp1252", "gbk"]))
def test_unicode_is_read_rightly_or_not_at_all(rows, saved, stated):
    try:
        assert decode((TEXT + rows).encode(saved), stated, "a.csv") == TEXT + rows
    except InputError:
        assert saved != stated


def test_a_study_and_its_dataset_each_have_their_own(tmp_path):
    (tmp_path / "limón.csv").write_bytes(f"{TEXT}año,largo".encode("cp1252"))
    study = "corpora: {c: {path: t, language: es}}\ndatasets:\n"
    study += "  d: {path: limón.csv, language: es, encoding: CP1252}"
    (tmp_path / "s.yaml").write_bytes(study.encode("utf-16"))
    section = load_study(tmp_path / "s.yaml", "utf-16").datasets["d"]
    assert load_dataset(section).pairs == [("limón", "verde"), ("año", "largo")]
