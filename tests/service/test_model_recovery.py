import errno
import os
import resource
import shutil
import sys

import psutil
import pytest

from firth.errors import NotReady
from firth.storage.manifest import FileRecord
from firth_service.registry import MAX_MISSED_SCANS, ModelRegistry
from tests.helpers import run_firth, run_server, wait_until
from tests.service.test_reloading import get_served_version, publish_version


def get_first_component(server, reference):
    return server.post("vector", word="a", model=reference).raise_for_status().json()["vector"][0]


def get_readiness(server):
    return server.http.get("/readyz").status_code


def wait_for_message(server, text):
    wait_until(lambda: any(text in message for message in server.read_messages()))


def swap_symlink(link, target):
    link.with_name(".new").symlink_to(target)
    link.with_name(".new").replace(link)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_descriptor_exhaustion_is_retried_and_models_hold_no_descriptors(tmp_path):
    for number in (1, 2):
        publish_version(tmp_path / "staged", number)
    shutil.copytree(tmp_path / "staged/1", tmp_path / "models/m/1")
    with run_server(tmp_path, tmp_path / "models") as server:
        process = psutil.Process(server.process.pid)
        assert get_served_version(server, "m") == "m:1"
        limits, descriptor_count = process.rlimit(resource.RLIMIT_NOFILE), process.num_fds()
        process.rlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        wait_for_message(server, "cannot find")
        assert (get_served_version(server, "m"), get_readiness(server)) == ("m:1", 200)
        assert server.get("vector", word="a", model="m:2").status_code == 503
        (tmp_path / "staged/2").rename(tmp_path / "models/m/2")
        for index in range(30):
            shutil.copytree(tmp_path / "models/m/1", tmp_path / f"models/copy{index}/1")
        process.rlimit(resource.RLIMIT_NOFILE, (descriptor_count + 5, limits[1]))
        wait_until(lambda: len(server.get("models").json()["data"]) == 31)
        wait_until(lambda: get_served_version(server, "m") == "m:2")
        assert not any("damaged" in message for message in server.read_messages())


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_pinned_versions_in_rotation_are_not_reopened(tmp_path):
    publish_version(tmp_path / "m", 1)
    for number in range(2, 14):
        shutil.copytree(tmp_path / "m/1", tmp_path / f"m/{number}")
    references = [f"m:{number}" for number in range(1, 14)]
    with run_server(tmp_path, tmp_path / "m") as server:
        assert [get_served_version(server, reference) for reference in references] == references
        # Without a free descriptor, only a version that is still open can answer.
        psutil.Process(server.process.pid).rlimit(resource.RLIMIT_NOFILE, (3, 3))
        assert [get_served_version(server, reference) for reference in references] == references


@pytest.mark.parametrize("error", [OSError(errno.EIO, os.strerror(errno.EIO)), MemoryError()])
def test_transient_error_fails_readiness_until_retry(tmp_path, monkeypatch, caplog, error):
    for name in ("good", "faulty"):
        publish_version(tmp_path / name, 1)
    from_file, rejections = FileRecord.from_file, []

    def read_record(path):
        if path.is_relative_to(tmp_path / "faulty"):
            raise error
        return from_file(path)

    registry = ModelRegistry([str(tmp_path)], None, rejections.append)
    with monkeypatch.context() as patch:
        patch.setattr(FileRecord, "from_file", read_record)
        registry.refresh_models()
    assert registry.get_model("good").name == "good:1"
    with pytest.raises(NotReady, match="could not be loaded"):
        registry.require_models()
    wait_until(lambda: registry.refresh_models() or "faulty" in registry.current_models)
    registry.require_models()
    assert not rejections
    assert "damaged" not in caplog.text


def test_missing_directory_unloads_nothing_but_deleted_default_fails_readiness(tmp_path):
    models = tmp_path / "models"
    for name, number in [("m", 1), ("m", 2), ("m", 3), ("other", 1)]:
        publish_version(models / name, number)
    with run_server(
        tmp_path, models, "--default-model", "m", FIRTH_RELOAD_SECONDS="0.01"
    ) as server:
        assert get_first_component(server, "m:1") == 1
        models.rename(tmp_path / "unmounted")
        wait_for_message(server, "cannot find")
        models.mkdir()  # An empty mount point.
        for _ in range(20 * MAX_MISSED_SCANS):
            assert [get_first_component(server, name) for name in (None, "m:1")] == [3, 1]
        assert server.get("vector", word="a", model="m:2").status_code == 503
        assert get_readiness(server) == 200
        (tmp_path / "unmounted").replace(models)
        assert get_first_component(server, "m:2") == 2

        (models / "m").rename(tmp_path / "deleted")
        wait_until(lambda: get_readiness(server) == 503)
        assert get_served_version(server, "other") == "other:1"
        (tmp_path / "deleted").rename(models / "m")
        wait_until(lambda: get_readiness(server) == 200)


def test_symlinks_keep_their_names_and_can_be_swapped(tmp_path):
    volume = tmp_path / "volume"
    for number in (1, 2):
        publish_version(volume / "..0/k8s", number)
    publish_version(tmp_path / "m-blue", 5)
    publish_version(tmp_path / "m-green", 6)
    (volume / "..data").symlink_to("..0")
    (volume / "k8s").symlink_to("..data/k8s")
    (tmp_path / "m").symlink_to("m-blue")
    with run_server(tmp_path, volume, tmp_path / "m") as server:
        assert (get_served_version(server, "m"), get_first_component(server, "m")) == ("m:1", 5)
        swap_symlink(tmp_path / "m", "m-green")
        wait_until(lambda: get_first_component(server, "m") == 6)
        for index in range(1, 6):
            shutil.copytree(volume / f"..{index - 1}", volume / f"..{index}")
            swap_symlink(volume / "..data", f"..{index}")
            shutil.rmtree(volume / f"..{index - 1}")
            for _ in range(15):
                assert [get_first_component(server, name) for name in ("k8s:1", "k8s")] == [1, 2]


def test_encoder_without_its_extra_is_refused(encoder_directory, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ModuleNotFoundError('onnxruntime')")
    python_path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": python_path}
    result = run_firth("serve", encoder_directory, "--port", 0, env=environment, text=True)
    assert result.returncode == 1
    assert "cannot serve mini: an encoder needs the transformer extra" in result.stderr

    publish_version(tmp_path / "models/m", 1)
    with run_server(tmp_path, tmp_path / "models", PYTHONPATH=python_path) as server:
        (tmp_path / "models/mini").symlink_to(encoder_directory)
        wait_until(lambda: server.get("vector", word="bank", model="mini").status_code == 503)
        assert "transformer extra" in server.get("models/mini").json()["error"]["message"]
        assert [model["name"] for model in server.get("models").json()["data"]] == ["m"]
