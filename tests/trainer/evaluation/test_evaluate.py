import numpy as np
import pytest
from scipy.stats import binomtest, spearmanr

import firth
from firth_trainer import evaluate
from tests import oracles
from tests.support.evaluation_sets import PAIRS, VECTORS, WORDS


@pytest.mark.parametrize("max_rank", [700, 500])
def test_scores_match_gensim(evaluation_directory, max_rank, run_oracle):
    add, _, pairs = evaluate(
        evaluation_directory / "m",
        [evaluation_directory / "questions.txt", evaluation_directory / "pairs.txt"],
        max_rank=max_rank,
    )
    score, sections, rho, oov_percent = run_oracle(
        oracles.evaluate_with_gensim,
        WORDS,
        VECTORS,
        evaluation_directory / "questions.txt",
        evaluation_directory / "pairs.txt",
        max_rank,
    )
    assert add.score == pytest.approx(100 * score, abs=1e-3)
    for section in sections[:-1]:
        assert add.sections[section["section"]].covered == len(
            section["correct"] + section["incorrect"]
        )
    assert pairs.score == pytest.approx(100 * rho, abs=1e-3)
    assert 100 * (1 - pairs.covered / pairs.total) == pytest.approx(oov_percent)


def test_3cosmul_score_and_wilson_interval(evaluation_directory):
    model, result = (
        firth.load(evaluation_directory / "m"),
        evaluate(evaluation_directory / "m", evaluation_directory / "questions.txt", max_rank=600)[
            1
        ],
    )
    questions = [
        line.lower().split()
        for line in (evaluation_directory / "questions.txt").read_text().splitlines()[:-1]
    ]
    correct = [
        model.analogy(*q[:3], method="mul", max_rank=600)[0].word == q[3]
        for q in questions
        if len(q) == 4
    ]
    interval = binomtest(sum(correct), 300).proportion_ci(method="wilson")
    assert (result.measure, result.covered, result.total) == ("3cosmul", 300, 301)
    assert result.score == pytest.approx(100 * np.mean(correct), abs=1e-3)
    assert result.interval == pytest.approx([100 * interval.low, 100 * interval.high], abs=0.01)


def test_pair_score_matches_scipy_spearman(evaluation_directory):
    model, (result,) = (
        firth.load(evaluation_directory / "m"),
        evaluate(evaluation_directory / "m", evaluation_directory / "pairs.txt"),
    )
    known = [(model.similarity(a, b.lower()), rating) for a, b, rating in PAIRS if b in model]
    assert result.score == pytest.approx(100 * spearmanr(*zip(*known, strict=True))[0], abs=1e-3)
    assert result.interval[0] < result.score < result.interval[1]
