"""Turns a lab's registered functions into kinds of edit."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import create_model, model_validator

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.data.text import normalize
from coablate.errors import InputError, SetupError, require
from coablate.plugins.interventions import INTERVENTIONS, CorpusSentence, InterventionPlugin
from coablate.plugins.registry import Chosen
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.interventions.base import Telling
from coablate_flows.interventions.edit import KINDS, Edit, EditedCorpus, NewText
from coablate_flows.interventions.rewriting import RewritingEdit
from coablate_flows.interventions.selecting import SelectingEdit


class _PluginEdit(Edit):
    """An edit whose further fields are a plug-in's options."""

    registered: ClassVar[InterventionPlugin]

    @model_validator(mode="after")
    def _options_are_valid(self) -> Self:
        self._chosen()
        return self

    def _chosen(self) -> Chosen[InterventionPlugin]:
        options = self.registered.options
        given = {name: getattr(self, name) for name in options.model_fields}
        return Chosen(self.registered, options.model_validate(given))

    @property
    def plugin(self) -> About:
        return self._chosen().describe()

    @property
    def phrase(self) -> str:
        name = self.registered.name
        value = self.model_dump(mode="json")[name]
        shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return f"the sentences picked by {name}: {shown}"

    def method(self, name: str, telling: Telling) -> str:
        about = self.plugin
        said = [super().method(name, telling), about.description, about.method]
        return " ".join(filter(None, said))

    @property
    def caution(self) -> str:
        return " ".join(filter(None, [super().caution, self.plugin.caution]))

    def _answers(self, corpus: EditedCorpus, kind: Any) -> Iterator[tuple[CorpusSentence, Any]]:
        """Each sentence with the function's answer, which must be of that type."""
        function, name = self._chosen(), self.registered.name
        for table in corpus.sentences(*CorpusSentence._fields):
            for sentence in map(CorpusSentence._make, tables.to_rows(table)):
                try:
                    answer = function(sentence)
                    if not isinstance(answer, kind):
                        raise TypeError(f"it returned {answer!r:.80}")
                except Exception as error:  # A plug-in's code may raise anything.
                    raise InputError(
                        f"the intervention {name} failed on {sentence.text[:80]!r}. "
                        f"{type(error).__name__}: {error}."
                    ) from error
                yield sentence, answer


class _PluginSelection(_PluginEdit, SelectingEdit):
    def select(self, corpus: EditedCorpus) -> Ids:
        answers = self._answers(corpus, bool | np.bool_)
        ids = [sentence.id for sentence, is_selected in answers if is_selected]
        require(ids, "the edit selects no sentence of the corpus.")
        return np.array(ids, np.int64)


class _PluginRewriting(_PluginEdit, RewritingEdit):
    def new_texts(self, corpus: EditedCorpus) -> Iterator[NewText]:
        for sentence, text in self._answers(corpus, str):
            if text != sentence.text:
                yield NewText(*sentence, normalize(text))


def plugin_kinds() -> dict[str, type[Edit]]:
    """By the key that marks each in a study file."""
    return {name: _kind(name) for name in INTERVENTIONS.installed()}


@cache
def _kind(name: str) -> type[Edit]:
    plugin = INTERVENTIONS.installed()[name]
    base = _PluginRewriting if plugin.rewrites else _PluginSelection
    options = plugin.options.model_fields
    for taken in sorted(options.keys() & {*KINDS, *base.model_fields, *dir(base)}):
        raise SetupError(
            f"The intervention {name} has an option `{taken}`, a name that coablate's own edits "
            "use. Rename it."
        )
    fields: dict[str, Any] = {key: (field.annotation, field) for key, field in options.items()}
    kind = create_model(name, __base__=base, **fields)
    kind.registered = plugin
    return kind
