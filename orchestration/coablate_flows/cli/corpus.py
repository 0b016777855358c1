"""The commands `corpus cat` and `corpus fields`, and the flags that describe a corpus."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coablate.errors import InputError
from coablate.nlp.languages import get_language
from coablate_flows.cli.options import (
    JsonFlag,
    LanguageOption,
)
from coablate_flows.terminal import stderr

if TYPE_CHECKING:
    import pyarrow as pa

    from coablate.plugins import Document, Paragraph
    from coablate_flows.inputs.corpora.section import Corpus

_VALUES_SHOWN, _CHARACTERS_SHOWN = 5, 40

app = typer.Typer()
corpus_app = typer.Typer(no_args_is_help=True, help="Work with corpora.")
app.add_typer(corpus_app, name="corpus")


class Duplicates(StrEnum):
    KEEP = "keep"
    DROP = "drop"


CorpusArgument = Annotated[
    list[str], typer.Argument(help="Files, folders, globs or s3:// prefixes.")
]
FormatOption = Annotated[
    str,
    typer.Option(help="A format's name, or auto to recognise each file's. A wrong one lists all."),
]
EncodingOption = Annotated[str, typer.Option(help="The corpus's encoding.")]
TextFieldOption = Annotated[str, typer.Option(help="The text's field in JSON lines and Parquet.")]
PageviewsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Wikimedia's hourly pageviews: a file, folder or glob."),
]
MinViewsOption = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="With --pageviews, keep articles with N views (10)."),
]
DuplicatesOption = Annotated[
    Duplicates,
    typer.Option(case_sensitive=False, help="For a sentence that repeats an earlier one."),
]
SpeakersOption = Annotated[
    str, typer.Option(metavar="A,B", help="In transcripts: all, adults, or roles such as mother.")
]
WhereOption = Annotated[
    str,
    typer.Option(metavar="CONDITION", help="Only these documents: '{age_months: {below: 30}}'."),
]
MetadataOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table with a row for each document.")
]


@corpus_app.command()
def cat(
    path: CorpusArgument,
    language: LanguageOption,
    format: FormatOption = "auto",
    encoding: EncodingOption = "utf-8",
    text_field: TextFieldOption = "text",
    pageviews: PageviewsOption = None,
    min_views: MinViewsOption = None,
    duplicates: DuplicatesOption = Duplicates.KEEP,
    speakers: SpeakersOption = "all",
    where: WhereOption = "",
    metadata: MetadataOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a corpus's documents as the pipeline reads them, and count what is dropped."""
    from coablate_flows.inputs.corpora.reading import CorpusReader
    from coablate_flows.inputs.corpora.source import Source

    # No model is needed here, so any Wikipedia that the pageviews know will do.
    code = language.lower() if pageviews else get_language(language.lower()).code
    corpus = corpus_from_flags(
        path,
        code,
        format,
        encoding,
        text_field,
        pageviews,
        min_views,
        duplicates,
        speakers,
        where,
        metadata,
    )
    counts: Counter[str] = Counter()
    reader = CorpusReader(Source.find(corpus), counts)
    for document in reader.documents():
        counted = document._replace(paragraphs=_counted(document.paragraphs, counts))
        if as_json:
            _print_json(counted)
        else:
            _print_text(counted)
    for notice in reader.notices():
        stderr.print(f"Notice: {notice}.")
    for name, count in sorted((+counts).items()):
        stderr.print(f"{name}: {count:,}")


@corpus_app.command()
def fields(
    path: CorpusArgument,
    metadata: MetadataOption = None,
    format: FormatOption = "auto",
    encoding: EncodingOption = "utf-8",
    text_field: TextFieldOption = "text",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each document.")
    ] = False,
) -> None:
    """List the fields of a corpus's documents, such as a year, with their kinds and values."""
    from coablate_flows.inputs.corpora.metadata import read_fields
    from coablate_flows.inputs.corpora.source import Source

    # Only the pageviews depend on the language.
    corpus = corpus_from_flags(path, "en", format, encoding, text_field, metadata=metadata)
    found = read_fields(Source.find(corpus))
    if as_json:
        for batch in found.table.to_batches(1000):
            for row in batch.to_pylist():
                print(json.dumps(row, ensure_ascii=False))
    else:
        for name, column in zip(found.table.column_names, found.table.columns, strict=True):
            filled = f"{len(column) - column.null_count:,} of {len(column):,} documents"
            print(f"{name}: {filled}, {_describe_values(column.drop_null())}")
    for notice in found.notices + found.cautions:
        stderr.print(f"Notice: {notice}.")


