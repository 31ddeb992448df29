import gzip

import numpy as np
import pytest

import firth
from tests.helpers import import_bytes
from tests.support.tiny_encoder import encode_safetensors
from tests.support.vector_files import VECTORS, WORDS, encode_npy, has_vectors

# Multiples of 1/16 are exact in every floating-point type.
MATRIX = np.round(VECTORS * 16) / 16


ARRAYS = {
    "float32": encode_npy(MATRIX),
    "float16": encode_npy(MATRIX.astype(np.float16)),
    "big-endian-float64": encode_npy(MATRIX.astype(">f8")),
    "column-major.gz": gzip.compress(encode_npy(np.asfortranarray(MATRIX))),
    "safetensors": encode_safetensors({"embeddings": MATRIX}),
    "bfloat16": encode_safetensors({"weight": (MATRIX.view(np.uint32) >> 16).astype(np.uint16)}),
    "checkpoint": encode_safetensors(
        {"position_embeddings": MATRIX[:2], "lm_head": -MATRIX, "word_embeddings": MATRIX}
    ),
}


@pytest.fixture
def words_path(tmp_path):
    (path := tmp_path / "words").write_text("\n".join(WORDS))
    return path


@pytest.mark.parametrize("name", ARRAYS)
def test_array_requires_words(tmp_path, words_path, name):
    with pytest.raises(firth.BadFile, match="--words"):
        import_bytes(tmp_path / "m", ARRAYS[name], name)
    model = import_bytes(tmp_path / "m", ARRAYS[name], name, words=words_path)
    assert has_vectors(model, WORDS, MATRIX)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (encode_npy(MATRIX.T), "6 words, but .* 5 rows"),
        (encode_npy(MATRIX[0]), r"got shape \(5,\)"),
        (encode_npy(np.array([{}])), "pickled"),
        (encode_npy(MATRIX)[:-1], "truncated"),
        (encode_safetensors({"a": MATRIX, "b": MATRIX}), "2 matrices.*'a'.*'b'"),
        (encode_safetensors({"a": MATRIX.astype(np.int64)}), "I64"),
    ],
)
def test_unusable_array_is_rejected(tmp_path, words_path, content, message):
    with pytest.raises(firth.BadFile, match=message):
        import_bytes(tmp_path / "m", content, words=words_path)
