"""What a run makes of the answers of a Prefect server that the settings name."""

import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from grpc import StatusCode
from prefect.settings import PREFECT_API_URL, temporary_settings

from coablate.errors import CoablateError
from coablate_flows.prefect.server import await_answer


@contextmanager
def server_that_answers(statuses, body=b"[]"):
    """Takes one status off the list for each request for flows."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status):
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.answer(404)

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(statuses.pop(0))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/api"
        try:
            with temporary_settings({PREFECT_API_URL: url}):
                yield url
        finally:
            server.shutdown()


def test_a_busy_server_is_waited_for():
    statuses = [503, 503, 200]
    with server_that_answers(statuses) as url:
        await_answer(url)
    assert statuses == []


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        (401, "COABLATE_PREFECT_AUTH"),
        (405, "COABLATE_PREFECT_URL"),
        (429, "Prefect's log"),
        (503, "Prefect's log"),
    ],
)
def test_a_refusal_names_its_cause(status, advice):
    with (
        server_that_answers([status] * 10) as url,
        pytest.raises(CoablateError, match=f"HTTP {status}.*{advice}"),
    ):
        await_answer(url)


def test_another_programs_page_is_no_prefect():
    with (
        server_that_answers([200], b"<html>") as url,
        pytest.raises(CoablateError, match="No Prefect server answers"),
    ):
        await_answer(url)


def test_a_server_that_is_not_there_is_reported():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(CoablateError, match="No Prefect server answers") as caught:
            await_answer(f"http://127.0.0.1:{not_listening.getsockname()[1]}/api")
    assert caught.value.status == StatusCode.UNAVAILABLE
