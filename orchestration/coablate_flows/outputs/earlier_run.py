"""An earlier run, from its provenance.json, so that `export` can give that very run's arms."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from coablate.errors import InputError, require
from coablate_flows.inputs.textfiles import read_small_text
from coablate_flows.outputs.outcome import RunLog
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan

_MAX_BYTES = 1_000_000_000
_MEND = "Run the study again, or give its study file in place of provenance.json."

_Made = frozenset[tuple[str, str]]


def _made(files: Mapping[str, str]) -> _Made:
    return frozenset(files.items())


class EarlierRun(NamedTuple):
    study: Study
    # What its steps made. A newer version of a step has another key, but may make the same.
    results: set[_Made]
    # By name: the version of each engine that it used.
    engines: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            record = json.loads(read_small_text(path, limit=_MAX_BYTES))
            engines = [plugin for plugin in record.get("plugins", []) if plugin["kind"] == "engine"]
            return cls(
                Study.from_record(record["study"]),
                {_made(step["files"]) for step in record["steps"]},
                {plugin["name"]: plugin["version"] for plugin in engines},
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is not a run's record as it was written. {_MEND}") from None

    def check_same(self, plan: Plan, log: RunLog) -> None:
        """Refuse to go on if the steps so far are not those that the run took."""
        engine = plan.plugins.engine
        require(
            self.engines.get(engine.plugin.name) == engine.version,
            f"That run was trained by another version of its engine. {_MEND}",
        )
        for name, stage in log.stages.items():
            require(
                all(_made(step.artifact.files) in self.results for step in stage.steps.values()),
                f"The step `{name}` is not what it was in that run: an input or the installed "
                f"software has changed since. {_MEND}",
            )
