import numpy as np

import firth
from firth.loaded_model import open_model
from firth.text.subwords import QuantizedRows
from firth_trainer import train
from firth_trainer.publisher import publication
from tests.helpers import FAST_OPTIONS, generate_vectors


def test_error_is_within_half_a_step_and_does_not_accumulate():
    rows = generate_vectors(5, 200) * np.float32([0, 1e-20, 1, 50, 1e20])[:, None]
    quantized = QuantizedRows.from_rows(rows)
    assert (abs(quantized[:] - rows) <= abs(rows).max(axis=1, keepdims=True) / 253).all()
    assert (QuantizedRows.from_rows(quantized[:]).codes == quantized.codes).all()


def test_unknown_words_keep_their_vectors(corpus, topics_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(publication, "quantize_subwords", lambda draft: None)
    exact, quantized = train(corpus, tmp_path / "m", **FAST_OPTIONS), firth.load(topics_directory)
    assert open_model(topics_directory).subwords.rows.codes.dtype == np.int8
    for word in ("apricots", "violinist", "glaciers"):
        expected = exact.vector(word, normalize=True)
        assert quantized.vector(word, normalize=True) @ expected > 0.999
