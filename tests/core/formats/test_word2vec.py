import bz2
import gzip
import lzma
import pickle

import numpy as np
import pytest

import firth
from firth_trainer import import_vectors
from tests import oracles
from tests.helpers import (
    encode_binary_vectors,
    encode_text_vectors,
    get_data_path,
    import_bytes,
    read_words_and_vectors,
)
from tests.support.corpus_files import create_zip
from tests.support.vector_files import BINARY, GLOVE, TEXT, VECTORS, WORDS, has_vectors

EQUIVALENT_FILES = {
    "text": TEXT,
    "glove": GLOVE,
    "binary": BINARY,
    "binary-without-newlines": encode_binary_vectors(WORDS, VECTORS, newline=b""),
    "trailing-space": TEXT.replace(b"\n", b" \n"),
    "crlf": TEXT.replace(b"\n", b"\r\n"),
    "cr": GLOVE.replace(b"\n", b"\r"),
    "bom": b"\xef\xbb\xbf" + TEXT,
    "bom-glove": b"\xef\xbb\xbf" + GLOVE,
    "tabs": TEXT.replace(b" ", b"\t"),
    "padded": GLOVE.replace(b" ", b"   "),
    "plus-signs": GLOVE.replace(b" 0.", b" +."),
    "blank-last-lines": TEXT + b"\n \r\n\n",
    "no-last-newline": TEXT.rstrip(),
    "a.gz": gzip.compress(BINARY),
    "a.bz2": bz2.compress(TEXT),
    "a.xz": lzma.compress(GLOVE),
    "a.zip": create_zip({"glove.txt": GLOVE}),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_file_variant_gives_same_vectors(tmp_path, name, caplog):
    assert has_vectors(import_bytes(tmp_path / "m", EQUIVALENT_FILES[name], name), WORDS, VECTORS)
    assert not caplog.text


def test_binary_row_that_ends_like_text_is_read_as_binary(tmp_path):
    vectors = np.frombuffer(b"\xe9\xeag6;\xd8\t7", "<f4").reshape(2, 1)
    model = import_bytes(tmp_path / "m", encode_binary_vectors(["a", "b"], vectors))
    assert has_vectors(model, ["a", "b"], vectors)


@pytest.mark.parametrize("header", [True, False])
def test_words_may_contain_spaces(tmp_path, header):
    words = [". . .", "at name@domain.com", "\u00a0", "\u0085", "windows 7", "web 2.0"]
    assert has_vectors(
        import_bytes(tmp_path / "m", encode_text_vectors(words, VECTORS, header)), words, VECTORS
    )


@pytest.mark.parametrize("write", [encode_text_vectors, encode_binary_vectors])
class TestMalformedRows:
    def test_first_duplicate_is_kept(self, tmp_path, write, caplog):
        model = import_bytes(tmp_path / "m", write(list("abacad"), VECTORS))
        assert has_vectors(model, list("abcd"), VECTORS[[0, 1, 3, 5]])
        assert "2 repeated" in caplog.text

    def test_words_cut_inside_character_get_distinct_keys(self, tmp_path, write, caplog):
        model = import_bytes(
            tmp_path / "m", write([b"caf\xc3", b"caf\xc4", rb"caf\xc4"], VECTORS[:3])
        )
        assert has_vectors(model, [r"caf\xc3", "caf\\xc4\ufffd", r"caf\xc4"], VECTORS[:3])
        assert "2 words are not UTF-8" in caplog.text

    @pytest.mark.parametrize("declared_rows", [5, 7])
    def test_header_count_may_be_off_by_one(self, tmp_path, write, declared_rows, caplog):
        assert has_vectors(
            import_bytes(tmp_path / "m", write(WORDS, VECTORS, declared_rows=declared_rows)),
            WORDS,
            VECTORS,
        )
        assert f"declares {declared_rows} rows, but it has 6" in caplog.text

    def test_zero_and_non_finite_rows_are_dropped(self, tmp_path, write, caplog):
        vectors = VECTORS.copy()
        vectors[0], vectors[2, 1], vectors[4, 0] = 0, np.nan, np.inf
        model = import_bytes(tmp_path / "m", write(WORDS, vectors))
        assert has_vectors(model, WORDS[1::2], VECTORS[1::2])
        assert "3 words whose vectors are zero, NaN or infinite" in caplog.text


MALFORMED_FILES = {
    "rows-missing": (encode_text_vectors(WORDS, VECTORS, declared_rows=8), "truncated at row 7"),
    "inside-a-text-row": (TEXT[:-30], "inside row 6"),
    "inside-a-number": (TEXT[:-12], "inside row 6"),
    "inside-a-binary-row": (BINARY[:-9], "inside row 6"),
    "short-row": (TEXT.replace(repr(float(VECTORS[2, 4])).encode(), b""), "row 3"),
    "merged-rows": (GLOVE.replace("\n中".encode(), b" x"), "row 3"),
    "huge-header": (b"999999999999 300\n" + BINARY[4:], "header declares"),
    "huge-dimension": (b"1 999999999\na 1", "limit is 4,096"),
    "pickle": (pickle.dumps({"a": 1}), "pickle.*save_word2vec_format"),
    "plain-text": (b"Hello there.\nHow are you?\n", "not a word2vec"),
    "empty": (b"", "no vectors"),
    "two.zip": (create_zip({"50d.txt": GLOVE, "100d.txt": GLOVE}), "2 files"),
}


@pytest.mark.parametrize("name", MALFORMED_FILES)
def test_malformed_file_error_names_cause(tmp_path, name):
    with pytest.raises(firth.FirthError, match=MALFORMED_FILES[name][1]):
        import_bytes(tmp_path / "m", MALFORMED_FILES[name][0], name)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gensim/euclidean_vectors.bin", {"binary": True}),
        ("gensim/high_precision.kv.bin", {"binary": True}),
        ("gensim/high_precision.kv.txt", {}),
        ("gensim/lee_fasttext.vec", {}),
        ("gensim/test_glove.txt", {"no_header": True}),
        ("finalfusion/similarity.bin", {"binary": True}),
        ("finalfusion/similarity.nodims", {"no_header": True}),
    ],
)
def test_real_files_match_gensim(tmp_path, name, options, run_oracle):
    path = get_data_path(f"formats/{name}")
    words, vectors = run_oracle(oracles.load_word2vec_with_gensim, path, options)
    assert has_vectors(import_vectors(path, tmp_path / "m", subwords="off"), words, vectors)


def test_real_corrupt_files_are_rejected_or_escaped(tmp_path):
    with pytest.raises(firth.BadFile, match="truncated"):
        import_vectors(get_data_path("formats/gensim/pretrained.vec"), tmp_path / "m")
    for suffix in ("bin", "dims", "txt"):
        model = import_vectors(
            get_data_path(f"formats/finalfusion/utf8-incomplete.{suffix}"), tmp_path / "m"
        )
        assert sum("\\x" in word for word in read_words_and_vectors(model)[0]) == 1
