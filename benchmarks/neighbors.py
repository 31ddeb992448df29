"""How many of a model's neighbours are related to their word, and how many only look like it."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import get_data_path, open_workspace, print_table
from benchmarks.judge import RELATED_COSINE, UNRELATED_COSINE, Judge, add_judge_option, load_judge

QUERY_COUNT, MAX_QUERY_RANK, SMALL_WORD_COUNT = 800, 30_000, 1_000_000


def share_ngram(a: str, b: str) -> bool:
    return any(a[start : start + 4] in b for start in range(len(a) - 3))


def measure_neighbors(model: firth.Model, judge: Judge) -> list[float]:
    """Return the percentages of false friends and of related words among the neighbours."""
    entries = model.words(limit=min(len(model) // 2, MAX_QUERY_RANK))[len(model) // 20 :]
    words = [word for word, *_ in entries if len(word) > 3 and word.isalpha() and word in judge]
    words = np.random.default_rng(0).permutation(words)[:QUERY_COUNT].tolist()
    pairs = judge.list_neighbor_pairs(model, words)
    cosines, is_alike = judge.score_pairs(pairs), [share_ngram(*pair) for pair in pairs]
    shares = np.mean([is_alike & (cosines < UNRELATED_COSINE), cosines >= RELATED_COSINE], axis=1)
    return (100 * shares).tolist()


def train_models(workspace: Path) -> Iterator[Path]:
    wiki, word_count = get_data_path("corpus/wiki-en.txt"), 0
    with wiki.open() as lines, (small := workspace / "wiki-1m.txt").open("w") as file:
        while word_count <= SMALL_WORD_COUNT:
            file.write(line := next(lines))
            word_count += len(line.split())
    corpora = {
        "cranfield": get_data_path("domain/cranfield/corpus.jsonl"),
        "sotu": get_data_path("domain/sotu/late.txt"),
        "wiki-1m": small,
        "wiki": wiki,
    }
    for name, corpus in corpora.items():
        firth_trainer.train(corpus, workspace / name)
        yield workspace / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="Default: train four.")
    add_judge_option(parser)
    arguments = parser.parse_args()
    with open_workspace() as workspace:
        judge = load_judge(arguments.judge, workspace)
        rows = (
            [path.name, *measure_neighbors(firth.load(path), judge)]
            for path in arguments.models or train_models(workspace)
        )
        print_table("Top ten neighbours, in percent", ["Model", "False friends", "Related"], rows)


if __name__ == "__main__":
    main()
