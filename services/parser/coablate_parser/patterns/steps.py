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
from coablate_parser.patterns.matching import Matchers, Span, regex_spans
from coablate_parser.patterns.reading import PatternEntry, read_entries
from coablate_parser.patterns.vocabulary import refuse_dead_values

_MAX_TESTS = 2000
_ASCII_ONLY = (
    r"in a regex, \w and \b know only the letters a to z, so an accented letter ends a word for "
    r"them. Write \pL for any letter, or use `tokens`"
)


def check_pattern(request: messages.CheckPatternRequest) -> messages.CheckPatternResponse:
    require(
        request.backend in messages.ParserBackend.values(),
        "backend must be PARSER_BACKEND_STANZA or PARSER_BACKEND_SPACY, or be left out.",
    )
    entries, language = read_entries(request.pattern), requested_language(request.language)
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
    )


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
    plain, deep = ([e for e in entries if bool(e.reads) == reads] for reads in (False, True))
    for group, candidates in [
        (plain, _as_written(sentences, plain)),
        (deep, analyses_of(analyses)),
    ]:
        if group:
            matchers = Matchers(group, requested_language(request.language))
            for id_, words in candidates:
                found[id_].update(matchers.spans(rows[id_][-1], words))
    for expression in request.pattern.regex:
        for id_, spans in regex_spans(sentences, expression):
            found[id_].update(spans)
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
