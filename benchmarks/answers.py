"""Compare Firth and fastText, both trained on wiki-en, on texts, misspellings and random strings."""

import argparse
import csv
import string
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

import firth
import firth_trainer
from benchmarks.harness import call_peer, get_data_path, open_workspace, print_table
from firth.arrays import normalize_rows
from firth.text.tokenizer import Tokenizer


def score_sts(embed) -> float:
    with get_data_path("eval/tasks/stsb-en-test.csv").open(encoding="utf-8") as file:
        first, second, ratings = zip(*csv.reader(file), strict=True)
    cosines = np.vecdot(normalize_rows(embed(first)), normalize_rows(embed(second)))
    return 100 * spearmanr(cosines, np.array(ratings, float))[0]


def score_corrections(model: firth.Model, correct) -> str:
    """Return the accuracy of `correct` on pairs whose typo is unknown and whose correction is known."""
    lines = get_data_path("eval/en/misspellings.txt").read_text("utf-8").lower().splitlines()
    pairs = [line.split("->") for line in lines]
    usable = [
        (typo, expected) for typo, expected in pairs if typo not in model and expected in model
    ]
    accuracy = np.mean([correct(model, typo) == expected for typo, expected in usable])
    return f"{100 * accuracy:.1f} of {len(usable):,}"


def correct_by_spelling(model: firth.Model, word: str) -> str | None:
    try:
        return model.resolve(word, oov="spelling").word
    except firth.UnknownWord:
        return None


def find_nearest_word(model: firth.Model, word: str) -> str:
    return model.neighbors(word, 1, min_coverage=0)[0].word


def score_rare_words(model_directory: Path, oov: str) -> float:
    return firth_trainer.evaluate(
        model_directory, get_data_path("eval/en/EN-RW-STANFORD.txt"), oov=oov, min_coverage=0
    )[0].score


def measure_spelling_overlap(model: firth.Model) -> float:
    """Return the percentage of common words' neighbours with a normalized edit distance under 0.5."""
    words = [entry.word for entry in model.words(limit=10_000, offset=500)][::10]
    pairs = [
        (w, n.word)
        for w, neighbors in zip(words, model.batch("neighbors", words), strict=True)
        for n in neighbors
    ]
    return 100 * np.mean([Levenshtein.normalized_distance(*pair) < 0.5 for pair in pairs])


def measure_rejection_rate(model: firth.Model) -> float:
    random = np.random.default_rng(0)
    words = [
        "".join(random.choice(list(string.ascii_lowercase), random.integers(5, 13)))
        for _ in range(2000)
    ]
    return 100 * np.mean(
        [isinstance(result, firth.UnknownWord) for result in model.batch("vector", words)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "fasttext", type=Path, help="a .bin, as `benchmarks.training --keep` leaves"
    )
    arguments = parser.parse_args()
    firth_model = firth.load(arguments.model)

    def embed_with_fasttext(texts):
        tokenized = [" ".join(Tokenizer().split(text)) for text in texts]
        return np.array(call_peer("embed_sentences", arguments.fasttext, tokenized), np.float32)

    with open_workspace() as work_directory:
        peer_model = firth_trainer.import_vectors(arguments.fasttext, work_directory / "fasttext")
        rows = [
            ["STS benchmark, test", score_sts(firth_model.embed), score_sts(embed_with_fasttext)],
            [
                "Misspellings corrected, %",
                score_corrections(firth_model, correct_by_spelling),
                score_corrections(peer_model, find_nearest_word),
            ],
            [
                "Rare Words, all pairs",
                score_rare_words(arguments.model, "subwords"),
                score_rare_words(work_directory / "fasttext", "subwords"),
            ],
            ["The same with `oov=spelling`", score_rare_words(arguments.model, "spelling"), ""],
            ["Random letters rejected, %", measure_rejection_rate(firth_model), 0],
            [
                "Neighbours with similar spelling, %",
                measure_spelling_overlap(firth_model),
                measure_spelling_overlap(peer_model),
            ],
        ]
        print_table("Answers", ["Measure", "Firth", "fastText"], rows)


if __name__ == "__main__":
    main()
