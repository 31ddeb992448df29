import numpy as np
import pytest

import firth
from firth_trainer import train
from tests.helpers import FAST_OPTIONS, TOPICS, has_topic_neighbors, read_words_and_vectors


@pytest.mark.parametrize("subwords", ["3-6", "off"])
@pytest.mark.parametrize("loss", ["negative", "softmax"])
@pytest.mark.parametrize("method", ["skipgram", "cbow"])
def test_word2vec_learns_topics(corpus, tmp_path, method, loss, subwords):
    options = FAST_OPTIONS | {"threads": 2, "method": method, "loss": loss, "subwords": subwords}
    assert has_topic_neighbors(train(corpus, tmp_path / "m", **options))


def test_oov_words_use_subwords_and_nonsense_is_unknown(topics_directory):
    model = firth.load(topics_directory)
    assert model.resolve("trumpets").source == "subwords"
    assert model.neighbors("trumpets", k=1)[0].word in TOPICS[2]
    for nonsense in ["qzxjvk", "привет", "😀", "...", " "]:
        with pytest.raises(firth.UnknownWord):
            model.vector(nonsense)
    assert np.isfinite(read_words_and_vectors(model)[1]).all()
