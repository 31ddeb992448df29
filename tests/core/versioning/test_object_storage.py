import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import firth
import firth_trainer
from firth.storage import object_store
from firth.storage.object_store import ObjectStore, StoreError
from firth.versioning.stored_model import StoreDestination, StoredModel
from firth_trainer import copy_model
from tests.helpers import are_models_identical
from tests.service.test_pins import block_word
from tests.service.test_reloading import publish_version
from tests.support.s3_server import overwrite_object


def read_model(url):
    store = ObjectStore(url)
    return StoredModel(store, store.list_objects())


def record_calls(monkeypatch, name):
    """Return a list that receives the arguments of each call to a method of `ObjectStore`."""
    calls, method = [], getattr(ObjectStore, name)
    monkeypatch.setattr(ObjectStore, name, lambda *args: calls.append(args[1:]) or method(*args))
    return calls


def test_round_trip_transfers_only_missing_files(
    topics_copy, store_url, tmp_path, cli, monkeypatch
):
    url, downloaded = f"{store_url}/a b#é/wiki", tmp_path / "downloaded"
    uploads, downloads = (record_calls(monkeypatch, f"{n}_file") for n in ("upload", "download"))
    assert (
        cli("copy", topics_copy, url)[:2]
        == cli("copy", topics_copy, f"{url}/")[:2]
        == (0, f"{url}:1\n")
    )
    with monkeypatch.context() as patch:
        patch.setattr(object_store, "CHUNK_BYTES", 1_000_000)
        original, model = firth.load(topics_copy), copy_model(url, downloaded)
    assert are_models_identical(model, original)
    content_id = original.info()["content_id"].partition("@")[2]
    assert model.info()["content_id"] == f"downloaded@{content_id}"
    assert (downloaded / "1/training").is_dir()

    (tmp_path / "text").write_text("plum peach\n" * 10)
    firth_trainer.add_lm(topics_copy, tmp_path / "text")
    uploads.clear(), downloads.clear()
    assert copy_model(topics_copy, url, serving_only=True) == f"{url}:2"
    assert copy_model(f"{url}@{content_id}", downloaded).info()["parts"] == ["lm", "texts"]
    assert {key[:10] for _, key in uploads} == {key[:10] for key, *_ in downloads} == {"2/parts/lm"}
    assert not (downloaded / "2/training").exists()

    assert cli("prune", url, "--keep", 1)[:2] == (0, "deleted versions 1\n")
    assert read_model(url).list_numbers() == [2]
    assert copy_model(f"{url}:1", f"{store_url}/promoted") == f"{store_url}/promoted:1"
    assert not list((tmp_path / "cache").rglob("*.npy"))


def test_concurrent_copies_get_different_numbers_and_blocklists_add_up(store_url, tmp_path):
    sources = [tmp_path / word / "m" for word in "abc"]
    for number, source in enumerate(sources, 1):
        publish_version(source, number)
        block_word(source, source.parent.name)
    with ThreadPoolExecutor(3) as pool:
        references = list(pool.map(lambda source: copy_model(source, store_url), sources))
    assert len(set(references)) == 3
    for number, reference in enumerate(references, 1):
        model = copy_model(reference, tmp_path / str(number) / "m")
        assert [entry.word for entry in model.words()] == ["d"]
        assert model.vector("d")[0] == number
    copy_model(sources[0], store_url, replace_blocklist=True)
    assert read_model(store_url).read_blocklist().entries == {"a"}

    ObjectStore(store_url).delete_objects(["blocklist.json"])
    for source, destination in [(store_url, tmp_path / "new"), (sources[0], store_url)]:
        with pytest.raises(firth.DamagedModel, match="--replace-blocklist"):
            copy_model(source, destination)


def test_stale_blocklist_update_is_refused(store_url):
    store = ObjectStore(store_url)
    assert [store.write_conditionally("key", content) for content in (b"1", b"2")] == [True, False]
    etag = store.list_objects()["key"].etag
    assert [store.write_conditionally("key", c, etag) for c in (b"3", b"4")] == [True, False]
    assert store.read_bytes("key") == b"3"


