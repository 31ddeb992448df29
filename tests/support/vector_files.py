"""Sample vector files, and comparisons of imported vectors."""

import io

import numpy as np

from tests.helpers import (
    encode_binary_vectors,
    encode_text_vectors,
    generate_vectors,
    read_words_and_vectors,
)

WORDS = ["the", "1990", "café", "中", "km/h", "true"]

VECTORS = generate_vectors(6, 5)

TEXT, GLOVE, BINARY = (
    encode_text_vectors(WORDS, VECTORS),
    encode_text_vectors(WORDS, VECTORS, header=False),
    encode_binary_vectors(WORDS, VECTORS),
)


def has_vectors(model, words, vectors):
    actual, rows = read_words_and_vectors(model)
    return actual == words and rows.tobytes() == np.asarray(vectors, np.float32).tobytes()


def compute_fasttext_vector(model, word):
    return model.get_input_matrix()[model.get_subwords(word)[1]].mean(0)


def encode_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()
