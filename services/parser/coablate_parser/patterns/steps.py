"""The calls that check a pattern, analyse a shard's candidates, and match them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.analyses import AnalyzedWord, analyses_of, analyses_table
from coablate.errors import require
from coablate.nlp.models import spacy_versions
from coablate.rpc.request_checks import (
    check_count,
    check_optional_digest,
    numbered,
    requested_language,
)
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1 import parser_pb2 as messages
from coablate_parser.backends import backend_versions, load_backend
from coablate_parser.patterns.candidates import passing
from coablate_parser.patterns.matching import Matchers, regex_spans
from coablate_parser.patterns.parts import NamedMatch, Span, group_names, regex_matches
from coablate_parser.patterns.reading import PatternEntry, read_entries
from coablate_parser.patterns.vocabulary import refuse_dead_values

_MAX_TESTS = 2000
_MAX_PARTS = 1000
_ASCII_ONLY = (
    r"in a regex, \w and \b know only the letters a to z, so an accented letter ends a word for "
    r"them. Write \pL for any letter, or use `tokens`"
)
_HOW_TO_NAME = (
    "Name it with NAME in `tokens`, RIGHT_ID in `dependencies`, or (?P<name>…) in `regex`."
)


def check_pattern(request: messages.CheckPatternRequest) -> messages.CheckPatternResponse:
    require(
        request.backend in messages.ParserBackend.values(),
        "backend must be PARSER_BACKEND_STANZA or PARSER_BACKEND_SPACY, or be left out.",
    )
    entries, language = read_entries(request.pattern), requested_language(request.language)
    parts = _part_names(request, entries)
    if entries:
        Matchers(entries, language)
    for entry in entries:
        is_stanzas = request.backend == messages.PARSER_BACKEND_STANZA and bool(entry.reads)
        refuse_dead_values(entry, language, request.is_annotated or is_stanzas)
    tests = {e.test.SerializeToString(): e.test for e in entries if e.reads}
    is_ascii = any(re.search(r"\\[wWbB]", expression) for expression in request.pattern.regex)
    return messages.CheckPatternResponse(
        reads=sorted({name for entry in entries for name in entry.reads}),
        # The same request for the same words, so that an altered pattern needs no new parse.
        candidates=[tests[b""]] if b"" in tests else [tests[key] for key in sorted(tests)],
        notices=[_ASCII_ONLY] if is_ascii and language.code != "en" else [],
        parts=parts,
    )


def _part_names(
    request: messages.CheckPatternRequest | messages.MatchPatternRequest,
    entries: Sequence[PatternEntry],
) -> list[str]:
    """All that the pattern names. Each of its entries must have those that the request wants."""
    named = {entry.field: entry.names for entry in entries}
    for field, expression in numbered(request.pattern.regex, "pattern.regex"):
        named[field] = group_names(expression)
    check_count(request.parts.names, "parts.names", _MAX_PARTS)
    for field, names in named.items():
        listed = ", ".join(dict.fromkeys(filter(None, names)))
        mend = f"Its parts are {listed[:200]}." if listed else _HOW_TO_NAME
        for name in request.parts.names:
            require(name and name in names, f"{field} has no part {name[:40]!r}. {mend}")
    for entry in entries:
        if request.HasField("parts") and entry.links is not None:
            require(any(entry.names), f"{entry.field} has only conditions, and no part to rewrite.")
    return list(dict.fromkeys(name for names in named.values() for name in names if name))


def _check_analyze(request: messages.AnalyzeShardRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    for name, test in numbered(request.candidates, "candidates", _MAX_TESTS, least=1):
        for inner, choice in numbered(test.needs, f"{name}.needs", _MAX_TESTS):
            check_count(choice.words, f"{inner}.words")
    return backend_versions(request.backend, request.language)


def _analyze(request: messages.AnalyzeShardRequest, work: Work) -> None:
    backend = load_backend(request.backend, request.language)
    sentences = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    work.counts["sentences"] = len(sentences)
    if backend.keeps_letters:
        sentences = sentences.filter(passing(sentences, request.candidates, backend.keeps_tokens))
    analyzed = []
    for id_, _, *sentence in tables.to_rows(sentences):
        analyzed.append((id_, backend.analyze(*sentence)))
        work.report_progress(len(analyzed) / len(sentences))
    work.counts["candidates"] = len(analyzed)
    work.save("analyses", analyses_table(analyzed))


def _check_match(request: messages.MatchPatternRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_optional_digest(request.analyses, "analyses")
    entries, language = read_entries(request.pattern), requested_language(request.language)
    _part_names(request, entries)
    require(
        request.analyses or not any(entry.reads for entry in entries),
        "analyses is empty, but the pattern reads tags or trees.",
    )
    return spacy_versions(language) if entries else {}


def _as_written(
    sentences: pa.Table, entries: Sequence[PatternEntry]
) -> Iterator[tuple[int, list[AnalyzedWord]]]:
    """The candidates of entries that read only the words' forms."""
    chosen = sentences.filter(passing(sentences, [entry.test for entry in entries], True))
    for id_, _, text, tokens, starts in tables.to_rows(chosen):
        spans = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=True)]
        yield id_, [AnalyzedWord(a, b, 0, text[a:b], "", "", "", "", "") for a, b in spans]


