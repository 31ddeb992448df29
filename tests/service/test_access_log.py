import json
import subprocess
from contextlib import contextmanager

import httpx

from tests.helpers import FIRTH_COMMAND


@contextmanager
def run_piped_server(directory):
    """Yield a server process whose standard error is a pipe, and a client for it."""
    command = [*FIRTH_COMMAND, "serve", directory, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stderr.readline())["message"].split()[-1]
            with httpx.Client(base_url=url, timeout=30, trust_env=False) as client:
                yield process, client
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def send_requests(client, count):
    headers = {"x-request-id": "x" * 128}
    return {client.get("/v1/models", headers=headers).status_code for _ in range(count)}


def test_unread_pipe_blocks_neither_requests_nor_exit(topics_directory):
    with run_piped_server(topics_directory) as (_, client):
        assert send_requests(client, 500) == {200}


def test_closed_pipe_fails_no_request(topics_directory):
    with run_piped_server(topics_directory) as (process, client):
        process.stderr.close()
        assert send_requests(client, 100) == {200}
