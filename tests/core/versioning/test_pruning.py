import pytest

import firth
import firth_trainer
from firth.versioning.pruning import prune_versions
from tests.support.versions import corrupt_file, import_version


def test_damaged_versions_do_not_count_as_kept(model_directory):
    for seed in (1, 2):
        import_version(model_directory, seed)
    corrupt_file(model_directory / "3/vectors.npy")
    assert prune_versions(model_directory, 10**30) == prune_versions(model_directory, 2) == []
    assert prune_versions(model_directory, 1) == [1]
    corrupt_file(model_directory / "2/vectors.npy")
    assert prune_versions(model_directory, 1) == []


def test_pruned_number_resolves_only_to_identical_embeddings(model_directory):
    expected = firth.load(model_directory).embed(["ann bob"])
    firth_trainer.add_neighbors(model_directory)
    import_version(model_directory, seed=1)
    assert prune_versions(model_directory, 2) == [1]
    assert (firth.load(f"{model_directory}:1").embed(["ann bob"]) == expected).all()
    assert prune_versions(model_directory, 1) == [2]
    with pytest.raises(firth.UnknownModel, match="has no version 1"):
        firth.load(f"{model_directory}:1")
