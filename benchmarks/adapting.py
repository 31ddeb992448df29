"""How well `--from IMPORTED` recovers words that were removed from the imported vectors."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import get_data_path, open_workspace, print_table
from benchmarks.judge import CENTRED_WORD_COUNT, Judge, add_judge_option, load_judge
from firth.arrays import normalize_rows
from firth.formats import word2vec
from firth.formats.base import RowBlock

CORPORA = {
    "wiki": ["corpus/wiki-en.txt"],
    "sotu": ["domain/sotu/late.txt", "domain/sotu/early.txt"],
}
TOKEN_COUNT, REMOVED_COUNT, MIN_COUNT, MAX_COUNT = 1_300_000, 300, 20, 200


def read_corpus(names: list[str]) -> list[str]:
    lines, token_count = [], 0
    for name in names:
        with get_data_path(name).open() as file:
            while token_count < TOKEN_COUNT and (line := file.readline()):
                lines.append(line)
                token_count += len(line.split())
    return lines


def score_vectors(
    model: firth.Model, removed: list[str], kept: list[str], judge: Judge
) -> list[object]:
    """Return the mean centred cosine with the true vectors, and the recall of their ten neighbours."""
    guessed = normalize_rows(
        np.array(model.batch("vector", removed, min_coverage=0)) - judge.centre
    )
    expected, candidates = judge.get_vectors(removed), judge.get_vectors(kept)
    tops = (np.argpartition(rows @ candidates.T, -10)[:, -10:] for rows in (guessed, expected))
    recall = np.mean([len({*a} & {*b}) / 10 for a, b in zip(*tops, strict=True)])
    return [f"{np.vecdot(guessed, expected).mean():.3f}", 100 * float(recall)]


def measure_corpus(name: str, judge: Judge, workspace: Path) -> Iterator[list[object]]:
    lines, words = read_corpus(CORPORA[name]), judge.model.words.list_words(CENTRED_WORD_COUNT)
    counts = Counter("".join(lines).lower().split())
    eligible = [word for word in words if word.isalpha() and MIN_COUNT <= counts[word] <= MAX_COUNT]
    removed = np.random.default_rng(0).permutation(eligible)[:REMOVED_COUNT].tolist()
    # A word's case variants go with it, since they would answer for it.
    removed_set = set(removed)
    kept = [word for word in words if word.lower() not in removed_set]
    vectors = judge.model.matrix.get_rows(judge.model.words.get_ranks(kept))
    with (path := workspace / f"{name}.bin").open("wb") as file:
        word2vec.write_header(file, *vectors.shape)
        word2vec.write_binary(file, RowBlock([word.encode() for word in kept], vectors))
    imported = firth_trainer.import_vectors(path, workspace / name)
    yield [f"{name}, imported: spelling alone", *score_vectors(imported, removed, kept, judge)]
    adapted = firth_trainer.train(texts=lines, from_model=workspace / name)
    yield [f"{name}, adapted", *score_vectors(adapted, removed, kept, judge)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", choices=CORPORA)
    parser.add_argument("--output", type=Path, help="Keep the models in this directory.")
    add_judge_option(parser)
    arguments = parser.parse_args()
    with open_workspace(arguments.output) as workspace:
        judge = load_judge(arguments.judge, workspace)
        names = arguments.corpora or CORPORA
        rows = (row for name in names for row in measure_corpus(name, judge, workspace))
        print_table("Removed words", ["Model", "Cosine", "Recall of neighbours"], rows)


if __name__ == "__main__":
    main()
