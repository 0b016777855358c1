"""Parse: the parser finds the dependency trees of the sentences in which a pair meets."""

from collections.abc import Mapping

from coablate.v1.filter_pb2 import ScannedShard
from coablate.v1.parser_pb2 import ParserBackend, ParseRequest, ParseResponse, ParseShardRequest
from coablate_flows.pipeline.runner import Runner


def check_parser_loads(runner: Runner, language: str, parser: str | None) -> None:
    """Stanza's models can be present but incomplete, which must not wait for hours of tagging."""
    if parser == "stanza":
        runner.client.call(ParseRequest(language=language, backend=_backend(parser)), ParseResponse)


def add_trees(
    runner: Runner, shards: Mapping[tuple[str, str, int], ScannedShard], language: str, parser: str
) -> None:
    """Give these shards their edges. Each is under its corpus, its target and its number."""
    requests = {
        subject: ParseShardRequest(
            sentences=shard.sentences, hits=shard.hits, language=language, backend=_backend(parser)
        )
        for subject, shard in shards.items()
    }
    for subject, parsed in runner.run_stage("parse", requests).items():
        shards[subject].edges = parsed.files["edges"]


def _backend(parser: str) -> ParserBackend.ValueType:
    return ParserBackend.Value(f"PARSER_BACKEND_{parser.upper()}")
