"""The declarations of skip-gram and CBOW, which differ only in their inputs and defaults."""

from dataclasses import replace

from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.spec import MethodSpec
from firth_trainer.methods.word2vec.sgd import train_vectors
from firth_trainer.methods.word2vec.updating import update_vectors

# The input, context and smoothed vectors, and the rows and sums of the context features.
SMOOTHING_MATRICES = 7


def _estimate_memory(hyperparameters: Hyperparameters, word_count: int) -> float:
    """Count the input and context rows; with subwords, also n-gram, word and synced rows."""
    ngram_count = hyperparameters.estimate_ngram_count(word_count)
    if not ngram_count:
        return hyperparameters.count_matrix_bytes(2 * word_count)
    smoothing_rows = SMOOTHING_MATRICES * word_count * hyperparameters.polish
    return hyperparameters.count_matrix_bytes(max(4 * word_count + ngram_count, smoothing_rows))


SKIPGRAM = MethodSpec(
    name="skipgram",
    defaults={"dim": 200, "window": 5, "lr": 0.035, "sample": 2e-4, "epochs": 7},
    options=("negatives", "loss", "polish", "epochs", "lr", "cluster"),
    estimate_memory=_estimate_memory,
    train_vectors=train_vectors,
    update_vectors=update_vectors,
    learns_subwords=True,
    scores_word_pairs=True,
)
CBOW = replace(
    SKIPGRAM,
    name="cbow",
    defaults={**SKIPGRAM.defaults, "window": 8, "lr": 0.05},
    scores_word_pairs=False,
)
