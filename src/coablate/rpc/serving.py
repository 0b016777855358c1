"""The gRPC server around a service: health, reflection, its jobs, and how it starts and stops.

`coablate serve` calls it. Embedded mode runs this module, with SERVICE and HOST:PORT as arguments.
"""

import logging
import os
import signal
import ssl
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from coablate.addresses import Place
from coablate.errors import CoablateError, InputError, require
from coablate.libraries import ONE_THREAD, prepare_own_process
from coablate.rpc.connection import SERVER_OPTIONS
from coablate.rpc.gate import Gate
from coablate.rpc.jobs import JobRunner
from coablate.rpc.monitoring import log_as_json, serve_metrics
from coablate.rpc.service import add_services
from coablate.settings import Settings, load_settings
from coablate.store.scratch import sweep

_log = logging.getLogger("coablate.serving")


def serve(service: str, listen: str, allow_unauthenticated: bool = False) -> None:
    """Serve until SIGTERM or Ctrl-C. The bound address is printed once calls are answered."""
    prepare_own_process()
    os.environ.update(ONE_THREAD)
    settings, place = load_settings(), Place.parse(listen, "--listen")
    if not (settings.token or allow_unauthenticated):
        place.require_loopback("COABLATE_TOKEN")
    log_as_json(service)
    sweep(settings)
    jobs, gate = JobRunner(settings, service), Gate(settings)
    threads = ThreadPoolExecutor(gate.threads_needed)
    server = grpc.server(threads, interceptors=[gate], options=SERVER_OPTIONS)
    names = add_services(server, service, jobs)
    status = health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    for name in names:
        status.set(name, health_pb2.HealthCheckResponse.SERVING)
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    bound = _bind(server, place, _certificate(settings))

    # No Event: a handler that interrupts its `wait` would wait for ever for the lock that it holds.
    received: list[int] = []
    for signum in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signum, lambda number, _: received.append(number))
    server.start()
    if settings.metrics_listen:
        metrics = Place.parse(settings.metrics_listen, "COABLATE_METRICS_LISTEN")
        serve_metrics(metrics, is_serving=lambda: not received)
    print(bound, flush=True)
    _log.info("serving", extra={"address": str(bound), "slots": settings.workers})
    while not received:
        time.sleep(0.1)
    _log.info("stopping")
    status.enter_graceful_shutdown()
    jobs.close(settings.drain_seconds)
    server.stop(grace=1).wait()


def _certificate(settings: Settings) -> grpc.ServerCredentials | None:
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate and key):
        require(not (certificate or key), "Set both COABLATE_TLS_CERT and COABLATE_TLS_KEY.")
        return None
    try:
        # gRPC would only say that it cannot listen.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise InputError(
            "COABLATE_TLS_CERT and COABLATE_TLS_KEY must be a certificate and its key, as PEM "
            "files without a password."
        ) from None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])


def _bind(server: grpc.Server, place: Place, certificate: grpc.ServerCredentials | None) -> Place:
    try:
        if certificate:
            return place._replace(port=server.add_secure_port(str(place), certificate))
        return place._replace(port=server.add_insecure_port(str(place)))
    except RuntimeError:
        raise place.cannot_listen() from None


if __name__ == "__main__":
    try:
        serve(sys.argv[1], sys.argv[2])
    except CoablateError as error:
        sys.exit(str(error))
