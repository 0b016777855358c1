"""`python -m coablate.health HOST:PORT`: asks a server for its health by gRPC, with or without TLS.

It exits with 0 or 1. It has no deadline, since the probe that runs it has one.
"""

import os
import sys
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from coablate.rpc.connection import Replica


def _check(address: str) -> None:
    file = os.environ.get("COABLATE_TLS_CA")
    with Replica(address, authority=Path(file).read_bytes() if file else None).open() as channel:
        stub: Any = HealthStub(channel)
        status = stub.Check(HealthCheckRequest()).status
    if status != HealthCheckResponse.SERVING:
        sys.exit(f"{address} is not serving.")


if __name__ == "__main__":
    [_, target] = sys.argv
    try:
        _check(target)
    except (grpc.RpcError, OSError) as error:
        sys.exit(f"{target} is not healthy: {error}")
