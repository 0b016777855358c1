"""Fifty clients make short calls to the five servers for a minute, while a model trains."""

import random
import secrets
import string
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np
import psutil
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.common import print_table
from coablate import SERVICES
from coablate.data import tables
from coablate.data.vectors import write_vectors
from coablate.rpc.children import Children
from coablate.rpc.client import Client
from coablate.rpc.connection import CLIENT_OPTIONS, Replica
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1 import trainer_pb2 as trainer
from coablate.v1.filter_pb2 import FindPairsRequest
from coablate.v1.lemmatizer_pb2 import AnalyzePairsRequest, LemmatizeRequest, ListStopWordsRequest
from coablate.v1.parser_pb2 import ParseRequest

CLIENTS = 50
SECONDS = 60
# Each text has so many words that no server has seen, so that a leak of a word shows.
_FRESH_WORDS = 20
_SECONDS_WHEN_BUSY = 0.1
_SECONDS_FOR_A_CALL = 120


class Server(NamedTuple):
    replica: Replica
    process: psutil.Process


class Question(NamedTuple):
    request: Any
    # Picks from the response what is known beforehand.
    read: Callable[[Any], object]
    expected: object


@dataclass
class Findings:
    statuses: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    # Of the answered calls, by method.
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    # By service.
    health_seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    # By service, at the start, the middle and the end.
    memory: list[dict[str, int]] = field(default_factory=list)


@contextmanager
def servers(settings: Settings) -> Iterator[dict[str, Server]]:
    """Start the five servers on loopback, with one token."""
    token = secrets.token_urlsafe()
    env = settings.as_environment() | {"COABLATE_TOKEN": token}
    logs = settings.private_folder("logs")
    with Children() as children:
        start = partial(children.start, "coablate.rpc.serving", env=env, pipe=True)
        started = {
            name: start(name, "127.0.0.1:0", log=logs / f"load-{name}.log") for name in SERVICES
        }
        yield {
            name: Server(Replica(p.stdout.readline().strip(), token=token), psutil.Process(p.pid))
            for name, p in started.items()
        }


def sentence(*words: str) -> dict[str, Any]:
    starts = np.cumsum([0, *(len(word) + 1 for word in words)]).tolist()
    tokens = [{"form": w, "lemma": w, "start": at} for w, at in zip(words, starts, strict=False)]
    return {"text": " ".join(words), "tokens": tokens}


def questions(chance: random.Random, stored: str, system: str) -> list[Question]:
    """A request for each short call, in words of its own so that a mixed-up answer shows."""
    # They end in `k`, so the plural is regular.
    fresh = [
        "".join(chance.choices(string.ascii_lowercase, k=9)) + "k" for _ in range(_FRESH_WORDS)
    ]
    first, second, *others = fresh
    terms = [{"text": word, "tokens": [{"keys": [word]}]} for word in (first, second)]
    # Three concepts lie along each trait, and the two traits are at right angles.
    pairs = [{"concept": others[n], "trait": fresh[n % 2]} for n in range(6)]
    vectors = [{"word": word, "values": [1 - n % 2, n % 2]} for n, word in enumerate(fresh)]
    triples = [
        {"first": others[0], "second": others[1], "attribute": each} for each in (first, second)
    ]
    row = chance.randrange(1000)

    def column(text: Any, name: str) -> list[str]:
        return [getattr(token, name) for each in text.sentences for token in each.tokens]

    return [
        Question(
            LemmatizeRequest(texts=["The mice were small.", " ".join(fresh)], language="en"),
            lambda r: (column(r.texts[0], "lemma"), column(r.texts[1], "form")),
            (["the", "mouse", "be", "small", "."], fresh),
        ),
        Question(
            AnalyzePairsRequest(
                pairs=[{"concept": "mice", "trait": word} for word in fresh], language="en"
            ),
            lambda r: [
                (p.concept.tokens[0].lemma, f"{word}s" in p.trait.tokens[0].inflections)
                for word, p in zip(fresh, r.pairs, strict=False)
            ],
            [("mouse", True)] * len(fresh),
        ),
        Question(
            ListStopWordsRequest(language="en"),
            lambda r: ("the" in r.words, "mouse" in r.words),
            (True, False),
        ),
        Question(
            ParseRequest(
                sentences=[sentence("She", "ate", "a", "yellow", "banana"), sentence(*fresh)],
                language="en",
                backend="PARSER_BACKEND_SPACY",
            ),
            lambda r: ({(e.head, e.dependent) for e in r.sentences[0].edges}, r.sentences[1].text),
            ({(1, 0), (1, 4), (4, 2), (4, 3)}, " ".join(fresh)),
        ),
        Question(
            FindPairsRequest(
                sentences=[sentence(first, *others, second), sentence(*fresh)],
                dataset={"pairs": [{"concept": terms[0], "trait": terms[1]}]},
                rule={"kind": "RULE_KIND_WINDOW", "window": 2},
            ),
            lambda r: [(m.sentence, p.concept, p.trait) for m in r.matches for p in m.pairs],
            [(1, first, second)],
        ),
        Question(
            trainer.GetVectorsRequest(vectors=stored, words=[f"w{row}", *fresh]),
            lambda r: ([list(each.values) for each in r.vectors], list(r.missing)),
            ([[2 * row, 2 * row + 1]], fresh),
        ),
        Question(
            evaluator.ProbeVectorsRequest(
                vectors=vectors, task={"pairs": pairs, "probes": ["PROBE_MULTICLASS", "PROBE_RANK"]}
            ),
            lambda r: [(each.score, each.n_items) for each in r.scores],
            [(1, 6), (1, 6)],
        ),
        Question(
            evaluator.ListSystemWordsRequest(system=system, triples=triples),
            lambda r: list(r.words),
            sorted(fresh[:4]),
        ),
        Question(
            evaluator.JudgeTriplesRequest(system="cosine", triples=triples, vectors=vectors),
            lambda r: [(each.answer, each.score) for each in r.judgements],
            [(True, 1), (False, -1)],
        ),
    ]


