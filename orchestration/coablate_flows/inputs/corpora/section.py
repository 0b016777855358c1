"""The keys of a corpus in a study file."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from coablate.errors import InputError
from coablate.plugins.formats import FORMATS
from coablate_flows.inputs.corpora.conditions import Condition, optional_conditions
from coablate_flows.inputs.corpora.files.locations import Location, parse_location
from coablate_flows.inputs.corpora.recognition import AUTO, format_name
from coablate_flows.inputs.corpora.speakers import ALL, speaker_name
from coablate_flows.inputs.fields import (
    ANY_CASE,
    ONE_OR_MORE,
    SOME,
    InputPath,
    LanguageCode,
    Section,
    one_of,
)
from coablate_flows.inputs.textfiles import codec_name

_PATH: TypeAdapter[Path] = TypeAdapter(InputPath)


def _locate(value: Any, info: ValidationInfo) -> Location:
    if isinstance(value, str) and isinstance(value := parse_location(value), str):
        return value
    return _PATH.validate_python(value, context=info.context)


_Locations = Annotated[
    list[Annotated[Location, PlainValidator(_locate), PlainSerializer(str, when_used="json")]],
    ONE_OR_MORE,
]


class Corpus(Section):
    path: Annotated[_Locations, SOME]
    language: LanguageCode
    format: Annotated[str, ANY_CASE, AfterValidator(format_name)] = AUTO
    options: dict[str, Any] = Field(default_factory=dict, validate_default=True)
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"
    text_field: str = "text"
    duplicates: Annotated[str, ANY_CASE, one_of("keep", "drop")] = "keep"
    # In transcripts, whose utterances are read: all, adults, or some roles or codes.
    speakers: Annotated[list[Annotated[str, AfterValidator(speaker_name)]], ONE_OR_MORE, SOME] = [
        ALL
    ]
    # Only the documents that meet every condition are read.
    where: Annotated[dict[str, Condition], BeforeValidator(optional_conditions)] = {}
    # Each seed draws whole documents, up to so many words.
    words: PositiveInt | None = None
    metadata: InputPath | None = None
    pageviews: _Locations = Field(default_factory=list)
    # None is the paper's number if there are pageviews.
    min_views: NonNegativeInt | None = None

    def size(self, words_read: int) -> int:
        """The words that one seed may use, on which the default training depends."""
        return min(words_read, self.words or words_read)

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if (format := info.data.get("format", AUTO)) != AUTO:
            try:
                FORMATS.choose(format, options, "options")
            except InputError as error:
                raise ValueError(str(error).rstrip(".")) from None
        elif options:
            raise ValueError("only a named format takes options. Add `format`, or delete them")
        return options

    @model_validator(mode="after")
    def _check_views(self) -> Self:
        if self.min_views is not None and not self.pageviews:
            raise ValueError("`min_views` needs `pageviews`. Add the files, or delete it")
        return self
