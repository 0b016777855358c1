"""Readiness: what only a service can tell, which must not wait until a corpus has been split."""

from coablate.errors import CoablateError
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.parse import check_parser_loads
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.spelling import warn_of_spellings
from coablate_flows.pipeline.stages.terms import analyze_datasets


@stage(read_corpora, analyze_datasets)
def check_readiness(walk: Walk) -> None:
    runner = walk.runner
    for corpus in walk.plan.corpora.values():
        language, source, read = corpus.language, corpus.source, walk[read_corpora][corpus.name]
        check_parser_loads(runner, language, corpus.parser_to_load)
        for name, edit in corpus.edits.items():
            try:
                if edit.needs_parser(runner, source, corpus.parser):
                    check_parser_loads(runner, language, source.parser(corpus.parser))
            except CoablateError as error:
                raise error.about(f"{corpus.name}/{name}") from None
        for dataset in corpus.datasets:
            subject = f"{corpus.name}/{dataset.name}"
            warn_of_spellings(runner, subject, read, language, dataset.loaded)
