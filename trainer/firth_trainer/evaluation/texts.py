"""Classification and similarity tasks on texts, embedded as by `/v1/embeddings`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from firth.arrays import Array, normalize_rows
from firth.errors import BadFile
from firth.loaded_model import LoadedModel
from firth.search.embedding import embed_texts
from firth.text.tokenizer import Tokenizer
from firth_trainer.evaluation.examples import read_labelled, read_rated
from firth_trainer.evaluation.scores import Score, score_accuracy, score_correlation

# The strength of the L2 penalty, chosen for unit-length feature vectors.
REGULARIZATION = 0.2


def _fit_tfidf(texts: list[str], path: Path) -> Any:
    """Return a function that maps texts to TF-IDF vectors, fitted on `texts`."""
    try:
        return TfidfVectorizer(analyzer=Tokenizer().split, sublinear_tf=True).fit(texts).transform
    except ValueError:
        raise BadFile(f"the texts of {path} contain no words") from None


class ClassificationTask:
    """Logistic regression on text embeddings."""

    measure = "accuracy"

    def __init__(self, train: Path, test: Path, encoding: str) -> None:
        self._train_path = train
        self._train_texts, self._train_labels = read_labelled(train, encoding)
        self._test_texts, self._test_labels = read_labelled(test, encoding)
        if len(set(self._train_labels)) < 2:
            raise BadFile(f"{train} has only 1 distinct label; expected at least 2")
        if set(self._train_labels).isdisjoint(self._test_labels):
            raise BadFile(f"{train} and {test} have no label in common")

    def score_baseline(self) -> Score:
        train_vectors, test_vectors = map(
            _fit_tfidf(self._train_texts, self._train_path), (self._train_texts, self._test_texts)
        )
        return self._score_vectors(train_vectors, test_vectors, test_vectors.count_nonzero(axis=1))

    def score_model(self, model: LoadedModel) -> Score:
        train, test = (embed_texts(model, texts) for texts in (self._train_texts, self._test_texts))
        mean = train.vectors.mean(axis=0)
        return self._score_vectors(
            normalize_rows(train.vectors - mean),
            normalize_rows(test.vectors - mean),
            test.is_usable,
        )

    def _score_vectors(self, train_vectors: Any, test_vectors: Any, is_covered: Array) -> Score:
        predictions = (
            LogisticRegression(alpha=REGULARIZATION, max_iter=1000)
            .fit(train_vectors, self._train_labels)
            .predict(test_vectors)
        )
        accuracy = score_accuracy(
            int((predictions == self._test_labels).sum()), len(predictions), len(predictions)
        )
        return replace(accuracy, covered=int(np.count_nonzero(is_covered)))


class SimilarityTask:
    """Correlation of cosines with ratings. Only the baseline is fitted, for its IDF weights."""

    measure = "spearman"

    def __init__(self, train: Path | None, test: Path, encoding: str) -> None:
        self._test_path = test
        self._first_texts, self._second_texts, self._ratings = read_rated(test, encoding)
        self._train_texts = (
            [text for texts in read_rated(train, encoding)[:2] for text in texts] if train else []
        )

    def score_baseline(self) -> Score:
        vectorize = _fit_tfidf(
            self._train_texts + self._first_texts + self._second_texts, self._test_path
        )
        a, b = vectorize(self._first_texts), vectorize(self._second_texts)
        is_covered = a.count_nonzero(axis=1) * b.count_nonzero(axis=1)
        return self._score_cosines(np.asarray(a.multiply(b).sum(axis=1)).ravel(), is_covered)

    def score_model(self, model: LoadedModel) -> Score:
        a, b = (embed_texts(model, texts) for texts in (self._first_texts, self._second_texts))
        return self._score_cosines(np.vecdot(a.vectors, b.vectors), a.is_usable & b.is_usable)

    def _score_cosines(self, cosines: Array, is_covered: Array) -> Score:
        """Score all pairs, including those in which a text has no usable token."""
        correlation = score_correlation(cosines.round(6), np.array(self._ratings), len(cosines))
        return replace(correlation, covered=int(np.count_nonzero(is_covered)))
