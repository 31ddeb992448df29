"""Evaluation scores and their confidence intervals."""

import math
from dataclasses import dataclass, field

import numpy as np

from firth.arrays import Array

ONE_HOT, BM25 = BASELINES = ("one-hot", "bm25")
# 95% of a normal distribution lies within this many standard deviations.
Z = 1.96


@dataclass(frozen=True)
class Score:
    """`score` is a percentage, or Spearman's correlation times 100; None if it is undefined."""

    score: float | None
    interval: tuple[float, float] | None
    """The 95% confidence interval."""
    covered: int
    total: int


@dataclass(frozen=True)
class Result(Score):
    model: str
    set: str
    measure: str
    """`3cosadd`, `3cosmul`, `spearman`, `accuracy`, `entity f1` or `ndcg@10`."""
    sections: dict[str, Score] = field(default_factory=dict)


def _build_percent_score(score: float, low: float, high: float, covered: int, total: int) -> Score:
    return Score(round(100 * score, 3), (round(100 * low, 3), round(100 * high, 3)), covered, total)


def score_accuracy(correct: int, covered: int, total: int) -> Score:
    """Return the accuracy `correct / covered`, with Wilson's interval."""
    if not covered:
        return Score(None, None, 0, total)
    accuracy, shrinkage = correct / covered, Z * Z / covered
    center = (accuracy + shrinkage / 2) / (1 + shrinkage)
    half_width = math.sqrt(shrinkage * accuracy * (1 - accuracy) + shrinkage * shrinkage / 4) / (
        1 + shrinkage
    )
    return _build_percent_score(
        accuracy, max(center - half_width, 0), center + half_width, covered, total
    )


def score_mean(values: Array, covered: int) -> Score:
    """Return the mean of `values`, which lie between 0 and 1, with Student's interval."""
    from scipy.special import stdtrit

    mean, count = float(values.mean()), len(values)
    half_width = stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5 if count > 1 else 1
    low, high = np.clip([mean - half_width, mean + half_width], 0, 1).tolist()
    return _build_percent_score(mean, low, high, covered, count)


def score_correlation(cosines: Array, ratings: Array, total: int) -> Score:
    """Return Spearman's correlation, with Bonett and Wright's interval."""
    covered = len(ratings)
    if len(set(cosines)) < 2 or len(set(ratings)) < 2:
        return Score(None, None, covered, total)
    rho = float(np.corrcoef(_compute_ranks(cosines), _compute_ranks(ratings))[0, 1])
    if covered <= 3:
        return _build_percent_score(rho, -1, 1, covered, total)
    center = math.atanh(max(-1 + 1e-12, min(rho, 1 - 1e-12)))
    half_width = Z * math.sqrt((1 + rho * rho / 2) / (covered - 3))
    return _build_percent_score(
        rho, math.tanh(center - half_width), math.tanh(center + half_width), covered, total
    )


def score_f1(entity_counts: Array, covered: int, total: int) -> Score:
    """Return the entity F1, with a bootstrap interval over sentences.

    Each row of `entity_counts` is one sentence's (correct, gold + predicted).
    """

    def compute_f1(rows: Array) -> float:
        correct, gold_and_predicted = rows.sum(axis=0)
        return float(2 * correct / max(gold_and_predicted, 1))

    random = np.random.default_rng(0)
    samples = [compute_f1(random.choice(entity_counts, len(entity_counts))) for _ in range(1000)]
    low, high = np.quantile(samples, [0.025, 0.975]).tolist()
    return _build_percent_score(compute_f1(entity_counts), low, high, covered, total)


def _compute_ranks(values: Array) -> Array:
    """Return ranks, averaged over ties. Importing `scipy.stats` takes longer than scoring a set."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - (counts - 1) / 2)[inverse])
