"""A command and its function build the same request, and each is answered in its own terms."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from coablate import api, caller
from coablate.caller import Caller, argument, file_place
from coablate.notebooks.arguments import build_request
from coablate.requests import ExportFiles, ProbeModel
from coablate_flows import cli
from support.calls import refusal

EXPORT = {"what": "vectors", "study": "provenance.json", "out": "v.bin"}


class Built(Exception):
    """Ends a call as soon as it has its request."""


def stop(request, **_):
    raise Built(request)


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (
            "explain s.yaml --out o --dataset hue --arm Blind --concept frog --no-verify",
            lambda: api.explain(
                "s.yaml", "o", dataset="hue", arm="BLIND", concept="frog", verify=False
            ),
        ),
        (
            "probe --vectors v.txt --language en --sets s.json --targets a,b --attributes c,d "
            "--probes weat,lean --strip /c/en/ --protocol paper --contexts c.txt",
            lambda: api.probe(
                Path("v.txt"),
                language="en",
                sets="s.json",
                targets=["a", "b"],
                attributes="c, d",
                probes="weat lean",
                strip="/c/en/",
                protocol="Paper",
                contexts=Path("c.txt"),
            ),
        ),
        (
            "probe --vectors v.txt --language en --ratings r.csv --missing=-99 --missing=9",
            lambda: api.probe("v.txt", language="en", ratings="r.csv", missing=[-99, 9]),
        ),
    ],
)
def test_a_command_and_its_function_build_one_request(monkeypatch, command, call):
    monkeypatch.setattr(api, "submit", stop)
    monkeypatch.setattr(getattr(cli, command.split()[0]), "carry_out", stop)
    with pytest.raises(Built) as from_python:
        call()
    assert CliRunner().invoke(cli.app, command).exception.args == from_python.value.args


def test_an_argument_takes_the_type_of_its_field():
    given = {"second_order": 5, "dose": 1, "rule": ["window"], "corpus": None, "contexts": True}
    request = build_request(ExportFiles, EXPORT | given)
    assert (request.second_order, request.dose, request.rule) == ("5", 1.0, "window")
    assert (request.corpus, request.contexts) == (None, True)


def test_a_file_name_need_not_be_utf8():
    name = b"caf\xe9".decode(errors="surrogateescape")
    request = build_request(ProbeModel, {"language": "en", "vectors": name, "pairs": Path(name)})
    assert (request.vectors, request.pairs) == (name, Path(name))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rules": "window"}, "There is no argument `rules`."),
        ({"rule": ["window", "sentence"]}, "`rule` takes one value, and not 2."),
        ({"seed": 0}, "`seed` is 0, but should be greater than or equal to 1."),
        ({"dose": "half"}, "`dose` is 'half', but should be a valid number"),
        ({"out": None}, "`out` is missing."),
    ],
)
def test_a_wrong_argument_is_refused_by_its_name(given, message):
    status, said = refusal(build_request, ExportFiles, EXPORT | given)
    assert status == "INVALID_ARGUMENT"
    assert said.startswith(message)


@pytest.mark.parametrize(
    ("named", "flag", "parameter"),
    [
        (["second_order"], "--second-order", "`second_order`"),
        (["seed", 4], "--seed 4", "`seed=4`"),
        (["out", Path("--out")], "--out --out", "`out='--out'`"),
        (["strip", ["en|", "_N"]], "--strip 'en|' --strip _N", "`strip=['en|', '_N']`"),
    ],
)
def test_an_argument_is_named_in_the_callers_terms(monkeypatch, named, flag, parameter):
    assert argument(*named) == flag
    monkeypatch.setattr(caller, "_caller", Caller(is_python=True))
    assert argument(*named) == parameter


def test_only_the_file_of_a_dict_goes_unnamed(monkeypatch):
    monkeypatch.setattr(caller, "_caller", Caller(is_python=True, saved_study=Path("saved.yaml")))
    assert file_place(Path("saved.yaml"), 3) == "The study"
    assert file_place(Path("pattern.yaml"), 3) == "pattern.yaml, line 3"
