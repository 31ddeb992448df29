import numpy as np
import pytest

from firth_trainer import add_blocklist, train
from tests.helpers import has_topic_neighbors, read_words_and_vectors

TEXTBOOK = {"cherry": (442, 8, 2), "digital": (5, 1683, 1670), "information": (5, 3982, 3325)}

CONTEXTS = ["pie", "data", "computer"]


def train_textbook_model(directory, weighting):
    lines = [
        f"{w} {c}"
        for w, row in TEXTBOOK.items()
        for c, n in zip(CONTEXTS, row, strict=True)
        for _ in range(n)
    ]
    return train(texts=lines, output=directory, method="counts", weighting=weighting)


def test_raw_counts_match_textbook_table(tmp_path):
    model = train_textbook_model(tmp_path / "m", "raw")
    row = dict(zip(model.info()["dimensions"], model.vector("cherry"), strict=True))
    assert [row[context] for context in CONTEXTS] == [442, 8, 2]
    assert model.similarity("cherry", "information") == pytest.approx(0.018, abs=5e-4)
    assert model.similarity("digital", "information") == pytest.approx(0.996, abs=5e-4)


def test_blocked_word_is_removed_from_dimension_names(tmp_path):
    names = train_textbook_model(tmp_path / "m", "raw").info()["dimensions"]
    (tmp_path / "list").write_text("pie")
    blocked = add_blocklist(tmp_path / "m", tmp_path / "list")
    assert blocked.info()["dimensions"] == [name.replace("pie", "") for name in names]


def test_ppmi_matches_formula(tmp_path):
    counts = read_words_and_vectors(train_textbook_model(tmp_path / "raw", "raw"))[1].astype(float)
    ratio = counts * counts.sum() / np.outer(counts.sum(1), counts.sum(0))
    np.testing.assert_allclose(
        read_words_and_vectors(train_textbook_model(tmp_path / "m", "ppmi"))[1],
        np.log2(ratio.clip(1)),
        atol=1e-5,
    )


def test_svd_matches_dense_svd(corpus, tmp_path):
    options = {"window": 1, "sample": 0, "min_count": 1}
    counts = read_words_and_vectors(
        train(corpus, tmp_path / "c", method="counts", weighting="raw", **options)
    )[1].astype(float)
    context_probabilities = counts.sum(0) ** 0.75 / (counts.sum(0) ** 0.75).sum()
    left, values, _ = np.linalg.svd(
        np.log2((counts / np.outer(counts.sum(1), context_probabilities)).clip(1))
    )
    expected = left[:, :12] * values[:12] ** 0.25
    actual = read_words_and_vectors(train(corpus, tmp_path / "m", method="svd", dim=12, **options))[
        1
    ]
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-3)


@pytest.mark.parametrize("method", ["glove", "svd", "counts"])
def test_count_based_methods_learn_topics(corpus, tmp_path, method):
    assert has_topic_neighbors(
        train(corpus, tmp_path / "m", method=method, dim=32 if method == "counts" else 4)
    )
