"""Large synthetic inputs, generated from real vectors and real text."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.harness import call_peer, get_data_path
from firth.arrays import normalize_rows, split_rows

# A copy has a cosine of about 0.7 with its word, as a real word has with its nearest neighbours.
NOISE_NORM = 1.0
RARE_WORD_COUNT = 20


def make_suffix(copy: int) -> str:
    return "".join("bcdfghklmn"[int(digit)] + "a" for digit in str(copy)) if copy else ""


def generate_vectors(source: str, word_count: int, path: Path, dim: int = 300) -> Path:
    """Write `word_count` vectors to `path`: those of `source`, then copies with random noise."""
    matrix_file = path.with_suffix(".npy")
    source_words = call_peer(
        "extract_vectors", get_data_path(f"pretrained/{source}"), word_count, matrix_file
    )
    unit_vectors, random = normalize_rows(np.load(matrix_file)[:, :dim]), np.random.default_rng(0)
    matrix_file.unlink()
    with path.open("wb") as output:
        output.write(f"{word_count} {dim}\n".encode())
        for block in split_rows(word_count, dim):
            copies, rows = np.divmod(np.arange(block.start, block.stop), len(unit_vectors))
            noise = normalize_rows(random.standard_normal((len(rows), dim), np.float32))
            vectors = unit_vectors[rows] + noise * np.float32(NOISE_NORM) * (copies > 0)[:, None]
            keys = (
                source_words[r] + f"~{make_suffix(c)}" * bool(c)
                for r, c in zip(rows, copies, strict=True)
            )
            output.writelines(
                f"{key} ".encode() + vector.astype("<f4").tobytes() + b"\n"
                for key, vector in zip(keys, vectors, strict=True)
            )
    return path


def generate_corpus(copies: int, path: Path) -> Path:
    """Write `copies` of the English corpus, each with a new suffix on rare words to add vocabulary."""
    text = get_data_path("corpus/wiki-en.tokens.txt").read_text("utf-8")
    counts = Counter(text.split())
    template = re.sub(
        r"\S+", lambda word: word[0] + "\0" * (counts[word[0]] < RARE_WORD_COUNT), text
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(template.replace("\0", make_suffix(copy)) for copy in range(copies))
    return path
