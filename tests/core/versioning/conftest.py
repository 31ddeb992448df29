import pytest

from tests.support.versions import import_version


@pytest.fixture
def model_directory(tmp_path):
    import_version(tmp_path / "m")
    return tmp_path / "m"
