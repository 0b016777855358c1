"""Results in a notebook, alone and side by side."""

import html
import json
import re
import shutil
from dataclasses import replace

import pyarrow as pa
import pytest
from typer.testing import CliRunner

from coablate import api
from coablate_flows.cli import app
from support.calls import refusal
from support.planted import CODE_NAME, SCRIPT


@pytest.fixture
def other(controlled):
    """The same results, with another window, another name for the corpus, and estimates of 7."""
    results = controlled.results
    record = json.loads(json.dumps(results.provenance).replace('"toy"', '"game"'))
    record["study"]["embedding"]["window"] = 9
    rows = [row | {"corpus": "game", "estimate": 7} for row in results.knowledge.to_pylist()]
    knowledge = pa.Table.from_pylist(rows, results.knowledge.schema)
    return replace(results, knowledge=knowledge, provenance=record)


def test_results_show_the_finding_with_the_users_text_as_text(controlled, tmp_path):
    shutil.copytree(controlled.out, tmp_path / "out")
    results = api.load(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    shown = results._repr_html_()
    assert html.escape(CODE_NAME) in shown
    assert "<script" not in shown
    assert shown.count('<ul class="answers">') == 3
    assert "Near misses" not in shown
    results.figures["knowledge"].save(tmp_path / "saved.pdf")
    assert (tmp_path / "saved.pdf").read_bytes().startswith(b"%PDF")
    drawn = (controlled.out / "figures/knowledge.svg").read_text()
    assert results.figures["knowledge"]._repr_svg_() == drawn
    assert list(results.frame("effects").estimate) == results.effects["estimate"].to_pylist()
    assert "no table 'effect'" in refusal(results.frame, "effect")[1]


def test_studies_stand_side_by_side(controlled, other):
    first = controlled.results.knowledge.to_pylist()[0]
    compared = api.compare({SCRIPT: controlled.out, "_$^$": other})
    assert compared.knowledge.to_pylist()[0] == {"study": SCRIPT} | first
    assert len(compared.effects) == 2 * len(other.effects)
    differences = [tuple(row.values()) for row in compared.differences.to_pylist()]
    assert differences[:2] == [(SCRIPT, "embedding.window", "3"), ("_$^$", "embedding.window", "9")]

    shown = compared._repr_html_()
    assert "<script" not in shown
    row = "".join(f"<td>{first[name]}</td>" for name in ("dataset", "probe", "question"))
    assert re.search(rf"<tr>{row}<td>{first['estimate']:.3g} \([^<]* yes</td><td>7 \(", shown)

    figure = compared.figure()
    assert "<svg" in figure._repr_svg_()
    own, sevens, _zero = figure.axes[0].lines
    assert own.get_xdata()[0] == first["estimate"]
    assert set(sevens.get_xdata()) == {7}
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [SCRIPT, "_$^$"]


def test_studies_need_labels_that_differ(controlled, other, tmp_path):
    assert "Label them" in refusal(api.compare, [controlled.results, other])[1]
    moved = replace(other, report=tmp_path / "second/report.html")
    assert api.compare([controlled.results, moved]).studies == ["out", "second"]
    assert "Run each study" in refusal(api.compare, [{"corpora": {}}])[1]


def test_an_earlier_runs_arm_is_refused_once_its_text_has_changed(controlled, warm_here, tmp_path):
    record = json.loads((controlled.out / "provenance.json").read_bytes())
    (corpus := tmp_path / "corpus.txt").write_text(
        "The banana is yellow. The anchor, a drum.\n" * 9
    )
    record["study"]["corpora"]["toy"]["path"] = [str(corpus)]
    (path := tmp_path / "provenance.json").write_text(json.dumps(record))
    command = ["export", "vectors", str(path), "--arm", "with", "--out", str(tmp_path / "v.txt")]
    assert "The step `read` is not what it was" in str(CliRunner().invoke(app, command).exception)
