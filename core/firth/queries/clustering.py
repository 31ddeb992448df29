"""Hierarchical clustering of a few hundred vectors by cosine."""

import numpy as np

from firth.arrays import Array, Ints


def _compute_labels(cosines: Array, method: str, threshold: float, criterion: str) -> Ints:
    """Return each vector's cluster label, numbered in order of first appearance."""
    if len(cosines) < 2:
        return np.zeros(len(cosines), np.int64)
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = (1 - cosines[np.triu_indices(len(cosines), 1)]).clip(0)
    tree = linkage(distances**0.5 if method == "ward" else distances, method)
    label_indices: dict[int, int] = {}
    return np.array(
        [
            label_indices.setdefault(label, len(label_indices))
            for label in fcluster(tree, threshold, criterion)
        ]
    )


def cluster_by_count(cosines: Array, count: int) -> Ints:
    """Return labels by Ward's method, which gives clusters of similar sizes."""
    return _compute_labels(cosines, "ward", count, "maxclust")


def cluster_by_similarity(cosines: Array, min_cosine: float) -> Ints:
    """Return labels after merging clusters until no two have a mean cosine of `min_cosine`."""
    return _compute_labels(cosines, "average", 1 - min_cosine, "distance")
