"""The table of text embeddings when the vectors under it are replaced."""

import numpy as np
import pytest

from firth_trainer import add_texts, import_vectors, train
from tests.helpers import generate_vectors
from tests.support.tiny_encoder import write_encoder

LINES = ["red green blue query", "green blue red", "blue query green", "query red green"] * 5


def train_model(directory):
    return train(texts=LINES, output=directory, dim=4, epochs=1, threads=1, embedding_dim=8)


def test_encoder_does_not_inherit_table_or_its_content_id(tmp_path):
    pytest.importorskip("onnxruntime")
    train_model(tmp_path / "trained")
    encoder = write_encoder(tmp_path / "encoder", {})
    infos = [
        import_vectors(encoder, tmp_path / f"{i}/m", vocabulary=vocabulary).info()
        for i, vocabulary in enumerate([tmp_path / "trained", encoder / "words.txt"])
    ]
    assert "texts" not in infos[0]["parts"]
    assert infos[0]["content_id"] == infos[1]["content_id"]


def test_import_of_unrelated_words_embeds_with_its_own_vectors(tmp_path):
    train_model(tmp_path / "m")
    vectors = ["rot", "grün", "blau", "frage"], generate_vectors(4, 6)
    replaced, fresh = (import_vectors(vectors, tmp_path / name) for name in ("m", "fresh"))
    np.testing.assert_array_equal(replaced.embed(["rot blau"]), fresh.embed(["rot blau"]))


def test_retrain_reports_that_it_replaces_added_table(tmp_path, caplog):
    train_model(tmp_path / "m")
    (tmp_path / "documents.txt").write_text("\n".join(LINES))
    add_texts(tmp_path / "m", tmp_path / "documents.txt", embedding_dim=8)
    train(texts=LINES, output=tmp_path / "m", dim=4, epochs=1, threads=1)
    assert "m:2 still has the table from `firth add texts`" in caplog.text
