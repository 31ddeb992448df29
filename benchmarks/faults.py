"""Faults for the soak test. Each lasts while its context is open."""

import json
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil

from benchmarks.load import KEY, Server
from firth.storage.model_directory import list_versions


def list_workers(server: Server) -> list[psutil.Process]:
    """Return the worker processes, without multiprocessing's resource tracker."""
    workers = []
    for child in server.process.children():
        with suppress(psutil.Error):
            workers += [child] * ("--multiprocessing-fork" in child.cmdline())
    return workers


def _encode_head(route: str, length: int) -> bytes:
    headers = f"Host: localhost\r\nAuthorization: Bearer {KEY}\r\nContent-Length: {length}"
    return f"POST /v1/{route} HTTP/1.1\r\n{headers}\r\n\r\n".encode()


@contextmanager
def _hold_connections(server: Server, payloads: list[bytes]) -> Iterator[None]:
    with ExitStack() as stack:
        for payload in payloads:
            address = ("127.0.0.1", server.http.base_url.port)
            connection = stack.enter_context(socket.create_connection(address, 10))
            with suppress(OSError):  # The server may refuse it.
                connection.sendall(payload)
        yield


def abandon_requests(server: Server):
    body = json.dumps({"queries": ["apricot"] * 10, "k": 60}).encode()
    return _hold_connections(server, [_encode_head("projection", len(body)) + body] * 40)


def stall_requests(server: Server):
    upload = _encode_head("vector", 4_000_000) + b" " * 3_900_000
    return _hold_connections(server, [upload, b"GET /healthz HTTP/1.1\r\nHo"] * 250)


def burst_connections(server: Server):
    return _hold_connections(server, [b""] * 1100)


@contextmanager
def hide_directory(server: Server) -> Iterator[None]:
    hidden = (server.work_directory / "models").rename(server.work_directory / "hidden")
    try:
        yield
    finally:
        hidden.rename(server.work_directory / "models")


@contextmanager
def kill_worker(server: Server) -> Iterator[None]:
    min(list_workers(server), key=psutil.Process.create_time).kill()
    yield


@contextmanager
def swap_version(server: Server) -> Iterator[None]:
    directory = server.work_directory / "models/web"
    number = list_versions(directory)[-1]
    draft = shutil.copytree(directory / str(number), directory / ".draft", copy_function=os.link)
    draft.rename(directory / str(number + 1))
    yield


FAULTS = (
    abandon_requests,
    stall_requests,
    burst_connections,
    hide_directory,
    kill_worker,
    swap_version,
)
