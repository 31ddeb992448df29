import gzip
import io
import re
import tarfile

import pytest

import firth
from firth_trainer import import_vectors
from tests.helpers import create_model, import_bytes
from tests.support.corpus_files import create_zip
from tests.support.vector_files import BINARY, GLOVE, TEXT, VECTORS, WORDS, has_vectors

OTHER_FILES = {
    "README": b"Word vectors, version 1.2\nSee LICENSE.\n",
    "meta.json": b'{"id": 180, "dimensions": 5}',
    "vocab.txt": b"the 90\ncat 7\n",
    "empty": b"",
}


def test_only_member_with_vectors_is_imported(tmp_path):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, content in (OTHER_FILES | {"emb/vectors.txt": TEXT}).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    model = import_bytes(tmp_path / "m", gzip.compress(file.getvalue()), "a.tar.gz")
    assert has_vectors(model, WORDS, VECTORS)


def test_error_shows_command_for_each_member(tmp_path):
    content = create_zip(OTHER_FILES | {"model.bin": BINARY, "model.txt": GLOVE})
    with pytest.raises(firth.BadFile) as error:
        import_bytes(tmp_path / "m", content, "a.zip")
    paths = re.findall(r"firth import ([^;]+)", str(error.value))
    assert len(paths) == 2
    for path in paths:
        assert has_vectors(import_vectors(path, tmp_path / "m", subwords="off"), WORDS, VECTORS)


def test_git_lfs_pointer_is_named(tmp_path):
    with pytest.raises(firth.BadFile, match="Git LFS"):
        import_bytes(tmp_path / "m", b"version https://git-lfs.github.com/spec/v1\n", "a.bin.gz")


def test_projector_export_imports_back(tmp_path):
    create_model(tmp_path / "m", WORDS, VECTORS).export(
        directory := tmp_path / "export", "projector"
    )
    for source, words in (
        (directory, None),
        (directory / "vectors.tsv", directory / "metadata.tsv"),
    ):
        model = import_vectors(source, tmp_path / "m", words=words, subwords="off")
        assert has_vectors(model, WORDS, VECTORS)
