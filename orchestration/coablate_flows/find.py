"""Lists the sentences of a corpus that a rule matches."""

from functools import partial

import pyarrow as pa

from coablate import tables
from coablate.datasets import read_synonyms
from coablate.embedded import embedded_services
from coablate.settings import Settings
from coablate.v1.filter_pb2 import MatchRequest
from coablate_flows import pairs, text_stages
from coablate_flows.corpora.files import refuse_inside
from coablate_flows.corpora.shards import Source
from coablate_flows.runner import Runner, on_threads
from coablate_flows.study import Study


def find_matches(settings: Settings, study: Study) -> pa.Table:
    """The study has one corpus, one dataset and one rule."""
    [(name, corpus)], [(dataset_name, dataset)] = study.corpora.items(), study.datasets.items()
    [rule], parser, language = study.rules, study.parser_in_use, corpus.language
    refuse_inside(corpus.path, [dataset.path])
    source = Source.find(corpus.path, corpus.format)
    wanted = pairs.read_searchable(dataset.path)
    synonyms = read_synonyms(dataset.path) if study.synonyms else []
    text_stages.check_installed(language, parser)
    with embedded_services(settings) as client:
        runner = Runner(settings, client, partial(on_threads, settings.workers))
        read = text_stages.read_corpus(runner, name, source)
        text_stages.check_parser_loads(runner, language, parser)
        pairs.announce(runner, dataset_name, wanted, synonyms)
        analyzed = pairs.analyze(runner, wanted + synonyms, language)
        split = text_stages.split_corpus(runner, name, language, read, study.tagging == "all")
        target = text_stages.Target(dataset_name, analyzed, parser)
        scanned = text_stages.scan_corpus(runner, split, [target], study.view)
        request = MatchRequest(
            shards=scanned.shards(0, rule), rule=text_stages.rule_message(rule, study)
        )
        [matched] = runner.run_stage("match", {(name,): request}).values()
    return runner.artifacts.read_table(matched.files["matches"], tables.MATCHES)
