"""`dataset` and its subcommands."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coablate.data.pairs import Pair
from coablate.errors import InputError, SetupError, require
from coablate.nlp.languages import get_language
from coablate.settings import load_settings
from coablate_flows.cli.corpus import FormatOption, TextFieldOption, corpus_from_flags
from coablate_flows.cli.options import LanguageOption, MissingOption
from coablate_flows.inputs.datasets.names.name import name_notices
from coablate_flows.inputs.datasets.pair_files import PairEntry, PairFile, read_pair_file
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.textfiles import stated_with
from coablate_flows.terminal import stderr

if TYPE_CHECKING:
    from coablate_flows.inputs.datasets.checking.other_kinds import DatasetContents

app = typer.Typer()
dataset_app = typer.Typer(no_args_is_help=True, help="Work with the files of datasets.")
build_app = typer.Typer(no_args_is_help=True, help="Derive datasets from norms or other datasets.")
app.add_typer(dataset_app, name="dataset")
dataset_app.add_typer(build_app, name="build")


class Kind(StrEnum):
    PAIRS = "pairs"
    SETS = "sets"
    RATINGS = "ratings"
    SUITE = "suite"


KindOption = Annotated[
    Kind | None, typer.Option(case_sensitive=False, help="Default: the first that the file fits.")
]
FileArgument = Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx or JSON file.")]
Encoding = Annotated[str, typer.Option(help="Of the tables, such as cp1252 or utf-16.")]
MinConcepts = Annotated[int, typer.Option(min=1, help="The fewest concepts for a trait.")]
MinFrequency = Annotated[int, typer.Option(min=0, help="The fewest participants for a row.")]
MultiLabel = Annotated[bool, typer.Option("--multi-label", help="Keep concepts of several traits.")]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="Gets a file for each trait type.")]
OutFile = Annotated[Path | None, typer.Option(metavar="FILE", help="In place of standard output.")]

_EXAMPLES = 8


def _notify(notice: str) -> None:
    stderr.print(f"Notice: {notice}.")


def _read_and_show_guesses(file: Path, encoding: str) -> list[PairEntry]:
    """For a build, which writes only the pairs."""
    read = read_pair_file(file, encoding)
    for notice in read.notices():
        _notify(notice)
    if read.names:
        _notify("the columns of aliases, letter case and parts of speech are not carried over")
    return read.entries


def _read(
    file: Path, kind: Kind | None, encoding: str, missing: list[str] | None
) -> "PairFile | DatasetContents":
    from coablate_flows.inputs.datasets.checking.other_kinds import (
        READERS,
        as_any_kind,
        is_suite,
        may_be_ratings,
    )
    from coablate_flows.inputs.datasets.ratings.files import RatingsKeys

    require(not missing or kind in (None, Kind.RATINGS), "--missing is for ratings.")
    if missing:
        return READERS[Kind.RATINGS](file, encoding, RatingsKeys(missing=missing))
    if not kind and file.is_file() and is_suite(file):
        kind = Kind.SUITE
    if kind in READERS:
        return READERS[kind](file, encoding, RatingsKeys())
    try:
        pairs = read_pair_file(file, encoding)
    except InputError as error:
        if kind or "has no header" not in str(error):
            raise
        return as_any_kind(file, encoding, error)
    if not kind and may_be_ratings(pairs):
        _notify("the file is read as pairs. If its numbers are ratings, add --kind ratings")
    return pairs


@dataset_app.command()
def show(
    file: FileArgument,
    encoding: Encoding = "utf-8",
    kind: KindOption = None,
    missing: MissingOption = None,
) -> None:
    """Print a file's pairs, word sets, mean ratings or regions as the pipeline reads them."""
    from coablate.data.outputs import csv_text
    from coablate_flows.inputs.datasets.pairs import PairDataset

    read = _read(file, kind, encoding, missing)
    if not isinstance(read, PairFile):
        for notice in read.notices:
            _notify(notice)
        print(csv_text(read.header, read.rows), end="")
        return
    dataset = PairDataset.of_file(file, read)
    for notice in (*read.notices(), *name_notices(dataset.names.values())):
        _notify(notice)
    print(csv_text(Pair._fields, dataset.pairs), end="")


