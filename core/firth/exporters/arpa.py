"""ARPA files, the text form of n-gram models that KenLM and SRILM read."""

import logging
import math
from typing import IO

import numpy as np

from firth.arrays import Array, Ints, split_rows
from firth.errors import MissingPart
from firth.formats.word2vec import format_rows
from firth.loaded_model import LoadedModel
from firth.parts.lm.model import LANGUAGE_MODEL, LanguageModel
from firth.parts.lm.ngram import NgramModel
from firth.parts.lm.stream import SPECIAL_TOKENS
from firth.search.filtering import list_allowed_ranks
from firth.search.phrases import get_phrase_filter

# The value that the format uses for log10(0).
LOG_ZERO = -99
KENLM_ORDERS = range(2, 7)

log = logging.getLogger(__name__)


def write_arpa(file: IO[bytes], model: LoadedModel) -> None:
    """Write the model's n-grams, except those that contain or complete a blocked entry."""
    language_model = model.get_part(LANGUAGE_MODEL)
    orders = language_model.ngrams.orders
    if not orders:
        raise MissingPart(f"{model.name} has no n-grams; `firth add lm MODEL CORPUS...` adds them")
    if len(orders) not in KENLM_ORDERS:
        _warn_unsupported_order(model, len(orders))
    allowed = _find_allowed_ngrams(model, language_model)
    file.write(b"\\data\\\n")
    file.writelines(b"ngram %d=%d\n" % (n, mask.sum()) for n, mask in enumerate(allowed, 1))
    words = np.array([word.encode() for word in language_model.words.list_words()], object)
    for n, (order, mask) in enumerate(zip(orders, allowed, strict=True), 1):
        file.write(b"\n\\%d-grams:\n" % n)
        for block in split_rows(len(mask), 16):
            nodes = block.start + np.flatnonzero(mask[block])
            columns = [
                _format_log10(order.logprobs[nodes]),
                _format_ngrams(language_model.ngrams, n, nodes, words),
            ]
            columns += [_format_log10(orders[n].backoffs[nodes])] if n < len(orders) else []
            file.writelines(b"\t".join(row) + b"\n" for row in zip(*columns, strict=True))
    file.write(b"\n\\end\\\n")


def _warn_unsupported_order(model: LoadedModel, order: int) -> None:
    """Warn that KenLM cannot load the file. It is still written, since other tools can."""
    remedy = (
        "an --order in that range, and --min-ngram-count 1 if no bigram occurs twice"
        if order < KENLM_ORDERS[0]
        else f"an --order in that range, or compile KenLM with KENLM_MAX_ORDER={order}"
    )
    log.warning(
        "KenLM cannot load this file: it expects an order from %d to %d, and %s has %d;"
        " run `firth add lm` with %s",
        KENLM_ORDERS[0],
        KENLM_ORDERS[-1],
        model.name,
        order,
        remedy,
    )


def _find_allowed_ngrams(model: LoadedModel, language_model: LanguageModel) -> list[Array]:
    """Return a mask for each order. The prefix and suffix of an allowed n-gram are allowed.

    Omitting only the n-grams that contain a whole phrase would let a decoder produce it by backing
    off to shorter ones, so every n-gram that contains the phrase's last bigram is omitted.
    """
    words, size = language_model.words, len(language_model.words)
    phrase_filter = get_phrase_filter(model, words)
    blocked_keys = phrase_filter.list_blocked_bigrams() @ np.array([size, 1])
    allowed, last_words = [np.zeros(size, bool)], np.arange(size)
    allowed[0][list_allowed_ranks(model, words)] = True
    allowed[0][phrase_filter.list_blocked_ranks()] = False
    allowed[0][: len(SPECIAL_TOKENS)] = True  # The format requires them, whatever is blocked.
    for order in language_model.ngrams.orders[1:]:
        contexts, word_ranks = np.divmod(order.keys, size)
        is_blocked = np.isin(last_words[contexts] * size + word_ranks, blocked_keys)
        allowed.append(allowed[-1][contexts] & allowed[0][word_ranks] & ~is_blocked)
        last_words = word_ranks
    return allowed


def _format_log10(logarithms: Array) -> list[bytes]:
    values = (logarithms / np.float32(math.log(10))).clip(LOG_ZERO, 0)
    return format_rows(values[:, None], b" ") if len(values) else []


def _format_ngrams(
    language_model: NgramModel, length: int, nodes: Ints, words: Array
) -> list[bytes]:
    """Return the text of the n-grams of `length` words at the indices `nodes`."""
    reversed_columns = []
    for order in reversed(language_model.orders[:length]):
        nodes, word_ranks = np.divmod(order.keys[nodes], language_model.vocabulary_size)
        reversed_columns.append(words[word_ranks])
    return list(map(b" ".join, zip(*reversed(reversed_columns), strict=True)))
