"""The folder of results is all that the report needs, and a section of it is a plug-in."""

import json
import shutil
import tarfile

import pytest
from typer.testing import CliRunner

from coablate import api
from coablate.data.outputs import SCHEMAS, table_text
from coablate.errors import InputError, SetupError
from coablate.plugins.sections import SECTIONS, ReportSection
from coablate_flows.cli import app
from coablate_flows.outputs.folder import earlier_results, replace_files, replace_pages
from coablate_flows.outputs.guard import locked_folder
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.page import is_report_file, report_files
from coablate_flows.report.summary import summarize
from coablate_flows.results.rows import read_rows
from coablate_flows.results.study import StudyFolder, read_study
from compatibility.programs import FIRST, SECOND
from support.designs import intervention, study_design
from support.plugins import EXAMPLES
from support.studies import coablate, files_in, without_pages

RECORD = {"provenance.json": [b'{"versions": {"coablate": "1"}}']}


def report(folder):
    return CliRunner().invoke(app, ["report", str(folder)])


def refusal(folder):
    """The message. Nothing may have been touched."""
    before, error = files_in(folder), report(folder).exception
    assert isinstance(error, InputError), error
    assert files_in(folder) == before
    return str(error)


@pytest.fixture
def moved(first_run, tmp_path):
    return shutil.copytree(first_run.out, tmp_path / "moved")


def test_a_moved_folder_gives_the_same_bytes_without_store_or_inputs(
    controlled, tmp_path, monkeypatch
):
    folder = without_pages(controlled.out, tmp_path / "moved")
    assert not (folder / "figures").exists()
    monkeypatch.setenv("COABLATE_HOME", str(tmp_path / "no store"))
    inputs = controlled.study.parent
    hidden = inputs.rename(inputs.with_name("hidden"))
    try:
        done = report(folder)
    finally:
        hidden.rename(inputs)
    assert done.exit_code == 0, done.exception
    assert files_in(folder) == files_in(controlled.out)
    assert done.stdout == controlled.done.stdout
    assert not (tmp_path / "no store").exists()


def test_numbers_and_text_come_back_exactly(tmp_path):
    numbers = [0.1 + 0.2, 5e-324, 1.7976931348623157e308, -0.0, 1 / 3, float("inf"), None]
    words = ["=1+1", "'=1", "-", "nan", "007", ' a,"b"\r\n\u2028 ', ""]
    rows = [
        dict.fromkeys(SCHEMAS["knowledge_items"].names, word)
        | {"seed": 2**53 + 1, "score": number, "chance": 0.1, "lift": None, "unigram": 0.5}
        for number, word in zip(numbers, words, strict=True)
    ]
    (tmp_path / "items.csv").write_bytes(table_text("knowledge_items", rows).encode())
    assert repr(read_rows(tmp_path / "items.csv", SCHEMAS["knowledge_items"])) == repr(rows)


def test_the_example_section_joins_the_report(moved, first_run):
    done = coablate("report", moved, plugins=EXAMPLES / "seeds_section.py")
    assert done.returncode == 0, done.stderr
    page, before, now = (moved / "report.html").read_text(), *map(files_in, (first_run.out, moved))
    assert '<a href="#seeds">Seed by seed</a>' in page
    section = page.partition('<section id="seeds">')[2].partition('<section id="near-misses">')[0]
    lift = api.load(moved).knowledge_scores["lift"][0].as_py()
    assert f"{lift:+.4f}</td>" in section
    assert '<figure id="seeds" ' in section
    added = {"tables/seeds.tex", "figures/seeds.svg", "figures/seeds.pdf"}
    assert now.keys() - before.keys() == added
    assert {name for name in before if now[name] != before[name]} == {"report.html", *RECORD}
    assert set(earlier_results(moved)) == now.keys()


@pytest.mark.parametrize(
    ("table", "said"),
    [("knowlege", "KeyError.*no table 'knowlege', but removals"), ("arms", "a Table or a Plot")],
)
def test_a_mistake_in_a_section_is_told_with_its_name(first_run, monkeypatch, table, said):
    def mine(results):
        """Rows are no blocks."""
        return results.rows(table)

    SECTIONS.installed()
    monkeypatch.setitem(
        SECTIONS._plugins, "mine", ReportSection(name="mine", function=mine, place=0)
    )
    with pytest.raises(SetupError, match=f"The section mine failed.*{said}"):
        report_files(Lookup(read_study(first_run.out)))


