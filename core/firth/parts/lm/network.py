"""A fixed-window network (Bengio et al., 2003) whose input and output share their word vectors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, Ints, split_rows
from firth.parts.lm.stream import END, START

# File names in the model format, in the order of the fields of `FeedForwardNetwork`.
NETWORK_FILES = ("words", "word_biases", "hidden", "hidden_biases", "output")


def build_windows(stream: Array, positions: Ints, window: int) -> Array:
    """Return the `window` words before each position, nearest first, padded with `START`."""
    windows = stream.take(positions[:, None] - np.arange(1, window + 1), mode="wrap")
    windows[np.logical_or.accumulate(windows == END, axis=1)] = START
    return windows


class FeedForwardNetwork(NamedTuple):
    """The arrays are NumPy's when serving, and JAX's when training."""

    words: Any
    word_biases: Any
    hidden: Any
    hidden_biases: Any
    output: Any

    @property
    def window(self) -> int:
        return int(len(self.hidden) // self.words.shape[1])

    def predict(self, windows: Any, dropout: Sequence[Any] = (1, 1)) -> Any:
        """Return a vector for each window, whose dot product with a word's vector is its logit."""
        inputs = self.words[windows].reshape(len(windows), -1) * dropout[0]
        activations = inputs @ self.hidden + self.hidden_biases
        return (activations * (activations > 0) * dropout[1]) @ self.output

    def _compute_log_softmax(self, stream: Array, positions: Ints) -> Array:
        logits = self.predict(build_windows(stream, positions, self.window)) @ self.words.T
        logits += self.word_biases
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return np.asarray(logits)

    def score_tokens(self, stream: Array) -> Array:
        logprobs = np.empty(len(stream))
        for block in split_rows(len(stream), len(self.words), 1 << 22):
            positions = np.arange(block.start, block.stop)
            logprobs[block] = self._compute_log_softmax(stream, positions)[
                positions - block.start, stream[block]
            ]
        return logprobs

    def score_next_words(self, line: Array) -> Array:
        """Return the log-probability of each word at the position of the line's `END`."""
        return np.asarray(self._compute_log_softmax(line, np.array([len(line) - 1]))[0], np.float64)
