import pytest

from tests.helpers import create_model, generate_vectors


@pytest.fixture(scope="session")
def cased_model(tmp_path_factory):
    words = [
        "Paris",
        "PARIS",
        "ice_cream",
        "hot-dog",
        "café",
        "tree",
        "trees",
        "Tree",
        "treetop",
        "free",
        "km/h",
    ]
    return create_model(
        tmp_path_factory.mktemp("cased") / "m", words, generate_vectors(len(words), 8)
    )
