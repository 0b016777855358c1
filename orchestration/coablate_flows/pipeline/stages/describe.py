"""Describe: the fields of a corpus's documents, which the report shows beside their sentences."""

import pyarrow as pa

from coablate.errors import CoablateError
from coablate_flows.inputs.corpora.metadata import stored_fields
from coablate_flows.inputs.corpora.metadata.records import may_have_fields
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.read import read_corpora


@stage(read_corpora)
def describe_documents(walk: Walk) -> dict[str, pa.Table]:
    """By corpus, if it has any. No result rests on them, so a fault in them stops no study."""
    described = {}
    for name, corpus in walk.plan.corpora.items():
        try:
            if may_have_fields(corpus.source):
                described[name] = stored_fields(walk.runner, name, corpus.source).table
        except CoablateError as error:
            if not error.is_bad_input:
                raise
            cause = str(error).removeprefix(f"{name}: ").rstrip(".")
            walk.runner.notify(name, f"the report shows no fields of its documents. {cause}")
    return described
