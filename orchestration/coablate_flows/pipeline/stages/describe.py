"""Describe: the fields of a corpus's documents, which the report shows beside their sentences."""

from contextlib import suppress

import pyarrow as pa

from coablate.errors import InputError
from coablate_flows.inputs.corpora.metadata import stored_fields
from coablate_flows.inputs.corpora.metadata.records import may_have_fields
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.read import read_corpora


@stage(read_corpora)
def describe_documents(walk: Walk) -> dict[str, pa.Table]:
    """By corpus, if it has any. No result rests on them, so a fault in them stops no study."""
    described = {}
    for name, corpus in walk.plan.corpora.items():
        with suppress(InputError):
            if may_have_fields(corpus.source):
                described[name] = stored_fields(walk.runner, name, corpus.source).table
    return described
