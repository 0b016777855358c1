"""For notebooks and lab tools: run a study, load its tables, call a service."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from google.protobuf.message import Message

from coablate import SERVICES
from coablate.data.outputs import (
    ATTRIBUTE_SCORES,
    ITEM_CURVES_FILE,
    PARQUET_SCHEMAS,
    SCHEMAS,
    SURPRISALS_FILE,
    parquet_files,
    read_table,
)
from coablate.errors import CoablateError, InputError, require
from coablate.libraries import library_versions
from coablate.notebooks.arguments import build_request
from coablate.notebooks.comparison import Comparison
from coablate.notebooks.display import Figure, read_figures, top_of_report
from coablate.notebooks.explanation import Explanation
from coablate.notebooks.process import submit
from coablate.notebooks.studies import AnyStudy, dataset_files, study_file
from coablate.requests import (
    ExplainScore,
    ExportFiles,
    ProbeModel,
    RunStudy,
    StudyRequest,
    probe_names,
    set_names,
)
from coablate.rpc.client import Client
from coablate.rpc.connection import Replica
from coablate.rpc.embedded import open_services
from coablate.rpc.replicas import resolve
from coablate.settings import load_settings

__all__ = [
    "CoablateError",
    "Comparison",
    "Explanation",
    "Figure",
    "Results",
    "Services",
    "compare",
    "connect",
    "discriminate",
    "explain",
    "load",
    "probe",
    "run",
]

_TABLES = (*SCHEMAS, "surprisals", "item_curves")


@dataclass(frozen=True, repr=False)
class Results:
    """A study's files. Each table is a `pyarrow.Table`, which has `to_pandas` and `to_pylist`."""

    removals: pa.Table
    results: pa.Table
    effects: pa.Table
    items: pa.Table
    concepts: pa.Table
    left_out: pa.Table
    second_order: pa.Table
    provenance: dict[str, Any]
    report: Path
    # These are empty for a folder that is older than they are.
    near_misses: pa.Table = field(default_factory=SCHEMAS["near_misses"].empty_table)
    knowledge: pa.Table = field(default_factory=SCHEMAS["knowledge"].empty_table)
    knowledge_scores: pa.Table = field(default_factory=SCHEMAS["knowledge_scores"].empty_table)
    knowledge_items: pa.Table = field(default_factory=SCHEMAS["knowledge_items"].empty_table)
    knowledge_concepts: pa.Table = field(default_factory=SCHEMAS["knowledge_concepts"].empty_table)
    knowledge_left_out: pa.Table = field(default_factory=SCHEMAS["knowledge_left_out"].empty_table)
    arms: pa.Table = field(default_factory=SCHEMAS["arms"].empty_table)
    exposures: pa.Table = field(default_factory=SCHEMAS["exposures"].empty_table)
    leans: pa.Table = field(default_factory=SCHEMAS["leans"].empty_table)
    rewrites: pa.Table = field(default_factory=SCHEMAS["rewrites"].empty_table)
    held_out: pa.Table = field(default_factory=SCHEMAS["held_out"].empty_table)
    curves: pa.Table = field(default_factory=SCHEMAS["curves"].empty_table)
    corpora: pa.Table = field(default_factory=SCHEMAS["corpora"].empty_table)
    routes: pa.Table = field(default_factory=SCHEMAS["routes"].empty_table)
    route_words: pa.Table = field(default_factory=SCHEMAS["route_words"].empty_table)
    rankings: pa.Table = field(default_factory=SCHEMAS["rankings"].empty_table)
    neighbours: pa.Table = field(default_factory=SCHEMAS["neighbours"].empty_table)
    # These are read at once, as the tables are, because a later run may replace the files.
    figures: dict[str, Figure] = field(default_factory=dict)
    _html: str = field(default="", compare=False)
    _parquet_files: dict[str, bytes] = field(default_factory=dict, compare=False)

    @cached_property
    def surprisals(self) -> pa.Table:
        """Each word's surprisal under each language model. It is large, and is unpacked on use."""
        return self._unpacked(SURPRISALS_FILE)

    @cached_property
    def item_curves(self) -> pa.Table:
        """Each item's score at each checkpoint. It is large, and is unpacked on use."""
        return self._unpacked(ITEM_CURVES_FILE)

    def _unpacked(self, name: str) -> pa.Table:
        if name not in self._parquet_files:
            return PARQUET_SCHEMAS[name].empty_table()
        file = pq.ParquetFile(pa.BufferReader(self._parquet_files[name]), pre_buffer=False)
        return file.read(use_threads=False)

    def frame(self, table: str = "knowledge") -> Any:
        """One of the tables, as a data frame of pandas."""
        require(table in _TABLES, f"There is no table {table!r}, but {', '.join(_TABLES)}.")
        library_versions("pandas")
        return getattr(self, table).to_pandas()

    def vectors(self, arm: str = "with", seed: int = 1, **choices: object) -> Any:
        """An arm's vectors for all its words, as gensim's `KeyedVectors`.

        `choices` are flags of `coablate export vectors`, such as `rule="window"`, where the study
        has several, or `contexts=True` for the output vectors.
        """
        library_versions("gensim")
        from gensim.models import KeyedVectors

        with tempfile.TemporaryDirectory(dir=load_settings().scratch()) as folder:
            record, out = Path(folder, "provenance.json"), Path(folder, "vectors.bin")
            record.write_text(json.dumps(self.provenance))
            export = {"what": "vectors", "study": record, "out": out, "binary": True}
            submit(build_request(ExportFiles, choices | export | {"arm": arm, "seed": seed}))
            return KeyedVectors.load_word2vec_format(str(out), binary=True)

    def _repr_html_(self) -> str | None:
        return self._html or None

    def __repr__(self) -> str:
        return (
            f"<Results in {self.report.parent}: {', '.join(_TABLES)}, provenance, report, figures>"
        )


