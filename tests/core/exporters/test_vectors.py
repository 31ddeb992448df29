import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth_trainer import import_vectors
from tests import oracles
from tests.helpers import (
    are_models_identical,
    create_model,
    encode_text_vectors,
    generate_vectors,
    import_bytes,
    read_words_and_vectors,
)
from tests.support.exports import FORMATS
from tests.support.vector_files import compute_fasttext_vector

keys = st.text(
    st.characters(exclude_categories=["Cs", "Cc", "Zs"], exclude_characters="\ufeff"),
    min_size=1,
    max_size=8,
)


@pytest.mark.parametrize("format", FORMATS)
@given(
    words=st.lists(keys, min_size=1, max_size=8, unique=True),
    dim=st.integers(1, 20),
    power=st.integers(-8, 8),
)
def test_export_import_round_trip(format, words, dim, power):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        model = create_model(
            directory / "a", words, generate_vectors(len(words), dim, dim) * 10.0**power
        )
        assert read_words_and_vectors(model)[0] == words
        model.export(directory / "file", format)
        assert are_models_identical(
            import_vectors(directory / "file", directory / "b", subwords="off"), model
        )


@pytest.mark.parametrize("format", FORMATS[:3])
def test_gensim_reads_export(topics_directory, tmp_path, format, run_oracle):
    firth.load(topics_directory).export(tmp_path / "file", format)
    options = {"binary": format == "word2vec", "no_header": format == "glove"}
    gensim_words, gensim_vectors = run_oracle(
        oracles.load_word2vec_with_gensim, tmp_path / "file", options
    )
    words, vectors = read_words_and_vectors(firth.load(topics_directory))
    assert (gensim_words, np.float32(gensim_vectors).tobytes()) == (words, vectors.tobytes())


def test_fasttext_export_matches_fasttext_and_gensim_on_oov_words(
    topics_directory, tmp_path, run_oracle
):
    model, path = firth.load(topics_directory), tmp_path / "model.bin"
    model.export(path, "fasttext")
    native = pytest.importorskip("fasttext").load_model(str(path))
    words = ["plum", "avalanche", "violins", "pëaches"]
    _, gensim_vectors = run_oracle(oracles.load_fasttext_with_gensim, path, words)
    reimported = import_vectors(path, tmp_path / "again")
    for word in words:
        for reference in (
            compute_fasttext_vector(native, word),
            np.float32(gensim_vectors[word]),
            reimported.vector(word, min_coverage=0),
        ):
            np.testing.assert_allclose(reference, model.vector(word, min_coverage=0), atol=1e-5)
    assert reimported.words() == model.words()


def test_unrepresentable_words_are_escaped_or_rejected(tmp_path, caplog):
    model = import_bytes(
        tmp_path / "m", encode_text_vectors(["new york", "=1+1", "-"], generate_vectors(3, 4))
    )
    model.export(tmp_path / "file", "word2vec")
    assert read_words_and_vectors(import_vectors(tmp_path / "file", tmp_path / "b"))[0] == [
        "new%20york",
        "=1+1",
        "-",
    ]
    assert "escaped 1" in caplog.text
    model.export(tmp_path / "projector", "projector")
    assert (tmp_path / "projector/metadata.tsv").read_text() == "new york\n%3D1+1\n-\n"
    assert (
        np.loadtxt(tmp_path / "projector/vectors.tsv", np.float32).tobytes()
        == read_words_and_vectors(model)[1].tobytes()
    )
    colliding_model = import_bytes(
        tmp_path / "c", encode_text_vectors(["a b", "a%20b"], generate_vectors(2, 4))
    )
    with pytest.raises(firth.BadFile, match="the same"):
        colliding_model.export(tmp_path / "other", "glove")
