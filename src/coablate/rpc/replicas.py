"""Finds a service's replicas, and keeps a channel to each."""

import hashlib
import random
import threading
from collections.abc import Callable, Sequence

import grpc

from coablate.addresses import Place
from coablate.rpc.connection import Replica
from coablate.settings import Settings
from coablate.v1.jobs_pb2 import ListJobsRequest, ListJobsResponse
from coablate.v1.jobs_pb2_grpc import JobServiceStub

# Gives a service's replicas. It is asked anew for every call, so new ones are used at once.
Lookup = Callable[[str], Sequence[Replica]]

_SECONDS_TO_LIST = 2


def resolve(addresses: str, option: str, settings: Settings) -> list[Replica]:
    """The replicas at these addresses. In compose and Kubernetes, one name stands for many."""
    token = settings.token.get_secret_value() if settings.token else ""
    authority = settings.tls_ca.read_bytes() if settings.tls_ca else None
    places = [Place.parse(address, option) for address in addresses.split(",")]
    return [
        Replica(str(found), place.host, token, authority)
        for place in places
        # gRPC then fails to find the name too, and says so.
        for found in place.resolve() or [place]
    ]


class Channels:
    """One open gRPC channel for each replica."""

    def __init__(self) -> None:
        self._open: dict[Replica, grpc.Channel] = {}
        self._lock = threading.Lock()

    def to(self, replica: Replica) -> grpc.Channel:
        with self._lock:
            if replica not in self._open:
                self._open[replica] = replica.open()
            return self._open[replica]

    def close(self) -> None:
        with self._lock:
            for channel in self._open.values():
                channel.close()

    def running(self, replicas: Sequence[Replica], key: str) -> list[Replica]:
        """The replicas that are running the job with this key."""
        return [
            replica for replica, listed in self._listings(replicas).items() if _runs(listed, key)
        ]

    def best_first(self, replicas: Sequence[Replica], key: str) -> list[Replica]:
        """Rank the replicas for a job: first one that runs it already, then by free slots.

        gRPC's own round robin ignores load.
        """
        listed = self._listings(replicas)

        def rank(replica: Replica) -> tuple[bool, int, bytes]:
            # Two runs that want one job at one moment then choose alike.
            lot = hashlib.sha256(f"{key} {replica.address}".encode()).digest()
            return not _runs(listed[replica], key), -listed[replica].free_slots, lot

        return sorted(listed, key=rank) or random.sample(replicas, len(replicas))

    def _listings(self, replicas: Sequence[Replica]) -> dict[Replica, ListJobsResponse]:
        """Each replica's list of jobs. A replica that is slow to answer is left out."""
        asked = {
            replica: JobServiceStub(self.to(replica)).ListJobs.future(
                ListJobsRequest(), _SECONDS_TO_LIST, replica.headers()
            )
            for replica in replicas
        }
        return {
            replica: reply.result() for replica, reply in asked.items() if not reply.exception()
        }


def _runs(listed: ListJobsResponse, key: str) -> bool:
    return any(job.key == key for job in listed.jobs)
