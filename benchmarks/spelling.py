"""Compare spelling correction with SymSpell's, on corpora and misspellings that fitted no weight."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import firth
from benchmarks.harness import (
    build_peer_command,
    get_data_path,
    open_workspace,
    print_table,
    run_command,
)
from benchmarks.peers.timing import time_call
from benchmarks.spelling_data import (
    ERROR_RATES,
    Error,
    insert_errors,
    read_corpus,
    read_misspellings,
    read_web_text,
    train_model,
)

CORPORA = {"banking": "Banking77", "cranfield": "Cranfield", "sotu": "State of the Union"}
PEER_LABELS = ("SymSpell, same vocabulary", "and its English list", "and `lookup_compound`")
CONFIDENCE_BOUNDS = (0.1, 0.3, 0.5, 0.7, 0.9, 1.01)
MAX_HELD_OUT_CHARACTERS = 150_000

# The start, the end and the replacement, and for Firth the confidence.
type Change = tuple


def read_ordinary_words() -> list[str]:
    """Return the words of Warriner's norms, a list of correct words that owes nothing to wordfreq."""
    lines = get_data_path("eval/en/Ratings_Warriner_et_al.csv").read_text("utf-8").splitlines()
    words = (line.split(",")[1].strip('"') for line in lines[1:])
    return [word for word in words if word.isalpha() and word.islower()]


def resolve_by_spelling(model: firth.Model, word: str) -> list[Change]:
    with suppress(firth.UnknownWord):
        if (resolved := model.resolve(word, oov="spelling")).source == "spelling":
            return [(0, len(word), resolved.word)]
    return []


def correct_text(model: firth.Model, text: str, **options) -> list[Change]:
    corrections = model.spelling(text, 1, **options).corrections
    return [(c.start, c.end, c.results[0].word, c.confidence) for c in corrections]


def run_symspell(model: firth.Model, text_sets: tuple) -> list:
    """Return the (changes, seconds) on each of `text_sets`, for each of `PEER_LABELS`."""
    counts = {entry.word: entry.count for entry in model.words(limit=len(model))}
    stdin = json.dumps([counts, text_sets])
    return json.loads(run_command(*build_peer_command("symspell"), stdin=stdin).output)


def judge_changes(changes: list[list[Change]], errors: list[list[Error]]) -> Iterator[tuple]:
    """Yield each change, and the error that it corrects or None."""
    for text_changes, text_errors in zip(changes, errors, strict=True):
        expected = {error[:3]: error for error in text_errors}
        for change in text_changes:
            yield change, expected.get((*change[:2], change[2].lower()))


def score_system(runs: list, expected_words: list[str], texts: list[str], errors: list) -> list:
    """Return a table row for a system's (changes, seconds) on typos, correct words and texts."""
    (typo_changes, _), (word_changes, _), (text_changes, seconds) = runs
    pairs = zip(typo_changes, expected_words, strict=True)
    outcomes = [error for _, error in judge_changes(text_changes, errors)]
    corrected = Counter(error.kind for error in outcomes if error)
    totals = Counter(error.kind for text_errors in errors for error in text_errors)
    token_count = sum(len(text.split()) for text in texts)
    return [
        100 * np.mean([bool(changes) and changes[0][2] == word for changes, word in pairs]),
        100 * np.mean(list(map(bool, word_changes))),
        *(f"{100 * corrected[kind] / totals[kind]:.0f}" for kind in ERROR_RATES),
        100 * corrected.total() / len(outcomes),
        f"{token_count / seconds / 1000:.0f}",
    ]


def measure_corpus(name: str, workspace: Path, calibration: list) -> Iterator[list]:
    """Yield a row for each system. Append (confidence, is_right) to `calibration`."""
    lines = read_corpus(name)
    model = firth.load(train_model([x for i, x in enumerate(lines) if i % 5], workspace / name))
    step = 1 + sum(map(len, lines[::5])) // MAX_HELD_OUT_CHARACTERS
    texts, errors = zip(*insert_errors(lines[:: 5 * step], half=1), strict=True)
    typos = {
        typo: word
        for word, misspellings in read_misspellings(half=1).items()
        for typo in misspellings
        if word in model and typo not in model
    }
    words = [word for word in read_ordinary_words() if word not in model][::4]
    text_sets = list(typos), words, texts
    model.spelling("a mispelled text")  # Builds the indexes.
    functions = resolve_by_spelling, resolve_by_spelling, correct_text
    runs = [
        time_call(list, map(partial(function, model), items))
        for function, items in zip(functions, text_sets, strict=True)
    ]
    labels = f"{CORPORA[name]}: Firth", *PEER_LABELS
    for label, system_runs in zip(labels, [runs, *run_symspell(model, text_sets)], strict=True):
        yield [label, *score_system(system_runs, list(typos.values()), texts, errors)]
    changes = [correct_text(model, text, min_confidence=CONFIDENCE_BOUNDS[0]) for text in texts]
    calibration += [(change[3], bool(error)) for change, error in judge_changes(changes, errors)]


def measure_web_text(workspace: Path) -> Iterator[list]:
    """Yield each system's right and other changes to text whose real errors are annotated."""
    model = firth.load(train_model([text for text, _ in read_web_text("train")], workspace / "web"))
    texts, errors = zip(*read_web_text("dev"), *read_web_text("test"), strict=True)
    changes = [[correct_text(model, text) for text in texts]]
    changes += [runs[0][0] for runs in run_symspell(model, (texts,))]
    for label, system_changes in zip(("Firth", *PEER_LABELS), changes, strict=True):
        is_right = [bool(error) for _, error in judge_changes(system_changes, errors)]
        yield [label, f"{sum(is_right)} of {sum(map(len, errors))}", is_right.count(False)]


def tabulate_calibration(calibration: list) -> Iterator[list]:
    confidences, is_right = np.array(calibration).T
    for low, high in pairwise(CONFIDENCE_BOUNDS):
        is_in_bin = (low <= confidences) & (confidences < high)
        means = 100 * confidences[is_in_bin].mean(), 100 * is_right[is_in_bin].mean()
        yield [f"{low} to {high:.1f}", is_in_bin.sum(), *means]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="A directory that keeps the models.")
    calibration: list = []
    with open_workspace(parser.parse_args().models) as workspace:
        print_table(
            "Single words with `oov=spelling`, then errors corrected in held-out text, %",
            ["", "Typos", "Correct words changed", *ERROR_RATES, "Precision", "1,000 tokens/s"],
            (row for name in CORPORA for row in measure_corpus(name, workspace, calibration)),
        )
        print_table(
            "Real errors in UD EWT", ["", "Corrected", "Other changes"], measure_web_text(workspace)
        )
    header = ["Confidence", "Corrections", "Mean confidence, %", "Right, %"]
    print_table("Calibration", header, tabulate_calibration(calibration))


if __name__ == "__main__":
    main()