class Caller:
    """A lab tool with connections of its own. Unlike `Client`, it lets each refusal be seen."""

    def __init__(self, lab: dict[str, Server]) -> None:
        self._lab = lab
        options = [*CLIENT_OPTIONS, ("grpc.use_local_subchannel_pool", 1)]
        self.channels = {
            name: grpc.insecure_channel(server.replica.address, options)
            for name, server in lab.items()
        }

    def close(self) -> None:
        for channel in self.channels.values():
            channel.close()

    def ask(self, question: Question, findings: Findings) -> str:
        request = question.request
        [service] = request.DESCRIPTOR.file.services_by_name.values()
        name = service.name.removesuffix("Service").lower()
        method = service.methods_by_name[request.DESCRIPTOR.name.removesuffix("Request")]
        call = self.channels[name].unary_unary(
            f"/{service.full_name}/{method.name}",
            type(request).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        started = time.monotonic()
        try:
            response = call(request, _SECONDS_FOR_A_CALL, self._lab[name].replica.headers())
        except grpc.RpcError as error:
            return error.code().name
        findings.seconds[method.name].append(time.monotonic() - started)
        if (answer := question.read(response)) != question.expected:
            findings.wrong.append(f"{method.name} gave {answer} for {question.expected}")
        return "OK"


@contextmanager
def training(server: Server, artifacts: Artifacts) -> Iterator[Callable[[], object]]:
    """Keeps a model in training throughout. Gives a function that waits for its first epoch."""
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randrange(1000)}" for _ in range(20)) for _ in range(2000)]
    rows = [(n, "", text, text.split(), []) for n, text in enumerate(texts)]
    shard = {"sentences": artifacts.put_table(tables.from_rows(tables.SENTENCES, rows))}
    sizes = {"dimensions": 300, "window": 10, "epochs": 10**6, "negatives": 5, "min_count": 1}
    method = {"engine": "ENGINE_GENSIM", "architecture": "ARCHITECTURE_CBOW", "alpha": 0.025}
    shares = [0.0]

    def train() -> None:
        encode = trainer.EncodeRequest(shards=[shard], split={"reserve": 0.2}, view="VIEW_RAW")
        request = trainer.TrainRequest(
            corpus=dict(client.send(encode).files),
            embedding={**sizes, **method, "threads": 1},
            keep={"everything": True},
        )
        client.run(request, shares.append)

    def wait_for_an_epoch() -> None:
        while not (shares[-1] or job.done()):
            time.sleep(0.1)

    with closing(Client(lambda _: [server.replica])) as client, ThreadPoolExecutor(1) as pool:
        job = pool.submit(train)
        try:
            yield wait_for_an_epoch
            if job.done():
                raise RuntimeError("The training ended before the calls.") from job.exception()
        finally:
            client.cancel()


