"""A client made of the second release's generated stubs and nothing else. Do not update it."""

import json
import os
import sys
from pathlib import Path

import grpc

sys.path.insert(0, "stubs")

import coablate
from coablate.v1 import evaluator_pb2, evaluator_pb2_grpc, text_pb2

assert Path(coablate.__file__).resolve().is_relative_to(Path.cwd())
address = os.environ["COABLATE_EVALUATOR_ADDRESS"]
channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
evaluator = evaluator_pb2_grpc.EvaluatorServiceStub(channel)


def artifact(stream):
    return list(stream)[-1].update.artifact


steps = json.loads(Path("outputs/vectors/provenance.json").read_text())["steps"]
stored = {step["subject"]: step["files"] for step in steps if step["stage"] == "train"}
models = [
    evaluator_pb2.Model(arm="with", seed=seed, **stored[f"toy/with/seed {seed}"]) for seed in (1, 2)
]
lines = Path("inputs/colour.csv").read_text().splitlines()[1:]
pairs = [text_pb2.Pair(concept=c, trait=t) for c, t in (line.split(",") for line in lines)]
task = evaluator_pb2.ProbeTask(pairs=pairs, probes=[evaluator_pb2.PROBE_MARGIN])

request = evaluator_pb2.MeasureLiftsRequest(models=models, task=task, shuffles=9)
measured = artifact(evaluator.MeasureLifts(request))
dataset = evaluator_pb2.MeasuredDataset(
    lifts=measured.files["lifts"], tests=measured.files["tests"]
)
answered = artifact(
    evaluator.AnswerQuestions(evaluator_pb2.AnswerQuestionsRequest(datasets=[dataset]))
)
# The lifts and tests that the release itself stored.
[old] = (step["files"] for step in steps if step["stage"] == "lifts")
dataset = evaluator_pb2.MeasuredDataset(lifts=old["lifts"], tests=old["tests"], no_share=True)
again = artifact(
    evaluator.AnswerQuestions(evaluator_pb2.AnswerQuestionsRequest(datasets=[dataset]))
)
request = evaluator_pb2.DifferentiateRequest(models=models[:1], task=task, concept="lemon")
gradient = artifact(evaluator.Differentiate(request))
found = {
    "measured": {name: len(digest) for name, digest in measured.files.items()},
    "answered": [list(answered.files), list(again.files)],
    "gradient": [sorted(gradient.files), gradient.counts["items"]],
}
print(json.dumps(found))
