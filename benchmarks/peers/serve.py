"""Serve gensim, fastText or FAISS through a well-written FastAPI wrapper. Usage: KIND FILE PORT.

Routes are `async def`, which avoids the thread pool, and return a response that orjson encoded,
which avoids `jsonable_encoder`.
"""

import sys

import numpy as np
import uvicorn
from fastapi import FastAPI, Response
from gensim.models import KeyedVectors

from benchmarks.peers.answer import (
    answer_query,
    build_hnsw_index,
    encode_json,
    load_model,
    read_word2vec,
)


class OrjsonResponse(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return encode_json(content)


def build_ranking_response(pairs) -> Response:
    return OrjsonResponse({"results": [{"word": word, "score": score} for word, score in pairs]})


def create_generic_app(vectors) -> FastAPI:
    app = FastAPI()

    @app.post("/any/{route}")
    async def run_query(route: str, body: dict):
        return OrjsonResponse(answer_query(vectors, route, body))

    return app


def create_gensim_app(vectors: KeyedVectors) -> FastAPI:
    app = FastAPI()
    vectors.fill_norms()

    @app.get("/v1/vector")
    async def get_vector(word: str):
        return OrjsonResponse({"vector": vectors[word]})

    @app.get("/v1/similarity")
    async def get_similarity(a: str, b: str):
        return OrjsonResponse({"similarity": vectors.similarity(a, b)})

    @app.get("/v1/neighbors")
    async def find_neighbors(word: str, k: int = 10):
        return build_ranking_response(vectors.most_similar(word, topn=k))

    @app.get("/v1/analogy")
    async def solve_analogy(a: str, b: str, c: str, k: int = 10):
        return build_ranking_response(vectors.most_similar([b, c], [a], topn=k))

    return app


def create_hnsw_app(vectors: KeyedVectors) -> FastAPI:
    import faiss

    app, words, ranks = FastAPI(), vectors.index_to_key, vectors.key_to_index
    index, unit_vectors = build_hnsw_index(vectors)
    index.hnsw.efSearch = 512
    faiss.omp_set_num_threads(1)

    def search_index(direction, inputs, k):
        direction = direction / np.linalg.norm(direction)
        candidates = index.search(direction[None], 4 * k)[1][0]
        scores = unit_vectors[candidates] @ direction
        best = [i for i in np.argsort(-scores) if candidates[i] not in inputs][:k]
        return build_ranking_response((words[candidates[i]], scores[i]) for i in best)

    @app.get("/v1/neighbors")
    async def find_neighbors(word: str, k: int = 10):
        return search_index(unit_vectors[ranks[word]], [ranks[word]], k)

    @app.get("/v1/analogy")
    async def solve_analogy(a: str, b: str, c: str, k: int = 10):
        a, b, c = ranks[a], ranks[b], ranks[c]
        return search_index(unit_vectors[b] - unit_vectors[a] + unit_vectors[c], [a, b, c], k)

    return app


if __name__ == "__main__":
    kind, file, port = sys.argv[1:]
    if kind == "any":
        app = create_generic_app(load_model(file, mmap=None))
    else:
        create_app = create_gensim_app if kind == "gensim" else create_hnsw_app
        app = create_app(read_word2vec(file))
    uvicorn.run(app, port=int(port), access_log=False, timeout_keep_alive=600, log_level="warning")
