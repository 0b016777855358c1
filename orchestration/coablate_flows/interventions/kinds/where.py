"""The edit `where`: it removes the documents whose fields meet a condition."""

from collections.abc import Callable
from typing import Annotated, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BeforeValidator

from coablate.data.arms import Ids
from coablate.errors import require
from coablate_flows.inputs.corpora.conditions import (
    Condition,
    conditions,
    documents_phrase,
    field_named,
    meeting,
)
from coablate_flows.inputs.corpora.metadata import DOCUMENT, document_fields, read_fields
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.selecting import SelectingEdit


class SelectedDocuments(SelectingEdit):
    key: ClassVar[str] = "where"
    whole_documents: ClassVar[bool] = True

    # A document must meet them all.
    where: Annotated[dict[str, Condition], BeforeValidator(conditions)]

    @property
    def caution(self) -> str:
        return (
            "Selected documents may differ from the others in much else, such as their topics and "
            "how often they mention the concepts. The placebo matches only their number of words."
        )

    @property
    def phrase(self) -> str:
        return documents_phrase(self.where)

    def preview(self, source: Source) -> str:
        fields = read_fields(source).table
        chosen = self.documents(fields, lambda notice: None)
        return f"They are {len(chosen):,} of the corpus's {len(fields):,}."

    def select(self, corpus: EditedCorpus) -> Ids:
        fields = document_fields(corpus.runner, corpus.name, corpus.source)
        needed = {field_named(name, fields) for name in self.where} - {DOCUMENT}
        # This refuses a field in which the records of one document differ.
        document_fields(corpus.runner, corpus.name, corpus.source, needed)
        chosen = self.documents(fields, corpus.notify)
        found = [
            table["id"].filter(pc.is_in(table["document"], chosen)).to_numpy()
            for table in corpus.sentences("id", "document")
        ]
        return np.concatenate(found)

    def documents(self, fields: pa.Table, notify: Callable[[str], None]) -> pa.Array:
        """The ids of the documents that it selects: some of them, but not all."""
        chosen = meeting(self.where, fields, notify)
        require(
            len(chosen) < len(fields),
            f"All {len(fields):,} documents are among {self.phrase}, so nothing would be left to "
            "train on. Narrow the condition.",
        )
        return chosen
