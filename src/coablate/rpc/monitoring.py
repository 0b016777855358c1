"""A server's logs, as lines of JSON that carry the run's id, and its metrics and health by HTTP."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import Counter, Gauge, Histogram, make_wsgi_app, start_http_server
from pythonjsonlogger.json import JsonFormatter

from coablate.addresses import Place

# The run on whose behalf this thread works.
RUN_ID: ContextVar[str] = ContextVar("run_id", default="")

CALLS = Counter("coablate_calls", "Calls that have ended.", ["method", "status"])
CALL_SECONDS = Histogram("coablate_call_seconds", "Time to answer a short call.", ["method"])
JOBS = Counter("coablate_jobs", "Jobs that have ended.", ["step", "status"])
JOB_SECONDS = Counter("coablate_job_seconds", "Time that ended jobs have taken.", ["step"])
JOBS_RUNNING = Gauge("coablate_jobs_running", "Job slots that are taken.")
JOB_SLOTS = Gauge("coablate_job_slots", "Job slots of this replica.")


def log_as_json(service: str) -> None:
    def add_context(record: logging.LogRecord) -> bool:
        record.service = service
        record.run_id = RUN_ID.get() or str(getattr(record, "flow_run_id", ""))
        return True

    handler = logging.StreamHandler()
    handler.addFilter(add_context)
    handler.setFormatter(
        JsonFormatter(
            ["levelname", "message"], rename_fields={"levelname": "level"}, timestamp=True
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("coablate").setLevel(logging.INFO)


def serve_metrics(place: Place, is_serving: Callable[[], bool]) -> None:
    """Serve the metrics on a thread, with `/health` for checks that should not load gRPC."""
    metrics = make_wsgi_app()

    def pages(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] != "/health":
            return list(metrics(request, respond))
        respond("200 OK" if is_serving() else "503 Service Unavailable", [])
        return [b""]

    try:
        server, _ = start_http_server(place.port, place.host)
    except OSError:
        raise place.cannot_listen() from None
    server.set_app(pages)
