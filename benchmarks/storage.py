"""The size, accuracy and speed of 8-bit n-gram rows, against the same rows in float32.

python -m benchmarks.storage MODEL

MODEL has float32 rows: it is a model of format 1, or one imported from fastText.
"""

import argparse
import shutil
import time

import numpy as np

from benchmarks.harness import open_workspace, print_table
from firth.arrays import normalize_rows
from firth.loaded_model import LoadedModel, open_model
from firth.storage.draft import create_draft
from firth.storage.manifest import TRAINING_DIRECTORY
from firth.versioning.publishing import publish_draft, remove_blocklist_part
from firth_trainer.publisher.quantization import quantize_subwords

WORD_COUNT, REPEAT_COUNT = 20_000, 5


def generate_unknown_words(model: LoadedModel) -> list[str]:
    """Return vocabulary words with one character deleted, if the vocabulary lacks the result."""
    random, words = np.random.default_rng(0), []
    for rank in random.integers(len(model.words), size=WORD_COUNT).tolist():
        word = model.words[rank]
        index = random.integers(len(word))
        words.append(word[:index] + word[index + 1 :])
    return [word for word in words if word and model.words.get_rank(word) is None]


def compose_vectors(model: LoadedModel, words: list[str]) -> tuple[np.ndarray, float]:
    """Return the unit vectors of `words`, and the microseconds for each."""
    started = time.perf_counter()
    vectors = [model.subwords.compose_vector(word)[0] for word in words]
    seconds = time.perf_counter() - started
    return normalize_rows(np.array(vectors)), 1e6 * seconds / len(words)


def time_batch(model: LoadedModel, words: list[str]) -> float:
    """Return the microseconds for each of `words`, composed as one batch."""
    started = time.perf_counter()
    model.subwords.compose_vectors(words)
    return 1e6 * (time.perf_counter() - started) / len(words)


def count_serving_megabytes(model: LoadedModel) -> float:
    files = model.manifest.files.items()
    return sum(file.bytes for name, file in files if not name.startswith(TRAINING_DIRECTORY)) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    exact = open_model(parser.parse_args().model)
    with open_workspace() as workspace, create_draft(workspace / "quantized") as draft:
        for name in remove_blocklist_part(exact.manifest).files:
            shutil.copyfile(exact.version.directory / name, draft.get_path(name))
        quantize_subwords(draft)
        models = {"float32": exact, "8-bit": open_model(publish_draft(draft, exact.manifest))}
    words = generate_unknown_words(exact)
    expected, _ = compose_vectors(exact, words)
    times = [[compose_vectors(m, words)[1] for m in models.values()] for _ in range(REPEAT_COUNT)]
    rows = []
    for (name, model), microseconds in zip(models.items(), np.min(times, axis=0), strict=True):
        cosines = np.vecdot(compose_vectors(model, words)[0], expected)[expected.any(axis=1)]
        batch_microseconds = min(time_batch(model, words) for _ in range(REPEAT_COUNT))
        size, cosine = count_serving_megabytes(model), f"{cosines.min():.5f}"
        rows.append([name, size, cosine, microseconds, batch_microseconds])
    header = ["N-gram rows", "Serving files, MB", "Lowest cosine", "µs per word", "In a batch"]
    print_table(f"{exact.name}, {len(words):,} unknown words", header, rows)


if __name__ == "__main__":
    main()
