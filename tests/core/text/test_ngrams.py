import pytest

from firth.text.ngrams import HASH_MASK, NgramScheme, compute_fingerprints
from tests.helpers import get_data_path


def test_hash_sign_extends_bytes():
    assert compute_fingerprints("<é>".encode(), 1, 1)[0] & HASH_MASK == 1023043777


@pytest.mark.parametrize("word", ["apricot", "a", "žluťoučký", "中文字", "😀x", "aaaaaaa"])
def test_buckets_match_fasttext(word):
    fasttext = pytest.importorskip("fasttext")
    model = fasttext.load_model(str(get_data_path("formats/gensim/lee_fasttext_new.bin")))
    arguments = model.f.getArgs()
    scheme = NgramScheme(arguments.minn, arguments.maxn, arguments.bucket)
    rows = [
        row - len(model.words) for row in model.get_subwords(word)[1] if row >= len(model.words)
    ]
    assert [scheme.get_bucket(value) for value in scheme.compute_fingerprints(word)] == rows
