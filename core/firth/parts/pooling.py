"""The steps after an encoder's last layer, as sentence-transformers defines them."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel

from firth.arrays import Array, Floats, normalize_vector

type PoolingMode = Literal[
    "cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"
]
type Activation = Literal["Identity", "Tanh", "ReLU", "Sigmoid"]

# Each takes the states of shape (pieces, hidden size), and the pieces' positions from 1.
_POOLING_FUNCTIONS: dict[PoolingMode, Callable[[Array, Array], Array]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.max(axis=0),
    "mean": lambda states, _: states.mean(axis=0, dtype=np.float32),
    "mean_sqrt_len_tokens": lambda states, _: (
        states.sum(axis=0, dtype=np.float32) / len(states) ** 0.5
    ),
    "weightedmean": lambda states, positions: positions @ states / positions.sum(),
    "lasttoken": lambda states, _: states[-1],
}
_ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: np.maximum(values, 0),
    "Sigmoid": lambda values: (1 + np.tanh(values / 2)) / 2,
}


class EncoderConfig(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """How an encoder is run. The defaults apply to a model that was stored without a configuration."""

    output_names: tuple[str, ...] = ()
    """The names of the graph's output to use. If it has none of them, the first output is used."""
    external_files: tuple[str, ...] = ()
    """The names by which the graph refers to its weight files."""
    lowercase: bool = False
    prompt: str = ""
    include_prompt: bool = True
    max_text_pieces: int | None = None
    """The length at which a text is truncated. If None, a long text is encoded in chunks."""
    modes: tuple[PoolingMode, ...] = ("mean",)
    """The poolings, whose results are concatenated."""
    layers: tuple[Activation | Literal["Normalize"], ...] = ()
    """The activation of each Dense layer, or a normalization."""


class Pooler:
    def __init__(self, config: EncoderConfig, dense_weights: Mapping[int, Floats]) -> None:
        """`dense_weights[i]` has shape (outputs, inputs + 1); its last column is layer i's bias."""
        self._config, self._dense_weights = config, dense_weights

    def pool_text(self, states: Array, pooled: slice) -> Floats:
        positions = np.arange(1, len(states) + 1, dtype=np.float32)[pooled]
        vectors = [
            _POOLING_FUNCTIONS[mode](states[pooled], positions) for mode in self._config.modes
        ]
        return self._apply_layers(np.concatenate(vectors, dtype=np.float32))

    def pool_word(self, states: Array, pooled: slice) -> Floats:
        """Return the mean of a word's pieces, mapped to the dimension of a text's vector."""
        mean = states[pooled].mean(axis=0, dtype=np.float32)
        return self._apply_layers(np.tile(mean, len(self._config.modes)))

    def _apply_layers(self, vector: Floats) -> Floats:
        for i, layer in enumerate(self._config.layers):
            if layer == "Normalize":
                vector = normalize_vector(vector)
            else:
                weights = self._dense_weights[i]
                vector = _ACTIVATIONS[layer](weights[:, :-1] @ vector + weights[:, -1])
        return vector
