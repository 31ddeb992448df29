"""gensim's LDA and word mover's distance, and WEFE's association test. Arguments are JSON on stdin."""

import json
import sys

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, KeyedVectors, LdaModel

from benchmarks.peers.timing import time_call


def create_keyed_vectors(vectors: dict[str, list[float]]) -> KeyedVectors:
    keyed_vectors = KeyedVectors(len(next(iter(vectors.values()))))
    keyed_vectors.add_vectors(list(vectors), np.array(list(vectors.values()), np.float32))
    return keyed_vectors


def fit_topics(documents: list[list[str]], topic_count: int, pass_count: int) -> tuple:
    """Return each topic's first ten words, and the seconds that fitting took."""
    dictionary = Dictionary(documents)
    # Online LDA needs its documents in random order.
    order = np.random.default_rng(0).permutation(len(documents))
    bags = [dictionary.doc2bow(documents[i]) for i in order]
    options = {"passes": pass_count, "alpha": "auto", "eval_every": None, "random_state": 0}
    model, seconds = time_call(LdaModel, bags, topic_count, dictionary, **options)
    return [[word for word, _ in model.show_topic(i)] for i in range(topic_count)], seconds


def compute_coherences(documents: list[list[str]], models: list[list[list[str]]]) -> list[float]:
    """Return the mean NPMI of each model's topics, by co-occurrence in `documents`."""
    words = {word for topics in models for topic in topics for word in topic}
    texts = [sorted(words.intersection(document)) for document in documents]
    # A window longer than any text makes each text one context.
    options = {"coherence": "c_npmi", "window_size": len(words) + 1, "processes": 1}
    dictionary = Dictionary(texts)
    return [
        float(CoherenceModel(None, topics, texts, None, dictionary, **options).get_coherence())
        for topics in models
    ]


def compute_distances(vectors: dict, pairs: list) -> tuple[list[float], float]:
    """Return the word mover's distance of each pair of token lists, and the seconds that all took."""
    wmdistance = create_keyed_vectors(vectors).wmdistance
    wmdistance(*pairs[0])  # The first call imports POT.
    return time_call(lambda: [float(wmdistance(*pair)) for pair in pairs])


def compute_effect_size(vectors: dict, sets: dict[str, list[str]]) -> float:
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    query = Query([sets["x"], sets["y"]], [sets["a"], sets["b"]])
    model = WordEmbeddingModel(create_keyed_vectors(vectors))
    return float(WEAT().run_query(query, model)["effect_size"])


JOBS = {
    job.__name__: job
    for job in (fit_topics, compute_coherences, compute_distances, compute_effect_size)
}

if __name__ == "__main__":
    print(json.dumps(JOBS[sys.argv[1]](*json.load(sys.stdin))))
