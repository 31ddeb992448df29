from types import SimpleNamespace

import numpy as np
import pytest

import firth
from firth_trainer import import_vectors
from tests import oracles
from tests.helpers import generate_topic_lines
from tests.support.vector_files import VECTORS, WORDS, has_vectors

KEYED_VECTORS = SimpleNamespace(index_to_key=["the", 1990, *WORDS[2:]], vectors=VECTORS)


@pytest.mark.parametrize(
    "source",
    [
        (WORDS, VECTORS),
        (np.array(WORDS), np.asfortranarray(VECTORS, np.float64)),
        [dict.fromkeys(WORDS).keys(), VECTORS.tolist()],
        KEYED_VECTORS,
        SimpleNamespace(wv=KEYED_VECTORS),
    ],
)
def test_vectors_are_imported_from_memory(tmp_path, source):
    assert has_vectors(import_vectors(source, tmp_path / "m", subwords="off"), WORDS, VECTORS)


def test_attributes_of_trained_gensim_model_are_imported(tmp_path, run_oracle):
    sentences = [line.split() for line in generate_topic_lines(50)]
    attributes, expected = run_oracle(oracles.get_gensim_attributes, sentences)
    model = import_vectors(SimpleNamespace(**attributes), tmp_path / "m", subwords="off")
    assert list(model) == attributes["index_to_key"]
    np.testing.assert_array_equal(model[expected], np.float32(list(expected.values())))


@pytest.mark.parametrize(
    "source",
    [
        (WORDS[1:], VECTORS),
        (set(WORDS), VECTORS),
        (VECTORS, WORDS),
        (["a", "b"], [[1], [1, 2]]),
        VECTORS,
    ],
)
def test_misaligned_source_is_rejected(tmp_path, source):
    with pytest.raises(firth.InvalidRequest, match="source"):
        import_vectors(source, tmp_path / "m")
