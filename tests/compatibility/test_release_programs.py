"""The release's programs give what they gave, and what the release wrote still opens."""

import json

import pytest

from coablate import api
from compatibility.programs import FIRST, PROGRAMS, SECOND
from support.studies import provenance, rows

COLUMNS = json.loads((FIRST / "surface.json").read_text())["columns"]


def cut_to(old, new):
    """The new value without the keys that have been added since the old one."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    return new


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("release", [FIRST, SECOND], ids=lambda release: release.name)
def test_a_program_gives_what_it_gave(finished_programs, release, program):
    done = finished_programs[release, program]
    assert done.returncode == 0, done.stderr
    gave = json.loads((release / f"{program}.json").read_text())
    if (release, program) == (SECOND, "use_commands"):
        # Its first dataset, of minimal pairs, has since gained an answer.
        gave["questions"].insert(0, "knows")
    assert cut_to(gave, json.loads(done.stdout)) == gave


@pytest.mark.parametrize("study", ["controlled", "paper", "systems"])
def test_a_study_writes_the_files_that_it_wrote(shared_home, finished_programs, study):
    old, new = shared_home / "outputs" / study, shared_home / "out" / study
    assert files(old) - files(new) == set()
    for file in old.glob("*.csv"):
        header = file.read_text().splitlines()[0].split(",")
        assert (new / file.name).read_text().splitlines()[0].split(",")[: len(header)] == header
    for file in old.glob("*.json*"):
        records = (each.read_text() for each in (file, new / file.name))
        had, has = (json.JSONDecoder().raw_decode(text)[0] for text in records)
        assert had.keys() <= has.keys()


@pytest.mark.parametrize("study", ["controlled", "paper"])
def test_a_study_file_has_the_defaults_that_it_had(shared_home, finished_programs, study):
    old, new = (provenance(shared_home / folder / study)["study"] for folder in ("outputs", "out"))
    for section in [*old["corpora"].values(), *old["datasets"].values()]:
        del section["path"]
    # The blind arms were added beside the others, and one split for all seeds was a fault.
    assert new["arms"] == old["arms"] + ["blind", "blind_placebo"] * (study == "controlled")
    assert (old.pop("split_seed"), new["split_seed"]) == (0, None)
    del old["arms"]
    assert cut_to(old, new) == old


@pytest.mark.parametrize("study", ["controlled", "paper"])
def test_an_old_output_folder_loads_whole(shared_home, study):
    folder = shared_home / "outputs" / study
    results = api.load(folder)
    assert (results.provenance, results.report) == (provenance(folder), folder / "report.html")
    parse = {"string": str, "int64": int, "double": float, "bool": lambda cell: cell == "True"}
    for file in COLUMNS.keys() - {"scores.csv"}:
        types = dict(column.split(": ") for column in COLUMNS[file])
        written = [
            {name: parse[types[name]](cell) if cell else None for name, cell in row.items()}
            for row in rows(folder / file)
        ]
        table = getattr(results, file.removesuffix(".csv"))
        assert table.select(list(types)).to_pylist() == written