def test_an_intervention_of_a_new_kind_gets_its_finding_and_tables(first_run):
    arms = {"with": 0.5, "shuffled": 0.2, "placebo": 0.45}
    texts = {"verb": "shuffles", "phrase": "some words", "method": "We shuffled.", "caution": "Hm."}
    shuffle = intervention("mixed", "shuffle", list(arms), **texts)

    def row(table, **columns):
        blanks = {field.name: "" if field.type == "string" else None for field in SCHEMAS[table]}
        return blanks | {"corpus": "toy", "dataset": "colour", "rule": "mixed"} | columns

    effect = {"probe": "margin", "ci_low": 0.1, "ci_high": 0.4, "verdict": "effect"}
    tables = {
        "removals": [row("removals", removed=40)],
        "results": [row("results", arm=arm, probe="margin", score=arms[arm]) for arm in arms],
        "effects": [
            row("effects", contrast=c.name, estimate=arms[c.first] - arms[c.second], **effect)
            for c in shuffle.contrasts
        ],
        "arms": [row("arms", arm="shuffled", seed=1, sentences=1234, removed=40)],
    }
    record = json.loads((first_run.out / "provenance.json").read_bytes())
    lookup = Lookup(StudyFolder(study_design(interventions=[shuffle]), record, tables))
    files = {name: content.decode() for name, content in report_files(lookup).items()}
    finding = (
        "For colour, mixed, the margin score is 0.4500 in the arm placebo and 0.2000 in the arm "
        "shuffled. The difference is +0.2500 (95% interval +0.1000 to +0.4000). That is an effect."
    )
    assert summarize(lookup).headline.startswith(finding)
    for said in (finding, "The edit <i>mixed</i> shuffles some words.", "We shuffled.", "Hm."):
        assert said in files["report.html"]
    assert "margin & 0.5000 & 0.2000 & 0.4500" in files["tables/interventions-scores.tex"]
    assert "with minus shuffled & +0.3000" in files["tables/interventions-effects.tex"]
    assert "shuffled & 1,234 & 40" in files["tables/interventions-arms.tex"]


def test_a_table_that_is_missing_or_changed_is_named(moved):
    with (moved / "effects.csv").open("a") as file:
        file.write("my note\n")
    assert "effects.csv changed after the run" in refusal(moved)
    (moved / "details/titles.parquet").unlink()
    assert "lacks details/titles.parquet, which the pages need. Put that back" in refusal(moved)


def test_a_folder_that_another_command_holds_is_refused(moved):
    with locked_folder(moved):
        assert "Another coablate command is writing" in refusal(moved)


def test_new_pages_replace_only_the_pages_that_coablate_wrote(tmp_path):
    pages = {"report.html": [b"old"], "tables/stale.tex": [b"old"], "figures/a.svg": [b"old"]}
    replace_files(tmp_path, {"items.csv": [b"data"]} | pages | RECORD)
    (tmp_path / "tables/mine.tex").write_text("mine")
    (tmp_path / "figures/a.svg").write_text("retouched")
    before = files_in(tmp_path)
    with pytest.raises(InputError, match=r"overwrite \S*a.svg, .* Move that away, and try again"):
        replace_pages(tmp_path, {"report.html": b"new", "figures/a.svg": b"new"})
    assert files_in(tmp_path) == before
    replace_pages(tmp_path, {"report.html": b"new"})
    assert {name: text for name, text in files_in(tmp_path).items() if is_report_file(name)} == {
        "report.html": b"new",
        "tables/mine.tex": b"mine",
        "figures/a.svg": b"retouched",
    }
    assert sorted(earlier_results(tmp_path)) == ["items.csv", "provenance.json", "report.html"]


@pytest.mark.parametrize(
    ("release", "name", "mend"),
    [
        (FIRST, "outputs/controlled", "run the study again"),
        (SECOND, "release-2/outputs/sentences", "run the study again"),
        (SECOND, "release-2/outputs/explained", "run `explain` again"),
    ],
)
def test_a_folder_of_an_earlier_release_is_told_what_it_lacks(tmp_path, release, name, mend):
    with tarfile.open(release / "files.tar.xz") as archive:
        members = [member for member in archive if member.name.startswith(f"{name}/")]
        archive.extractall(tmp_path, members, filter="data")
    said = refusal(tmp_path / name)
    assert "an earlier release, so it lacks design.json and details/" in said
    assert mend in said
    if name.endswith("explained"):
        assert len(api.Explanation.read(tmp_path / name).sentences)
    else:
        assert len(api.load(tmp_path / name).effects)


def test_a_folder_without_a_report_is_refused(tmp_path):
    assert "has no provenance.json that coablate wrote" in refusal(tmp_path / "mistyped")
    assert not (tmp_path / "mistyped").exists()
    replace_files(tmp_path, {"discriminate.json": RECORD["provenance.json"]})
    assert "the scores of `discriminate`, which have no report" in refusal(tmp_path)
