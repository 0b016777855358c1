"""Lists the sentences of a corpus that a rule matches."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from coablate import tables
from coablate.settings import Settings
from coablate.v1.filter_pb2 import MatchRequest
from coablate_flows import pairs, text_stages
from coablate_flows.corpora.files import refuse_inside
from coablate_flows.corpora.shards import Source
from coablate_flows.embedded import embedded_services
from coablate_flows.runner import Runner, on_threads


def find_matches(
    settings: Settings,
    corpus: Sequence[Path],
    format: str,
    dataset: Path,
    language: str,
    rule: str,
    window: int,
    parser: str | None,
) -> pa.Table:
    refuse_inside(corpus, [dataset])
    source = Source.find(corpus, format)
    wanted = pairs.read_searchable(dataset)
    text_stages.check_installed(language, parser)
    name = corpus[0].name or "corpus"
    with embedded_services(settings) as client:
        runner = Runner(settings, client, partial(on_threads, settings.workers))
        read = text_stages.read_corpus(runner, name, source)
        text_stages.check_parser_loads(runner, language, parser)
        datasets = {dataset.name: pairs.analyze(runner, dataset.name, wanted, language)}
        search = text_stages.Search(language, read, datasets)
        scanned = text_stages.scan_corpora(runner, {name: search}, parser)[name]
        request = MatchRequest(
            shards=scanned.shards(dataset.name, rule), rule=text_stages.rule_message(rule, window)
        )
        [matched] = runner.run_stage("match", {(name,): request}).values()
    return runner.artifacts.read_table(matched.files["matches"], tables.MATCHES)
