import bz2
import gzip
import io
import tarfile
from contextlib import ExitStack

import pytest

import firth
from firth_trainer import import_vectors, train
from firth_trainer.readers import streams
from firth_trainer.readers.decoding import read_lines
from firth_trainer.readers.sources import expand_path, open_sources
from tests.helpers import are_models_identical
from tests.support.corpus_files import OPTIONS, TEXT, create_zip

MEMBERS = {
    "./a/1.txt": b"one",
    "a/2.csv": b"two",
    "a/._1.txt": b"\0",
    "b[1].gz": gzip.compress(b"3"),
}
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:3a3a\nsize 48211977\n"


def create_tar(files, compression="gz"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def read_members(path):
    contents = []
    with ExitStack() as stack:
        (expanded,) = expand_path(str(path), path.parent / "m")
        for source in open_sources(expanded, stack):
            with source.open() as stream:
                contents.append(stream.read(1 << 20))
    return contents


@pytest.mark.parametrize(
    ("name", "compression"),
    [("t.zip", None), ("t.tar", ""), ("T.TGZ", "gz"), ("t.tar.xz", "xz"), ("t.tar.zst", "zst")],
)
def test_member_path_selects_file_directory_or_glob(tmp_path, name, compression):
    archive = tmp_path / name
    archive.write_bytes(
        create_zip(MEMBERS) if compression is None else create_tar(MEMBERS, compression)
    )
    assert read_members(archive) == [b"one", b"two", b"3"]
    assert read_members(archive / "a") == [b"one", b"two"]
    assert read_members(archive / "**/*.csv") == [b"two"]
    assert read_members(archive / "b[1].gz") == [b"3"]
    with pytest.raises(firth.BadFile, match=r"no member c\.txt; .*a/1\.txt, a/2\.csv"):
        read_members(archive / "c.txt")


def test_member_of_downloaded_tar_gives_same_model(clean_model, tmp_path, file_server):
    directory, url = file_server
    (directory / "t.tar.gz").write_bytes(create_tar({"README": b"read me", "t": TEXT.encode()}))
    model = train(f"{url}/t.tar.gz/t?token=1", tmp_path / "m", **OPTIONS)
    assert are_models_identical(model, clean_model)


@pytest.mark.parametrize("name", ["t.txt", "t.bin.gz", "t.zip", "t.tar.gz", "t.parquet"])
def test_every_reader_names_git_lfs(clean_model, tmp_path, name):
    (path := tmp_path / name).write_bytes(LFS_POINTER)
    for read in (
        lambda: train(path, tmp_path / "m"),
        lambda: import_vectors(path, tmp_path / "m"),
        lambda: read_lines(path, "utf-8"),
    ):
        with pytest.raises(firth.BadFile, match="Git LFS"):
            read()


def test_excessive_expansion_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "EXPANSION_ALLOWANCE_BYTES", 1000)
    text = b"a" * 1_000_000
    files = {
        "t.bz2": bz2.compress(text),
        "t.zip": create_zip({"t": text}),
        "t.tar.bz2": create_tar({"t": text}, "bz2"),
        "nested.zip": create_zip({"t.bz2": bz2.compress(text)}),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(firth.TooLarge, match="300 times"):
            read_members(tmp_path / name)
