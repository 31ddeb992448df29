"""Reference results from gensim and KenLM, which have no build for the project's Python.

The `run_oracle` fixture runs this file as a script under FIRTH_PEER_PYTHON, so it must work on
Python 3.12 and import only the peers and NumPy. Arguments and results are JSON: arrays and tuples
arrive as lists, and paths as strings.
"""

import json
import os
import sys
import traceback

import numpy as np


def create_keyed_vectors(words, vectors):
    from gensim.models import KeyedVectors

    keyed_vectors = KeyedVectors(len(vectors[0]))
    keyed_vectors.add_vectors(words, np.array(vectors, np.float32))
    return keyed_vectors


def query_gensim(words, vectors):
    """Return five rankings, a similarity and an odd word out, for words named w0, w1, ..."""
    keyed_vectors = create_keyed_vectors(words, vectors)
    rankings = [
        keyed_vectors.most_similar("w1"),
        keyed_vectors.most_similar(["w1", "w2"], ["w3"]),
        keyed_vectors.similar_by_vector(np.array(vectors[4], np.float32)),
        keyed_vectors.most_similar(["w2", "w3"], ["w1"]),
        keyed_vectors.most_similar_cosmul(["w2", "w3"], ["w1"]),
    ]
    return rankings, keyed_vectors.similarity("w1", "w2"), keyed_vectors.doesnt_match(words[:5])


def compute_wmd_with_gensim(words, vectors, pairs):
    """Return the word mover's distance of each pair of token lists. This needs POT."""
    keyed_vectors = create_keyed_vectors(words, vectors)
    return [keyed_vectors.wmdistance(*pair) for pair in pairs]


def evaluate_with_gensim(words, vectors, analogies_path, pairs_path, max_rank):
    """Return the analogy accuracy and sections, Spearman's rho and the percentage of OOV pairs."""
    keyed_vectors = create_keyed_vectors(words, vectors)
    score, sections = keyed_vectors.evaluate_word_analogies(analogies_path, restrict_vocab=max_rank)
    _, spearman, oov_percent = keyed_vectors.evaluate_word_pairs(
        pairs_path, restrict_vocab=max_rank
    )
    return score, sections, spearman[0], oov_percent


def load_word2vec_with_gensim(path, options):
    """Return the words and vectors of a word2vec or GloVe file."""
    from gensim.models import KeyedVectors

    keyed_vectors = KeyedVectors.load_word2vec_format(path, **options)
    return keyed_vectors.index_to_key, keyed_vectors.vectors


def get_gensim_attributes(sentences):
    """Train Word2Vec, and return the public list and array attributes of its `KeyedVectors`."""
    from gensim.models import Word2Vec

    keyed_vectors = Word2Vec(sentences, vector_size=8, min_count=1, workers=1).wv
    attributes = {
        name: value
        for name, value in vars(keyed_vectors).items()
        if isinstance(value, list | np.ndarray)
    }
    return attributes, {word: keyed_vectors[word] for word in keyed_vectors.key_to_index}


def load_fasttext_with_gensim(path, extra_words):
    """Return a fastText model's vocabulary, and the vectors of it and `extra_words` by word."""
    from gensim.models.fasttext import load_facebook_vectors

    keyed_vectors = load_facebook_vectors(path)
    words = keyed_vectors.index_to_key
    return words, {word: keyed_vectors[word] for word in [*words, *extra_words]}


def hash_ngrams_with_gensim(hex_ngrams):
    """Return fastText's hash of each n-gram, given as hexadecimal bytes."""
    from gensim.models.fasttext_inner import ft_hash_bytes

    return [ft_hash_bytes(bytes.fromhex(ngram)) for ngram in hex_ngrams]


def score_with_kenlm(arpa_path, lines):
    """Return the log10 probability of every token of `lines`, including each line's end."""
    import kenlm

    model = kenlm.Model(arpa_path)
    return [
        log10_probability for line in lines for log10_probability, *_ in model.full_scores(line)
    ]


def encode_message(value):
    """Return `value` as one line of JSON."""

    def convert(item):
        return item.tolist() if isinstance(item, np.ndarray | np.generic) else os.fspath(item)

    return json.dumps(value, default=convert) + "\n"


def serve_requests():
    """Answer each [function name, arguments] line of stdin with one line on stdout."""
    with os.fdopen(os.dup(1), "w") as responses:
        os.dup2(2, 1)  # Anything that a peer prints must stay out of the responses.
        for line in sys.stdin:
            name, arguments = json.loads(line)
            try:
                response = encode_message({"result": globals()[name](*arguments)})
            except Exception:
                response = encode_message({"error": traceback.format_exc()})
            responses.write(response)
            responses.flush()


if __name__ == "__main__":
    serve_requests()