def _submit_study(kind: type[StudyRequest], study: AnyStudy, **arguments: object) -> None:
    file = study_file(study)
    request = build_request(kind, arguments | {"study": file})
    submit(request, saved_study=file if isinstance(study, Mapping) else None)


def run(study: AnyStudy, out: str | Path) -> Results:
    """Do what `coablate run` does, with its progress on standard error, and load the results.

    The study is a file, or a dict with the same keys. In a dict, a data frame may stand for any
    table's file, and a corpus may have `texts`, an iterable of texts or records, for its `path`.
    """
    _submit_study(RunStudy, study, out=out, only="ablation")
    return load(out)


def discriminate(study: AnyStudy, out: str | Path) -> pa.Table:
    """Run a study that has the key `discriminate`, and load its scores.csv."""
    _submit_study(RunStudy, study, out=out, only="attributes")
    return read_table(Path(out, "scores.csv"), ATTRIBUTE_SCORES)


def explain(
    study: AnyStudy,
    out: str | Path,
    *,
    corpus: str | None = None,
    dataset: str | None = None,
    probe: str | None = None,
    arm: str = "with",
    edit: str | None = None,
    concept: str | None = None,
    item: int | None = None,
    region: str | None = None,
    verify: bool = True,
    parts: int | None = None,
) -> Explanation:
    """Do what `coablate explain` does, and load its files. The study is given as for `run`."""
    _submit_study(
        ExplainScore,
        study,
        out=out,
        corpus=corpus,
        dataset=dataset,
        probe=probe,
        arm=arm,
        edit=edit,
        concept=concept,
        item=item,
        region=region,
        verify=bool(verify),
        parts=parts,
    )
    return Explanation.read(Path(out).absolute())


