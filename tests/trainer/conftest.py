import pytest

from tests.support.corpus_files import TEXT, train_on_file


@pytest.fixture(scope="session")
def clean_model(tmp_path_factory):
    return train_on_file(tmp_path_factory.mktemp("clean"), "t.txt", TEXT.encode())
