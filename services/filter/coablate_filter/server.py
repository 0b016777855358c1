"""The filter's short calls, and the steps behind its long ones."""

from collections.abc import Callable, Sequence

import grpc
import pyarrow as pa

from coablate.data import tables
from coablate.data.pair_index import PairIndex
from coablate.data.views import check_view, group_joins
from coablate.errors import require
from coablate.plugins.rules import RULES
from coablate.rpc.pair_sets import read_pairs
from coablate.rpc.request_checks import (
    check_pairs,
    check_response_size,
    check_sentences,
    naming_fields,
)
from coablate.rpc.service import Service
from coablate.v1 import filter_pb2 as messages
from coablate.v1.text_pb2 import VIEW_RAW, Pair, Sentence
from coablate_filter.ablation_steps import ABLATE, SURVEY
from coablate_filter.audit_steps import FIND_NEAR_MISSES
from coablate_filter.edit_steps import ABLATE_SELECTION, INSERT, REWRITE
from coablate_filter.matching import choose_rule, matches
from coablate_filter.steps import ASSOCIATE, MATCH, SCAN
from coablate_filter.targets.scan import Scan

_MAX_COMPARISONS = 1_000_000


class Filter(Service):
    steps = (
        *(ASSOCIATE, SCAN, MATCH, SURVEY, ABLATE),
        *(ABLATE_SELECTION, FIND_NEAR_MISSES, INSERT, REWRITE),
    )
    plugins = RULES

    def FindPairs(
        self, request: messages.FindPairsRequest, context: grpc.ServicerContext
    ) -> messages.FindPairsResponse:
        check_sentences(request.sentences)
        check_pairs(request.dataset, "dataset")
        choose_rule(request.rule)
        # Any plug-in may measure a distance in the words of the view.
        if request.rule.count_words or request.rule.HasField("plugin") or request.view:
            check_view(request.view)
        with naming_fields(request):
            pairs = PairIndex(read_pairs(self.artifacts, request.dataset))
        table = _table(request.sentences)
        spend = _allowance()
        parts = {n: [t.part_of_speech for t in s.tokens] for n, s in enumerate(request.sentences)}
        tagged = parts if all(map(any, parts.values())) else None
        joins = group_joins(Scan(table.drop("lemmas"), pairs, spend, tagged).joins())
        hits = Scan(table, pairs, spend, tagged).hits(joins, request.view or VIEW_RAW)
        trees = {
            index: {(edge.head, edge.dependent) for edge in sentence.edges}
            for index, sentence in enumerate(request.sentences)
            if sentence.edges
        }
        response, size = messages.FindPairsResponse(), 0
        for index, found in matches(hits, request.rule, trees, table).items():
            size += sum(len(concept) + len(trait) for concept, trait in found)
            check_response_size(size, "sentences")
            response.matches.add(sentence=index, pairs=[Pair(concept=c, trait=t) for c, t in found])
        check_response_size(response.ByteSize(), "sentences")
        return response


def _allowance() -> Callable[[int], None]:
    """Limits a call's comparisons: one sentence that alternates two words can have 16,384 hits."""
    spent = 0

    def spend(comparisons: int) -> None:
        nonlocal spent
        spent += comparisons
        require(
            spent <= _MAX_COMPARISONS,
            "sentences holds the dataset's terms too often for one call. Send it in several.",
        )

    return spend


def _table(sentences: Sequence[Sentence]) -> pa.Table:
    rows = []
    for index, sentence in enumerate(sentences):
        columns = zip(*((t.form, t.start, t.lemma) for t in sentence.tokens), strict=True)
        rows.append((index, "", sentence.text, *columns))
    return tables.from_rows(tables.SENTENCES.append(tables.LEMMAS.field("lemmas")), rows)
