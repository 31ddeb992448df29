import shutil

import pytest

import firth
import firth_trainer
from firth_service.registry import ModelRegistry
from tests.helpers import run_firth, run_server, wait_until
from tests.service.test_reloading import get_served_version, publish_version


def get_content_id(reference):
    return firth.load(reference).info()["content_id"]


def list_words(server, reference):
    """Return the words that the server lists, or its status code if it refuses."""
    response = server.get("words", model=reference)
    if not response.is_success:
        return response.status_code
    return [entry["word"] for entry in response.json()["words"]]


def block_word(directory, word, **options):
    (path := directory.with_name("list.txt")).write_text(word)
    firth_trainer.add_blocklist(directory, path, **options)


def test_content_id_pins_one_space_and_pins_outlive_prune(tmp_path, cli):
    directory = tmp_path / "m"
    for number in (1, 2):
        publish_version(directory, number)
    old_id, new_id = (get_content_id(f"{directory}:{number}") for number in (1, 2))
    with run_server(tmp_path, directory) as server:

        def embed_text(reference):
            return server.post("embeddings", model=reference, input="a b")

        assert server.get("models").json()["data"][0]["content_id"] == new_id
        assert server.get(f"models/{old_id}").json()["version"] == 1
        assert embed_text("m").status_code == 422
        assert new_id in embed_text("m").json()["error"]["message"]
        assert embed_text("m@00000000").status_code == 404
        assert embed_text(old_id).json()["data"] == embed_text("m:1").json()["data"]
        expected = embed_text("m:2").json()["data"]

        firth_trainer.add_index(directory)
        assert cli("prune", directory, "--keep", 1)[0] == 0
        wait_until(lambda: embed_text("m:2").raise_for_status().json()["model"] == "m:3")
        assert embed_text("m:2").json()["data"] == embed_text(new_id).json()["data"] == expected
        wait_until(lambda: embed_text(old_id).status_code == embed_text("m:1").status_code == 404)


def test_content_id_selects_path_and_default_model(tmp_path):
    for name, number in [("m", 1), ("m", 2), ("n", 3), ("n", 4)]:
        publish_version(tmp_path / name, number)
    m_id, n_id = (get_content_id(tmp_path / f"{name}:1") for name in "mn")
    with run_server(tmp_path, tmp_path / m_id, tmp_path / "n", "--default-model", n_id) as server:
        assert [get_served_version(server, name) for name in ("m", "n", None)] == [
            "m:1",
            "n:2",
            "n:1",
        ]
        shutil.rmtree(tmp_path / "n/1")
        wait_until(lambda: server.http.get("/readyz").status_code == 503)
    result = run_firth("serve", tmp_path / "n", "--default-model", n_id, "--port", 0, text=True)
    assert (result.returncode, "has no version" in result.stderr) == (1, True)


@pytest.mark.parametrize("suffix", ["", ":1"])
def test_blocklist_covers_every_version_and_unreadable_list_stops_answers(tmp_path, suffix):
    directory = tmp_path / "m"
    for number in (1, 2):
        publish_version(directory, number)
    with run_server(tmp_path, f"{directory}{suffix}") as server:

        def wait_for_words(expected):
            wait_until(lambda: all(list_words(server, r) == expected for r in ("m", "m:1", "m:2")))

        wait_for_words(["a", "b", "c", "d"])
        block_word(directory, "b")
        wait_for_words(["a", "c", "d"])
        shutil.rmtree(directory / "3")
        wait_until(lambda: get_served_version(server) != "m:3")
        assert [list_words(server, r) for r in ("m", "m:1", "m:2")] == [["a", "c", "d"]] * 3

        (directory / "blocklist.json").unlink()
        (directory / "blocklist.json").write_text("{")
        wait_for_words(503)
        assert server.http.get("/readyz").status_code == 503
        block_word(directory, "c", replace=True)
        wait_for_words(["a", "b", "d"])


def test_many_pinned_versions_stay_open_within_memory_limit(tmp_path, monkeypatch):
    publish_version(tmp_path / "m", 1)
    for number in range(2, 14):
        shutil.copytree(tmp_path / "m/1", tmp_path / f"m/{number}")
    references = [f"m:{number}" for number in range(1, 13)]
    registry = ModelRegistry([str(tmp_path / "m")], None, print)
    registry.refresh_models()
    models = list(map(registry.open_model, references))
    registry.refresh_models()
    assert list(map(registry.get_model, references)) == models
    monkeypatch.setattr("firth_service.served_model.MAX_PINNED_BYTES", 0)
    registry.refresh_models()
    assert list(map(registry.get_model, references)) == [None] * 4 + models[4:]
