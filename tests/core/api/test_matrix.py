import numpy as np
import pytest

import firth
from tests.helpers import generate_vectors
from tests.support.versions import WORDS, block_words, import_version

VECTORS = generate_vectors(len(WORDS), 4)


@pytest.fixture
def model(tmp_path):
    return import_version(tmp_path / "m")


def test_matrix_has_the_imported_rows(model):
    assert list(model) == list(model.keys) == WORDS
    np.testing.assert_array_equal(model.vectors, VECTORS, strict=True)
    np.testing.assert_array_equal(model["Cyd"], VECTORS[2], strict=True)
    np.testing.assert_array_equal(model[["hal", "ANN"] * 20], VECTORS[[7, 0] * 20], strict=True)
    assert model[[]].shape == (0, 4)


def test_blocking_applies_to_an_open_model(model, tmp_path):
    assert len(model.vectors) == len(model.keys) == 8
    block_words(tmp_path / "m", tmp_path, "bob")
    assert list(model) == ["ann", *WORDS[2:]]
    assert (len(model), "bob" in model) == (7, False)
    np.testing.assert_array_equal(model.vectors, np.delete(VECTORS, 1, axis=0))
    for key in ("Bob", ["ann", "bob"]):
        with pytest.raises(firth.UnknownWord):
            model[key]


@pytest.mark.parametrize("blocked", [(), ("bob",)])
def test_arrays_are_read_only(model, tmp_path, blocked):
    if blocked:
        block_words(tmp_path / "m", tmp_path, *blocked)
    for array in (model.vectors, model["ann"], model[["ann"]]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_unknown_key_is_never_guessed(topics_directory):
    model = firth.load(topics_directory)
    assert model.vector("plums").inputs[0].source == "subwords"
    with pytest.raises(KeyError, match=r"^topics:1 has no key"):
        model["plums"]


@pytest.mark.parametrize("key", [0, None, slice(2), b"ann", ["ann", 1], "\ud800"])
def test_key_must_be_text(model, key):
    with pytest.raises(firth.InvalidRequest, match="words: expected"):
        model[key]
