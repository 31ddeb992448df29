"""Run one of Firth's queries or commands with gensim or fastText. Usage: MODEL JOB ARGUMENT..."""

import json
import sys

import numpy as np
import orjson


def load_model(file: str, mmap: str | None = "r"):
    """Load a gensim .kv file or a fastText model, importing only the library that it needs."""
    if not file.endswith(".kv"):
        import fasttext

        return fasttext.load_model(file)
    from gensim.models import KeyedVectors

    return KeyedVectors.load(file, mmap=mmap)


def read_word2vec(file: str, limit: int | None = None):
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(file, binary=file.endswith(".bin"), limit=limit)


def _get_vector(vectors, word, oov=None, min_coverage=None):
    if oov == "spelling":
        from rapidfuzz import distance, process

        words, scorer = vectors.index_to_key, distance.OSA.distance
        word = process.extractOne(word, words, scorer=scorer, score_cutoff=2)[0]
    return vectors[word]


def _find_neighbors(vectors, word, k=10, max_rank=None, candidates=None, exact=True, min_score=-1):
    if candidates is None:
        return vectors.most_similar(word, topn=k, restrict_vocab=max_rank)
    distances = vectors.distances(word, candidates)
    return [(candidates[i], 1 - float(distances[i])) for i in np.argsort(distances)[:k]]


def _solve_analogy(vectors, a, b, c, method="add"):
    return (vectors.most_similar if method == "add" else vectors.most_similar_cosmul)([b, c], [a])


def _list_words(vectors, prefix):
    return [word for word in vectors.index_to_key if word.startswith(prefix)][:100]


def _embed_texts(vectors, input):
    return np.array([vectors.get_mean_vector(text.split()) for text in input])


QUERIES = {
    "vector": _get_vector,
    "similarity": lambda vectors, a, b: float(vectors.similarity(a, b)),
    "neighbors": _find_neighbors,
    "analogy": _solve_analogy,
    "odd-one-out": lambda vectors, word: vectors.doesnt_match(word),
    "words": _list_words,
    "embeddings": _embed_texts,
}


def answer_query(vectors, route: str, body: dict):
    if "queries" in body and route == "vector":
        return [vectors[word] for word in body["queries"]]
    if "queries" in body:
        return [QUERIES[route](vectors, word) for word in body["queries"]]
    return QUERIES[route](vectors, **body)


def encode_json(result) -> bytes:
    return orjson.dumps(result, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY)


def build_hnsw_index(vectors):
    """Return an HNSW index, and the zero-padded unit vectors that it holds."""
    import faiss

    unit_vectors = np.pad(vectors.get_normed_vectors(), [(0, 0), (0, -vectors.vector_size % 16)])
    index = faiss.index_factory(unit_vectors.shape[1], "HNSW24,SQ8", faiss.METRIC_INNER_PRODUCT)
    index.train(unit_vectors)
    index.add(unit_vectors)
    return index, unit_vectors


def main(file: str, job: str, *arguments: str) -> None:
    if job in ("import", "index"):
        vectors = read_word2vec(arguments[0])
        vectors.save(file)
        if job == "index":
            build_hnsw_index(vectors)
        return
    vectors = load_model(file)
    if job == "export":
        vectors.save_word2vec_format(arguments[0], binary=arguments[0].endswith(".bin"))
    elif job == "evaluate":
        print(vectors.evaluate_word_analogies(arguments[0], restrict_vocab=30_000)[0])
    else:
        print(encode_json(answer_query(vectors, job, json.loads(arguments[0]))).decode())


if __name__ == "__main__":
    main(*sys.argv[1:])
