import numpy as np
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import firth
from tests.helpers import TOPICS


def test_pca_matches_scikit_learn(topics_directory):
    model, words = firth.load(topics_directory), [topic[i] for topic in TOPICS[:3] for i in (0, 1)]
    points = model.projection(words, k=0, method="pca")
    expected = pdist(PCA(2).fit_transform(model.batch("vector", words, normalize=True)))
    actual = pdist([(point.x, point.y) for point in points])
    assert [point.word for point in points] == words
    np.testing.assert_allclose(actual / actual.max(), expected / expected.max(), atol=1e-3)


def test_tsne_clusters_topics_and_is_deterministic(topics_directory):
    model = firth.load(topics_directory)
    points = model.projection([topic[0] for topic in TOPICS], k=7)
    assert points == model.projection([topic[0] for topic in TOPICS], k=7)
    assert [{p.word for p in points if p.cluster == i} for i in range(4)] == list(map(set, TOPICS))
    for point in points:
        nearest = sorted(points, key=lambda other: np.hypot(other.x - point.x, other.y - point.y))[
            1
        ]
        assert nearest.cluster == point.cluster
