import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from coablate.v1.evaluator_pb2 import ProbeTask, ProbeVectorsRequest
from coablate.v1.evaluator_pb2_grpc import EvaluatorServiceStub
from support.servers import service, wait_until

SLOW = """
import time
from pathlib import Path
from coablate.plugins import probe

@probe("slow")
def slow(selection, model):
    '''It notes each of its turns, and then waits to be let go.'''
    with Path(__file__).with_name("turns").open("a") as turns:
        turns.write("x")
    while not Path(__file__).with_name("go").exists():
        time.sleep(0.02)
    return [0.0] * len(selection.items)
"""


def test_a_cancelled_call_probes_no_further(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    pairs = [{"concept": f"c{n}", "trait": "ab"[n % 2]} for n in range(20)]
    words = ["a", "b", *(pair["concept"] for pair in pairs)]
    request = ProbeVectorsRequest(
        vectors=[{"word": word, "values": [1, n]} for n, word in enumerate(words)],
        task=ProbeTask(pairs=pairs, plugins=[{"name": "slow"}], seed=1, repeats=1),
    )
    with (
        service("evaluator", COABLATE_PLUGINS=str(tmp_path / "slow.py")) as (_, address),
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        stub = EvaluatorServiceStub(channel)
        call = stub.ProbeVectors.future(request)
        wait_until((tmp_path / "turns").exists)
        call.cancel()
        # It follows the cancellation on the same connection, so that has arrived by its answer.
        HealthStub(channel).Check(HealthCheckRequest())
        (tmp_path / "go").touch()
        assert stub.ProbeVectors(request).scores[0].n_items == 20
    # A whole call scores the true pairing and its 19 rotations.
    assert (tmp_path / "turns").read_text() == "x" * (1 + 20)
