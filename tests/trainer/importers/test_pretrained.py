import gzip
import hashlib

import pytest

import firth
from firth_trainer import import_vectors
from firth_trainer.importers import pretrained
from tests.support.vector_files import TEXT, VECTORS, WORDS, has_vectors


def test_pretrained_model_is_downloaded_verified_and_cached(tmp_path, file_server, monkeypatch):
    (directory, url), name, content = file_server, "glove-twitter-100", gzip.compress(TEXT)
    monkeypatch.setenv("FIRTH_MIRROR", url)
    monkeypatch.setenv("FIRTH_CACHE", str(tmp_path / "cache"))
    (directory / name).mkdir()
    (directory / name / f"{name}.gz").write_bytes(content)
    with pytest.raises(firth.BadFile, match="checksum"):
        import_vectors(name, tmp_path / "m")
    assert all(path.suffix == ".lock" for path in (tmp_path / "cache").iterdir())
    monkeypatch.setitem(pretrained.PRETRAINED_CHECKSUMS, name, hashlib.md5(content).hexdigest())
    observed = []
    for source in (f"{url}/{name}/{name}.gz", name):
        assert has_vectors(
            import_vectors(source, tmp_path / "m", progress=observed.append), WORDS, VECTORS
        )
    assert ("Downloading", len(content), len(content), "bytes", None) in observed
    (directory / name / f"{name}.gz").unlink()
    assert has_vectors(import_vectors(name, tmp_path / "m"), WORDS, VECTORS)