def probe(
    vectors: str | Path | None = None,
    *,
    language: str,
    pairs: Any = None,
    sets: Any = None,
    targets: str | Sequence[str] = (),
    attributes: str | Sequence[str] = (),
    ratings: Any = None,
    probes: str | Sequence[str] = (),
    **flags: object,
) -> pa.Table:
    """Do what `coablate probe` does, and give a row for each line of its `--json`.

    `pairs` and `ratings` may be data frames, and `sets` a dict of lists. `flags` are the command's
    other flags, such as `encoding="cp1252"`, or `model="hf:NAME"` in place of `vectors`. `template`
    and `strip` may be lists.
    """
    arguments = {
        "vectors": vectors,
        "language": language,
        "targets": _names(targets, set_names),
        "attributes": _names(attributes, set_names),
        "probes": _names(probes, probe_names),
        **dataset_files(pairs=pairs, sets=sets, ratings=ratings),
        **flags,
    }
    rows = submit(build_request(ProbeModel, arguments)).rows
    # Each probe has its own baselines, so no one row has all the columns.
    columns = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name) for row in rows] for name in columns})


def _names(given: str | Sequence[str] | None, split: Callable[[str], Sequence[str]]) -> list[str]:
    """Names come in a list, or in one string as on the command line."""
    strings = [given] if isinstance(given, str) else given or []
    return [name for string in strings for name in split(string)]


def load(out: str | Path) -> Results:
    """Read the folder that a study wrote."""
    folder = Path(out).absolute()
    optional = {table.name for table in fields(Results) if table.default_factory is not MISSING}
    paths = {name: folder / f"{name}.csv" for name in SCHEMAS}
    try:
        return Results(
            **{
                name: read_table(path, SCHEMAS[name])
                for name, path in paths.items()
                if name not in optional or path.exists()
            },
            provenance=json.loads((folder / "provenance.json").read_bytes()),
            report=folder / "report.html",
            figures=read_figures(folder),
            _html=top_of_report(folder / "report.html"),
            _parquet_files=parquet_files(folder),
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} does not hold a study's files as written: {error}") from None


def compare(
    studies: Mapping[Any, Results | str | Path] | Sequence[Results | str | Path],
) -> Comparison:
    """Set studies side by side. Each is its `Results`, or the folder that it wrote.

    A dict gives them their labels. In a list, they have their names, or else their folders'.
    """
    require(
        isinstance(studies, Mapping | list | tuple) and studies,
        "Give `compare` a list of results, or a dict of them by label.",
    )
    given = list(studies.values() if isinstance(studies, Mapping) else studies)
    require(
        all(isinstance(study, Results | str | Path) for study in given),
        "`compare` takes results, or the folders that hold them. Run each study with `api.run`.",
    )
    results = [study if isinstance(study, Results) else load(study) for study in given]
    if isinstance(studies, Mapping):
        labellings = [[str(label) for label in studies]]
    else:
        labellings = [
            [result.provenance["study"]["name"] for result in results],
            [result.report.parent.name for result in results],
        ]
    for labels in labellings:
        if len(set(labels)) == len(labels):
            return Comparison.of(dict(zip(labels, results, strict=True)))
    raise InputError('Two of the studies have one name. Label them: {"early": a, "late": b}.')


class Services:
    """A connection to the services, from `connect`."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def call(self, request: Message) -> Any:
        """Send a request of `coablate.v1`. A short call gives its response, a long one its
        `Artifact`."""
        return self._client.send(request)


@contextmanager
def connect(**addresses: str) -> Iterator[Services]:
    """With addresses, such as `filter="127.0.0.1:50053"`, call those servers. With none, call
    those that the settings name, start the others on this machine when they are first called, and
    end these afterwards."""
    for name in addresses:
        require(name in SERVICES, f"There is no service {name!r}. Use {', '.join(SERVICES)}.")

    settings = load_settings()

    def replicas(service: str) -> list[Replica]:
        require(service in addresses, f"Give connect() the {service}'s address.")
        return resolve(addresses[service], service, settings)

    with closing(Client(replicas)) if addresses else open_services(settings) as client:
        yield Services(client)