@dataset_app.command()
def check(
    file: FileArgument,
    language: LanguageOption,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Count the terms here. May repeat.")
    ] = None,
    min_count: Annotated[int, typer.Option(min=1, help="A term with fewer mentions is rare.")] = 10,
    min_concepts: MinConcepts = 10,
    encoding: Encoding = "utf-8",
    format: FormatOption = "auto",
    text_field: TextFieldOption = "text",
    corpus_encoding: Annotated[str, typer.Option(help="The corpus's encoding.")] = "utf-8",
    kind: KindOption = None,
    missing: MissingOption = None,
) -> None:
    """List duplicates, small classes, likely misspellings, rare terms and aliases, as CSV."""
    from coablate.data.outputs import csv_text
    from coablate_flows.inputs.datasets.building.subsets import describe
    from coablate_flows.inputs.datasets.checking import aliases, checks, lexicon
    from coablate_flows.inputs.datasets.checking.spelling import Speller
    from coablate_flows.inputs.datasets.pairs import PairDataset

    settings, spoken = load_settings(), get_language(language.lower())
    read, keys = _read(file, kind, encoding, missing), ""
    if isinstance(read, PairFile):
        dataset, entries = PairDataset.of_file(file, read), read.entries
        typed = dict(reversed(read.typed_terms()))
        findings = [*checks.check_pairs(entries, min_concepts), *checks.check_variants(entries)]
        findings += checks.check_labels(entries)
        described = describe(entries)
    else:
        dataset, entries = read.terms_as_dataset(), read.entries()
        typed = {term: term for term in read.lines}
        findings = [] if read.is_of_sentences else list(set(checks.check_variants(entries)))
        described = read.summary
        for notice in read.notices:
            _notify(notice)
    # Whoever makes a term case-sensitive has looked at its spelling.
    vouched_for = {term for term, name in dataset.names.items() if name.main.capitals}
    if corpus:
        from coablate_flows.inputs.corpora.files.finding import refuse_inside
        from coablate_flows.pipeline.find import survey_corpus

        with stated_with("--corpus-encoding"):
            source = corpus_from_flags(corpus, spoken.code, format, corpus_encoding, text_field)
            refuse_inside(source.path, [file, settings.home])
            survey, rivals = survey_corpus(settings, source, dataset, typed)
        vouched_for |= {term for term, count in survey.counts.items() if count >= min_count}
        findings += checks.check_counts(entries, survey.counts, min_count)
        findings += checks.check_other_spellings(entries, rivals)
        if isinstance(read, PairFile) or not read.is_of_sentences:
            findings += checks.check_names(entries, dataset.names, survey)
            unused = [rival for rival in rivals if rival.spelling not in dataset.terms]
            keys = aliases.as_study_keys([*unused, *survey.other_names], survey.case_sensitive)
    try:
        words, rank = lexicon.dictionary(spoken), lexicon.frequency_rank(spoken)
        speller = Speller(words, rank, lexicon.known_names(spoken))
        findings += checks.check_spelling(entries, speller, vouched_for)
    except SetupError as error:
        _notify(f"spelling is not checked. {str(error).removesuffix('.')}")
    print(csv_text(checks.Finding._fields, sorted(findings)), end="")
    kinds = Counter(row.finding for row in findings)
    summary = ", ".join(f"{kind} {count:,}" for kind, count in sorted(kinds.items()))
    stderr.print(f"{file}: {described}. Findings: {summary or 'none'}.")
    if keys:
        stderr.print(
            "To take these suggestions, paste the lines below under the dataset's name in the "
            f"study file, and delete those that are wrong:\n{keys}"
        )


@dataset_app.command()
def fetch(
    names: Annotated[list[str] | None, typer.Argument(help="Without any, list them all.")] = None,
) -> None:
    """Download published datasets, and print their paths and what to cite."""
    from coablate_flows.inputs.datasets import fetching
    from coablate_flows.inputs.datasets.published import PUBLISHED, published_name

    if not names:
        print(*PUBLISHED, sep="\n")
        return
    wanted = {}
    for name in map(str.lower, names):
        try:
            wanted[name] = PUBLISHED[published_name(name)]
        except ValueError as error:
            raise InputError(f"{name!r} {error}.") from None
    for name, dataset in wanted.items():
        path, notices = fetching.fetch(load_settings(), name, dataset)
        print(path)
        for notice in notices:
            _notify(f"{name}: {notice}")
    licences = {dataset.commit: dataset.licence for dataset in wanted.values()}
    citations = [line for dataset in wanted.values() for line in dataset.citations]
    for commit, licence in licences.items():
        stderr.print(f"Source: {commit} on GitHub. Licence: {licence}.")
    for citation in dict.fromkeys(citations):
        stderr.print(f"Cite: {citation}")


