"""Jobs for the tests that are about a server, and not about what it trains."""

from pathlib import Path

from coablate.v1.trainer_pb2 import Embedding

from .calls import train_request
from .servers import service

TEXTS = ["one two three four five"] * 200


def stand_in_trainer(**env):
    """A server that has the engines `brief`, `endless` and `on-gpu`."""
    plugin = Path(__file__).with_name("stand_in_engines.py")
    return service("trainer", COABLATE_PLUGINS=str(plugin), **env)


def job(artifacts, engine, seed=1):
    request = train_request(artifacts, TEXTS, seed=seed)
    request.embedding.CopyFrom(Embedding(plugin={"name": engine}, min_count=1))
    return request
