"""A two-dimensional projection of words, by t-SNE or PCA."""

from functools import cache
from typing import Any, Literal, Self, TypedDict, override

import numpy as np
from pydantic import Field, model_validator

from firth.arrays import Array, Floats, normalize_rows
from firth.loaded_model import LoadedModel
from firth.queries.base import NonEmptyWords, Query, Reply
from firth.queries.clustering import cluster_by_count
from firth.replies import Answer
from firth.results import Point, Projection, build_named_tuples
from firth.search.filtering import is_blocked
from firth.search.neighbors import SearchRequest, estimate_search_cost, find_neighbors

MAX_POINTS = 500
# With fewer points, t-SNE has no neighbourhoods to preserve, so PCA is used.
MIN_TSNE_POINTS = 6
MAX_CLUSTERS = 6


class PointReply(TypedDict):
    word: str
    x: float
    y: float
    cluster: int


class ProjectionAnswer(Answer):
    points: list[PointReply]


class ProjectionQuery(Query):
    """Words and their neighbours in two dimensions, with a cluster for each."""

    name = "projection"
    reply_type = ProjectionAnswer
    example = {"word": ["apricot"], "k": 20}

    word: NonEmptyWords = Field(
        description="The words to project. They come first among the points."
    )
    k: int = Field(10, ge=0, description="How many neighbours of each to add.")
    method: Literal["tsne", "pca"] = Field(
        "tsne", description="t-SNE preserves neighbourhoods; PCA preserves directions."
    )

    @model_validator(mode="after")
    def _check_point_count(self) -> Self:
        point_count = len(self.word) * (self.k + 1)
        if point_count > MAX_POINTS:
            raise ValueError(
                f"expected at most {MAX_POINTS} points, got {point_count}; give fewer words or a lower k"
            )
        return self

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        point_cost = 400 if self.method == "tsne" else 20
        return 100 + len(self.word) * (estimate_search_cost(model) + (self.k + 1) * point_cost)

    @override
    def prepare(self, model: LoadedModel) -> ProjectionAnswer:
        inputs = self.resolve_inputs(model, "word")
        vectors = {
            resolved.reply["word"]: resolved.vector
            for resolved in inputs
            if not is_blocked(model, resolved.ranks, resolved.reply["word"])
        }
        searches = [
            SearchRequest(resolved.unit_vector, self.k, excluded_ranks=set(resolved.ranks))
            for resolved in inputs
            if self.k
        ]
        for result in find_neighbors(model, searches):
            vectors |= zip(result.words, model.matrix.get_rows(result.ranks), strict=True)
        unit_vectors = normalize_rows(
            np.array(list(vectors.values())).reshape(-1, model.manifest.dim)
        )
        clusters = cluster_by_count(
            unit_vectors @ unit_vectors.T, min(round((len(unit_vectors) / 2) ** 0.5), MAX_CLUSTERS)
        )
        coordinates = compute_coordinates(unit_vectors, self.method).round(5).tolist()
        points: list[PointReply] = [
            {"word": word, "x": x, "y": y, "cluster": cluster}
            for word, (x, y), cluster in zip(vectors, coordinates, clusters.tolist(), strict=True)
        ]
        return {"inputs": [resolved.reply for resolved in inputs], "points": points}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Projection:
        return Projection(build_named_tuples(Point, reply["points"])).attach_inputs(reply["inputs"])


@cache
def _get_openmp_controller() -> Any:
    """Return the OpenMP controller. Contention with BLAS threads doubles a small t-SNE's time."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def compute_coordinates(unit_vectors: Floats, method: str) -> Array:
    """Return centred coordinates within [-1, 1]; shape (len(unit_vectors), 2)."""
    coordinates = np.zeros((len(unit_vectors), 2))
    if len(unit_vectors) < 2:
        return coordinates
    left, singular_values, _ = np.linalg.svd(
        unit_vectors - unit_vectors.mean(axis=0), full_matrices=False
    )
    coordinates[:, : len(singular_values[:2])] = left[:, :2] * singular_values[:2]
    if singular_values[0] < 1e-5:  # All vectors have the same direction.
        return coordinates * 0
    if method == "tsne" and len(unit_vectors) >= MIN_TSNE_POINTS:
        from sklearn.manifold import TSNE

        tsne = TSNE(
            perplexity=min(max(len(unit_vectors) / 4, 2), 30),
            init=(coordinates / coordinates[:, 0].std() * 1e-4).astype(np.float32),
            metric="precomputed",
            learning_rate=len(unit_vectors) / 4,
            max_iter=400,
        )
        with _get_openmp_controller().limit(limits=1):
            coordinates = tsne.fit_transform(
                (1 - unit_vectors @ unit_vectors.T).clip(0) ** 0.5
            ).astype(np.float64)
    coordinates -= (coordinates.min(axis=0) + coordinates.max(axis=0)) / 2
    return np.asarray(coordinates / (np.abs(coordinates).max() or 1))
