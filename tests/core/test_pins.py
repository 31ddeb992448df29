import pytest

import firth
import firth_trainer
from firth import pins
from firth.loaded_model import open_model
from firth.storage.manifest import FileRecord
from firth.versioning import publishing
from tests.support.versions import block_words, import_version


def test_content_id_names_embeddings_on_any_machine(tmp_path):
    content_id = import_version(tmp_path / "a/m").info()["content_id"]
    assert import_version(tmp_path / "b/m", seed=1).info()["content_id"] != content_id
    with pytest.raises(firth.UnknownModel, match="has no version"):
        firth.load(tmp_path / "b" / content_id)
    import_version(tmp_path / "b/m")
    firth_trainer.add_neighbors(tmp_path / "b/m")
    block_words(tmp_path / "b/m", tmp_path, "ann")
    import_version(tmp_path / "b/m", seed=2)
    assert firth.load(tmp_path / "b" / content_id).name == "m:4"


def test_digest_covers_exactly_the_files_that_embeddings_read(topics_directory):
    manifest = open_model(topics_directory).manifest
    for name in manifest.files:
        files = manifest.files | {name: FileRecord(bytes=1, xxh3="0")}
        changed = manifest.model_copy(update={"files": files})
        is_covered = pins.compute_content_digest(changed) != pins.compute_content_digest(manifest)
        assert is_covered != name.startswith(("training/", "index")), name


def test_colliding_ids_are_refused(tmp_path, monkeypatch):
    for seed in (0, 1):
        import_version(tmp_path / "m", seed)
    compute_digest = pins.compute_content_digest
    for module in (pins, publishing):
        monkeypatch.setattr(
            module, "compute_content_digest", lambda m: "0" * 8 + compute_digest(m)[8:]
        )
    with pytest.raises(firth.UnknownModel, match="ambiguous"):
        firth.load(tmp_path / "m@00000000")
    assert firth.load(tmp_path / f"m@{pins.read_content_digests(tmp_path / 'm')[1]}").name == "m:1"
    with pytest.raises(firth.TrainingFailed, match="collides"):
        import_version(tmp_path / "m", seed=2)
