"""The builder of the `contexts` part."""

import logging
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from firth.arrays import Array, Floats, Ints, split_rows
from firth.errors import TrainingFailed
from firth.parts.contexts import (
    COLUMNS_FILE,
    CONTEXTS,
    COUNTS_FILE,
    PROBABILITIES_FILE,
    SCORES_FILE,
    STARTS_FILE,
    WORDS_FILE,
)
from firth.parts.spec import PartRecord
from firth.storage.subword_rows import load_subwords
from firth.text.vocabulary import ABSENT, Vocabulary
from firth_trainer.corpus.cooccurrence import PAIR_DTYPE, Cooccurrences
from firth_trainer.corpus.id_file import read_id_blocks
from firth_trainer.corpus.training_text import TrainingText, read_paths
from firth_trainer.methods.counts import compute_ppmi
from firth_trainer.methods.postprocessing import Postprocessor
from firth_trainer.methods.registry import METHODS
from firth_trainer.methods.result import CONTEXTS_FILE, INPUTS_FILE, POSTPROCESSOR_FILES
from firth_trainer.methods.svd import compute_marginals
from firth_trainer.part_builders.known_words import KnownText, KnownWordsBuilder
from firth_trainer.part_builders.spec import PartBuilder, PartContext
from firth_trainer.runtime.progress import Status
from firth_trainer.settings.study import ContextSettings

# More co-occurrence counts than this spill to disk.
MAX_COUNT_BYTES = 1 << 29
# Smoothing adds about 2 bits to the PMI of a context such as `the`, which would then mark every
# word. So a stored pair must also be this many times as frequent as by chance.
MIN_LIFT = 2

log = logging.getLogger(__name__)


def write_part(context: PartContext, text: KnownText, settings: ContextSettings) -> PartRecord:
    context.progress(Status("Counting"))
    cells, scores = _score_pairs(text, settings)
    # The vocabulary keeps only the words of the stored pairs.
    kept_ranks = np.union1d(cells["row"], cells["column"])
    words = Vocabulary.from_words([text.words[rank] for rank in kept_ranks.tolist()])
    order = np.lexsort((cells["column"], -scores, cells["row"]))
    starts = np.append(cells["row"][order].searchsorted(kept_ranks), len(cells))
    columns = kept_ranks.searchsorted(cells["column"][order]).astype(np.int32)
    context.draft.save_strings(WORDS_FILE, words)
    context.draft.save_array(STARTS_FILE, starts)
    context.draft.save_array(COLUMNS_FILE, columns)
    context.draft.save_array(SCORES_FILE, scores[order])
    context.draft.save_array(COUNTS_FILE, cells["count"][order].astype(np.uint32))
    _save_probabilities(context, words, starts, columns)
    log.info("stored %s contexts of %s words", f"{len(cells):,}", f"{len(words):,}")
    return {"max_contexts": int(np.diff(starts).max())}


def keep_part(context: PartContext) -> PartRecord:
    """Keep the counts and scores, and take the probabilities from the new vectors."""
    source, table = context.source, context.source.get_part(CONTEXTS)
    context.draft.link_files(
        source.version, WORDS_FILE, STARTS_FILE, COLUMNS_FILE, SCORES_FILE, COUNTS_FILE
    )
    _save_probabilities(context, table.words, table.starts, table.columns)
    return source.manifest.parts[CONTEXTS.name]


def _score_pairs(text: KnownText, settings: ContextSettings) -> tuple[Array, Floats]:
    """Return the frequent pairs of two different words that attract each other, and their PPMI."""
    pairs = Cooccurrences(
        read_id_blocks(text.path),
        len(text.words),
        np.ones(settings.window, np.float32),
        text.path.parent,
        MAX_COUNT_BYTES,
    )
    totals, probabilities = compute_marginals(pairs)
    frequent_blocks = (
        block[(block["count"] >= settings.min_count) & (block["row"] != block["column"])]
        for block in pairs.iterate_symmetric_blocks()
    )
    cells = np.concatenate([np.zeros(0, PAIR_DTYPE), *frequent_blocks])
    expected_counts = totals[cells["row"]] * totals[cells["column"]] / max(totals.sum(), 1)
    cells = cells[cells["count"] >= MIN_LIFT * expected_counts]
    scores = compute_ppmi(cells["count"], totals[cells["row"]], probabilities[cells["column"]])
    if not scores.any():
        raise TrainingFailed(
            f"cannot build the contexts part: no two words occur together {settings.min_count}"
            f" times and {MIN_LIFT} times as often as by chance; give more text"
        )
    return cells[scores > 0], scores[scores > 0]


def _save_probabilities(
    context: PartContext, words: Vocabulary, starts: Ints, columns: Array
) -> None:
    """Save each cell's sigmoid(input . context), if the vectors come from negative sampling.

    The weights themselves are training files, which a copy for serving omits.
    """
    version, manifest = context.version, context.version.manifest
    method = METHODS.get(manifest.method)
    if not (method and method.scores_word_pairs and version.has_array(CONTEXTS_FILE)):
        return
    if manifest.details["settings"]["loss"] == "softmax":
        return
    ranks, context_rows = (
        context.words.get_ranks(words.list_words()),
        version.get_array(CONTEXTS_FILE),
    )
    inputs = np.empty((len(ranks), manifest.dim), np.float32)
    recover_inputs = _build_input_reader(context)
    for block in split_rows(*inputs.shape):
        inputs[block] = recover_inputs(ranks[block].clip(0))
    rows, logits = np.arange(len(words)).repeat(np.diff(starts)), np.empty(len(columns), np.float32)
    for block in split_rows(len(columns), manifest.dim):
        logits[block] = np.vecdot(inputs[rows[block]], context_rows[ranks[columns[block]]])
    logits[(ranks[rows] == ABSENT) | (ranks[columns] == ABSENT)] = np.nan
    context.draft.save_array(PROBABILITIES_FILE, expit(logits))


def _build_input_reader(context: PartContext) -> Callable[[Ints], Floats]:
    """Return a function from ranks to their input vectors, as they were before post-processing."""
    version = context.version
    if version.has_array(INPUTS_FILE):
        return version.get_array(INPUTS_FILE).__getitem__
    postprocessor = Postprocessor(*map(version.get_array, POSTPROCESSOR_FILES))
    subwords, context_rows = load_subwords(version), version.get_array(CONTEXTS_FILE)

    def invert_vectors(ranks: Ints) -> Floats:
        ngram_means = None
        if subwords:  # The map of n-gram rows is affine, so it also applies to their mean.
            served_means, _ = subwords.compose_vectors(context.words.get_words(ranks))
            ngram_means = postprocessor.invert_ngram_rows(served_means)
        served = context.matrix.get_rows(ranks)
        return postprocessor.invert_vectors(served, context_rows[ranks], ngram_means)

    return invert_vectors


_STEPS = KnownWordsBuilder(
    CONTEXTS.name, ContextSettings, read_paths, TrainingText.read_pieces, write_part, keep_part
)
BUILDER = PartBuilder(CONTEXTS, _STEPS.build_part, _STEPS.inherit_part, _STEPS.plan_rebuild)
