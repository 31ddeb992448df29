"""Token tagging from a window of frozen vectors, scored by entity F1 or by accuracy."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from firth.arrays import Array, Floats, Ints, compute_row_norms, normalize_rows, split_rows
from firth.errors import BadFile, UnknownWord
from firth.loaded_model import LoadedModel
from firth.search.resolution import MAX_WORD_LENGTH, MIN_COVERAGE, resolve_word
from firth_trainer.evaluation.examples import Sentence, read_tagged
from firth_trainer.evaluation.scores import Score, score_accuracy, score_f1

WINDOW_RADIUS, HIDDEN_UNITS = 2, 128
# Small sets get more epochs, so that training processes about TARGET_TOKENS tokens.
TARGET_TOKENS, MIN_EPOCHS, MAX_EPOCHS = 600_000, 3, 200
# Most models fold case and drop punctuation, so every tagger also gets word shape features.
SHAPES = [
    re.compile(pattern) for pattern in (r"\d", r"^\W+$", r"^[.!?,;:]+$", r"^[@#]\w", r"^[$€£%]$")
]

_ENTITY_TAG = re.compile(r"O|[BIESLU]-.+")


def extract_entities(tags: list[str]) -> Iterator[tuple[int, int, str]]:
    """Yield each entity's (start, end, type). As in conlleval, a stray I- tag starts an entity."""
    start = None
    for i, (previous, tag) in enumerate(pairwise(["O", *tags, "O"])):
        continues = tag[0] in "IEL" and previous[0] in "BI" and tag[2:] == previous[2:]
        if start is not None and not continues:
            yield start, i, previous[2:]
        if not continues:
            start = None if tag == "O" else i


class TaggingTask:
    def __init__(self, train: Path, test: Path, encoding: str) -> None:
        train_sentences, self._test_sentences = (
            read_tagged(train, encoding),
            read_tagged(test, encoding),
        )
        self._train_tags = np.array([tag for sentence in train_sentences for _, tag in sentence])
        if len(set(self._train_tags)) < 2:
            raise BadFile(f"{train} has only 1 distinct tag; expected at least 2")
        has_entities = all(map(_ENTITY_TAG.fullmatch, set(self._train_tags)))
        self.measure = "entity f1" if has_entities else "accuracy"
        # Row 0 of each feature table is the padding at sentence boundaries.
        self._tokens = [
            "",
            *dict.fromkeys(
                word for sentence in train_sentences + self._test_sentences for word, _ in sentence
            ),
        ]
        self._train_windows, self._test_windows = (
            self._build_windows(train_sentences),
            self._build_windows(self._test_sentences),
        )
        self._shapes = np.array(
            [
                [
                    not token,
                    token[:1].isupper(),
                    token.isupper(),
                    *(bool(shape.search(token)) for shape in SHAPES),
                ]
                for token in self._tokens
            ],
            np.float32,
        )

    def _build_windows(self, sentences: list[Sentence]) -> Ints:
        """Return the feature rows around each token; shape (tokens, 2 * WINDOW_RADIUS + 1)."""
        rows, ids = {token: row for row, token in enumerate(self._tokens)}, [0] * WINDOW_RADIUS
        for sentence in sentences:
            ids += [rows[word] for word, _ in sentence] + [0] * WINDOW_RADIUS
        windows = np.lib.stride_tricks.sliding_window_view(ids, 2 * WINDOW_RADIUS + 1)
        return np.asarray(windows[windows[:, WINDOW_RADIUS] > 0])

    def score_baseline(self) -> Score:
        """Score a linear tagger on the one-hot word at each position of the window."""
        _, words = np.unique([token.lower() for token in self._tokens], return_inverse=True)
        one_hot = csr_array((np.ones(len(words)), (np.arange(len(words)), words)))
        table = hstack([one_hot, csr_array(self._shapes)], "csr")

        def build_features(windows: Ints) -> csr_array:
            joined = hstack([table[column] for column in windows.T], "csr")
            indices = (array.astype(np.int32) for array in (joined.indices, joined.indptr))
            return csr_array((joined.data, *indices), joined.shape)

        tagger = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=0).fit(
            build_features(self._train_windows), self._train_tags
        )
        is_in_training = np.isin(words, words[self._train_windows[:, WINDOW_RADIUS]])
        return self._score_predictions(
            tagger.predict(build_features(self._test_windows)), is_in_training
        )

    def score_model(self, model: LoadedModel) -> Score:
        vectors = np.array([_embed_token(model, token) for token in self._tokens])
        has_vector = compute_row_norms(vectors) > 0
        vectors[has_vector] -= vectors[has_vector].mean(axis=0) if has_vector.any() else 0
        table = np.hstack(
            [3 * normalize_rows(vectors), self._shapes, ~has_vector[:, None]], dtype=np.float32
        )

        def build_features(windows: Ints) -> Floats:
            return table[windows].reshape(len(windows), -1)

        tags, labels = np.unique(self._train_tags, return_inverse=True)
        tagger = MLPClassifier((HIDDEN_UNITS,), learning_rate_init=2e-3, random_state=0)
        random = np.random.default_rng(0)
        width = table.shape[1] * (2 * WINDOW_RADIUS + 1)
        for _ in range(np.clip(TARGET_TOKENS // len(labels), MIN_EPOCHS, MAX_EPOCHS)):
            order = random.permutation(len(labels))
            for block in split_rows(len(order), width, 1 << 23):
                batch = order[block]
                tagger.partial_fit(
                    build_features(self._train_windows[batch]),
                    labels[batch],
                    classes=np.arange(len(tags)),
                )
        blocks = split_rows(len(self._test_windows), width, 1 << 23)
        predictions = np.concatenate(
            [tagger.predict(build_features(self._test_windows[block])) for block in blocks]
        )
        return self._score_predictions(tags[predictions], has_vector)

    def _score_predictions(self, predictions: Array, is_covered: Array) -> Score:
        covered, total = (
            int(is_covered[self._test_windows[:, WINDOW_RADIUS]].sum()),
            len(predictions),
        )
        gold = [[tag for _, tag in sentence] for sentence in self._test_sentences]
        if self.measure == "accuracy":
            accuracy = score_accuracy(
                int((predictions == np.concatenate(gold)).sum()), total, total
            )
            return replace(accuracy, covered=covered)
        entity_counts = []
        boundaries = np.cumsum(list(map(len, gold)))[:-1]
        for gold_tags, predicted_tags in zip(gold, np.split(predictions, boundaries), strict=True):
            expected = set(extract_entities(gold_tags))
            actual = set(extract_entities(predicted_tags.tolist()))
            entity_counts.append((len(expected & actual), len(expected) + len(actual)))
        return score_f1(np.array(entity_counts), covered, total)


def _embed_token(model: LoadedModel, token: str) -> Floats:
    try:
        return resolve_word(
            model, token[:MAX_WORD_LENGTH], "subwords", MIN_COVERAGE, ""
        ).unit_vector
    except UnknownWord:
        return np.zeros(model.manifest.dim, np.float32)
