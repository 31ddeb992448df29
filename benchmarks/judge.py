"""Large web vectors as an independent judge of whether two words are related."""

import argparse
from pathlib import Path

import numpy as np

import firth
import firth_trainer
from benchmarks.harness import get_data_path
from firth.arrays import normalize_rows
from firth.loaded_model import open_model

CENTRED_WORD_COUNT = 60_000
RELATED_COSINE, UNRELATED_COSINE = 0.4, 0.3


class Judge:
    def __init__(self, model_directory: Path) -> None:
        self.model = open_model(model_directory)
        self.centre = self.model.matrix.get_rows(slice(CENTRED_WORD_COUNT)).mean(axis=0)

    def __contains__(self, word: str) -> bool:
        return self.model.words.get_rank(word) is not None

    def get_vectors(self, words: list[str]) -> np.ndarray:
        """Return the centred unit vectors of `words`."""
        rows = self.model.matrix.get_rows(self.model.words.get_ranks(words))
        return normalize_rows(rows - self.centre)

    def score_pairs(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        first, second = (self.get_vectors([pair[i] for pair in pairs]) for i in range(2))
        return np.vecdot(first, second)

    def list_neighbor_pairs(
        self, model: firth.Model, words: list[str], **options: object
    ) -> list[tuple[str, str]]:
        """Return each word with each of its ten neighbours in `model` that the judge knows."""
        rankings = model.batch("neighbors", words, **options)
        return [
            (word, neighbor)
            for word, ranking in zip(words, rankings, strict=True)
            for neighbor, _ in ranking
            if neighbor in self
        ]


def add_judge_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--judge", type=Path, help="web-343k.bin, already imported")


def load_judge(model_directory: Path | None, workspace: Path) -> Judge:
    if model_directory is None:
        model_directory = workspace / "judge"
        vectors = get_data_path("pretrained/web-343k.bin")
        firth_trainer.import_vectors(vectors, model_directory, subwords="off")
    return Judge(model_directory)
