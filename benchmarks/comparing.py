"""`firth compare` on planted changes, on halves of one corpus, and across seeds.

    python -m benchmarks.comparing [--output DIRECTORY] [--time A B]

A corpus is split in two by line, at random. In the second half, 30 words each take over all the
uses of another word. Models in DIRECTORY are reused.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice, takewhile
from pathlib import Path

import numpy as np

import firth_trainer
from benchmarks.harness import (
    FIRTH_COMMAND,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from firth.arrays import normalize_rows, split_rows
from firth.loaded_model import open_model
from firth_trainer.comparison.compare import compute_overlaps
from firth_trainer.comparison.vocabularies import match_vocabularies

# Each corpus's files. The statistic and its false discovery rate were chosen on `tuning` alone.
CORPORA = {
    "tuning": ["corpus/wiki-en.txt"],
    "sotu": ["domain/sotu/early.txt", "domain/sotu/late.txt"],
}
MAX_TOKENS = 2_000_000
PLANTED_COUNT = 30
# The range of a planted word's count in a half, and the largest ratio of a pair's counts.
MIN_PLANTED_COUNT, MAX_PLANTED_COUNT, MAX_COUNT_RATIO = 50, 1000, 2
RESEED_TOP_COUNT = 50
OVERLAP_NEIGHBOR_COUNT = 50
WORD = re.compile(r"\w+")


def split_corpus(name: str) -> tuple[list[str], list[str]]:
    """Return two random halves of the lines that hold a corpus's first `MAX_TOKENS` tokens."""
    text = "\n".join(get_data_path(path).read_text()[: 10 * MAX_TOKENS] for path in CORPORA[name])
    lines = text.lower().splitlines()
    totals = accumulate(len(line.split()) for line in lines)
    lines = lines[: len(list(takewhile(lambda total: total <= MAX_TOKENS, totals)))]
    random.Random(name).shuffle(lines)
    return lines[::2], lines[1::2]


def choose_replacements(lines: list[str], seed: str) -> dict[str, str]:
    """Return, for each of 30 random words, a random word of a like count that replaces it."""
    counts = Counter(WORD.findall("\n".join(lines)))
    words = [
        word
        for word, count in counts.items()
        if word.isalpha() and MIN_PLANTED_COUNT <= count <= MAX_PLANTED_COUNT
    ]
    random.Random(seed).shuffle(words)
    pairs = (
        (donor, target)
        for donor, target in zip(words[::2], words[1::2], strict=False)
        if 1 / MAX_COUNT_RATIO <= counts[donor] / counts[target] <= MAX_COUNT_RATIO
    )
    return dict(islice(pairs, PLANTED_COUNT))


def train_model(workspace: Path, name: str, lines: list[str], seed: int) -> Path:
    model, corpus = workspace / name, workspace / f"{name}.txt"
    if not (model / "1").exists():
        corpus.write_text("\n".join(lines))
        firth_trainer.train(corpus, model, seed=seed, threads=1)
    return model


def train_planted_models(workspace: Path, name: str) -> tuple[Path, Path, Path, set[str]]:
    """Return models of the first half, the second and the planted second, and the planted words."""
    first, second = split_corpus(name)
    replacements = choose_replacements(second, name)
    planted = [
        WORD.sub(lambda match: replacements.get(match[0], match[0]), line) for line in second
    ]
    return (
        train_model(workspace, f"{name}-first", first, seed=1),
        train_model(workspace, f"{name}-second", second, seed=2),
        train_model(workspace, f"{name}-planted", planted, seed=3),
        set(replacements.values()),
    )


def rank_changes(a: Path, b: Path) -> dict[str, list[str]]:
    """Return the shared words by each method, most changed first."""
    models = open_model(a), open_model(b)
    ranks = match_vocabularies(*models).shared_ranks
    words = np.array(models[0].words.get_words(ranks[0]))
    x, y = (model.matrix.get_unit_rows(rows) for model, rows in zip(models, ranks, strict=True))
    left, _, right = np.linalg.svd(x.T @ y)
    cosines = np.vecdot(normalize_rows(x @ left @ right), y)
    overlaps = np.concatenate(
        [
            compute_overlaps(models, ranks, rows, OVERLAP_NEIGHBOR_COUNT)
            for rows in split_rows(len(words), len(words), 1 << 24)
        ]
    )
    counts = np.minimum(models[0].counts[ranks[0]], models[1].counts[ranks[1]])
    comparison = firth_trainer.compare_models(a, b, k=RESEED_TOP_COUNT, include_noise=True)
    rankings = {"Firth": [change.word for change in comparison.changed]}
    for name, agreements in (("Procrustes", cosines), ("Neighbour overlap", overlaps)):
        order = agreements.argsort(kind="stable")
        rankings[name] = words[order].tolist()
        frequent = order[counts[order] >= MIN_PLANTED_COUNT]
        rankings[f"{name}, count {MIN_PLANTED_COUNT}+"] = words[frequent].tolist()
    return rankings


def train_period_models(workspace: Path, suffix: str, seed: int) -> list[Path]:
    """Return models of the State of the Union addresses before and after 1900."""
    return [
        train_model(workspace, path.stem + suffix, path.read_text().splitlines(), seed)
        for path in map(get_data_path, CORPORA["sotu"])
    ]


def measure_rankings(workspace: Path) -> Iterator[list[object]]:
    """Yield, for each method, the planted words found in each corpus and the reseed's survivors."""
    columns = []
    for name in CORPORA:
        first, _, planted, expected = train_planted_models(workspace, name)
        rankings = rank_changes(first, planted)
        columns.append([len(expected & set(words[:PLANTED_COUNT])) for words in rankings.values()])
    original, reseeded = (
        rank_changes(*train_period_models(workspace, suffix, seed))
        for seed, suffix in enumerate(("", "-reseeded"))
    )
    for method, *found_counts in zip(original, *columns, strict=True):
        top, reseeded_top = (
            set(ranking[method][:RESEED_TOP_COUNT]) for ranking in (original, reseeded)
        )
        yield [method, *found_counts, len(top & reseeded_top)]


def measure_significance(workspace: Path) -> Iterator[list[object]]:
    """Yield the number of words that Firth reports for each pair, and how many were planted."""
    pairs = []
    for name in CORPORA:
        first, second, planted, expected = train_planted_models(workspace, name)
        pairs += [(first, second, set()), (first, planted, expected)]
    pairs += [
        (workspace / name, workspace / f"{name}-reseeded", set()) for name in ("early", "late")
    ]
    for a, b, expected in pairs:
        words = {change.word for change in firth_trainer.compare_models(a, b, k=1000).changed}
        yield [f"{a.name}, {b.name}", len(words), len(words & expected)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, help="Keep the models in this directory.")
    parser.add_argument("--time", nargs=2, metavar="MODEL", help="Only time these two models.")
    arguments = parser.parse_args()
    if arguments.time:
        seconds, megabytes, output = run_command(*FIRTH_COMMAND, "compare", *arguments.time)
        print(f"{output}\n\n{seconds:.1f} s, {megabytes:,.0f} MB")
        return
    with open_workspace(arguments.output) as workspace:
        header = ["Method", *(f"Planted, {name}" for name in CORPORA), "Survive a reseed"]
        print_table("Rankings", header, measure_rankings(workspace))
        print_table(
            "Words reported", ["Models", "Reported", "Planted"], measure_significance(workspace)
        )


if __name__ == "__main__":
    main()
