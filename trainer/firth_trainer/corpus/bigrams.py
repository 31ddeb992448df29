"""The frequent bigrams of a corpus, which give spelling correction its context."""

import numpy as np

from firth.arrays import Array
from firth.parts.dictionary import hash_word
from firth_trainer.corpus.cooccurrence import PAIR_DTYPE, Cooccurrences
from firth_trainer.corpus.encoded import CorpusStatistics, EncodedCorpus
from firth_trainer.corpus.id_file import read_id_blocks

# A rarer bigram could reveal the wording of a single document.
MIN_BIGRAM_COUNT = 5
MAX_COUNTING_BYTES = 32 << 20


def count_bigrams(corpus: CorpusStatistics) -> tuple[Array, Array] | None:
    """Return the key and the pointwise mutual information of each frequent bigram.

    Return None for item ids, and for a corpus that is on a cluster's workers.
    """
    if not isinstance(corpus, EncodedCorpus) or corpus.tokenizer.kind == "ids":
        return None
    blocks = Cooccurrences(
        read_id_blocks(corpus.path),
        len(corpus.words),
        np.ones(1, np.float32),
        corpus.path.parent,
        MAX_COUNTING_BYTES,
        ordered=True,
    ).iterate_blocks()
    frequent_blocks = (block[block["count"] >= MIN_BIGRAM_COUNT] for block in blocks)
    pairs = np.concatenate([np.zeros(0, PAIR_DTYPE), *frequent_blocks])
    first, second = pairs["row"], pairs["column"]
    hashes = np.fromiter(map(hash_word, corpus.words), np.uint64, len(corpus.words))
    expected_counts = corpus.counts[first] / corpus.token_count * corpus.counts[second]
    pmis = np.log(pairs["count"] / expected_counts).astype(np.float32)
    return hashes[first] << 32 | hashes[second], pmis
