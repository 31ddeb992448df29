"""The quality of a model's guesses for words that it lacks, by their confidence."""

import argparse
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import get_data_path, open_workspace, print_table
from benchmarks.judge import RELATED_COSINE, Judge, add_judge_option, load_judge

WORD_COUNT, MAX_JUDGE_RANK = 3000, 100_000
CONFIDENCE_BOUNDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01)


def sample_unknown_words(model: firth.Model, judge: Judge) -> list[str]:
    words = judge.model.words.list_words(MAX_JUDGE_RANK)
    unknown = [w for w in words if len(w) > 3 and w.isalpha() and w.islower() and w not in model]
    return np.random.default_rng(0).permutation(unknown)[:WORD_COUNT].tolist()


def compute_precision(judge: Judge, pairs: list[tuple[str, str]]) -> list[float]:
    """Return the percentages of related neighbours, and of words that have at least one."""
    is_related, words = judge.score_pairs(pairs) >= RELATED_COSINE, np.array(pairs)[:, 0]
    return [100 * is_related.mean(), 100 * len(set(words[is_related])) / len(set(words))]


def measure_precision(model: firth.Model, judge: Judge) -> Iterator[list[object]]:
    """Yield the share of words and the precision of their top ten, for each range of confidence."""
    words = sample_unknown_words(model, judge)
    confidences = np.array([model.resolve(w, min_coverage=0).confidence for w in words], float)
    is_answered = [isinstance(vector, np.ndarray) for vector in model.batch("vector", words)]
    groups = {
        f"{low} to {min(high, 1)}": (low <= confidences) & (confidences < high)
        for low, high in pairwise(CONFIDENCE_BOUNDS)
    } | {"Answered by default": np.array(is_answered), "Any": np.ones(len(words), bool)}
    pairs = judge.list_neighbor_pairs(model, words, min_coverage=0)
    for name, is_member in groups.items():
        if members := set(np.array(words)[is_member]):
            precision = compute_precision(judge, [pair for pair in pairs if pair[0] in members])
            yield [name, 100 * is_member.mean(), *precision]
    others = np.random.default_rng(0).permutation([neighbor for _, neighbor in pairs]).tolist()
    shuffled = [(word, other) for (word, _), other in zip(pairs, others, strict=True)]
    yield ["Chance", "", *compute_precision(judge, shuffled)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    add_judge_option(parser)
    arguments = parser.parse_args()
    with open_workspace() as workspace:
        rows = measure_precision(
            firth.load(arguments.model), load_judge(arguments.judge, workspace)
        )
        print_table(
            "Guesses, in percent",
            ["Confidence", "Words", "Related neighbours", "Words with one"],
            rows,
        )
    rare_words = get_data_path("eval/en/EN-RW-STANFORD.txt")
    for options in ({}, {"min_coverage": 0}):
        (result,) = firth_trainer.evaluate(arguments.model, rare_words, oov="subwords", **options)
        print(
            f"Rare Words with {options or 'defaults'}: {result.score:.1f} on {result.covered} pairs"
        )


if __name__ == "__main__":
    main()