def test_interrupted_upload_is_no_version_and_corruption_is_named(store_url, tmp_path, monkeypatch):
    publish_version(tmp_path / "m", 1)
    upload_file = ObjectStore.upload_file

    def fail_at_vectors(store, path, key):
        if key.endswith("vectors.npy"):
            raise StoreError("connection reset")
        upload_file(store, path, key)

    with monkeypatch.context() as patch:
        patch.setattr(ObjectStore, "upload_file", fail_at_vectors)
        with pytest.raises(StoreError):
            copy_model(tmp_path / "m", store_url)
    with pytest.raises(firth.UnknownModel, match="no model at"):
        copy_model(store_url, tmp_path / "copy")
    assert copy_model(tmp_path / "m", store_url) == f"{store_url}:2"
    for age, expected in [(timedelta(days=1), [1, 2]), (timedelta(0), [2])]:
        monkeypatch.setattr("firth.versioning.stored_model.STALE_UPLOAD_AGE", age)
        assert StoreDestination(store_url).prune_versions(1) == []
        assert read_model(store_url).list_numbers() == expected

    content = (tmp_path / "m/1/vectors.npy").read_bytes()
    overwrite_object(f"{store_url}/2/vectors.npy", content[:-4] + bytes(4))
    with pytest.raises(firth.DamagedModel, match=r"vectors\.npy is missing or fails its checksum"):
        copy_model(store_url, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_model_uploaded_by_hand_keeps_its_blocklist(store_url, tmp_path, cli):
    publish_version(tmp_path / "m", 1)
    block_word(tmp_path / "m", "a")
    (tmp_path / "m/blocklist.json").unlink()
    shutil.copytree(tmp_path / "m/1", tmp_path / "m/3")
    for path in (tmp_path / "m").rglob("*"):
        if path.is_file():
            ObjectStore(store_url).upload_file(path, path.relative_to(tmp_path / "m").as_posix())
    assert copy_model(f"{store_url}:1", tmp_path / "before").words()[0].word == "b"
    assert "--replace-blocklist" in cli("prune", store_url, "--keep", 1)[2]
    assert copy_model(store_url, store_url, replace_blocklist=True) == f"{store_url}:3"
    assert cli("prune", store_url, "--keep", 1)[1] == "deleted versions 1, 2\n"
    assert copy_model(store_url, tmp_path / "after").words()[0].word == "b"


def test_errors_name_their_cause(store_url, tmp_path, cli, monkeypatch):
    publish_version(source := tmp_path / "m", 1)
    copy_model(source, f"{store_url}/m")
    for arguments, expected in [
        ((source, store_url), "contains other models"),
        ((source, f"{store_url}/m:2"), "expected a model"),
        ((source, "s3://"), "expected a URL such as"),
        ((source, "s3://absent/m"), "bucket does not exist"),
        ((source, f"{store_url}/../m"), "cannot list"),
        ((f"{store_url}/m:7", tmp_path / "copy"), "has no version 7; expected one of 1"),
    ]:
        status, _, error = cli("copy", *arguments)
        assert (status, expected in error, error.count("\n")) == (1, True, 1), error
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert "403 Forbidden" in cli("copy", source, f"{store_url}/m")[2]
    monkeypatch.delenv("AWS_ALLOW_HTTP")
    assert "set AWS_ALLOW_HTTP" in cli("copy", source, f"{store_url}/m")[2]


@pytest.mark.parametrize(
    "command",
    [
        "train CORPUS -o URL",
        "train CORPUS --from URL -o new",
        "import CORPUS -o URL",
        "train URL -o new",
        "import URL -o new",
        "add lm MODEL URL",
        "add blocklist MODEL URL",
        "add index URL",
        "add blocklist URL CORPUS",
        "refine URL --synonyms CORPUS -o new",
        "refine MODEL --synonyms CORPUS -o URL",
        "demo -o URL",
        "info URL",
        "neighbors URL plum",
        "evaluate URL --set CORPUS",
        "export URL out.vec --format glove",
        "export MODEL URL.vec --format glove",
        "synonyms MODEL -o URL.csv",
    ],
)
def test_other_commands_recommend_copy(
    command, topics_copy, corpus, store_url, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    paths = {"CORPUS": corpus, "MODEL": topics_copy}
    arguments = [paths.get(word, word.replace("URL", store_url)) for word in command.split()]
    status, _, error = cli(*arguments)
    assert (status, "firth copy" in error) == (1, True), error
    assert not (tmp_path / "s3:").exists()
