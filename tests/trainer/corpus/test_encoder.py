import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth_trainer
from firth.text.tokenizer import Tokenizer
from firth_trainer.corpus.encoded import create_encoder
from tests.helpers import FAST_OPTIONS
from tests.support.tokens import TERMS, split

PIECES = [
    *TERMS,
    *"  \n\t\u00a0.,()-+'’/@",
    "İ",
    "e\u0301",
    "中文",
    "555",
    "123",
    "4567",
    "A",
    "www.",
    "😀",
    *(
        "<br />",
        "<a href='x y'>",
        "&amp;",
        "&#10;",
        "\\n",
        "__label__a",
        "\x1b[1m",
        "l'",
        "ﬁ",
        "５",
    ),
    *("tel ", "GB82 WEST 1234 5698 7654 32", "4111 1111 1111 1111", "bit.ly/", " mg"),
]


@pytest.mark.parametrize("version", [1, 2])
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_chunked_encoding_matches_line_tokenization(version, text):
    tokenizer = Tokenizer(version=version)
    text = text if version == 1 else text.replace("中文", "")  # ICU segments only the corpus.
    encoder = create_encoder(tokenizer)
    ids = np.concatenate(list(encoder.encode([text])))
    expected = [token for line in text.split("\n") for token in tokenizer.split(line)]
    assert encoder.words.get_strings(ids[ids >= 0]) == expected


def test_every_corpus_spelling_resolves_to_its_token(tmp_path):
    spellings = [
        *map(str.upper, TERMS),
        "Don’t",
        "(Cafe\u0301),",
        "İZMİR",
        "STRASSE.",
        "a@b.org",
        "中",
    ]
    model = firth_trainer.train(
        texts=[" ".join(spellings)] * 20, output=tmp_path / "m", **FAST_OPTIONS
    )
    for spelling in spellings:
        actual = model.resolve(spelling, oov="error")
        assert ([actual.word], actual.source) == (split(spelling), "vocabulary")
