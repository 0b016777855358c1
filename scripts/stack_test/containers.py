"""Checks the running containers: what they may do, what they hold, and who can reach them."""

import json
import time
from pathlib import Path
from typing import Any

from scripts.stack_test.commands import attempt, expect, output, say
from scripts.stack_test.stack import Stack

SERVICES = ("lemmatizer", "parser", "filter", "trainer", "evaluator")
_LIBRARIES = {
    "lemmatizer": {"spacy"},
    "parser": {"spacy"},
    "filter": set(),
    "trainer": {"gensim", "numba"},
    "evaluator": {"nltk", "sklearn"},
    "worker": {"prefect", "matplotlib"},
}
_WITH_STANZA = {"stanza", "torch"}
_IDLE_SECONDS = 120


def _shell(container: Any, script: str) -> str:
    return output("docker", "exec", container["Id"], "sh", "-c", script)


def check_health(stack: Stack) -> None:
    health = {name: one["State"]["Health"]["Status"] for name, one in stack.running().items()}
    lasting = (*SERVICES, "minio", "postgres", "prefect", "worker")
    expect("The containers' health", health, dict.fromkeys(lasting, "healthy"))


def check_confinement(stack: Stack) -> None:
    """Asks the kernel, from inside each container."""
    for name, container in stack.running().items():
        status = _shell(container, "cat /proc/1/status; grep ' / ' /proc/mounts").splitlines()
        facts = dict(line.split(":\t", 1) for line in status[:-1])
        expect(f"Whether {name} runs as root", "0" in facts["Uid"].split(), False)
        expect(f"The capabilities of {name}", int(facts["CapBnd"], 16), 0)
        expect(f"Whether {name} is kept from new privileges", facts["NoNewPrivs"], "1")
        expect(f"The root of {name}", status[-1].split()[3].split(",")[0], "ro")
    say("No container is root, has a capability, or can write to its root.")


def check_libraries(stack: Stack) -> None:
    running, has_stanza = stack.running(), stack.has_stanza()
    known = {"nvidia", *_WITH_STANZA}.union(*_LIBRARIES.values())
    for name, wanted in _LIBRARIES.items():
        if name == "parser" and has_stanza:
            wanted = wanted | _WITH_STANZA
        installed = _shell(running[name], "ls /opt/venv/lib/python*/site-packages").split()
        expect(f"The large libraries of {name}", known.intersection(installed), wanted)
    torch = "The parser's torch has no CUDA." if has_stanza else "None has torch."
    say(f"No image has another's libraries. {torch}")


def check_ports(stack: Stack) -> None:
    published = {
        binding["HostPort"]
        for container in stack.running().values()
        for bindings in container["NetworkSettings"]["Ports"].values()
        for binding in bindings or ()
    }
    expect("The number of published ports", len(published), len(SERVICES) + len(stack.ports))
    sockets = [line.split()[3].rpartition(":") for line in output("ss", "-Hltn").splitlines()]
    listening = {(host, port) for host, _, port in sockets if port in published}
    expect("The addresses", listening, {("127.0.0.1", port) for port in published})
    say(f"The {len(published)} published ports listen on 127.0.0.1 alone.")


def check_token(stack: Stack) -> None:
    grpcurl = [stack.work / "grpcurl", "-plaintext", "-connect-timeout", "300", "-expand-headers"]
    # Without these files grpcurl would ask for reflection, and be refused that instead of the call.
    grpcurl += ["-import-path", stack.work / "checkout/protos"]
    grpcurl += ["-proto", "coablate/v1/lemmatizer.proto"]
    call = [
        *("-d", json.dumps({"texts": ["The mice ran."], "language": "en"})),
        stack.compose("port", "lemmatizer", "50051"),
        "coablate.v1.LemmatizerService/Lemmatize",
    ]
    for header in ("x-token: none", "authorization: Bearer wrong"):
        refusal = attempt(*grpcurl, "-H", header, *call).stderr
        expect(f"Whether {refusal!r} refuses the call", "Unauthenticated" in refusal, True)
    header = "authorization: Bearer ${COABLATE_TOKEN}"
    answer = json.loads(output(*grpcurl, "-H", header, *call, env=stack.settings))
    tokens = answer["texts"][0]["sentences"][0]["tokens"]
    expect("The lemmas", [token["lemma"] for token in tokens[:3]], ["the", "mouse", "run"])
    say("A gRPC call from outside works with the token, and is refused with none or a wrong one.")


def print_costs(stack: Stack) -> None:
    """Each container's image, and what it uses while nothing runs."""
    running = stack.running()

    def busy_seconds() -> dict[str, float]:
        # The counter includes the container's health checks.
        counters = (_shell(one, "head -1 /sys/fs/cgroup/cpu.stat") for one in running.values())
        seconds = [int(counter.split()[1]) / 1e6 for counter in counters]
        return dict(zip(running, seconds, strict=True))

    def machine_seconds() -> float:
        user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
        return (user + nice + system) / 100

    start, before = time.monotonic(), busy_seconds()
    seconds, machine_before = time.monotonic() - start + _IDLE_SECONDS, machine_seconds()
    time.sleep(_IDLE_SECONDS)
    machine, after = machine_seconds() - machine_before, busy_seconds()
    print(f"{'idle':<12}{'of a core':>10}{'memory':>12}{'image':>10}")
    for name, one in sorted(running.items()):
        memory = output("docker", "stats", "--no-stream", "--format={{.MemUsage}}", one["Id"])
        size = int(output("docker", "image", "inspect", "--format={{.Size}}", one["Image"]))
        share = (after[name] - before[name]) / seconds
        print(f"{name:<12}{share:>10.1%}{memory.split()[0]:>12}{size / 1e6:>7.0f} MB")
    print(f"{'the machine':<12}{machine / _IDLE_SECONDS:>10.1%}", flush=True)
