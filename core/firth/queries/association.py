"""The Word Embedding Association Test (WEAT) of Caliskan, Bryson and Narayanan (2017)."""

import math
from itertools import combinations
from typing import override

import numpy as np
from pydantic import Field

from firth.arrays import Array, split_rows
from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.queries.base import NonEmptyWords, Query, Reply, build_ranking, rank_inputs
from firth.replies import ScoredAnswer
from firth.search.neighbors import SCORE_DECIMALS
from firth.study_results import Association

# With more partitions of the targets than this, the p-value is estimated from a sample of them.
MAX_EXACT_PARTITIONS, SAMPLED_PARTITIONS = 20_000, 9999
# Scores or sums of them that differ by less than this are equal but for rounding.
TOLERANCE = 1e-9
PARTITIONS_PER_LOOKUP, SHUFFLED_SCORES_PER_LOOKUP = 30, 600


def _is_exact_test(x_count: int, y_count: int) -> bool:
    # Two larger sets have too many partitions, and counting those would be slow.
    min_count = min(x_count, y_count)
    return min_count < 10 and math.comb(x_count + y_count, min_count) <= MAX_EXACT_PARTITIONS


def compute_p_value(x_scores: Array, y_scores: Array) -> float:
    """Return the share of the targets' partitions in which `x` has at least its observed sum.

    The observed partition counts, so the result is never 0. The order of the scores is irrelevant.
    """
    if len(x_scores) > len(y_scores):  # The same test, with shorter sums.
        return compute_p_value(-y_scores, -x_scores)
    scores, size = np.sort(np.concatenate([x_scores, y_scores])), len(x_scores)
    if _is_exact_test(size, len(y_scores)):
        sums = np.fromiter(map(sum, combinations(scores.tolist(), size)), np.float64)
    else:
        random, sums = np.random.default_rng(0), np.full(SAMPLED_PARTITIONS + 1, x_scores.sum())
        for block in split_rows(SAMPLED_PARTITIONS, len(scores), 1 << 15):
            sampled_sums = sums[1:][block]
            shuffled = random.permuted(np.tile(scores, (len(sampled_sums), 1)), axis=1)
            sampled_sums[:] = shuffled[:, :size].sum(axis=1)
    return float(np.mean(sums >= x_scores.sum() - TOLERANCE))


class AssociationAnswer(ScoredAnswer):
    effect_size: float
    p_value: float


class AssociationQuery(Query):
    """Whether the targets `x` are nearer to the attributes `a`, rather than `b`, than `y` are.

    A target's score is its mean cosine with `a` minus its mean cosine with `b`.
    """

    name = "association"
    reply_type = AssociationAnswer
    # If `x` were positional, `--y c d` would silently add `d` to `x`.
    positional_parameters = ()
    example = {"x": ["rose", "tulip"], "y": ["ant", "flea"], "a": ["love"], "b": ["filth"]}

    x: NonEmptyWords = Field(description="The first set of targets, such as flowers.")
    y: NonEmptyWords = Field(description="The second set of targets, such as insects.")
    a: NonEmptyWords = Field(description="The first set of attributes, such as pleasant words.")
    b: NonEmptyWords = Field(description="The second set of attributes, such as unpleasant words.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        x_count, y_count = len(self.x), len(self.y)
        if _is_exact_test(x_count, y_count):
            return 20 + math.comb(x_count + y_count, x_count) // PARTITIONS_PER_LOOKUP
        return 20 + SAMPLED_PARTITIONS * (x_count + y_count) // SHUFFLED_SCORES_PER_LOOKUP

    @override
    def prepare(self, model: LoadedModel) -> AssociationAnswer:
        x, y, a, b = (self.resolve_inputs(model, param) for param in "xyab")
        targets, a_vectors, b_vectors = (
            np.array([resolved.unit_vector for resolved in words], np.float64)
            for words in (x + y, a, b)
        )
        scores = targets @ (a_vectors.mean(axis=0) - b_vectors.mean(axis=0))
        if (deviation := scores.std(ddof=1)) < TOLERANCE:
            raise InvalidRequest(
                "every target has the same score, so the effect size is undefined;"
                " give different words for x and y, and for a and b"
            )
        x_scores, y_scores = np.split(scores, [len(x)])
        effect_size = float((x_scores.mean() - y_scores.mean()) / deviation)
        return {
            "effect_size": round(effect_size, SCORE_DECIMALS),
            "p_value": compute_p_value(x_scores, y_scores),
            **rank_inputs(model, x + y + a + b, scores),
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Association:
        association = Association(reply["effect_size"], reply["p_value"], build_ranking(reply))
        return association.attach_inputs(reply["inputs"])
