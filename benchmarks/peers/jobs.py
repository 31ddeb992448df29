"""Run the job that the argument names, with a JSON array of arguments on stdin; print its result.

Every timing is taken in this process, and excludes start-up, imports and communication.
"""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.peers.answer import answer_query, encode_json, load_model, read_word2vec
from benchmarks.peers.timing import measure_latency, time_call


def extract_vectors(source: str, limit: int, output: str) -> list[str]:
    """Save the first `limit` vectors of `source` to the .npy file `output`; return their words."""
    vectors = read_word2vec(source, limit)
    np.save(output, vectors.vectors)
    return vectors.index_to_key


def list_words(file: str) -> list[str]:
    return load_model(file).index_to_key


def answer_queries(source: str, queries: list) -> list:
    """Answer each (route, body) of `queries` from the word2vec file `source`."""
    vectors = read_word2vec(source)
    return [answer_query(vectors, *query) for query in queries]


def embed_sentences(file: str, texts: list[str]) -> list[np.ndarray]:
    """Return fastText's sentence vector for each of the tokenized `texts`."""
    return list(map(load_model(file).get_sentence_vector, texts))


def time_loading(source: str) -> float:
    from gensim.models import KeyedVectors

    return time_call(KeyedVectors.load_word2vec_format, source, binary=source.endswith(".bin"))[1]


def time_queries(file: str, samples: list) -> float:
    """Return the median seconds of a query; `samples` holds (route, body) pairs."""
    return measure_latency(partial(answer_query, load_model(file, mmap=None)), samples)


def time_full_scan(file: str) -> float:
    """Return the median seconds of one matrix-vector product over the whole vocabulary."""
    matrix = load_model(file, mmap=None).vectors
    return measure_latency(matrix.dot, [(matrix[0],)])


def time_analogies(source: str, questions: str, max_rank: int) -> tuple[float, float]:
    """Return gensim's accuracy on `questions` in percent, and the seconds that scoring took."""
    evaluate = read_word2vec(source).evaluate_word_analogies
    (accuracy, _), seconds = time_call(evaluate, questions, restrict_vocab=max_rank)
    return 100 * accuracy, seconds


def time_nltk(corpus: str, test_lines: list[str]) -> tuple[float, float]:
    """Return the seconds to fit a Kneser-Ney 5-gram model to `corpus`, and to score `test_lines`."""
    from nltk.lm import KneserNeyInterpolated
    from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline
    from nltk.util import ngrams

    model, lines = KneserNeyInterpolated(5), Path(corpus).read_text("utf-8").splitlines()
    _, fit_seconds = time_call(
        lambda: model.fit(*padded_everygram_pipeline(5, [line.split() for line in lines]))
    )
    # The last three 5-grams of a padded line only repeat the end marker.
    test_ngrams = [
        ngram
        for line in test_lines
        for ngram in list(ngrams(pad_both_ends(line.split(), 5), 5))[:-3]
    ]
    return fit_seconds, time_call(model.perplexity, test_ngrams)[1]


def time_kenlm(arpa_file: str, lines: list[str]) -> tuple[float, float, float]:
    """Return the seconds to load `arpa_file`, the seconds to score `lines`, and their perplexity."""
    import kenlm

    model, load_seconds = time_call(kenlm.Model, arpa_file)
    scores, score_seconds = time_call(
        lambda: [score for line in lines for score in model.full_scores(line)]
    )
    return load_seconds, score_seconds, 10 ** (-sum(score[0] for score in scores) / len(scores))


JOBS = {
    job.__name__: job
    for job in (
        extract_vectors,
        list_words,
        answer_queries,
        embed_sentences,
        time_loading,
        time_queries,
        time_full_scan,
        time_analogies,
        time_nltk,
        time_kenlm,
    )
}

if __name__ == "__main__":
    sys.stdout.buffer.write(encode_json(JOBS[sys.argv[1]](*json.load(sys.stdin))))
