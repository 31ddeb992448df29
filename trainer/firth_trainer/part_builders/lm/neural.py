"""Training the fixed-window network, with JAX.

The softmax's sum is taken exactly over the most frequent words and estimated from a sample of the
rest, so a step costs about the same for any vocabulary.
"""

import logging
import math
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array, Floats, Ints, normalize_rows
from firth.errors import TrainingFailed
from firth.extras import require_extra
from firth.parts.lm.network import FeedForwardNetwork, build_windows
from firth.parts.lm.stream import START
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings.language_model import LanguageModelSettings

with require_extra("neural", "a neural language model"):
    import jax
    import jax.numpy as jnp
    import optax

WIDTH, HIDDEN_UNITS = 192, 512
EXACT_WORDS, SAMPLED_WORDS = 384, 384
MAX_BATCH_SIZE, MIN_STEPS_PER_EPOCH = 1024, 50
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 4e-3, 0.1, (0.2, 0.2)
INITIAL_NORM = 1.5
MASKED_LOGIT = -1e4

log = logging.getLogger(__name__)


class Batch(NamedTuple):
    contexts: Array
    targets: Array
    candidates: Array
    candidate_log_weights: Array
    """The logarithm of the number of words that each candidate represents."""
    dropout_bytes: Array
    """A random byte for each input and each hidden unit."""


def _initialize_network(
    vectors: Floats, counts: Ints, window: int, random: np.random.Generator
) -> FeedForwardNetwork:
    """Initialize the embeddings from the principal components of `vectors`, where zeros mean none."""

    def draw_noise(*shape: int) -> Floats:
        return random.standard_normal(shape, np.float32)

    units, has_vector = normalize_rows(vectors), vectors.any(axis=1)
    units[has_vector] -= units[has_vector].mean(axis=0) if has_vector.any() else 0
    components = np.linalg.eigh(units.T @ units)[1][:, ::-1][:, :WIDTH]
    words = draw_noise(len(units), WIDTH) * 0.1 / math.sqrt(WIDTH)
    words[:, : components.shape[1]] += units @ components
    biases = np.log((counts + 0.1) / counts.sum()).astype(np.float32)
    biases[START] = MASKED_LOGIT
    return FeedForwardNetwork(
        words=normalize_rows(words) * INITIAL_NORM,
        word_biases=biases,
        hidden=draw_noise(window * WIDTH, HIDDEN_UNITS) / math.sqrt(window) / INITIAL_NORM,
        hidden_biases=np.zeros(HIDDEN_UNITS, np.float32),
        output=draw_noise(HIDDEN_UNITS, WIDTH) * 0.1 / math.sqrt(HIDDEN_UNITS),
    )


def _compute_loss(network: FeedForwardNetwork, batch: Batch) -> Any:
    dropout_bytes = jnp.split(batch.dropout_bytes, [len(network.hidden)], axis=1)
    dropout = [
        (draws >= round(256 * rate)) / (1 - rate)
        for draws, rate in zip(dropout_bytes, DROPOUT, strict=True)
    ]
    predicted = network.predict(batch.contexts, dropout)
    target_logits = (
        jnp.vecdot(predicted, network.words[batch.targets]) + network.word_biases[batch.targets]
    )
    logits = predicted @ network.words[batch.candidates].T
    logits += network.word_biases[batch.candidates] + batch.candidate_log_weights
    logits = jnp.where(batch.candidates == batch.targets[:, None], MASKED_LOGIT, logits)
    return (jnp.logaddexp(target_logits, jax.nn.logsumexp(logits, axis=1)) - target_logits).mean()


class _BatchSampler:
    def __init__(
        self, stream: Array, counts: Ints, window: int, random: np.random.Generator
    ) -> None:
        self._stream, self._window, self._random = stream, window, random
        self.size = min(max(len(stream) // MIN_STEPS_PER_EPOCH, 1), MAX_BATCH_SIZE)
        is_small = len(counts) <= EXACT_WORDS + SAMPLED_WORDS
        self._exact_size, self._sample_size = (
            (len(counts), 0) if is_small else (EXACT_WORDS, SAMPLED_WORDS)
        )
        weights = (counts[self._exact_size :] + 1.0) ** 0.75
        self._probabilities = weights / weights.sum()

    def build_batch(self, positions: Ints) -> Batch:
        # Systematic sampling has a lower variance than independent draws.
        quantiles = (np.arange(self._sample_size) + self._random.random()) / max(
            self._sample_size, 1
        )
        samples = self._probabilities.cumsum()[:-1].searchsorted(quantiles)
        weights = np.append(
            np.zeros(self._exact_size), -np.log(self._sample_size * self._probabilities[samples])
        )
        dropout_bytes = self._random.bytes(len(positions) * (self._window * WIDTH + HIDDEN_UNITS))
        return Batch(
            build_windows(self._stream, positions, self._window),
            self._stream[positions],
            np.append(np.arange(self._exact_size), self._exact_size + samples).astype(np.int32),
            weights.astype(np.float32),
            np.frombuffer(dropout_bytes, np.uint8).reshape(len(positions), -1),
        )


def train_network(
    stream: Array,
    held_out: Array,
    vectors: Floats,
    settings: LanguageModelSettings,
    progress: Progress,
) -> FeedForwardNetwork:
    """Train the network, and return it as of the epoch with the lowest held-out perplexity."""
    random = np.random.default_rng(settings.seed)
    counts = np.bincount(stream, minlength=len(vectors))
    network = best_network = _initialize_network(vectors, counts, settings.window, random)
    batches = _BatchSampler(stream, counts, settings.window, random)
    steps, best_perplexity = len(stream) // batches.size, math.inf
    schedule = optax.linear_onecycle_schedule(
        steps * settings.epochs, LEARNING_RATE, 0.05, 0.99, 10, 10
    )
    optimizer = optax.adamw(
        schedule, weight_decay=WEIGHT_DECAY, mask=FeedForwardNetwork(True, False, True, False, True)
    )

    def update_network(
        network: FeedForwardNetwork, state: Any, batch: Batch
    ) -> tuple[Any, Any, Any]:
        loss, gradients = jax.value_and_grad(_compute_loss)(network, batch)
        updates, state = optimizer.update(gradients, state, network)
        return optax.apply_updates(network, updates), state, loss

    step, state = jax.jit(update_network, donate_argnums=(0, 1)), optimizer.init(network)
    for epoch in range(settings.epochs):
        order = random.permutation(len(stream))[: steps * batches.size].reshape(steps, -1)
        for done, positions in enumerate(order, epoch * steps + 1):
            network, state, loss = step(network, state, batches.build_batch(positions))
            if done % 10 == 0:
                total = settings.epochs * order.size
                progress(Status("Training", done * batches.size, total, "words", float(loss)))
        snapshot = FeedForwardNetwork(*(np.array(array) for array in network))
        perplexity = float(np.exp(-snapshot.score_tokens(held_out).mean()))
        log.info("epoch %d: held-out perplexity %.1f", epoch + 1, perplexity)
        if perplexity < best_perplexity:
            best_network, best_perplexity = snapshot, perplexity
    if best_perplexity == math.inf:
        raise TrainingFailed("training the network diverged; try --kind ngram")
    return best_network
