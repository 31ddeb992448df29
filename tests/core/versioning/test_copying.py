import pytest

import firth
from firth_trainer import add_neighbors, copy_model, train
from tests.support.versions import block_words, corrupt_file, import_version, list_blocked_words


def test_copy_keeps_the_id_and_sends_only_missing_files(model_directory, tmp_path, cli):
    destination = tmp_path / "live/m"
    for _ in range(2):
        assert cli("copy", model_directory, destination)[1] == "m:1: 8 words, 4 dimensions\n"
    assert not (destination / "1/vectors.npy").samefile(model_directory / "1/vectors.npy")
    corrupt_file(destination / "1/norms.npy")
    expected = add_neighbors(model_directory).info()
    assert copy_model(model_directory, destination).info() == expected
    assert (destination / "2/vectors.npy").samefile(destination / "1/vectors.npy")
    assert cli("info", destination, "--verify")[0] == 0


def test_copy_merges_or_replaces_the_blocklist(model_directory, tmp_path):
    import_version(destination := tmp_path / "live", seed=1)
    block_words(destination, tmp_path, "bob")
    copy_model(model_directory, destination)
    block_words(model_directory, tmp_path, "ann")
    copied = copy_model(f"{model_directory}:1", destination)
    assert (copied.name, list_blocked_words(copied)) == ("live:3", {"ann", "bob"})
    copy_model(model_directory, destination, replace_blocklist=True)
    assert list_blocked_words(copied) == {"ann"}


def test_serving_only_omits_the_training_weights(topics_directory, tmp_path):
    source = firth.load(topics_directory)
    copied = copy_model(topics_directory, tmp_path / "topics", serving_only=True)
    assert not (tmp_path / "topics/1/training").exists()
    assert copied.info()["content_id"] == source.info()["content_id"]
    with pytest.raises(firth.InvalidRequest, match="--serving-only"):
        train(texts=["plum peach"] * 9, from_model=tmp_path / "topics")
    assert copy_model(topics_directory, tmp_path / "topics").name == "topics:2"
    assert copy_model(topics_directory, tmp_path / "topics", serving_only=True).name == "topics:2"
