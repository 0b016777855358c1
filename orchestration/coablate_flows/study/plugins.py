"""The rules, probes and engine that a study names, as the services that have them describe them."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

from google.protobuf.json_format import MessageToDict

from coablate.errors import CoablateError, InputError, require
from coablate.plugins.registry import unknown_name
from coablate.rpc.client import Client
from coablate.v1 import plugins_pb2
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.study.keys import Study
from coablate_flows.study.method import Embedding, Method, size_class
from coablate_flows.study.protocols import BLIND_RULE, PAPER_TRAINING

_SERVICES = {"rule": "filter", "probe": "evaluator", "engine": "trainer"}


class Catalogue:
    """Asks the services about their plug-ins. A server is first called when its kind is needed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._installed: dict[str, dict[str, list[str]]] = {}

    def installed(self, kind: str) -> dict[str, list[str]]:
        """The names of each plug-in's options, by its name."""
        if kind not in self._installed:
            request = plugins_pb2.ListPluginsRequest()
            listed = self._client.call(request, plugins_pb2.ListPluginsResponse, _SERVICES[kind])
            self._installed[kind] = {found.name: list(found.options) for found in listed.plugins}
        return self._installed[kind]

    def describe(self, kind: str, name: str, method: Method, words: int = 0) -> About:
        """With its options: the study's general keys that it declares, and then its own."""
        known = self.installed(kind)
        require(name in known, f"The {kind} is {name!r}, but {unknown_name(kind, list(known))}.")
        offered = method.general_options(kind, words)
        general = {key: value for key, value in offered.items() if key in known[name]}
        request = plugins_pb2.DescribePluginRequest(plugin=plugins_pb2.Plugin(name=name))
        request.plugin.options.update(general | method.plugin_options(name))
        try:
            return self._client.call(request, About, _SERVICES[kind])
        except CoablateError as error:
            raise CoablateError(f"In `options` of {name}: {error}", error.status) from None


@dataclass(frozen=True)
class Plugins:
    rules: dict[str, About]
    probes: dict[str, About]
    # By the least words of a corpus, the engine with its options for a corpus of that size.
    engines: dict[int, About]
    # By corpus, a lab's own format. Formats run in this process, and no service has them.
    formats: dict[str, About]
    blind_rule: About

    @classmethod
    def of(cls, study: Study, catalogue: Catalogue) -> Self:
        # Embedded servers take a second each to start.
        with ThreadPoolExecutor() as pool:
            list(pool.map(catalogue.installed, _SERVICES))
        formats = {name: Source(entry, [], []).lab_format for name, entry in study.corpora.items()}
        return cls(
            {name: catalogue.describe("rule", name, study) for name in study.rules_to_load},
            {name: catalogue.describe("probe", name, study) for name in study.probes_in_use},
            {
                words: catalogue.describe("engine", study.embedding.engine, study, words)
                for words in study.default_trainings
            },
            {name: about for name, about in formats.items() if about},
            catalogue.describe("rule", BLIND_RULE, study),
        )

    @property
    def engine(self) -> About:
        """For what does not depend on a corpus's size, such as its name and what it offers."""
        return self.engines[0]

    def engine_for(self, words: int) -> About:
        return self.engines[size_class(self.engines, words)]

    def need_trees(self, rules: Iterable[str]) -> bool:
        return any("trees" in self.rules[rule].needs for rule in rules)

    def check_fit(self, probe: About) -> None:
        """Refuse a probe that reads what the engine's models do not have."""
        for need in sorted({*probe.needs} - {*self.engine.offers, "nouns"}):
            raise InputError(
                f"The probe {probe.plugin.name} reads a model's {need}, which the engine "
                f"{self.engine.plugin.name} does not give. List the other `probes`, or choose "
                "another engine. A language model is scored by `templates`, `minimal_pairs` or a "
                "`suite`, and word vectors by any other dataset."
            )

    def unread_settings(self, embedding: Embedding) -> list[str]:
        """The keys of `embedding` that the study changes, and its engine does not read."""
        read = {"engine", "min_count", *options_of(self.engine)}
        changed = embedding.model_dump(exclude_defaults=True).items()
        return [
            key for key, value in changed if key not in read and value != PAPER_TRAINING.get(key)
        ]


def options_of(about: About) -> dict[str, Any]:
    return MessageToDict(about.plugin.options)