def _match(request: messages.MatchPatternRequest, work: Work) -> None:
    sentences = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    analyses = work.artifacts.read_optional(request.analyses, tables.ANALYSES)
    rows = {row[0]: row for row in tables.to_rows(sentences.select(["id", "document", "text"]))}
    foreign = f"Blob {request.analyses} holds another shard's analyses."
    require(rows.keys() >= set(analyses["id"].to_pylist()), foreign, request.analyses)
    entries, found = read_entries(request.pattern), defaultdict[int, set[Span]](set)
    named, wanted = defaultdict[int, set[NamedMatch]](set), list(request.parts.names)
    plain, deep = ([e for e in entries if bool(e.reads) == reads] for reads in (False, True))
    for group, candidates in [
        (plain, _as_written(sentences, plain)),
        (deep, analyses_of(analyses)),
    ]:
        if group:
            matchers = Matchers(group, requested_language(request.language))
            for id_, words in candidates:
                spans_here = set(matchers.spans(rows[id_][-1], words))
                found[id_].update(spans_here)
                if spans_here and request.HasField("parts"):
                    named[id_].update(matchers.named_matches(rows[id_][-1], words, wanted))
    for expression in request.pattern.regex:
        for id_, spans in regex_spans(sentences, expression):
            found[id_].update(spans)
        if request.HasField("parts"):
            for id_, match in regex_matches(sentences, expression, wanted):
                named[id_].add(match)
    if request.HasField("parts"):
        listed = [(id_, *match) for id_ in sorted(named) for match in sorted(named[id_])]
        work.save("parts", tables.from_rows(tables.NAMED_PARTS, listed))
    matches = [(*rows[id_], [], sorted(spans)) for id_, spans in sorted(found.items()) if spans]
    work.save("matches", tables.from_rows(tables.MATCHES, matches))
    work.counts.update(sentences=len(sentences), matches=len(matches))
    # A label that no word has is a likely cause of an empty result.
    columns = {"POS": "parts", "TAG": "tags", "DEP": "labels"}
    seen = {
        name: set(map(str.lower, pc.list_flatten(analyses[column]).unique().to_pylist()))
        for name, column in columns.items()
    }
    for name, value in (label for entry in deep for label in entry.labels()):
        work.counts[f"seen/{name} {value}"] = int(value.lower() in seen[name])


ANALYZE = Step("analyze", 2, messages.AnalyzeShardRequest, _check_analyze, _analyze)
MATCH_PATTERN = Step("match_pattern", 3, messages.MatchPatternRequest, _check_match, _match)
