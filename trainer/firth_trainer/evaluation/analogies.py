"""Batched analogy scoring.

A set's questions share a few hundred words. Their cosines with the vocabulary are computed once, and
each question combines three rows of that matrix.
"""

import numpy as np

from firth.arrays import Array, Floats, Ints, split_rows
from firth.loaded_model import LoadedModel
from firth_trainer.evaluation.scores import Score, score_accuracy
from firth_trainer.evaluation.sets import AnalogySet
from firth_trainer.runtime.jit import compile_inline, compile_kernel

MEASURES = ("3cosadd", "3cosmul")
# A block of this many columns of cosines stays in the CPU cache across all questions.
CANDIDATES_PER_BLOCK = 256

_ONE, _EPSILON = np.float32(1), np.float32(2e-6)


@compile_inline
def _compute_3cosadd(a: float, b: float, c: float) -> float:
    return b - a + c


@compile_inline
def _compute_3cosmul(a: float, b: float, c: float) -> float:
    """Return twice the 3CosMul score, which ranks candidates identically."""
    return (_ONE + b) * (_ONE + c) / (_ONE + a + _EPSILON)  # type: ignore[return-value]


@compile_kernel
def _update_best_answers(
    cosines: Floats, candidates: Ints, rows: Ints, questions: Ints, scores: Floats, answers: Ints
) -> None:
    """Update `scores` and `answers`, both (questions, measures), with a block of candidates.

    `cosines` is (question words, candidates), and `rows` indexes it for each question's a, b and c.
    """
    for q in range(len(rows)):
        a, b, c = cosines[rows[q, 0]], cosines[rows[q, 1]], cosines[rows[q, 2]]
        best_add, best_mul, has_better = scores[q, 0], scores[q, 1], False
        # This loop is vectorized, and usually shows that the scalar loop can be skipped.
        for i in range(len(candidates)):
            has_better |= _compute_3cosadd(a[i], b[i], c[i]) > best_add
            has_better |= _compute_3cosmul(a[i], b[i], c[i]) > best_mul
        for i in range(len(candidates) if has_better else 0):
            if (
                candidates[i] != questions[q, 0]
                and candidates[i] != questions[q, 1]
                and candidates[i] != questions[q, 2]
            ):
                candidate_scores = (
                    _compute_3cosadd(a[i], b[i], c[i]),
                    _compute_3cosmul(a[i], b[i], c[i]),
                )
                for measure in range(2):
                    if candidate_scores[measure] > scores[q, measure]:
                        scores[q, measure], answers[q, measure] = (
                            candidate_scores[measure],
                            candidates[i],
                        )


def _check_answers(model: LoadedModel, canonical_ranks: Ints, questions: Ints) -> Array:
    """Return whether the top answer is the expected word; shape (questions, measures)."""
    question_words, rows = np.unique(questions[:, :3], return_inverse=True)
    unit_vectors = model.matrix.get_unit_rows(question_words)
    scores = np.full((len(questions), 2), -np.inf, np.float32)
    answers = np.full((len(questions), 2), -1)
    for block in split_rows(len(canonical_ranks), 1, CANDIDATES_PER_BLOCK):
        cosines = model.matrix.compute_scores(unit_vectors, block)
        _update_best_answers(
            cosines, canonical_ranks[block], rows.reshape(-1, 3), questions, scores, answers
        )
    return np.asarray(answers == questions[:, 3:])


def score_analogies(
    model: LoadedModel, analogies: AnalogySet, ranks: Ints, canonical_ranks: Ints
) -> dict[str, tuple[Score, dict[str, Score]]]:
    """Return each measure's overall score and its scores by section.

    `ranks` is (questions, 4), with -1 for an unknown word. `canonical_ranks` maps each candidate
    to the rank of its most frequent case variant.
    """
    covered = np.asarray((ranks >= 0).all(axis=1))
    correct = np.zeros((len(ranks), 2), bool)
    if covered.any():
        correct[covered] = _check_answers(model, canonical_ranks, ranks[covered])
    sections = np.array(analogies.sections)
    groups = {name: sections == name for name in dict.fromkeys(analogies.sections) if name}
    # In Google's set, the names of the syntactic sections start with `gram`.
    syntactic = np.strings.startswith(sections, "gram")
    if syntactic.any() and not syntactic.all():
        groups = {"semantic": ~syntactic, "syntactic": syntactic, **groups}

    def score_group(column: int, group: Array) -> Score:
        return score_accuracy(
            int(correct[group, column].sum()), int(covered[group].sum()), int(group.sum())
        )

    return {
        measure: (
            score_group(i, np.ones(len(ranks), bool)),
            {name: score_group(i, group) for name, group in groups.items()},
        )
        for i, measure in enumerate(MEASURES)
    }