def measure(lab: dict[str, Server], settings: Settings, seconds: float, system: str) -> Findings:
    """`system` is for ListSystemWords: `light` reads WordNet, and `cosine` does not."""
    artifacts, path = Artifacts.from_settings(settings), settings.scratch() / "load-vectors"
    matrix = np.arange(2000, dtype=np.float32).reshape(1000, 2)
    write_vectors(path, [f"w{row}" for row in range(1000)], [1] * 1000, matrix, range(1000))
    stored, findings, stop = artifacts.put_file(path), Findings(), threading.Event()

    def make_calls(caller: Caller, seed: int) -> list[str]:
        chance, statuses = random.Random(seed), []
        waiting: list[Question] = []
        while not stop.is_set():
            if not waiting:
                chance.shuffle(waiting := questions(chance, stored, system))
            statuses.append(caller.ask(waiting.pop(), findings))
            if statuses[-1] != "OK":
                stop.wait(_SECONDS_WHEN_BUSY)
        return statuses

    def check_health(name: str, channel: grpc.Channel) -> None:
        while not stop.wait(0.1):
            started = time.monotonic()
            answer = HealthStub(channel).Check(HealthCheckRequest(), timeout=_SECONDS_FOR_A_CALL)
            findings.health_seconds[name].append(time.monotonic() - started)
            if answer.status != HealthCheckResponse.SERVING:
                findings.wrong.append(f"A health check gave {answer}")

    with ExitStack() as stack:
        wait_for_an_epoch = stack.enter_context(training(lab["trainer"], artifacts))
        monitor, *callers = (stack.enter_context(closing(Caller(lab))) for _ in range(CLIENTS + 1))
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS + len(lab)))
        stack.callback(stop.set)
        # The first calls load the models, which is neither slowness nor a leak.
        first = questions(random.Random(CLIENTS), stored, system)
        list(pool.map(partial(monitor.ask, findings=Findings(wrong=findings.wrong)), first))
        wait_for_an_epoch()
        calls = [pool.submit(make_calls, caller, seed) for seed, caller in enumerate(callers)]
        checks = [pool.submit(check_health, *each) for each in monitor.channels.items()]
        for pause in (0, seconds / 2, seconds / 2):
            time.sleep(pause)
            findings.memory.append({n: each.process.memory_info().rss for n, each in lab.items()})
        stop.set()
        for future in (*calls, *checks):
            findings.statuses.update(future.result())
    return findings


def main(folder: str, seconds: str = str(SECONDS)) -> None:
    settings = Settings(home=Path(folder, "home"))
    with servers(settings) as lab:
        found = measure(lab, settings, float(seconds), "light")
    every_call = [each for times in found.seconds.values() for each in times]
    print_table(
        f"{CLIENTS} clients for {seconds} seconds, while a model trains",
        ["call", "answered a second", "median, ms", "99th percentile, ms"],
        [
            [name, f"{len(times) / float(seconds):.1f}"]
            + [f"{1000 * np.percentile(times, share):.0f}" for share in (50, 99)]
            for name, times in [*sorted(found.seconds.items()), ("all", every_call)]
        ],
    )
    print_table(
        "Outcomes",
        ["wrong answers", *found.statuses],
        [[len(found.wrong), *found.statuses.values()]],
    )
    print_table(
        "The servers",
        ["server", "MB at the start", "in the middle", "at the end", "slowest health check, ms"],
        [
            [
                name,
                *(f"{each[name] / 1e6:.0f}" for each in found.memory),
                f"{1000 * max(found.health_seconds[name]):.0f}",
            ]
            for name in SERVICES
        ],
    )
    if found.wrong or found.statuses.keys() - {"OK", "RESOURCE_EXHAUSTED"}:
        sys.exit("\n".join(["Some calls failed, or were answered wrongly.", *found.wrong[:10]]))


if __name__ == "__main__":
    main(*sys.argv[1:])
