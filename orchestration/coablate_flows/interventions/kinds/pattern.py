"""The edit `pattern`: it removes the sentences that have a construction."""

from contextlib import suppress
from typing import ClassVar

from coablate.data.arms import Ids
from coablate.errors import InputError, require
from coablate.v1.filter_pb2 import AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.steps import Scale, Steps
from coablate_flows.inputs.edits.patterns import read_audit
from coablate_flows.interventions.edit import EditedCorpus, Pipeline, PreparedEdit
from coablate_flows.interventions.pattern_audit import audit_pattern
from coablate_flows.interventions.pattern_search import Found, search_pattern
from coablate_flows.interventions.selecting import SelectingEdit, store_selection
from coablate_flows.interventions.with_pattern import PatternEdit


class PatternMatches(PatternEdit, SelectingEdit):
    key: ClassVar[str] = "pattern"

    @property
    def caution(self) -> str:
        return (
            "A pattern misses some sentences with its construction, and takes some without, the "
            "more so where it rests on a parser. What the model still knows may come from those "
            "that it missed, so read its near misses."
        )

    def select(self, corpus: EditedCorpus) -> Ids:
        return self._search(corpus).ids(corpus.runner.artifacts)

    def _search(self, corpus: EditedCorpus) -> Found:
        found = search_pattern(corpus, self.read(corpus.source))
        hint = found.hint or "Try it with `coablate find --pattern`."
        require(found.counts["matches"], f"no sentence matches the pattern. {hint}")
        return found

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        found, artifacts = self._search(corpus), corpus.runner.artifacts
        ids = found.ids(artifacts)
        request = AblateSelectionRequest(selection=store_selection(artifacts, ids), by_pattern=True)
        prepared = PreparedEdit(
            request, request.selection, size=len(ids), marks=tuple(found.shards)
        )
        if not (audited := self._audit(corpus, request.selection)):
            return prepared
        request.near_misses = audited.files["near_misses"]
        return prepared._replace(near_misses=(request.near_misses,))

    def _audit(self, corpus: EditedCorpus, selection: str) -> Artifact | None:
        audit = read_audit(self.pattern, corpus.source.corpus.language, self.encoding)
        return audit_pattern(corpus, self.read(corpus.source), audit, selection)

    def steps(self, shards: int, parses: bool) -> list[Steps]:
        audit = Steps("near_misses", 1, Scale.CORPUS, joins_corpora=False, are_unlike=True)
        return [*super().steps(shards, parses), audit]

    def try_out(self, sample: EditedCorpus) -> None:
        artifacts = sample.runner.artifacts
        with suppress(InputError):
            matches = search_pattern(sample, self.read(sample.source)).ids(artifacts)
            self._audit(sample, store_selection(artifacts, matches))
