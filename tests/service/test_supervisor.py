import os
import shutil
import signal

import psutil
import pytest

from tests.helpers import run_server, wait_until
from tests.support.connections import encode_head, is_port_refused, open_connection, read_response
from tests.support.metrics import read_metric

BODY = b'{"word": "plum"}'


def wait_for_workers(server, started_count):
    """Wait until `started_count` workers have started, and return their process IDs."""
    wait_until(
        lambda: server.read_messages().count("Application startup complete.") >= started_count
    )
    messages = [m for m in server.read_messages() if m.startswith("Started server")]
    return [int(message.split("[")[1][:-1]) for message in messages]


def start_request(server):
    """Return a connection whose request is in flight, and lacks only `BODY`."""
    head = encode_head("vector", len(BODY), b"Expect: 100-continue\r\n")
    connection = open_connection(server, head)
    assert connection.recv(1000).startswith(b"HTTP/1.1 100")
    return connection


def finish_request(connection):
    with connection:
        connection.sendall(BODY)
        return read_response(connection)[0]


@pytest.mark.parametrize("worker_count", [1, 2])
def test_sighup_and_sigterm_complete_requests(topics_directory, tmp_path, worker_count):
    with run_server(tmp_path, topics_directory, "--workers", worker_count) as server:
        pids = wait_for_workers(server, worker_count)
        connection = start_request(server)
        server.process.send_signal(signal.SIGHUP)
        if worker_count > 1:
            wait_until(lambda: server.read_messages().count("Shutting down") == worker_count)
        assert finish_request(connection) == 200
        if worker_count > 1:
            wait_until(lambda: not any(map(psutil.pid_exists, pids)))
        connection = start_request(server)
        server.process.terminate()
        wait_until(lambda: is_port_refused(server), timeout=15)
        assert finish_request(connection) == 200
        assert server.process.wait(30) == 0


def test_workers_are_replaced_and_exit_with_supervisor(topics_directory, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    (keys := tmp_path / "keys").write_text("key")
    options = ["--workers", 2, "--api-keys-file", keys]
    with run_server(tmp_path, topics_directory, *options, TMPDIR=str(temporary)) as server:
        server.http.headers.update({"authorization": "Bearer key", "connection": "close"})
        pids = wait_for_workers(server, 2)
        shutil.rmtree(temporary)

        def send_queries():
            for word in ["plum", "plums", "qzxj"] * 10:
                server.get("vector", word=word)

        send_queries()
        wait_until(lambda: read_metric(server, "firth_words_total") == 30)
        keys.unlink()  # A replacement cannot start without it.
        os.kill(pids[0], signal.SIGKILL)
        wait_until(lambda: any("failed to start" in message for message in server.read_messages()))
        send_queries()
        keys.write_text("key")
        wait_for_workers(server, 3)
        wait_until(lambda: read_metric(server, "firth_words_total", source="unknown") == 20)
        assert read_metric(server, "firth_model_version") == 1

        server.process.kill()
        wait_until(lambda: is_port_refused(server))


def test_exit_status_is_1_if_no_worker_can_start(topics_directory, tmp_path):
    (keys := tmp_path / "keys").write_text("key")
    with run_server(tmp_path, topics_directory, "--workers", 2, "--api-keys-file", keys) as server:
        pids = wait_for_workers(server, 2)
        keys.unlink()
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        assert server.process.wait(60) == 1
