"""A real S3 server (SeaweedFS) on loopback."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest

from tests.helpers import wait_until

BUCKET, ACCESS_KEY, SECRET_KEY = "models", "test-key", "test-secret"
PORT_FLAGS = [
    f"-{role}.port{suffix}"
    for role in ("master", "volume", "filer", "s3")
    for suffix in ("", ".grpc")
]


def find_free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def build_environment(endpoint):
    """Return explicit credentials, so that no library asks a metadata service for any."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    }


@contextmanager
def run_s3_server(directory):
    """Yield the endpoint of a server that holds the empty bucket `BUCKET`."""
    pytest.importorskip("obstore")
    if not (program := shutil.which(os.environ.get("FIRTH_SEAWEEDFS", "weed"))):
        pytest.skip("SeaweedFS's weed is not on PATH, and FIRTH_SEAWEEDFS does not name it")
    ports = dict(zip(PORT_FLAGS, find_free_ports(len(PORT_FLAGS)), strict=True))
    arguments = [
        *(f"{flag}={port}" for flag, port in ports.items()),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=."),
        *("-s3", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=100", "-volume.minFreeSpace=0"),
    ]
    endpoint, filer = (f"http://127.0.0.1:{ports[f'-{role}.port']}" for role in ("s3", "filer"))
    with (directory / "log").open("wb") as log:
        process = subprocess.Popen(
            [program, "-logtostderr", "server", *arguments],
            cwd=directory,
            env=build_environment(endpoint),
            stdout=log,
            stderr=log,
        )

    def create_bucket():
        assert process.poll() is None, (directory / "log").read_text()
        try:
            httpx.get(endpoint, trust_env=False)
            return httpx.post(f"{filer}/buckets/{BUCKET}/", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        wait_until(create_bucket)
        yield endpoint
    finally:
        process.kill()
        process.wait()


def overwrite_object(url, content):
    from obstore.store import from_url

    directory, _, name = url.rpartition("/")
    from_url(directory).put(name, content)


@contextmanager
def run_proxy(port, endpoint):
    """Forward a loopback port to `endpoint`. Leaving the block cuts every connection."""
    target, stop = ("127.0.0.1", int(endpoint.rpartition(":")[2])), threading.Event()

    class ForwardingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(target) as upstream:
                peers = {self.request: upstream, upstream: self.request}
                while not stop.is_set():
                    for source in select.select(peers, [], [], 0.02)[0]:
                        if not (data := source.recv(1 << 16)):
                            return
                        peers[source].sendall(data)

    class ProxyServer(socketserver.ThreadingTCPServer):
        allow_reuse_address = True

    with ProxyServer(("127.0.0.1", port), ForwardingHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            server.shutdown()
