"""A study in the tests' own process, with no command and no Prefect."""

import json
from functools import partial

from coablate.settings import Settings
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins


def plan_of(path, client):
    catalogue = Catalogue(client)
    keys = load_study(path, catalogue=catalogue)
    return resolve(keys, Inputs.load(keys), Plugins.of(keys, catalogue))


def runner_of(client):
    return Runner(Settings(), client, partial(on_threads, 1), quiet=True)


def where(table, **wanted):
    return [row for row in table.to_pylist() if row.items() >= wanted.items()]


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]
