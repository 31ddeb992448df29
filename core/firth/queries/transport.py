"""Word mover's distance (Kusner et al., 2015): the least cost of moving one text's words to another's."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.errors import InvalidRequest, UnknownWord, quote_text
from firth.loaded_model import LoadedModel
from firth.queries.base import build_text_reply
from firth.replies import InputReply
from firth.search.embedding import split_words
from firth.search.resolution import OovPolicy, resolve_token

# The linear program has a variable for each pair of words, so a text is limited to these.
MAX_TEXT_LENGTH, MAX_DISTINCT_WORDS = 10_000, 300
SOLVER_BASE_COST, WORD_PAIRS_PER_LOOKUP = 250, 3


class BagOfWords(NamedTuple):
    """A text's distinct words that have vectors."""

    reply: InputReply
    guesses: list[InputReply]
    """The words that are not in the vocabulary."""
    unit_vectors: Array
    counts: Array


def build_bag(
    model: LoadedModel, text: str, oov: OovPolicy, min_coverage: float, param: str
) -> BagOfWords:
    """Return the bag of `text`, without the words that have no vector."""
    counts = Counter(split_words(model, text))
    if len(counts) > MAX_DISTINCT_WORDS:
        raise InvalidRequest(
            f"{param}: expected at most {MAX_DISTINCT_WORDS} distinct words for metric=wmd,"
            f" got {len(counts):,}; compare shorter passages, or the texts' embeddings",
            param,
        )
    found = {t: word for t in counts if (word := resolve_token(model, t, oov, min_coverage))}
    if not found:
        raise UnknownWord(f"{model.name} has no vector for any word of {quote_text(text)}", param)
    return BagOfWords(
        build_text_reply(text, {token: token in found for token in counts}),
        [word.reply for word in found.values() if word.reply["source"] != "vocabulary"],
        np.array([word.unit_vector for word in found.values()], np.float64),
        np.array([counts[token] for token in found]),
    )


def estimate_wmd_cost(model: LoadedModel, a: str, b: str) -> int:
    a_count, b_count = (min(len({*split_words(model, t)}), MAX_DISTINCT_WORDS) for t in (a, b))
    return SOLVER_BASE_COST + a_count * b_count // WORD_PAIRS_PER_LOOKUP


def compute_wmd(a: BagOfWords, b: BagOfWords) -> float:
    """Return the exact earth mover's distance of two bags, by Euclidean distances of unit vectors."""
    from scipy.optimize import linprog
    from scipy.sparse import csc_array
    from scipy.spatial.distance import cdist

    distances = cdist(a.unit_vectors, b.unit_vectors)
    # Integer masses make the supply equal the demand exactly.
    supplies, demands = a.counts * b.counts.sum(), b.counts * a.counts.sum()
    # The flow from word i to word j enters two constraints: i's supply and j's demand.
    sources, targets = np.indices(distances.shape).reshape(2, -1)
    rows = np.column_stack([sources, len(supplies) + targets]).ravel()
    solution = linprog(
        distances.ravel(),
        A_eq=csc_array((np.ones(len(rows)), rows, np.arange(0, len(rows) + 1, 2))),
        b_eq=np.concatenate([supplies, demands]),
        method="highs-ds",
        options={"presolve": False},
    )
    return float(solution.fun / supplies.sum())
