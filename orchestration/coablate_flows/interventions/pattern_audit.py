"""Has the filter search a corpus for what a pattern may have missed."""

from collections.abc import Sequence

from coablate.v1.filter_pb2 import FindNearMissesRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.parser_pb2 import Pattern
from coablate_flows.inputs.edits.patterns.loosening import search_by_words
from coablate_flows.interventions.edit import EditedCorpus

_MEND = "Give its file the key `audit`, with a loose regular expression for the construction"


def audit_pattern(
    corpus: EditedCorpus, pattern: Pattern, audit: Sequence[str], selection: str
) -> Artifact | None:
    """Search by the pattern's own `audit`, or else by its words. With neither, it gives None.

    `selection` is the digest of the matches' ids.
    """
    request = FindNearMissesRequest(shards=corpus.shards, selection=selection, regex=audit)
    if not audit:
        words, wordless = search_by_words(pattern)
        if not words:
            problem = "the pattern names no word to search by, so nothing checks what it misses"
            corpus.notify(f"{problem}. {_MEND}", may_bias=True)
            return None
        if wordless:
            problem = f"the looser search skips {wordless:,} of the pattern's entries"
            corpus.notify(f"{problem}, for want of a word to search by. {_MEND}", may_bias=True)
        request.words.extend(words)
        request.is_english = corpus.source.corpus.language == "en"
    [found] = corpus.runner.run_stage("near_misses", {(corpus.subject,): request}).values()
    for notice in found.notices:
        corpus.notify(notice, may_bias=True)
    return found
