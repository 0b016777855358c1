"""The work that both the command line and `coablate.api` offer, as plain data.

A command builds a request from its flags, and a function from its arguments. A field has the name
of both. `coablate_flows.execution.carry_out` does the work.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

MAX_SEED = 1000


class _AnyCaseChoice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).upper())


class ProtocolName(_AnyCaseChoice):
    CONTROLLED = "controlled"
    PAPER = "paper"


class ArmToExplain(_AnyCaseChoice):
    WITH = "with"
    BLIND = "blind"


class ExportKind(_AnyCaseChoice):
    VECTORS = "vectors"
    CORPUS = "corpus"
    MODEL = "model"
    ARMS = "arms"


class Request(BaseModel):
    """One piece of work."""

    # Every command loads this module, and builds one request at most.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class StudyRequest(Request):
    """Work that reads a study file and writes to `out`."""

    study: Path
    out: Path
    # Of the study file.
    encoding: str = "utf-8"
    remote: bool = False


class RunStudy(StudyRequest):
    """Run a study, and write its tables and report."""

    # A caller that can load the results of only one kind of study refuses the other beforehand.
    only: Literal["ablation", "attributes"] | None = None


class ExplainScore(StudyRequest):
    """Find the sentences that taught a model. A name is needed where the study has several."""

    corpus: str | None = None
    dataset: str | None = None
    probe: str | None = None
    arm: ArmToExplain = ArmToExplain.WITH
    edit: str | None = None
    concept: str | None = None
    item: int | None = None
    region: str | None = None
    verify: bool = True
    parts: int | None = None


class ExportFiles(StudyRequest):
    """Write a corpus, an arm's vectors, text or model, or every arm's text.

    `study` may also be the provenance.json of an earlier run.
    """

    what: ExportKind
    arm: str = ""
    seed: Annotated[int, Field(ge=1, le=MAX_SEED)] = 1
    # These choose a removal, where the study has several.
    corpus: str | None = None
    dataset: str | None = None
    rule: str | None = None
    dose: float | None = None
    replacement: str | None = None
    second_order: str | None = None
    # A step of the ladder, for the blind arms.
    route: str | None = None
    # For vectors.
    binary: bool = False
    contexts: bool = False
    # For a corpus.
    as_trained: bool = False
    as_json: bool = False
    # For all arms.
    parquet: bool = False


class ProbeModel(Request):
    """Measure what a set of vectors, or a language model, knows of one dataset."""

    language: str
    vectors: str = ""
    contexts: str | None = None
    strip: tuple[str, ...] = ()
    model: str = ""
    template: tuple[str, ...] = ()
    pairs: Path | None = None
    suite: Path | None = None
    start_token: bool = True
    # The file that gets each word's surprisal.
    surprisals: Path | None = None
    sets: Path | None = None
    targets: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    ratings: Path | None = None
    missing: tuple[str, ...] = ()
    # Of the dataset's file.
    encoding: str = "utf-8"
    protocol: ProtocolName = ProtocolName.CONTROLLED
    probes: tuple[str, ...] = ()


def set_names(listed: str) -> tuple[str, ...]:
    """`targets` or `attributes` from one string. A set's name may hold spaces."""
    return tuple(name.strip() for name in listed.split(",") if name.strip())


def probe_names(listed: str) -> tuple[str, ...]:
    """`probes` from one string, in which commas or spaces part them."""
    names = tuple(listed.replace(",", " ").split())
    if listed and not names:
        # Commas alone are refused as a name, and do not stand for the default.
        return (listed,)
    return names
