"""The `coablate` command. Results go to standard output, and all else to standard error.

Each command imports what it needs, so that a service's image needs none of the flows' libraries.
"""

import io
import json
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coablate import SERVICES, __version__
from coablate.errors import CoablateError, InputError, require
from coablate.languages import LANGUAGES, get_language
from coablate.settings import load_settings
from coablate_flows.terminal import stderr

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
dataset_app = typer.Typer(no_args_is_help=True, help="Work with concept-trait files.")
app.add_typer(dataset_app, name="dataset")


class Rule(StrEnum):
    SENTENCE = "sentence"
    WINDOW = "window"
    SYNTACTIC = "syntactic"


class Parser(StrEnum):
    STANZA = "stanza"
    SPACY = "spacy"


class Protocol(StrEnum):
    CONTROLLED = "controlled"
    PAPER = "paper"


class Exported(StrEnum):
    VECTORS = "vectors"
    CORPUS = "corpus"


StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml")]
PairsOption = Annotated[Path, typer.Option(metavar="FILE", help="A concept-trait file.")]
LanguageOption = Annotated[str, typer.Option(help="en or es.")]
ProtocolOption = Annotated[Protocol, typer.Option(case_sensitive=False, help="Whose defaults.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]
_CELL_OPTION = typer.Option(help="Needed if the study has several.", show_default=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"coablate {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Remove co-occurrences from a corpus, retrain word embeddings, and measure what is lost."""


@app.command()
def setup(
    language: Annotated[
        list[str] | None, typer.Option(help="en or es. May be repeated. Default: both.")
    ] = None,
    stanza: Annotated[bool, typer.Option("--stanza", help="Also Stanza's parser.")] = False,
) -> None:
    """Install the spaCy models and WordNet, and say what is there."""
    from coablate_flows.install import install, inventory

    install([get_language(code.lower()) for code in language or LANGUAGES], stanza)
    for name, place in inventory():
        print(f"{name:<27}{place}")


@app.command()
def run(
    study_file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
) -> None:
    """Run a study. Steps that an earlier run finished are not repeated."""
    from coablate_flows.inputs import load_checked
    from coablate_flows.prefect_server import prefect_server
    from coablate_flows.summary import print_summary

    settings = load_settings()
    study = load_checked(settings, study_file, out)
    stderr.print(f"Starting the study {study.name}, with {settings.workers} workers")
    with prefect_server(settings):
        from coablate_flows.flow import run_study

        reading = run_study(study, out, settings)
    print_summary(reading)
    stderr.print(f"The report is {out / 'report.html'}, and the tables lie beside it")


@app.command()
def find(
    corpus: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    pairs: PairsOption,
    language: LanguageOption,
    rule: Annotated[Rule, typer.Option(case_sensitive=False, help="How the two must meet.")],
    window: Annotated[
        int, typer.Option(min=1, max=2**31 - 1, help="The window rule's distance.")
    ] = 10,
    parser: Annotated[
        Parser, typer.Option(case_sensitive=False, help="The syntactic rule's parser.")
    ] = Parser.STANZA,
    format: Annotated[str, typer.Option(help="auto, text, wrapped or wikiextractor.")] = "auto",
    protocol: ProtocolOption = Protocol.CONTROLLED,
    as_json: JsonFlag = False,
) -> None:
    """List the sentences in which a concept meets its trait."""
    from coablate_flows.corpora.formats import FORMATS
    from coablate_flows.find import find_matches
    from coablate_flows.study import Corpus, Method

    if format.lower() not in FORMATS:
        raise InputError(f"--format {format}: use one of {', '.join(FORMATS)}.")
    code = get_language(language.lower()).code
    source = Corpus.model_construct(path=corpus, language=code, format=format.lower())
    keys = {"protocol": protocol.value, "window": window, "parser": parser.value}
    matches = find_matches(load_settings(), source, pairs, Method.model_validate(keys), rule.value)
    for match in matches.select(["text", "pairs"]).to_pylist():
        if as_json:
            print(json.dumps(match, ensure_ascii=False))
        else:
            print(", ".join(map("/".join, match["pairs"])), match["text"], sep="\t")
    stderr.print(f"Matching sentences: {len(matches):,}")


@app.command()
def probe(
    vectors: Annotated[Path, typer.Option(metavar="FILE", help="GloVe, word2vec or .vec.")],
    pairs: PairsOption,
    language: LanguageOption,
    contexts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Output vectors, for `association`.")
    ] = None,
    protocol: ProtocolOption = Protocol.CONTROLLED,
    as_json: JsonFlag = False,
) -> None:
    """Measure what any vectors know of a dataset's traits."""
    from coablate_flows.probe import probe_file
    from coablate_flows.study import Method
    from coablate_flows.summary import print_probes

    method = Method.model_validate({"protocol": protocol.value})
    scores = probe_file(load_settings(), vectors, contexts, pairs, language.lower(), method)
    if as_json:
        for score in scores:
            print(json.dumps(score))
    else:
        print_probes(scores)


@app.command()
def export(
    what: Annotated[Exported, typer.Argument(case_sensitive=False)],
    study_file: StudyArgument,
    arm: Annotated[str, typer.Option(help="with, without or placebo.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="May end in .gz, .bz2, .xz or .zst.")],
    corpus: Annotated[str | None, _CELL_OPTION] = None,
    dataset: Annotated[str | None, _CELL_OPTION] = None,
    rule: Annotated[str | None, _CELL_OPTION] = None,
    dose: Annotated[float | None, _CELL_OPTION] = None,
    replacement: Annotated[str | None, _CELL_OPTION] = None,
    second_order: Annotated[str | None, _CELL_OPTION] = None,
    seed: Annotated[int, typer.Option(min=1, max=1000, help="Vectors: the training seed.")] = 1,
    binary: Annotated[bool, typer.Option("--binary", help="Vectors: the binary format.")] = False,
    contexts: Annotated[
        bool, typer.Option("--contexts", help="Vectors: the output vectors.")
    ] = False,
    as_trained: Annotated[
        bool, typer.Option("--as-trained", help="Corpus: the view's words, not the sentences.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Corpus: JSON lines.")] = False,
) -> None:
    """Write one arm's vectors in word2vec's format, or its corpus, a sentence a line."""
    from coablate_flows.export import choose_cell, chosen_arm, export_corpus, export_vectors
    from coablate_flows.inputs import load_checked

    is_corpus = what is Exported.CORPUS
    require(not (is_corpus and (binary or contexts)), "--binary and --contexts are for vectors.")
    require(is_corpus or not (as_trained or as_json), "--as-trained and --json are for a corpus.")
    require(not out.is_dir(), f"--out {out} is a folder. Name a file.")
    settings = load_settings()
    study = load_checked(settings, study_file, out, is_file=True)
    require(seed <= study.seeds, f"--seed {seed}: the study's last seed is {study.seeds}.")
    given = [corpus, dataset, rule, dose, replacement, second_order]
    with chosen_arm(settings, study, choose_cell(study, arm.lower(), given), arm.lower()) as chosen:
        if is_corpus:
            written = f"{export_corpus(chosen, out, as_trained, as_json):,} sentences"
        else:
            written = f"{export_vectors(chosen, seed, out, binary, contexts):,} vectors"
    stderr.print(f"{out} has {written}")


@dataset_app.command()
def show(file: Path) -> None:
    """Print a file's pairs as the pipeline reads them."""
    from coablate.datasets import Pair, read_pairs
    from coablate.outputs import csv_text

    print(csv_text(Pair._fields, read_pairs(file)), end="")


@app.command()
def serve(
    service: Annotated[str, typer.Argument(help=f"One of {', '.join(SERVICES)}.")],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 takes a free one.")
    ] = "127.0.0.1:0",
) -> None:
    """Run one gRPC server, and print its address."""
    from coablate import serving

    if service not in SERVICES:
        raise InputError(f"There is no service {service!r}. Use one of {', '.join(SERVICES)}.")
    serving.serve(service, listen)


def main() -> None:
    # Results are UTF-8 in any locale, as the files are.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Both end the servers in order. A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda signum, frame: sys.exit(128 + signum))
    try:
        app(prog_name="coablate")
    except CoablateError as error:
        stderr.print(f"Error: {error}")
        sys.exit(2 if error.is_bad_input else 1)
    except ModuleNotFoundError as error:
        stderr.print(
            f"Error: The package {error.name} is not installed. Install coablate with the extra "
            "`all`: in its source folder, `pip install '.[all]'`."
        )
        sys.exit(2)
    except OSError as error:
        stderr.print(f"Error: {error}")
        sys.exit(1)
