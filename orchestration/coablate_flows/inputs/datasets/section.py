"""What a study file may say of a dataset."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, model_validator

from coablate.settings import load_settings
from coablate_flows.inputs.datasets.fetching import Fetched, fetch
from coablate_flows.inputs.datasets.names.keys import Aliases, PartsOfSpeech, Spellings
from coablate_flows.inputs.datasets.published import PUBLISHED, published_name
from coablate_flows.inputs.fields import ANY_CASE, InputPath, LanguageCode, Rules, Section, any_case
from coablate_flows.inputs.textfiles import codec_name


class Dataset(Section):
    path: InputPath | None = None
    name: Annotated[str, ANY_CASE, AfterValidator(published_name)] | None = None
    language: LanguageCode
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"
    rules: Rules | None = None
    aliases: Aliases = {}
    case_sensitive: Spellings = []
    parts_of_speech: PartsOfSpeech = {}

    @model_validator(mode="before")
    @classmethod
    def _name_implies_language(cls, given: Any) -> Any:
        if isinstance(given, dict) and (name := str(any_case(given.get("name")))) in PUBLISHED:
            return {"language": PUBLISHED[name].language} | given
        return given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if (self.path is None) == (self.name is None):
            raise ValueError("give either a `path` or the `name` of a published dataset")
        if self.name and self.language != PUBLISHED[self.name].language:
            raise ValueError(
                f"{self.name} is in {PUBLISHED[self.name].language}. Delete `language`"
            )
        if self.name and self.encoding != "utf-8":
            raise ValueError(f"{self.name} is in UTF-8. Delete `encoding`")
        return self

    def locate(self) -> Fetched:
        """Downloads a named dataset the first time."""
        if self.path:
            return Fetched(self.path, [])
        assert self.name
        return fetch(load_settings(), self.name, PUBLISHED[self.name])

    def local_path(self) -> Path:
        return self.locate().path
