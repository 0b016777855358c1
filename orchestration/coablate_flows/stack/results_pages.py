"""Serves each run's files from the store, so that a link to a report need hold no secret."""

import base64
import hmac
import mimetypes
import socket
import threading
from collections.abc import Callable
from html import escape
from http import HTTPStatus
from itertools import chain
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from coablate.addresses import Place
from coablate.errors import CoablateError
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate_flows.stack.bundles import SUMMARY, blocks_of, results_recipe


def serve_results(settings: Settings, place: Place, is_ready: Callable[[], bool]) -> Place:
    """Serve the results on a thread, and return the address that was bound."""
    artifacts = Artifacts.from_settings(settings, patient=False)

    def health(request: Request) -> Response:
        return Response(status_code=200 if is_ready() else HTTPStatus.SERVICE_UNAVAILABLE)

    def result(request: Request) -> Response:
        if not _may_read(settings, request.headers.get("authorization", "")):
            ask = {"WWW-Authenticate": 'Basic realm="coablate"'}
            return PlainTextResponse("Log in as to Prefect.", HTTPStatus.UNAUTHORIZED, ask)
        try:
            return _file(artifacts, str(request.path_params["run"]), request.path_params["name"])
        except CoablateError as error:
            return PlainTextResponse(str(error), HTTPStatus.SERVICE_UNAVAILABLE)

    app = Starlette(
        routes=[Route("/health", health), Route("/runs/{run:uuid}/{name:path}", result)]
    )
    try:
        family = socket.AF_INET6 if ":" in place.host else socket.AF_INET
        listener = socket.create_server(place, family=family)
    except OSError:
        raise place.cannot_listen() from None
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return place._replace(port=listener.getsockname()[1])


def _may_read(settings: Settings, header: str) -> bool:
    if settings.prefect_auth is None:
        return True
    login = base64.b64encode(settings.prefect_auth.get_secret_value().encode())
    return hmac.compare_digest(header.encode(), b"Basic " + login)


def _file(artifacts: Artifacts, run_id: str, name: str) -> Response:
    results = artifacts.recorded(results_recipe(run_id).key)
    files = dict(results.files) if results else {}
    files.pop(SUMMARY, None)
    if files and not name:
        links = (f'<li><a href="{quote(file)}">{escape(file)}</a>' for file in sorted(files))
        return HTMLResponse(f"<!doctype html><title>Results</title><ul>{''.join(links)}</ul>")
    if name not in files:
        return PlainTextResponse("That run has no such file.", HTTPStatus.NOT_FOUND)
    blocks = blocks_of(artifacts, files[name])
    # Taking the first block checks the digest, while an error can still be sent.
    content = chain([next(blocks, b"")], blocks)
    kind = mimetypes.guess_type(name)[0] or "text/plain"
    return StreamingResponse(content, 200, {"X-Content-Type-Options": "nosniff"}, kind)
