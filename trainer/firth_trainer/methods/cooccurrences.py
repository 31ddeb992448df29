"""Co-occurrence counts with a method's window weights and subsampling."""

from collections.abc import Iterator

import numpy as np

from firth.arrays import Array
from firth.errors import TrainingFailed
from firth_trainer.corpus.cooccurrence import Cooccurrences
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.corpus.id_file import read_id_blocks
from firth_trainer.kernels.sampling import compute_keep_probabilities
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.runtime.progress import Progress, Status


def count_cooccurrences(
    corpus: EncodedCorpus, hyperparameters: Hyperparameters, weights: Array, progress: Progress
) -> Cooccurrences:
    """Count the pairs in `corpus`. A pair at distance d adds `weights[d - 1]`."""
    # The appended 1 is at index -1, the id of a line end, which is always kept.
    keep_probabilities = np.append(
        compute_keep_probabilities(corpus.counts, hyperparameters.sample), 1
    ).astype(np.float32)
    random = np.random.default_rng(hyperparameters.seed)

    def iterate_subsampled_ids() -> Iterator[Array]:
        read_count = 0
        for block in read_id_blocks(corpus.path):
            if hyperparameters.sample:
                yield block[random.random(len(block), np.float32) < keep_probabilities[block]]
            else:
                yield block
            read_count += len(block)
            progress(Status("Counting", read_count, corpus.length, "words"))

    pairs = Cooccurrences(
        iterate_subsampled_ids(),
        len(corpus.words),
        weights.astype(np.float32),
        corpus.path.parent,
        hyperparameters.memory << 20,
    )
    if next(pairs.iterate_blocks(), None) is None:
        raise TrainingFailed(
            f"no pair of words remains after subsampling at --sample {hyperparameters.sample:g};"
            " use --sample 0"
        )
    return pairs
