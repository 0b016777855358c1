"""A finished stage of many shards is found with a few look-ups."""

import pytest

from coablate.data import tables
from coablate.errors import CoablateError
from coablate.settings import Settings
from coablate.store import open_store
from coablate.store.artifacts import blob_key
from coablate.v1.text_pb2 import VIEW_RAW, VIEW_TOKENS
from coablate.v1.trainer_pb2 import IndexRequest
from coablate_flows.pipeline import stage_records
from coablate_flows.pipeline.runner import recorded_runner
from support.calls import store_sentences


@pytest.fixture
def index(client, artifacts, monkeypatch):
    """Runs a stage and reads its results. Gives them, the calls that it made, and the new steps."""
    monkeypatch.setattr(stage_records, "LONG", 4)
    calls, run = [], client.run
    monkeypatch.setattr(client, "run", lambda *given: calls.append(1) or run(*given))

    def index(words, view=VIEW_RAW):
        shards = (store_sentences(artifacts, [word])["sentences"] for word in words)
        requests = {
            ("c", n): IndexRequest(shards=[{"sentences": shard}], view=view)
            for n, shard in enumerate(shards)
        }
        calls.clear()
        with recorded_runner(Settings(), "test", client) as runner:
            done = runner.run_stage("index", requests).values()
            read = [artifacts.read_table(each.files["words"], tables.WORDS) for each in done]
        fresh = sum(not step.cached for step in runner.log.stages["index"].steps.values())
        return [table["word"][0].as_py() for table in read], len(calls), fresh

    return index


def test_a_record_serves_only_the_very_same_requests(index):
    words = ["Oak", "Ash", "Elm", "Yew"]
    assert index(words) == (words, 4, 4)
    assert index(words) == (words, 0, 0)
    assert index([*words[:3], "Fir"]) == ([*words[:3], "Fir"], 4, 1)
    assert index(words, VIEW_TOKENS) == (["oak", "ash", "elm", "yew"], 4, 4)


def test_after_a_lost_blob_each_step_is_checked_again(index, artifacts):
    words = ["Rye", "Oat", "Hop", "Pea"]
    index(words)
    lost = artifacts.put_table(tables.from_rows(tables.WORDS, [("Hop",)]))
    open_store(Settings()).delete(blob_key(lost))
    with pytest.raises(CoablateError, match="is not in the store"):
        index(words)
    assert index(words) == (words, 4, 1)
    assert index(words) == (words, 0, 0)