@build_app.command()
def mcrae(
    file: FileArgument,
    out: OutFolder,
    multi_label: MultiLabel = False,
    min_concepts: MinConcepts = 10,
    min_frequency: MinFrequency = 5,
    encoding: Encoding = "utf-8",
) -> None:
    """The paper's five trait types, from McRae's norms."""
    from coablate_flows.inputs.datasets.building.norms import read_mcrae

    with _building_in(out) as notify:
        by_type = read_mcrae(file, encoding, min_frequency, min_concepts, notify)
        _write_types(file, by_type, out, multi_label, min_concepts)


@build_app.command()
def cslb(
    file: FileArgument,
    types: Annotated[Path, typer.Option(metavar="FILE", help="The columns feature and type.")],
    out: OutFolder,
    multi_label: MultiLabel = False,
    min_concepts: MinConcepts = 10,
    min_frequency: MinFrequency = 5,
    encoding: Encoding = "utf-8",
) -> None:
    """Your own trait types, from the CSLB norms."""
    from coablate_flows.inputs.datasets.building.norms import read_cslb

    with _building_in(out) as notify:
        by_type = read_cslb(file, types, encoding, min_frequency, min_concepts, notify)
        _write_types(file, by_type, out, multi_label, min_concepts)


@build_app.command("single-label")
def single_label(
    file: FileArgument,
    out: OutFile = None,
    min_concepts: MinConcepts = 10,
    encoding: Encoding = "utf-8",
) -> None:
    """Drop each concept that has several traits, and then the small classes."""
    from coablate_flows.inputs.datasets.building import subsets as building

    entries = building.single_label(_read_and_show_guesses(file, encoding), min_concepts)
    if not entries:
        raise _nothing_left(file, min_concepts)
    _write_one(entries, out)


@build_app.command()
def translate(
    file: FileArgument,
    glossary: Annotated[
        Path, typer.Option(metavar="FILE", help="The columns term and translation.")
    ],
    out: OutFile = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Put a dataset into another language, and report clashes and multi-word translations."""
    from coablate_flows.inputs.datasets.building import glossary as translating

    entries = _read_and_show_guesses(file, encoding)
    entries = translating.translate(entries, translating.read_glossary(glossary, encoding), _notify)
    if not entries:
        raise InputError(f"{glossary} translates no pair of {file}. Add the missing terms.")
    _write_one(entries, out)


@contextmanager
def _building_in(out: Path) -> Iterator[Callable[[str], None]]:
    """Show a build's notices with a few examples each. If it succeeds, a file has the rest."""
    from coablate_flows.outputs.built_datasets import write_full_notices
    from coablate_flows.outputs.guard import locked_folder

    notices: list[str] = []
    where_all = ""
    try:
        with locked_folder(out):
            yield notices.append
            lists = [n for n in notices if isinstance(n, Listing) and len(n.items) > _EXAMPLES]
            if path := write_full_notices(out, lists):
                where_all = f"{path} lists them all"
    finally:
        for notice in notices:
            _notify(notice.brief(_EXAMPLES, where_all) if isinstance(notice, Listing) else notice)


def _nothing_left(file: Path, min_concepts: int) -> InputError:
    return InputError(
        f"{file}: no trait is left with {min_concepts} concepts. Lower --min-concepts."
    )


def _write_one(entries: list[PairEntry], out: Path | None) -> None:
    from coablate_flows.inputs.datasets.building.subsets import dataset_text, describe
    from coablate_flows.outputs.built_datasets import write_datasets
    from coablate_flows.outputs.guard import locked_file

    if out:
        with locked_file(out):
            write_datasets({out: dataset_text(entries)})
    else:
        print(dataset_text(entries), end="")
    stderr.print(f"{out or 'Built'}: {describe(entries)}.")


def _write_types(
    file: Path, by_type: dict[str, list[PairEntry]], out: Path, multi_label: bool, min_concepts: int
) -> None:
    from coablate_flows.inputs.datasets.building import subsets as building
    from coablate_flows.outputs.built_datasets import write_datasets

    built = {}
    for kind, entries in by_type.items():
        # First, so that a trait that few concepts have does not cost a concept its place.
        entries = building.without_small_classes(entries, min_concepts)
        if not multi_label:
            entries = building.single_label(entries, min_concepts)
        if entries:
            built[out / f"{kind}.csv"] = entries
        else:
            _notify(f"{kind} gets no file: no trait is left with {min_concepts} concepts")
    if not built:
        raise _nothing_left(file, min_concepts)
    write_datasets({path: building.dataset_text(entries) for path, entries in built.items()})
    for path, entries in built.items():
        print(f"{path}: {building.describe(entries)}.")
