import os
import shutil
from contextlib import ExitStack

from firth.storage.object_store import ObjectStore
from firth_trainer import copy_model
from tests.helpers import run_firth, run_server, wait_until
from tests.service.test_model_recovery import get_first_component, get_readiness, wait_for_message
from tests.service.test_pins import block_word, get_content_id, list_words
from tests.service.test_reloading import get_served_version, publish_version
from tests.support.s3_server import build_environment, find_free_ports, overwrite_object, run_proxy


def test_server_follows_the_store(store_url, tmp_path, cli):
    source, url = tmp_path / "m", f"{store_url}/m"

    def promote_version(number):
        publish_version(source, number)
        return copy_model(source, url)

    for number in (1, 2):
        promote_version(number)
    with run_server(tmp_path, store_url, FIRTH_RELOAD_SECONDS="0.02") as server:
        assert get_first_component(server, "m") == 2
        assert get_first_component(server, get_content_id(f"{source}:1")) == 1
        promote_version(3)
        wait_until(lambda: get_served_version(server) == "m:3")
        block_word(source, "b")
        assert copy_model(source, url) == f"{url}:3"
        wait_until(lambda: list_words(server, "m") == list_words(server, "m:1") == ["a", "c", "d"])

        store = ObjectStore(url)
        manifest, blocklist = map(store.read_bytes, ["3/manifest.json", "blocklist.json"])
        store.delete_objects(["3/manifest.json"])
        wait_until(lambda: get_served_version(server) == "m:2")
        assert list_words(server, "m") == ["a", "c", "d"]
        overwrite_object(f"{url}/3/vectors.npy", store.read_bytes("2/vectors.npy"))
        overwrite_object(f"{url}/3/manifest.json", manifest)
        wait_for_message(server, "fails its checksum")
        assert get_served_version(server) == "m:2"

        store.delete_objects(["blocklist.json", "3/manifest.json"])
        wait_until(lambda: list_words(server, "m") == 503)
        overwrite_object(f"{url}/blocklist.json", blocklist)
        wait_until(lambda: list_words(server, "m") == ["a", "c", "d"])

        assert cli("prune", url, "--keep", 1)[0] == 0
        wait_until(lambda: list_words(server, "m:1") == 404)
        copy_model(source, f"{store_url}/second")
        wait_until(lambda: get_served_version(server, "second") == "second:1")
        store.delete_objects(["2/manifest.json"])
        wait_until(lambda: list_words(server, "m") == 404)


def test_server_answers_and_restarts_while_the_store_is_down(store_url, s3_endpoint, tmp_path):
    url, (port,) = f"{store_url}/m", find_free_ports(1)
    environment = build_environment(f"http://127.0.0.1:{port}")
    publish_version(tmp_path / "m", 1)
    copy_model(tmp_path / "m", url)
    with ExitStack() as connection:
        connection.enter_context(run_proxy(port, s3_endpoint))
        with run_server(tmp_path, url, **environment) as server:
            connection.close()
            wait_for_message(server, "cannot update the local copy")
            assert (get_served_version(server), get_readiness(server)) == ("m:1", 200)
    publish_version(tmp_path / "m", 2)
    copy_model(tmp_path / "m", url)
    with run_server(tmp_path, url, "--workers", 2, **environment) as server:
        assert get_served_version(server) == "m:1"
        (cached_path,) = (tmp_path / "cache").rglob("1/words/text.npy")
        cached_path.unlink()
        with run_proxy(port, s3_endpoint):
            wait_until(lambda: get_served_version(server) == "m:2")
            wait_until(lambda: get_served_version(server, "m:1") == "m:1")
            wait_until(cached_path.exists)
    shutil.rmtree(tmp_path / "cache")
    result = run_firth("serve", url, "--port", 0, env=os.environ | environment, text=True)
    assert (result.returncode, result.stderr.startswith(f"firth: cannot list {url}")) == (1, True)


def test_pinned_url_downloads_only_its_serving_files(store_url, topics_copy, tmp_path):
    url = f"{store_url}/topics"
    content_id = get_content_id(topics_copy)
    copy_model(topics_copy, url)
    publish_version(tmp_path / "other", 1)
    copy_model(tmp_path / "other", url)
    with run_server(tmp_path, f"{store_url}/{content_id}") as server:
        assert server.get("neighbors", word="plum").json()["model"] == "topics:1"
    (manifest_path,) = (tmp_path / "cache").rglob("manifest.json")
    assert not manifest_path.with_name("training").exists()
