import numpy as np
import pytest

import firth
from tests.helpers import create_model, generate_vectors


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("PARIS", "PARIS"),
        ("paris", "Paris"),
        ("Ice cream", "ice_cream"),
        ("hot  dog", "hot-dog"),
        ("tree top", "treetop"),
        ("CAFE\u0301", "café"),
        (" tree ", "tree"),
        ("km/h", "km/h"),
    ],
)
def test_text_resolves_to_vocabulary_key(cased_model, text, word):
    assert cased_model.resolve(text) == firth.Input(text, word, "vocabulary")


def test_multiple_tokens_resolve_to_mean(cased_model):
    assert cased_model.resolve("free zzz café") == firth.Input(
        "free zzz café", "free café", "tokens", missing=["zzz"]
    )
    np.testing.assert_allclose(
        cased_model.vector("free zzz café"),
        (cased_model.vector("free") + cased_model.vector("café")) / 2,
    )


def test_coverage_counts_only_observed_ngrams(topics_directory):
    model = firth.load(topics_directory)
    # <violins> has 22 n-grams, of which 14 are in <violin>.
    assert model.resolve("Violins") == firth.Input(
        "Violins", "violins", "subwords", round(14 / 22, 4)
    )
    for options in ({"min_coverage": 0.7}, {"oov": "error"}):
        with pytest.raises(firth.UnknownWord) as error:
            model.vector("violins", **options)
        assert error.value.suggestions == ["violin"]


def test_spelling_corrects_words_but_not_digits_or_symbols(tmp_path):
    words = ["receive", "ps4", "c", "3.5cm", "because"]
    model = create_model(tmp_path / "m", words, generate_vectors(5, 8))
    assert model.resolve("Recieve", oov="spelling") == firth.Input("Recieve", "receive", "spelling")
    for text in ["ps5", "c#", "3.5mm", "psx", "zzzzzz"]:
        with pytest.raises(firth.UnknownWord):
            model.resolve(text, oov="spelling")
