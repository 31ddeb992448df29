import numpy as np

from tests.helpers import create_model, generate_vectors
from tests.support.vector_files import has_vectors


def test_fitted_subwords_predict_oov_vectors(tmp_path):
    random = np.random.default_rng(0)
    stems, suffixes = (
        ["".join(random.choice(list("abcdefghijklm"), 5)) for _ in range(40)] for _ in range(2)
    )
    words = [stem + suffix for stem in stems for suffix in suffixes] + ["a" * 300]
    parts = generate_vectors(81, 40)
    vectors = np.vstack([(parts[:40, None] + parts[None, 40:80]).reshape(-1, 40), parts[80:]])
    model = create_model(tmp_path / "m", words[1:], vectors[1:], subwords="3-6")
    assert has_vectors(model, words[1:], vectors[1:])
    assert model.vector(words[0], normalize=True) @ vectors[0] / np.linalg.norm(vectors[0]) > 0.9


def test_ids_get_no_subwords(tmp_path, caplog):
    ids = [f"sku{i}" for i in np.random.default_rng(0).choice(10**6, 3000, replace=False)]
    model = create_model(tmp_path / "m", ids, generate_vectors(3000, 20) + 3, subwords="3-6")
    assert model.info()["subwords"] is None
    assert "spelling does not clearly predict" in caplog.text
