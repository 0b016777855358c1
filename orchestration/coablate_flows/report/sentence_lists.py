"""A study's lists of sentences, for the concordance."""

import pyarrow as pa

from coablate_flows.report.browsing.lists import Facet, ListedDocument, SentenceList
from coablate_flows.report.lookup import Lookup


def study_lists(lookup: Lookup) -> list[SentenceList]:
    lists = []
    for (corpus, dataset), removed in lookup.results.blind_removed.items():
        titles = lookup.results.titles.get(corpus, {})
        for at, column in enumerate(("concept", "trait")):
            terms = [sorted({pair[at] for pair in pairs}) for pairs in removed["pairs"].to_pylist()]
            removed = removed.append_column(column, pa.array(terms, pa.list_(pa.string())))
        lists.append(
            SentenceList(
                "lost",
                "Lost",
                removed,
                lookup.design.corpora[corpus].language,
                group=f"{lookup.relation_label((corpus, dataset))}, any trait",
                scope={"corpus": [corpus], "dataset": [dataset]},
                facets=[Facet("concept", "concept"), Facet("trait", "trait")],
                documents={name: ListedDocument(title) for name, title in titles.items()},
                file="knowledge_removed.jsonl",
                spread_over="concept",
            )
        )
    return lists
