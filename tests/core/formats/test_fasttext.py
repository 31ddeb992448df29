import struct

import numpy as np
import pytest

import firth
from firth_trainer import import_vectors
from tests import oracles
from tests.helpers import get_data_path, import_bytes
from tests.support.vector_files import compute_fasttext_vector

OOV_WORDS = ["Unseen", "žluťoučký", "naïveté", "中文", "x"]


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new", "crime-and-punishment", "lee_fasttext", "non_ascii_fasttext"]
)
def test_vectors_match_gensim(tmp_path, name, run_oracle):
    path = get_data_path(f"formats/gensim/{name}.bin")
    words, expected = run_oracle(oracles.load_fasttext_with_gensim, path, OOV_WORDS)
    model = import_vectors(path, tmp_path / "m")
    for word in [word for word in words if word != "</s>"] + [
        word for word in OOV_WORDS if word not in model
    ]:
        np.testing.assert_allclose(model.vector(word, min_coverage=0), expected[word], atol=1e-5)


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new", "crime-and-punishment", "pang_lee_polarity_fasttext"]
)
def test_vectors_match_fasttext(tmp_path, name):
    path = get_data_path(f"formats/gensim/{name}.bin")
    reference = pytest.importorskip("fasttext").load_model(str(path))
    # pang_lee's words are in cp1252; the other files' are valid UTF-8, which is kept.
    model = import_vectors(path, tmp_path / "m", encoding="cp1252")
    known = reference.get_words(on_unicode_error="replace")[:100]
    unknown = [word for word in OOV_WORDS if word not in model and reference.f.getArgs().maxn]
    for word in [word for word in known if "\ufffd" not in word] + unknown:
        np.testing.assert_allclose(
            model.vector(word, min_coverage=0), compute_fasttext_vector(reference, word), atol=1e-5
        )


def test_ngrams_of_non_utf8_words_hash_raw_bytes(tmp_path, run_oracle):
    path = get_data_path("formats/gensim/cp852_fasttext.bin")
    model, raw = import_vectors(path, tmp_path / "m", encoding="cp852"), path.read_bytes()
    dim, *_, buckets, min_length, max_length, _ = struct.unpack_from("<12i", raw)
    # Each of these bytes starts a character in UTF-8 too, so the n-grams are cut at every byte.
    rank, word = next(
        (entry.rank - 1, entry.word)
        for entry in model.words()
        if {byte >> 4 for byte in entry.word.encode("cp852") if byte > 127} == {0xE}
    )
    start = raw.index(struct.pack("<2q", len(model) + buckets, dim)) + 16
    rows = np.frombuffer(raw, "<f4", (len(model) + buckets) * dim, start).reshape(-1, dim)
    key = b"<" + word.encode("cp852") + b">"
    ngrams = [
        key[i : i + n] for n in range(min_length, max_length + 1) for i in range(len(key) - n + 1)
    ]
    hashes = run_oracle(oracles.hash_ngrams_with_gensim, [ngram.hex() for ngram in ngrams])
    expected = rows[[rank, *(len(model) + value % buckets for value in hashes)]].mean(0)
    np.testing.assert_allclose(model.vector(word), expected, atol=1e-6)


def test_quantized_model_is_rejected(tmp_path, topics_directory):
    firth.load(topics_directory).export(tmp_path / "a.bin", "fasttext")
    content = bytearray((tmp_path / "a.bin").read_bytes()[:4096])
    content[content.index(struct.pack("<2q", 2_000_032, 16)) - 1] = 1
    with pytest.raises(firth.BadFile, match="quantised"):
        import_bytes(tmp_path / "m", bytes(content))
