import inspect
import json
import select
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from firth_service.protocol import HttpProtocol
from tests import helpers
from tests.helpers import run_server, wait_until
from tests.support.connections import (
    encode_head,
    encode_post,
    open_connection,
    read_response,
    read_until_closed,
)

# The offer that Java's HttpClient and `curl --http2` make.
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
LOOKUP = b"GET /v1/vector?word=plum HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def strict_server(topics_directory, tmp_path_factory):
    options = ["--read-timeout-seconds", 0.5, "--keep-alive-seconds", 1]
    with run_server(tmp_path_factory.mktemp("strict"), topics_directory, *options) as running:
        yield running


def test_overridden_methods_match_uvicorn():
    overrides = [
        name for name, value in vars(HttpProtocol).items() if hasattr(value, "__override__")
    ]
    assert overrides
    for name in overrides:
        actual, expected = (
            list(inspect.signature(getattr(protocol, name)).parameters)
            for protocol in (HttpProtocol, HttpToolsProtocol)
        )
        assert actual == expected


def test_upgrade_offer_keeps_body_and_connection(server):
    request, expected = (
        encode_post("vector", UPGRADE, word="plum"),
        server.get("vector", word="plum"),
    )
    chunked = b"POST /v1/vector HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
    chunked += UPGRADE + b'\r\nf\r\n{"word":"plum"}\r\n0\r\n\r\n'
    with open_connection(server) as connection:
        for packets in ([request], [request[:-16], request[-16:]], [chunked], [LOOKUP]):
            for packet in packets:
                connection.sendall(packet)
                server.http.get("/healthz")  # The server reads the packet meanwhile.
            assert read_response(connection) == (200, expected.content)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_curl_with_http2_posts(server):
    command = ["curl", "-s", "--noproxy", "*", "--http2", "-d", '{"word": "plum"}']
    output = subprocess.check_output([*command, f"{server.url}/v1/vector"])
    assert json.loads(output) == server.get("vector", word="plum").json()


def test_pipelined_responses_stay_in_order(server):
    last = encode_post("vector", b"Connection: close\r\n", word="cello")
    requests = LOOKUP + encode_post("neighbors", word="brake", k=1) + LOOKUP + last
    with open_connection(server, requests) as connection:
        parts = read_until_closed(connection).split(b'"text":"')
    assert [part.split(b'"')[0] for part in parts[1:]] == [b"plum", b"brake", b"plum", b"cello"]


def test_stalled_and_idle_connections_are_closed(strict_server):
    statuses_by_data = {
        b"": [],
        b"GET /healthz HTTP/1.1\r\nHost: loc": [b"408"],
        encode_head("vector", 100) + b"{": [b"408"],
        encode_head("nothing", 100) + b"{": [b"404"],
        LOOKUP: [b"200"],
        LOOKUP + b"GET /healthz": [b"200"],
        encode_post("vector", word="plum"): [b"200"],
    }
    connections = [open_connection(strict_server, data) for data in statuses_by_data]
    for connection, expected in zip(connections, statuses_by_data.values(), strict=True):
        with connection:
            responses = read_until_closed(connection).split(b"HTTP/1.1 ")[1:]
        assert [response[:3] for response in responses] == expected


@pytest.mark.parametrize("start", [b"GET / HTTP/1.1\r\nX: ", encode_head("vector", 10_000)])
def test_trickled_request_times_out(strict_server, start):
    with open_connection(strict_server, start) as connection:
        wait_until(lambda: select.select([connection], [], [], 0)[0] or not connection.send(b"x"))
        assert read_response(connection)[0] == 408


def test_unread_response_is_dropped(strict_server):
    request = encode_post("vector", queries=["plum" * 8] * 2000, explain=True, min_coverage=0)
    process = psutil.Process(strict_server.process.pid)
    with open_connection(strict_server, request * 3) as connection:
        address = connection.getsockname()
        select.select([connection], [], [], 30)
        wait_until(lambda: address not in [open.raddr for open in process.net_connections()])


@pytest.mark.parametrize(
    "headers", [b"X: " + b"x" * 300_000, b"X: xxxxxxx\r\n" * 20_000 + b"\r\n"], ids=len
)
def test_long_headers_get_431(server, headers):
    with open_connection(server) as connection:
        with suppress(ConnectionError):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n" + headers)
        assert read_response(connection)[0] == 431


def test_buffered_bodies_have_a_total_limit(topics_directory, tmp_path):
    body = b'{"word": "plum"}' + b" " * 200_000
    with run_server(tmp_path, topics_directory, "--max-buffered-bytes", 100_000) as server:

        def post_large_body():
            return server.http.post("/v1/vector", content=body).status_code

        assert post_large_body() == 200
        with open_connection(server, encode_head("vector", len(body)) + body[:50_000]):
            wait_until(lambda: post_large_body() == 429)
            assert server.post("vector", word="plum").status_code == 200
            assert server.post("vector", queries=["plum"] * 2000).status_code == 429
        wait_until(lambda: post_large_body() == 200)


def test_descriptor_limit_is_raised_and_burst_is_survived(topics_directory, tmp_path, monkeypatch):
    script = "import resource, runpy; resource.setrlimit(resource.RLIMIT_NOFILE, (64, 128));"
    script += "runpy.run_module('firth_cli', run_name='__main__')"
    monkeypatch.setattr(helpers, "FIRTH_COMMAND", [sys.executable, "-c", script])
    with run_server(tmp_path, topics_directory) as server, ExitStack() as stack:
        if hasattr(psutil, "RLIMIT_NOFILE"):
            assert psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_NOFILE) == (128, 128)
        burst = [stack.enter_context(open_connection(server)) for _ in range(200)]
        assert read_response(burst[0])[0] == 429
        assert read_response(stack.enter_context(open_connection(server, LOOKUP)))[0] == 200
        assert server.http.get("/readyz").status_code == 200
        assert not [entry for entry in server.read_log() if entry["level"] == "error"]
