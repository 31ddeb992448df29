from hypothesis import given
from hypothesis import strategies as st

from firth.text.ngrams import NgramScheme
from firth_trainer.kernels.ngram_table import NgramTable


@given(st.lists(st.text(min_size=1, max_size=30), min_size=1, max_size=5), st.integers(1, 3))
def test_compiled_fingerprints_match_python(words, shortest):
    scheme = NgramScheme(shortest, 6)
    table = NgramTable.from_words([word.encode() for word in words], scheme)
    expected = [value for word in words for value in scheme.compute_fingerprints(word)]
    assert table.fingerprints.tolist() == sorted(set(expected))
    assert table.buckets.tolist() == [scheme.get_bucket(value) for value in expected]
    assert len(expected) == sum(len(scheme.list_ngrams(word)) for word in words)
