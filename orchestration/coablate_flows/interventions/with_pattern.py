"""What the edits that search for a pattern share."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, ValidatorFunctionWrapHandler, WrapValidator

from coablate.errors import InputError
from coablate.v1.parser_pb2 import PartNames, Pattern
from coablate_flows.design.experiment import Treatment
from coablate_flows.design.steps import Scale, StepRunner, Steps
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.edits.patterns import BUILT_IN, pattern_text, read_pattern
from coablate_flows.inputs.fields import InputPath, any_case
from coablate_flows.inputs.textfiles import codec_name
from coablate_flows.interventions.base import Telling
from coablate_flows.interventions.edit import Edit, EditedCorpus
from coablate_flows.interventions.pattern_search import check_pattern, search_pattern
from coablate_flows.results.design import InterventionRecord


def _name_or_file(given: Any, as_file: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(given, str) and any_case(given) in BUILT_IN:
        return any_case(given)
    if not isinstance(given, str | Path):
        raise ValueError(f"should be a pattern's file, or one of {', '.join(BUILT_IN)}")
    return as_file(Path(given))


class PatternEdit(Edit):
    """An edit with the key `pattern`."""

    # The patterns are spaCy's, and most are written with its labels.
    study_defaults: ClassVar[dict[str, Any]] = {"parser": "spacy"}
    searches: ClassVar[bool] = True

    pattern: Annotated[InputPath | str, WrapValidator(_name_or_file)]
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"

    @property
    def phrase(self) -> str:
        name = self.pattern.name if isinstance(self.pattern, Path) else self.pattern
        return f"the sentences that match the pattern {name}"

    @property
    def part_names(self) -> PartNames | None:
        """The parts whose places it needs in each match, if it needs any places."""
        return None

    def read(self, source: Source) -> Pattern:
        return read_pattern(self.pattern, source.corpus.language, self.encoding)

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        text = pattern_text(self.pattern, self.encoding)
        return super().describe(treatment, telling).model_copy(update={"pattern": text})

    def check(self, source: Source) -> None:
        self.read(source)

    def needs_parser(self, runner: StepRunner, source: Source, parser: str) -> bool:
        return bool(check_pattern(runner, self.read(source), source, parser, self.part_names).reads)

    def steps(self, shards: int, parses: bool) -> list[Steps]:
        names = ["analyze", "match"] if parses else ["match"]
        return [
            Steps(name, shards, Scale.SHARD, joins_corpora=False, are_unlike=True) for name in names
        ]

    def try_out(self, sample: EditedCorpus) -> None:
        with suppress(InputError):
            search_pattern(sample, self.read(sample.source), self.part_names)
