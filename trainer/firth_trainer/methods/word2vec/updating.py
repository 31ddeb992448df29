"""Continued training of a published model on new text, in the same vector space.

Only the words of the new text are trained, starting from their previous weights. To limit forgetting,
each then keeps a fraction of its delta: new count / (old count + new count). New words and new n-grams
keep their whole delta, and the old n-gram rows are unchanged. A smoothed model's are fitted again.
"""

import numpy as np

from firth.arrays import Floats, Ints, split_rows
from firth.loaded_model import LoadedModel
from firth.text.subwords import Subwords
from firth.text.vocabulary import ABSENT
from firth_trainer.corpus.encoded import EncodedCorpus
from firth_trainer.methods.adapting import MergedVocabulary, induce_vectors
from firth_trainer.methods.hyperparameters import Hyperparameters
from firth_trainer.methods.induction import solve_ridge
from firth_trainer.methods.postprocessing import PostprocessingOptions, Postprocessor
from firth_trainer.methods.result import (
    CONTEXTS_FILE,
    INPUTS_FILE,
    POSTPROCESSOR_FILES,
    TrainingResult,
)
from firth_trainer.methods.word2vec.sgd import run_epochs
from firth_trainer.methods.word2vec.weights import Weights
from firth_trainer.runtime.checkpoints import Checkpoint
from firth_trainer.runtime.progress import Progress

# A known word keeps at most this fraction of its delta, however large the new text is.
MAX_DELTA_SHARE = 0.5
MAX_MAPPED_WORDS, MAP_PENALTY = 50_000, 0.01


def update_vectors(
    corpus: EncodedCorpus,
    hyperparameters: Hyperparameters,
    progress: Progress,
    checkpoint: Checkpoint,
    base: LoadedModel,
) -> TrainingResult:
    old_ranks = base.words.get_ranks(corpus.words)
    known, weights = np.flatnonzero(old_ranks >= 0), Weights(corpus, hyperparameters)
    if base.version.has_array(INPUTS_FILE):
        _restore_inputs(weights, base, known, old_ranks[known])
        loss = run_epochs(weights, corpus, hyperparameters, progress, checkpoint)
        weights.apply_pending_deltas()
        vectors = _map_to_smoothed_space(weights, corpus, base, old_ranks, hyperparameters.threads)
        result = TrainingResult(
            vectors, loss=loss, contexts=weights.contexts, inputs=weights.vectors
        )
        return _merge_with_base(result, corpus, base, old_ranks)
    postprocessor = Postprocessor(*map(base.version.get_array, POSTPROCESSOR_FILES))
    _restore_weights(weights, base, postprocessor, known, old_ranks[known])
    loss = run_epochs(weights, corpus, hyperparameters, progress, checkpoint)
    return _merge_with_base(weights.build_result(loss, postprocessor), corpus, base, old_ranks)


def _restore_weights(
    weights: Weights, base: LoadedModel, postprocessor: Postprocessor, words: Ints, old_ranks: Ints
) -> None:
    """Set the weights of `words`, and of known n-grams, to `base`'s before post-processing."""
    if weights.subwords and base.subwords:
        new_rows, old_rows = weights.subwords.row_of_bucket, base.subwords.row_of_bucket
        buckets = np.flatnonzero((new_rows >= 0) & (old_rows >= 0))
        for batch in split_rows(len(buckets), base.manifest.dim, 1 << 23):
            rows = base.subwords.rows[old_rows[buckets[batch]]]
            weights.ngram_rows[new_rows[buckets[batch]]] = postprocessor.invert_ngram_rows(rows)
    contexts = weights.contexts[words] = base.version.get_array(CONTEXTS_FILE)[old_ranks]
    ngram_means = None if (all_means := weights.compute_ngram_means()) is None else all_means[words]
    vectors = postprocessor.invert_vectors(base.matrix.get_rows(old_ranks), contexts, ngram_means)
    weights.set_vectors(words, vectors, ngram_means)


def _restore_inputs(weights: Weights, base: LoadedModel, words: Ints, old_ranks: Ints) -> None:
    """Set the weights of `words` to the stored ones. The n-gram rows start afresh."""
    weights.contexts[words] = base.version.get_array(CONTEXTS_FILE)[old_ranks]
    ngram_means = None if (all_means := weights.compute_ngram_means()) is None else all_means[words]
    weights.set_vectors(words, base.version.get_array(INPUTS_FILE)[old_ranks], ngram_means)


def _map_to_smoothed_space(
    weights: Weights, corpus: EncodedCorpus, base: LoadedModel, old_ranks: Ints, threads: int
) -> Floats:
    """Return the corpus's vectors in the space of `base`, whose smoothing cannot be inverted.

    A linear map from `base`'s weights to its vectors carries over each known word's delta. For a new
    word, it gives one estimate beside those from contexts and spelling.
    """
    share = PostprocessingOptions().context_share
    inputs, contexts = map(base.version.get_array, (INPUTS_FILE, CONTEXTS_FILE))
    fitted = slice(MAX_MAPPED_WORDS)
    sums = inputs[fitted] + share * contexts[fitted]
    mean = sums.mean(axis=0)
    sums -= mean
    matrix = solve_ridge(sums.T @ sums, sums.T @ base.matrix.get_rows(fitted), MAP_PENALTY)
    sums = weights.vectors + share * weights.contexts
    vectors = induce_vectors(corpus, base, old_ranks, threads, np.matmul(sums - mean, matrix))
    known = np.flatnonzero(old_ranks != ABSENT)
    for block in split_rows(len(known), base.manifest.dim):
        words, ranks = known[block], old_ranks[known[block]]
        deltas = sums[words] - (inputs[ranks] + share * contexts[ranks])
        vectors[words] = base.matrix.get_rows(ranks) + deltas @ matrix
    return vectors


def _merge_with_base(
    result: TrainingResult, corpus: EncodedCorpus, base: LoadedModel, old_ranks: Ints
) -> TrainingResult:
    """Return `result` blended with `base`, over both vocabularies, sorted by total count."""
    vocabulary = MergedVocabulary.merge(base, base.counts, corpus, old_ranks)
    shares = (corpus.counts / vocabulary.counts[vocabulary.corpus_ranks]).clip(max=MAX_DELTA_SHARE)
    shares[old_ranks == ABSENT] = 1

    def blend_stored(name: str, rows: Floats | None) -> Floats | None:
        if rows is None:
            return None
        return vocabulary.blend_rows(base.version.get_array(name), rows, shares)

    return result._replace(
        vectors=vocabulary.blend_rows(base.matrix.get_rows(slice(None)), result.vectors, shares),
        contexts=blend_stored(CONTEXTS_FILE, result.contexts),
        inputs=blend_stored(INPUTS_FILE, result.inputs),
        subwords=base.subwords
        and result.subwords
        and _extend_subwords(base.subwords, result.subwords),
        vocabulary=(vocabulary.words, vocabulary.counts),
    )


def _extend_subwords(old: Subwords, new: Subwords) -> Subwords:
    """Return `old` with the rows of the buckets that only `new` has."""
    added = np.flatnonzero((new.row_of_bucket >= 0) & (old.row_of_bucket < 0))
    row_of_bucket = old.row_of_bucket.copy()
    row_of_bucket[added] = len(old.rows) + np.arange(len(added))
    rows = np.concatenate([old.rows, new.rows[new.row_of_bucket[added]]])
    return Subwords(old.scheme, rows, row_of_bucket, np.union1d(old.fingerprints, new.fingerprints))