def _describe_values(values: "pa.ChunkedArray") -> str:
    counts = Counter(values.to_pylist())
    if not counts:
        return "no values"
    if type(next(iter(counts))) in (int, float):
        return f"numbers from {min(counts)} to {max(counts)}"
    commonest = ", ".join(
        _describe_value(value, count) for value, count in counts.most_common(_VALUES_SHOWN)
    )
    if len(counts) > _VALUES_SHOWN:
        return f"{len(counts):,} different values, such as {commonest}"
    return f"the values {commonest}"


def _describe_value(value: object, count: int) -> str:
    if isinstance(value, str):
        value = value[:_CHARACTERS_SHOWN]
    shown = json.dumps(value, ensure_ascii=False)
    return f"{shown} ({count:,})" if count > 1 else shown


def corpus_from_flags(
    paths: list[str],
    language: str,
    format: str = "auto",
    encoding: str = "utf-8",
    text_field: str = "text",
    pageviews: list[str] | None = None,
    min_views: int | None = None,
    duplicates: Duplicates = Duplicates.KEEP,
    speakers: str = "all",
    where: str = "",
    metadata: Path | None = None,
) -> "Corpus":
    from coablate_flows.inputs.corpora.files.locations import parse_location
    from coablate_flows.inputs.corpora.recognition import format_name
    from coablate_flows.inputs.corpora.section import Corpus
    from coablate_flows.inputs.corpora.speakers import speaker_name
    from coablate_flows.inputs.textfiles import codec_name

    if min_views is not None and not pageviews:
        raise InputError("--min-views needs --pageviews. Add the files, or leave it out.")
    return Corpus.model_construct(
        path=[_converted(parse_location, path, "The corpus") for path in paths],
        language=language,
        format=_converted(format_name, format.lower(), "--format"),
        encoding=_converted(codec_name, encoding, "--encoding"),
        text_field=text_field,
        pageviews=[_converted(parse_location, path, "--pageviews") for path in pageviews or ()],
        min_views=min_views,
        duplicates=duplicates.value,
        speakers=[speaker_name(name) for name in speakers.split(",")],
        where=_converted(_conditions_in, where, "--where") if where else {},
        metadata=metadata,
    )


def _conditions_in(text: str) -> dict[str, Any]:
    """As a study file has them. Every value is text there too."""
    import yaml

    from coablate_flows.inputs.corpora.conditions import conditions

    try:
        return conditions(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        raise ValueError("should be as in a study file, such as {year: {below: 1950}}") from None


def _converted(convert: Callable[[str], Any], value: str, flag: str) -> Any:
    try:
        return convert(value)
    except ValueError as error:
        raise InputError(f"{flag} is {value!r}, but {error}.") from None


def _counted(paragraphs: Iterable["Paragraph"], counts: Counter[str]) -> Iterator["Paragraph"]:
    for paragraph in paragraphs:
        counts["words"] += paragraph.text.count(" ") + 1
        yield paragraph


def _print_text(document: "Document") -> None:
    sys.stdout.writelines(f"{paragraph.text}\n" for paragraph in document.paragraphs)
    print()


def _print_json(document: "Document") -> None:
    """Piece by piece, because a document can be a file of any size."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    print(f'{{"id": {encode(document.id)}, "title": {encode(document.title)}, "text": "', end="")
    for number, paragraph in enumerate(document.paragraphs):
        text = f"\n{paragraph.text}" if number else paragraph.text
        sys.stdout.write(encode(text)[1:-1])
    print('"}')
