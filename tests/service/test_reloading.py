import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import firth_trainer
from firth_service import registry
from tests.helpers import create_model, generate_vectors, run_server, wait_until
from tests.support.metrics import read_metric

WORDS = ["a", "b", "c", "d"]


def publish_version(directory, number):
    """Publish a version whose vectors all have `number` as their first component."""
    return create_model(
        directory, WORDS, np.column_stack([np.full(4, number), generate_vectors(4, 3)])
    )


def get_served_version(server, reference=None):
    return server.post("vector", word="a", model=reference).json().get("model")


def test_reload_under_load_fails_no_request_and_mixes_no_versions(tmp_path):
    publish_version(tmp_path / "m", 1)
    with run_server(tmp_path, tmp_path / "m") as server, ThreadPoolExecutor(3) as pool:
        stop = threading.Event()

        def send_requests(reference):
            observed = set()
            while not stop.is_set():
                response = (
                    server.post("vector", queries=WORDS, model=reference).raise_for_status().json()
                )
                assert {f"m:{answer['vector'][0]:.0f}" for answer in response["answers"]} == {
                    response["model"]
                }
                server.post("neighbors", word="a", model=reference).raise_for_status()
                observed.add(response["model"])
            return observed

        futures = [pool.submit(send_requests, reference) for reference in (None, "m", "m:1")]
        try:
            for number in range(2, 22):
                name = publish_version(tmp_path / "m", number).name
                wait_until(lambda name=name: get_served_version(server) == name)
        finally:
            stop.set()
        assert len(futures[0].result() | futures[1].result()) > 10
        assert futures[2].result() == {"m:1"}


def test_corrupt_version_is_logged_and_deletion_rolls_back(tmp_path):
    directory = tmp_path / "models/m"
    publish_version(directory, 1)
    publish_version(tmp_path / "elsewhere", 2)
    intact_bytes = (tmp_path / "elsewhere/1/vectors.npy").read_bytes()
    with run_server(tmp_path, directory.parent) as server:
        shutil.copytree(
            tmp_path / "elsewhere/1", directory / "2", ignore=shutil.ignore_patterns("vectors.npy")
        )
        wait_until(
            lambda: any("vectors.npy is missing" in message for message in server.read_messages())
        )
        (directory / "2/vectors.npy").write_bytes(intact_bytes[:-1] + b"\0")
        wait_until(
            lambda: any("fails its checksum" in message for message in server.read_messages())
        )
        assert (get_served_version(server), get_served_version(server, "m:2")) == ("m:1", None)
        (directory / "2/vectors.npy").write_bytes(intact_bytes)
        wait_until(lambda: get_served_version(server) == "m:2")
        assert read_metric(server, "firth_model_version", model="m") == 2
        shutil.rmtree(directory / "2")
        wait_until(lambda: get_served_version(server) == "m:1")

        publish_version(tmp_path / "models/second", 1)
        wait_until(lambda: get_served_version(server, "second") == "second:1")
        assert server.get("vector", word="a").status_code == 422
        shutil.rmtree(directory)
        wait_until(lambda: get_served_version(server) == "second:1")

        overwritten_path = tmp_path / "models/second/1/vectors.npy"
        overwritten_path.chmod(0o644)
        with overwritten_path.open("ab") as file:
            file.write(b"x")
        wait_until(lambda: server.http.get("/readyz").status_code == 503)
        assert server.get("vector", word="a").json()["error"]["code"] == "not_ready"


def test_pinned_version_honors_latest_blocklist(tmp_path):
    publish_version(tmp_path / "m", 1)
    with run_server(tmp_path, tmp_path / "m") as server:
        assert get_served_version(server, "m:1") == "m:1"
        for number, word in [(2, "b"), (3, "c")]:
            (tmp_path / "list").write_text(word)
            firth_trainer.add_blocklist(tmp_path / "m", tmp_path / "list")
            wait_until(lambda number=number: get_served_version(server) == f"m:{number}")
        for reference in ("m:1", "m:2", "m:3"):
            assert [
                entry["word"] for entry in server.get("words", model=reference).json()["words"]
            ] == ["a", "d"]


def test_large_file_is_verified_after_startup(tmp_path, monkeypatch):
    monkeypatch.setattr("firth_service.validation.MAX_STARTUP_CHECK_BYTES", 0)
    for number in (1, 2):
        publish_version(tmp_path / "m", number)
    corrupt_path = tmp_path / "m/2/vectors.npy"
    corrupt_path.chmod(0o644)
    corrupt_path.write_bytes(corrupt_path.read_bytes()[:-4] + bytes(4))
    models, numbers = registry.ModelRegistry([str(tmp_path / "m")], None, lambda _: None), []
    for _ in range(3):
        models.refresh_models()
        numbers.append(models.current_models["m"].version.number)
    assert numbers == [2, 1, 1]
