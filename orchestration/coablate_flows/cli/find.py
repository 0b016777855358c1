"""The command `find`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coablate.errors import InputError, require
from coablate.nlp.languages import get_language
from coablate.requests import ProtocolName
from coablate.settings import load_settings
from coablate_flows.cli.corpus import (
    CorpusArgument,
    Duplicates,
    DuplicatesOption,
    EncodingOption,
    FormatOption,
    MetadataOption,
    MinViewsOption,
    PageviewsOption,
    SpeakersOption,
    TextFieldOption,
    WhereOption,
    corpus_from_flags,
)
from coablate_flows.cli.options import (
    JsonFlag,
    LanguageOption,
    ProtocolOption,
)
from coablate_flows.study.protocols import RULES
from coablate_flows.terminal import stderr

if TYPE_CHECKING:
    import pyarrow as pa

    from coablate_flows.inputs.corpora.section import Corpus

app = typer.Typer()


class ParserName(StrEnum):
    STANZA = "stanza"
    SPACY = "spacy"


@app.command()
def find(
    corpus: CorpusArgument,
    language: LanguageOption,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A concept-trait file.")
    ] = None,
    rule: Annotated[
        str, typer.Option(help=f"How the two must meet: {', '.join(RULES)}, or a plug-in.")
    ] = "",
    pattern: Annotated[
        str, typer.Option(metavar="FILE", help="Or a pattern's file, or a built-in one's name.")
    ] = "",
    rewrite: Annotated[
        str, typer.Option(metavar="TEXT", help="Show the pattern's matches rewritten as this.")
    ] = "",
    swap: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD=WORD", help="Or show these words swapped. May be repeated."),
    ] = None,
    window: Annotated[
        int, typer.Option(min=1, max=2**31 - 1, help="For a rule that has a window.")
    ] = 10,
    parser: Annotated[
        ParserName | None,
        typer.Option(case_sensitive=False, help="Default: stanza for a rule, spacy for a pattern."),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="An option of the rule. May be repeated."),
    ] = None,
    format: FormatOption = "auto",
    encoding: EncodingOption = "utf-8",
    text_field: TextFieldOption = "text",
    pageviews: PageviewsOption = None,
    min_views: MinViewsOption = None,
    duplicates: DuplicatesOption = Duplicates.KEEP,
    speakers: SpeakersOption = "all",
    where: WhereOption = "",
    metadata: MetadataOption = None,
    pairs_encoding: Annotated[str, typer.Option(help="Of the pairs or pattern.")] = "utf-8",
    protocol: ProtocolOption = ProtocolName.CONTROLLED,
    near_misses: Annotated[
        bool, typer.Option("--near-misses", help="List what the pattern may have missed instead.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the sentences in which a concept meets its trait, or that match a pattern.

    With --swap or --rewrite, it shows each sentence before and after that edit.
    """
    from coablate_flows.inputs.corpora.files.finding import refuse_inside
    from coablate_flows.inputs.corpora.source import Source
    from coablate_flows.inputs.datasets.pairs import PairDataset
    from coablate_flows.inputs.textfiles import stated_with
    from coablate_flows.pipeline.find import find_matches
    from coablate_flows.study.method import Method

    code, rule = get_language(language.lower()).code, rule.strip().lower()
    described = corpus_from_flags(
        corpus,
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
    require(
        sum(map(bool, [pairs, pattern, swap])) == 1,
        "Give either --pairs with --rule, or --pattern, or --swap.",
    )
    require(pattern or not rewrite, "--rewrite needs --pattern.")
    require(not near_misses or (pattern and not rewrite), "--near-misses is for --pattern alone.")
    if not pairs:
        require(not (rule or option), "--rule and --option are for --pairs. Delete them.")
        parser = parser or ParserName.SPACY
        if swap:
            _find_new_texts(described, "swap", {"swap": _word_pairs(swap)}, parser, as_json)
        elif rewrite:
            edit = {"pattern": pattern, "rewrite": rewrite, "encoding": pairs_encoding}
            _find_new_texts(described, "rewrite", edit, parser, as_json)
        else:
            _find_pattern(described, pattern, pairs_encoding, parser, near_misses, as_json)
        return
    require(rule, f"--pairs needs --rule: {', '.join(RULES)}, or a plug-in.")
    options = {rule: dict(setting.partition("=")[::2] for setting in option or ())}
    keys = {
        "protocol": protocol.value,
        "window": window,
        "parser": (parser or ParserName.STANZA).value,
    }
    method = Method.model_validate(keys | {"rules": rule, "options": options})
    refuse_inside(described.path, [pairs])
    source = Source.find(described)
    with stated_with("--pairs-encoding"):
        dataset = PairDataset.read(pairs, pairs_encoding, for_probes=False)
    matches = find_matches(load_settings(), source, pairs.name, dataset, method)
    for match in matches.select(["text", "pairs"]).to_pylist():
        if as_json:
            print(json.dumps(match, ensure_ascii=False))
        else:
            print(", ".join(map("/".join, match["pairs"])), match["text"], sep="\t")
    stderr.print(f"Matching sentences: {len(matches):,}")


def _find_pattern(
    corpus: "Corpus", given: str, encoding: str, parser: str, near_misses: bool, as_json: bool
) -> None:
    from coablate.data.tables import NEAR_MISSES
    from coablate.store.artifacts import Artifacts
    from coablate_flows.inputs.corpora.files.finding import refuse_inside
    from coablate_flows.inputs.corpora.source import Source
    from coablate_flows.inputs.edits.patterns import BUILT_IN, read_audit, read_pattern
    from coablate_flows.inputs.textfiles import stated_with
    from coablate_flows.pipeline.find import find_pattern

    settings, named = load_settings(), given.lower() in BUILT_IN
    refuse_inside(corpus.path, [] if named else [Path(given)])
    name_or_file = given.lower() if named else Path(given)
    with stated_with("--pairs-encoding"):
        pattern = read_pattern(name_or_file, corpus.language, encoding)
        audit = read_audit(name_or_file, corpus.language, encoding)
    found, audited = find_pattern(settings, Source.find(corpus), given, pattern, audit, parser)
    artifacts, columns = Artifacts.from_settings(settings), ["text", "spans", "id", "document"]
    if not near_misses:
        for table in found.tables(artifacts):
            _print_marked(table.select(columns), as_json)
    elif audited:
        table = artifacts.read_table(audited.files["near_misses"], NEAR_MISSES)
        _print_marked(table.select([*columns, "reason"]), as_json)
    matches, sentences = found.counts["matches"], found.counts["sentences"]
    stderr.print(f"Matching sentences: {matches:,} of {sentences:,} ({matches / sentences:.1%})")
    if audited:
        stderr.print(f"Near misses: {audited.counts['near_misses']:,}")
    if not matches and found.hint:
        stderr.print(found.hint)


def _print_marked(sentences: "pa.Table", as_json: bool) -> None:
    from coablate.data.text import marked_pieces

    for sentence in (row for batch in sentences.to_batches(10_000) for row in batch.to_pylist()):
        pieces = list(marked_pieces(sentence["text"], sentence["spans"]))
        if as_json:
            words = [text for text, is_marked in pieces if is_marked]
            print(json.dumps(sentence | {"words": words}, ensure_ascii=False))
        else:
            print("".join(f"[{text}]" if is_marked else text for text, is_marked in pieces))


def _word_pairs(flags: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word, _, partner in (flag.partition("=") for flag in flags):
        require(partner, f"--swap {word[:60]} should be two words, as in --swap he=she.")
        require(pairs.setdefault(word, partner) == partner, f"--swap gives {word!r} two partners.")
    return pairs


def _find_new_texts(
    corpus: "Corpus", kind: str, keys: dict[str, Any], parser: str, as_json: bool
) -> None:
    from pydantic import ValidationError

    from coablate_flows.inputs.corpora.files.finding import refuse_inside
    from coablate_flows.inputs.corpora.source import Source
    from coablate_flows.inputs.textfiles import stated_with
    from coablate_flows.interventions.rewriting import RewritingEdit, about_unfinished
    from coablate_flows.interventions.section import edit_kinds
    from coablate_flows.pipeline.find import find_new_texts

    try:
        edit = edit_kinds()[kind].model_validate(keys)
    except ValidationError as error:
        problem = error.errors()[0]
        said = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"--{problem['loc'][0]}: {said}.") from None
    assert isinstance(edit, RewritingEdit)
    refuse_inside(corpus.path, edit.files)
    source = Source.find(corpus)
    with stated_with("--pairs-encoding"):
        edit.check(source)
    found = find_new_texts(load_settings(), source, f"--{kind}", edit, parser)
    for new in found:
        if as_json:
            print(json.dumps(new._asdict(), ensure_ascii=False))
            continue
        print(f"- {new.before}")
        if new.after != new.before:
            print(f"+ {new.after}")
        if new.obstacle:
            print(f"! A match stays as it was, because {new.obstacle}.")
        print()
    stderr.print(f"Rewritten sentences: {sum(new.after != new.before for new in found):,}")
    if unfinished := [new for new in found if new.obstacle]:
        stderr.print(about_unfinished(unfinished))
