import pytest

from tests.helpers import create_model, generate_vectors
from tests.support.brute_force import generate_words


@pytest.fixture(scope="session", params=[(40, 3), (300, 101)], ids=str)
def small_model(request, tmp_path_factory):
    vectors = generate_vectors(*request.param)
    return create_model(
        tmp_path_factory.mktemp("small") / "m", generate_words(len(vectors)), vectors
    ), vectors
