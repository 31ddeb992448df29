"""Vectors and rated pairs for the evaluation tests."""

from tests.helpers import generate_vectors

WORDS = [f"w{i}" for i in range(600)] + [f"W{i}" for i in range(100)]

VECTORS = generate_vectors(700, 6)

PAIRS = [(f"w{i}", f"W{i * 7 % 650}", i * 13 % 40 / 4) for i in range(60)] + [
    ("w1", "unknown", 1.0)
]


def format_pairs(separator, end="\n", number=str):
    return "".join(separator.join([a, b, number(rating)]) + end for a, b, rating in PAIRS)
